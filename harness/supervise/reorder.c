#include "harness/supervise/reorder.h"

#include <stdlib.h>
#include <string.h>

#include "decorators/decide.h"
#include "reports/causes/failure.h"

enum { LEAST_FAILURES = 24, MOST_FAILURES = 20000 };
/* Dearer cases would leave no time for the many cheap ones, so they come last, one at a time. */
enum { MOST_COST = 1000 };
static const double MOST_SECONDS = 0.1;
/* After this many orders in which none of an op's failures passed, the rest are taken to stand, and
 * are tried one at a time. */
enum { PATIENCE = 6 };
/* The plan's and a random one, each in both directions. */
enum { SAMPLE_ORDERS = 4 };

typedef struct suspect_op {
  uint64_t open_until; /* the last order to try its cheap failures in; 0 while none has passed */
  uint64_t called_in;  /* the last order that has one of its cases */
} suspect_op;

typedef struct held {
  dg_record record;
  suspect_op *op, *culprit; /* the second is the first, unless an inner op is blamed */
  bool sampled, settled;
  bool dear;
  bool first;     /* of its op in this order, so that it has no history */
  double seconds; /* of its tries */
  uint32_t index; /* in the plan */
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
  one->record = dg_record_copy(record, &reorder->arena);
  one->op = op_named(reorder, record->op);
  one->culprit =
      evidence->blame == DG_BLAME_INNER_OP && culprit ? op_named(reorder, culprit) : one->op;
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

static uint64_t open_until_of(const held *one) {
  const uint64_t own = one->op->open_until, inner = one->culprit->open_until;
  return own > inner ? own : inner;
}

/* If not, a second fault may only keep it from passing. */
static bool fails_as_before(const held *one, dg_verdict verdict, const dg_observation *seen) {
  const dg_failure_evidence *before = &one->record.evidence;
  return verdict == DG_FAILED && seen->facts.extent.wrong == before->extent.wrong &&
         seen->facts.extent.pattern == before->extent.pattern;
}

static void note_verdict(void *user, dg_result *result, uint32_t previous) {
  (void)previous;
  const replay *self = user;
  dg_reorder *reorder = self->reorder;
  held *one = dg_map_get(&reorder->by_id, self->pool->plan->cases[result->index].id);
  const dg_verdict verdict = dg_verdict_of(&result->seen, self->pool->device_set.profile);
  one->seconds += result->seconds;
  one->dear |= one->seconds > MOST_SECONDS;
  const bool is_last = reorder->order && reorder->order >= open_until_of(one);
  one->settled = verdict == DG_PASS || one->first;
  if (verdict != DG_PASS &&
      !((one->first || is_last) && fails_as_before(one, verdict, &result->seen)))
    return;
  dg_record record = one->record;
  record.evidence.texts[DG_RERUN] = dg_verdict_name(verdict);
  if (verdict == DG_PASS) {
    if (!one->dear || !reorder->order)
      one->op->open_until = one->culprit->open_until = reorder->order + PATIENCE;
    record.detail =
        dg_arena_printf(&reorder->arena, "%s%sit passes in a new worker, after other calls",
                        record.detail ? record.detail : "", record.detail ? "\n" : "");
  }
  DG_PUSH(&reorder->arena, &reorder->amended, record);
}

/* Those that may share a worker, in the plan's order. */
static held_list harmless(dg_reorder *reorder, const dg_plan *plan) {
  held_list found = {0};
  for (uint32_t i = 0; i < plan->count; i++) {
    const dg_planned *test = &plan->cases[i];
    held *one = dg_map_get(&reorder->by_id, test->id);
    if (!one || test->placement != DG_ONE_DEVICE || test->disposition->dangerous) continue;
    one->index = i;
    one->dear |= test->cost > MOST_COST;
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
  return (left->place > right->place) - (left->place < right->place);
}

/* There may be no time for all that are tried one at a time, so their kinds take turns. */
static void shuffle(const held_list *all, uint64_t order) {
  for (size_t i = 0; i < all->count; i++) {
    held *one = all->items[i];
    one->place = dg_hash(order, one->record.id, strlen(one->record.id));
    if (order > open_until_of(one)) one->place = one->alike << 32U | one->place >> 32U;
  }
  if (all->count) qsort(all->items, all->count, sizeof(held *), by_place);
}

dg_status dg_reorder_sample(dg_reorder *reorder, dg_pool *pool, double seconds, dg_error *error) {
  if (reorder->by_id.count < LEAST_FAILURES) return DG_OK;
  const double ends = dg_now() + seconds;
  const held_list all = harmless(reorder, pool->plan);
  /* A failure that stands may spoil the cache for those after it. */
  for (uint64_t turn = 0; turn < SAMPLE_ORDERS && dg_now() + !!turn * pool->start_seconds < ends;
       turn++) {
    DG_LIST_OF(uint32_t) cases = {0};
    if (turn == 2) shuffle(&all, UINT64_MAX);
    for (size_t i = 0; i < all.count; i++) {
      const held *one = all.items[turn % 2 ? all.count - 1 - i : i];
      if (one->sampled && !one->dear && !open_until_of(one))
        DG_PUSH(&reorder->arena, &cases, one->index);
    }
    if (cases.count) DG_TRY(try_order(reorder, pool, cases.items, cases.count, ends, error));
  }
  return DG_OK;
}

static bool takes_part(held *one, uint64_t order) {
  suspect_op *op = one->op;
  const uint64_t open_until = open_until_of(one);
  const bool first = op->called_in != order;
  if (one->settled || !open_until) return false;
  if (order <= open_until ? one->dear : !first) return false;
  op->called_in = order;
  one->first = first;
  return true;
}

dg_status dg_reorder_follow_up(dg_reorder *reorder, dg_pool *pool, double seconds,
                               dg_error *error) {
  if (reorder->amended.count == 0) return DG_OK;
  const double ends = dg_now() + seconds;
  held_list all = harmless(reorder, pool->plan);
  uint32_t *cases = DG_NEW(&reorder->arena, uint32_t, all.count);
  while (all.count && dg_now() < ends) {
    const uint64_t order = ++reorder->order;
    size_t count = 0;
    shuffle(&all, order);
    for (size_t i = 0; i < all.count; i++) {
      if (takes_part(all.items[i], order)) cases[count++] = all.items[i]->index;
    }
    if (count == 0) break;
    DG_TRY(try_order(reorder, pool, cases, count, ends, error));
  }
  return DG_OK;
}

void dg_reorder_free(dg_reorder *reorder) {
  dg_map_free(&reorder->by_id);
  dg_map_free(&reorder->by_kind);
  dg_map_free(&reorder->by_op);
  dg_arena_free(&reorder->arena);
}
