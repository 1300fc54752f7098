#include "harness/plan/plan.h"

#include <stdlib.h>
#include <string.h>

#include "base/map.h"
#include "harness/plan/names.h"
#include "harness/plan/shard.h"
#include "harness/plan/walk.h"

enum { DEFAULT_COST = 1000, LONGEST_ID = 4000 };

typedef struct planner {
  dg_plan *plan;
  dg_walk walk;
  size_t capacity;
  dg_ids ids;
  dg_map words, dispositions, backends;
  dg_text key;
  uint64_t group;
  bool *op_was_seen; /* for each op of the selection */
} planner;

static const char *intern(planner *self, const char *word, const char *previous) {
  if (!word || dg_equal(word, previous)) return word ? previous : NULL;
  char *kept = dg_map_get(&self->words, word);
  if (kept) return kept;
  kept = dg_arena_strdup(&self->plan->arena, word);
  dg_map_put(&self->words, kept, kept);
  return kept;
}

static bool dispositions_equal(const dg_disposition *a, const dg_disposition *b) {
  return a->action == b->action && a->reason == b->reason && a->at.file == b->at.file &&
         a->at.line == b->at.line && a->at.column == b->at.column && a->error == b->error &&
         a->link == b->link && a->expires == b->expires && a->strict == b->strict &&
         a->unlocked == b->unlocked && a->dangerous == b->dangerous &&
         a->tolerance.rtol == b->tolerance.rtol && a->tolerance.atol == b->tolerance.atol;
}

/* Most cases share one of a few dispositions. */
static const dg_disposition *intern_disposition(planner *self, const dg_disposition *disposition,
                                                const dg_disposition *previous) {
  if (previous && dispositions_equal(disposition, previous)) return previous;
  dg_text_clear(&self->key);
  dg_text_printf(&self->key, "%d %p %a %a", disposition->action, (const void *)disposition->reason,
                 disposition->tolerance.rtol, disposition->tolerance.atol);
  dg_disposition *kept = dg_map_get(&self->dispositions, dg_text_string(&self->key));
  if (kept && dispositions_equal(disposition, kept)) return kept;
  kept = DG_NEW(&self->plan->arena, dg_disposition, 1);
  *kept = *disposition;
  dg_map_put(&self->dispositions, intern(self, dg_text_string(&self->key), NULL), kept);
  return kept;
}

dg_disposition dg_plan_disposition(const dg_plan *plan, const dg_case *test) {
  dg_disposition disposition = dg_disposition_of(plan->policy, test);
  if (dg_equal(test->backend, "") && dg_disposition_runs(&disposition)) {
    return (dg_disposition){.action = DG_DO_UNSUPPORTED,
                            .reason = "the profile lists no backend for it"};
  }
  return disposition;
}

static const dg_backend *keep_backend(planner *self, const char *name) {
  if (!name || !*name) return NULL;
  dg_backend *backend = dg_map_get(&self->backends, name);
  if (backend && dg_equal(backend->options, self->walk.options)) return backend;
  backend = DG_NEW(&self->plan->arena, dg_backend, 1);
  *backend = (dg_backend){intern(self, name, NULL), intern(self, self->walk.options, NULL)};
  dg_map_put(&self->backends, backend->name, backend);
  return backend;
}

static dg_placement placement_of(const dg_case *test, const dg_disposition *disposition) {
  if (test->exclusive) return DG_EXCLUSIVE;
  if (dg_strings_contain(&test->needs, "multi_device")) return DG_ALL_DEVICES;
  bool fills_device = dg_strings_contain(&test->needs, "large_memory");
  return test->risky || disposition->dangerous || fills_device ? DG_ALONE_ON_DEVICE : DG_ONE_DEVICE;
}

static uint32_t shape_of(const dg_case *test) {
  if (!test->shape) return 0;
  return (uint32_t)dg_hash(test->shape + test->dtype, test->id, dg_id_parse(test->id).name_end);
}

/* The cases are not in the arena, where each growth would leave a copy behind. */
static void append(planner *self, const dg_planned *test) {
  dg_plan *plan = self->plan;
  if (plan->count == self->capacity) {
    self->capacity = self->capacity ? 2 * self->capacity : 256;
    dg_planned *cases = realloc(plan->cases, self->capacity * sizeof *cases);
    if (!cases) abort();
    plan->cases = cases;
  }
  plan->cases[plan->count++] = *test;
}

static dg_status add_case(void *user, const dg_case *test, dg_error *error) {
  planner *self = user;
  dg_plan *plan = self->plan;
  const dg_environment *environment = self->walk.environment;
  DG_TRY(dg_case_check_needs(environment->registry, test, error));
  if (strlen(test->id) > LONGEST_ID) {
    return DG_FAIL(error, DG_BAD_INPUT, "the id '%.200s...' is longer than %d bytes", test->id,
                   LONGEST_ID);
  }
  char *id = dg_arena_strdup(&plan->arena, test->id);
  uint64_t hash = dg_id_hash(id);
  plan->digest += hash;
  if (dg_ids_put(&self->ids, hash, 0) >= 0) {
    return DG_FAIL(error, DG_BAD_INPUT, "two cases have the id '%s'; rename one of them", id);
  }
  const dg_strings *ops = &environment->selection->ops;
  for (size_t i = 0; i < ops->count; i++) {
    self->op_was_seen[i] |= dg_op_selects(ops->items[i], test->op);
  }
  dg_planned previous = plan->count ? plan->cases[plan->count - 1] : (dg_planned){0};
  dg_disposition disposition = dg_plan_disposition(plan, test);
  append(self,
         &(dg_planned){.id = id,
                       .suite = intern(self, test->suite, previous.suite),
                       .op = intern(self, test->op, previous.op),
                       .backend = keep_backend(self, test->backend),
                       .disposition = intern_disposition(self, &disposition, previous.disposition),
                       .cost = test->cost ? test->cost : DEFAULT_COST,
                       .shape = shape_of(test),
                       .signature = (uint32_t)test->signature,
                       .dtype = (uint8_t)test->dtype,
                       .source = self->walk.source,
                       .joined = test->group && test->group == self->group,
                       .bad_index = test->bad_index,
                       .placement = (uint8_t)placement_of(test, &disposition)});
  self->group = test->group;
  return DG_OK;
}

static dg_status check_unseen_op(planner *self, const char *op, dg_strings *known,
                                 dg_error *error) {
  const dg_environment *environment = self->walk.environment;
  dg_arena *arena = &self->plan->arena;
  if (!dg_strings_contain(&environment->schemas->bases, op)) {
    if (known->count == 0) {
      DG_TRY(dg_known_ops(environment, environment->selection->suites, arena, known, error));
    }
    if (!dg_strings_contain(known, op)) {
      return DG_FAIL(error, DG_BAD_INPUT, "unknown op '%s'; did you mean '%s'?", op,
                     dg_nearest_spelling(op, known->items, known->count));
    }
  }
  DG_PUSH(arena, &self->plan->notes,
          dg_arena_printf(arena, "the selection holds no case of the op '%s'", op));
  return DG_OK;
}

static dg_status check_selected_ops(planner *self, dg_error *error) {
  const dg_strings *ops = &self->walk.environment->selection->ops;
  dg_strings known = {0};
  for (size_t i = 0; i < ops->count; i++) {
    if (!self->op_was_seen[i]) DG_TRY(check_unseen_op(self, ops->items[i], &known, error));
  }
  return DG_OK;
}

dg_status dg_plan_check_profile(const dg_environment *environment, const dg_profile *profile,
                                dg_error *error) {
  dg_error ignored;
  if (dg_profile_check_ops(profile, &environment->schemas->bases, &ignored) == DG_OK) return DG_OK;
  dg_arena arena = {0};
  dg_strings known = {0};
  dg_status status = dg_known_ops(environment, (dg_strings){0}, &arena, &known, error);
  if (status == DG_OK) status = dg_profile_check_ops(profile, &known, error);
  dg_arena_free(&arena);
  return status;
}

dg_status dg_plan_make(const dg_environment *environment, const dg_profile *profile, dg_plan *plan,
                       dg_error *error) {
  const dg_selection *selection = environment->selection;
  DG_TRY(dg_plan_check_profile(environment, profile, error));
  plan->policy = dg_policy_new(profile, environment->schemas->torch_version);
  if (selection->dangerous) dg_policy_allow_dangerous(plan->policy);
  planner self = {.plan = plan, .op_was_seen = DG_NEW(&plan->arena, bool, selection->ops.count)};
  self.walk = (dg_walk){
      .environment = environment, .policy = plan->policy, .sink = add_case, .user = &self};
  dg_status status = dg_walk_sources(&self.walk, error);
  dg_ids_free(&self.ids);
  dg_map_free(&self.words);
  dg_map_free(&self.dispositions);
  dg_map_free(&self.backends);
  dg_text_free(&self.key);
  if (status == DG_OK) status = check_selected_ops(&self, error);
  if (status == DG_OK && selection->shards > 1) {
    dg_plan_keep_shard(plan, selection->shard, selection->shards);
  }
  return status;
}

void dg_plan_free(dg_plan *plan) {
  free(plan->cases);
  dg_ids_free(&plan->elsewhere);
  if (plan->policy) dg_policy_free(plan->policy);
  dg_arena_free(&plan->arena);
  *plan = (dg_plan){0};
}
