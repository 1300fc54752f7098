#include "harness/supervise/reorder.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "decorators/decide.h"
#include "reports/causes/failure.h"

enum { LEAST_FAILURES = 24, MOST_FAILURES = 20000 };
/* Dearer cases would leave no time for the many cheap ones, so they come after those. */
enum { MOST_COST = 1000 };
static const double MOST_SECONDS = 0.1;
/* The plan's and a random one, each in both directions. */
enum { SAMPLE_ORDERS = 4 };

/* Which of its op's other failures share a worker with a case. A cache's key has the shapes, and
 * may lack anything else. */
typedef enum stage {
  SAME_DTYPE,
  OTHER_SHAPES,
  DEAR, /* as the last */
  ALONE,
  DONE,
} stage;

/* Failures that may meet one entry of a cache. */
typedef struct rivals {
  uint64_t order; /* the last that has one of them */
  dg_dtype dtype; /* of the first in that order */
} rivals;

typedef struct suspect_op {
  rivals all;
  dg_dtypes unsteady; /* in which some failure has passed */
  int cured_by_dtype; /* how many more have passed than failed beside those of their dtype */
} suspect_op;

typedef struct held {
  dg_record record;
  suspect_op *op, *culprit; /* the second is the first, unless an inner op is blamed */
  rivals *of_shape;
  stage stage; /* that it waits for */
  bool sampled, dear;
  bool nested;            /* it calls other ops' kernels too */
  bool mixed;             /* in its dtypes */
  const dg_record *apart; /* how it has failed with no rival before it, or NULL */
  uint32_t index;         /* in the plan */
  uint64_t alike; /* how many failures of its op with the same symptom and trigger came before it */
  uint64_t place; /* in the order that is being tried */
} held;

typedef DG_LIST_OF(held *) held_list;

typedef struct replay {
  dg_reorder *reorder;
  const dg_pool *pool;
} replay;

static suspect_op *op_named(dg_reorder *reorder, const char *name) {
  const char *key = dg_base_op(name, &reorder->arena);
  if (!dg_map_get(&reorder->by_op, key))
    dg_map_put(&reorder->by_op, key, DG_NEW(&reorder->arena, suspect_op, 1));
  return dg_map_get(&reorder->by_op, key);
}

void dg_reorder_consider(dg_reorder *reorder, const dg_record *record) {
  const dg_failure_evidence *evidence = &record->evidence;
  const char *trigger = evidence->texts[DG_TRIGGER], *culprit = evidence->texts[DG_CULPRIT];
  if (record->status != DG_FAILED || !dg_equal(record->suite, "core") || !record->op ||
      evidence->symptom == DG_LEAK || reorder->by_id.count == MOST_FAILURES)
    return;
  held *one = DG_NEW(&reorder->arena, held, 1);
  const dg_id id = dg_id_parse(record->id);
  const dg_traits traits = dg_demands_of(&id).traits;
  one->record = dg_record_copy(record, &reorder->arena);
  one->op = op_named(reorder, record->op);
  one->culprit =
      evidence->blame == DG_BLAME_INNER_OP && culprit ? op_named(reorder, culprit) : one->op;
  one->nested =
      one->culprit != one->op || (traits & DG_HAS(BACKWARD)) || strstr(record->op, "_backward");
  one->mixed = traits & DG_HAS(OTHER_DTYPE);
  dg_map_put(&reorder->by_id, one->record.id, one);
  const char *kind = dg_arena_printf(&reorder->arena, "%s %d %s", record->op,
                                     (int)evidence->symptom, trigger ? trigger : "");
  const held *last = dg_map_get(&reorder->by_kind, kind);
  if (last) one->alike = last->alike + 1;
  dg_map_put(&reorder->by_kind, kind, one);
  kind = dg_arena_printf(&reorder->arena, "%d %s", (int)record->dtype, kind);
  one->sampled = evidence->texts[DG_SMALLEST] && !dg_map_get(&reorder->by_kind, kind);
  if (one->sampled) dg_map_put(&reorder->by_kind, kind, one);
}

static dg_dtypes unsteady_dtypes(const held *one) {
  return one->op->unsteady | one->culprit->unsteady;
}

/* Either may be NULL. */
static const char *joined(dg_arena *arena, const char *above, const char *below) {
  if (!above || !below) return above ? above : below;
  return dg_arena_printf(arena, "%s\n%s", above, below);
}

static void amend(dg_reorder *reorder, dg_record record, dg_verdict verdict, const char *line) {
  record.evidence.texts[DG_RERUN] = dg_verdict_name(verdict);
  record.detail = joined(&reorder->arena, record.detail, line);
  DG_PUSH(&reorder->arena, &reorder->amended, record);
}

static const dg_record *record_of(const dg_observation *seen, const dg_profile *profile,
                                  dg_arena *arena) {
  dg_record *record = DG_NEW(arena, dg_record, 1);
  dg_decide(seen, &(dg_disposition){0}, profile, arena, record);
  *record = dg_record_copy(record, arena);
  return record;
}

static void note_verdict(void *user, dg_result *result, uint32_t previous) {
  (void)previous;
  const replay *self = user;
  dg_reorder *reorder = self->reorder;
  held *one = dg_map_get(&reorder->by_id, self->pool->plan->cases[result->index].id);
  const dg_profile *profile = self->pool->device_set.profile;
  const dg_verdict verdict = dg_verdict_of(&result->seen, profile);
  one->dear |= result->seconds > MOST_SECONDS;
  if (reorder->order && one->stage == SAME_DTYPE)
    one->op->cured_by_dtype += verdict == DG_PASS ? 1 : -1;
  if (verdict == DG_PASS) {
    one->op->unsteady |= DG_DTYPE_BIT(one->record.dtype);
    one->culprit->unsteady |= DG_DTYPE_BIT(one->record.dtype);
    one->stage = DONE;
    one->apart = NULL;
    amend(reorder, one->record, DG_PASS, "it passes in a new worker, after other calls");
  } else if (reorder->order && one->stage == SAME_DTYPE) {
    one->stage = one->dear ? DEAR : OTHER_SHAPES;
  } else if (reorder->order) {
    if (verdict == DG_FAILED) one->apart = record_of(&result->seen, profile, &reorder->arena);
    one->stage = one->nested && one->stage != ALONE ? ALONE : DONE;
  }
}

/* Those that may be run again, in the plan's order. */
static held_list harmless(dg_reorder *reorder, const dg_plan *plan) {
  held_list found = {0};
  for (uint32_t i = 0; i < plan->count; i++) {
    const dg_planned *test = &plan->cases[i];
    held *one = dg_map_get(&reorder->by_id, test->id);
    if (!one || test->disposition->dangerous || test->bad_index) continue;
    one->index = i;
    one->dear |= test->cost > MOST_COST;
    one->sampled &= test->placement == DG_ONE_DEVICE;
    if (test->placement == DG_ONE_DEVICE || (test->placement == DG_ALONE_ON_DEVICE && !one->dear))
      DG_PUSH(&reorder->arena, &found, one);
  }
  return found;
}

static dg_status try_order(dg_reorder *reorder, dg_pool *pool, const uint32_t *cases, size_t count,
                           double ends, dg_error *error) {
  const dg_assignment assignment = {.cases = cases,
                                    .count = count,
                                    .alone = true,
                                    .rerun = true,
                                    .deadline = ends + pool->start_seconds,
                                    .deliver = note_verdict,
                                    .user = &(replay){reorder, pool}};
  return dg_pool_run(pool, &assignment, error);
}

static int by_place(const void *a, const void *b) {
  const held *left = *(held *const *)a, *right = *(held *const *)b;
  if (left->place != right->place) return left->place > right->place ? 1 : -1;
  return left->index > right->index ? 1 : -1;
}

static void sort(const held_list *all) {
  if (all->count) qsort(all->items, all->count, sizeof(held *), by_place);
}

dg_status dg_reorder_sample(dg_reorder *reorder, dg_pool *pool, double seconds, dg_error *error) {
  if (reorder->by_id.count < LEAST_FAILURES) return DG_OK;
  const double ends = dg_now() + seconds;
  const held_list all = harmless(reorder, pool->plan);
  for (size_t i = 0; i < all.count; i++)
    all.items[i]->place = dg_hash(0, all.items[i]->record.id, strlen(all.items[i]->record.id));
  /* A failure that stands may spoil the cache for those after it. */
  for (uint64_t turn = 0; turn < SAMPLE_ORDERS && dg_now() + !!turn * pool->start_seconds < ends;
       turn++) {
    DG_LIST_OF(uint32_t) cases = {0};
    if (turn == 2) sort(&all);
    for (size_t i = 0; i < all.count; i++) {
      const held *one = all.items[turn % 2 ? all.count - 1 - i : i];
      if (one->sampled && !one->dear && !unsteady_dtypes(one))
        DG_PUSH(&reorder->arena, &cases, one->index);
    }
    if (cases.count) DG_TRY(try_order(reorder, pool, cases.items, cases.count, ends, error));
  }
  return DG_OK;
}

static void line_up(dg_reorder *reorder, const held_list *all, const dg_plan *plan) {
  dg_map by_shape = {0};
  for (size_t i = 0; i < all->count; i++) {
    held *one = all->items[i];
    const char *key = dg_arena_printf(&reorder->arena, "%" PRIx32, plan->cases[one->index].shape);
    if (!dg_map_get(&by_shape, key)) dg_map_put(&by_shape, key, DG_NEW(&reorder->arena, rivals, 1));
    one->of_shape = dg_map_get(&by_shape, key);
    if (one->dear && one->stage == SAME_DTYPE) one->stage = DEAR;
    /* Those that may spoil the cache for others come last. There may be no time for all, so the
     * kinds take turns. */
    one->place = (uint64_t)(2 * one->nested + one->mixed) << 32U | one->alike;
  }
  dg_map_free(&by_shape);
  sort(all);
}

static stage stage_due(const held *one) {
  const dg_dtypes unsteady = unsteady_dtypes(one);
  return unsteady && (one->stage != ALONE || (unsteady & DG_DTYPE_BIT(one->record.dtype)))
             ? one->stage
             : DONE;
}

static bool takes_part(const held *one, uint64_t order) {
  const rivals mine = {order, one->record.dtype};
  rivals *of_op = &one->op->all, *of_culprit = &one->culprit->all;
  const bool by_dtype = one->stage == SAME_DTYPE || one->op->cured_by_dtype > 0;
  if (one->stage == ALONE && (of_op->order == order || of_culprit->order == order)) return false;
  if (by_dtype && of_op->order == order && of_op->dtype != mine.dtype) return false;
  if (one->stage != SAME_DTYPE && one->of_shape->order == order) return false;
  *of_op = *one->of_shape = mine;
  if (one->stage == ALONE) *of_culprit = mine;
  return true;
}

static dg_status run_stages(dg_reorder *reorder, dg_pool *pool, const held_list *all, double ends,
                            dg_error *error) {
  uint32_t *cases = DG_NEW(&reorder->arena, uint32_t, all->count);
  while (dg_now() < ends) {
    stage now = DONE;
    size_t count = 0;
    for (size_t i = 0; i < all->count; i++)
      if (stage_due(all->items[i]) < now) now = stage_due(all->items[i]);
    if (now == DONE) break;
    reorder->order++;
    for (size_t i = 0; i < all->count; i++) {
      const held *one = all->items[i];
      if (stage_due(one) == now && takes_part(one, reorder->order)) cases[count++] = one->index;
    }
    DG_TRY(try_order(reorder, pool, cases, count, ends, error));
  }
  return DG_OK;
}

/* Where the cache has added to a failure, the evidence is of what is left without that. */
static void amend_standing(dg_reorder *reorder, const held *one) {
  dg_record record = one->record;
  dg_failure_evidence *evidence = &record.evidence;
  const dg_failure_evidence *apart = &one->apart->evidence;
  const char *line = NULL;
  if (apart->symptom != evidence->symptom || apart->extent.wrong != evidence->extent.wrong ||
      apart->extent.error != evidence->extent.error) {
    line = dg_arena_printf(&reorder->arena, DG_FAILS_OTHERWISE "%s",
                           joined(&reorder->arena, one->apart->reason, one->apart->detail));
    evidence->symptom = apart->symptom;
    evidence->extent = apart->extent;
    evidence->texts[DG_TRIGGER] = evidence->texts[DG_SMALLEST] = evidence->texts[DG_IGNORED] = NULL;
  }
  amend(reorder, record, DG_FAILED, line);
}

dg_status dg_reorder_follow_up(dg_reorder *reorder, dg_pool *pool, double seconds,
                               dg_error *error) {
  if (reorder->amended.count == 0) return DG_OK;
  const held_list all = harmless(reorder, pool->plan);
  line_up(reorder, &all, pool->plan);
  const dg_status status = run_stages(reorder, pool, &all, dg_now() + seconds, error);
  for (size_t i = 0; i < all.count; i++) {
    const held *one = all.items[i];
    if (one->apart && (unsteady_dtypes(one) & DG_DTYPE_BIT(one->record.dtype)))
      amend_standing(reorder, one);
  }
  return status;
}

void dg_reorder_free(dg_reorder *reorder) {
  dg_map_free(&reorder->by_id);
  dg_map_free(&reorder->by_kind);
  dg_map_free(&reorder->by_op);
  dg_arena_free(&reorder->arena);
}
