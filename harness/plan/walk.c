/* Lists the sources' cases, expands their backend lists and applies the selection. */
#include "harness/plan/walk.h"

static dg_status offer(const dg_walk *walk, const dg_case *test, dg_error *error) {
  if (!dg_selection_has(walk->environment->selection, test)) return DG_OK;
  return walk->sink(walk->user, test, error);
}

static dg_status expand(void *user, const dg_case *test, dg_error *error) {
  dg_walk *walk = user;
  walk->options = NULL;
  if (!walk->policy || !dg_equal(test->backend, "")) return offer(walk, test, error);
  dg_arena_reset(&walk->scratch);
  dg_backends backends = {0};
  dg_policy_backends(walk->policy, test, &walk->scratch, &backends);
  /* With an empty list the case stays in the plan, so that it counts against coverage. */
  if (backends.count == 0) return offer(walk, test, error);
  for (size_t i = 0; i < backends.count; i++) {
    dg_case one = *test;
    one.backend = backends.items[i].name;
    one.id = dg_arena_printf(&walk->scratch, "%s/backend=%s", test->id, one.backend);
    walk->options = backends.items[i].options;
    DG_TRY(offer(walk, &one, error));
  }
  return DG_OK;
}

dg_status dg_walk_source(dg_walk *walk, const dg_source *source, dg_error *error) {
  void *state = NULL;
  DG_TRY(source->open(walk->environment, &state, error));
  dg_status status = source->list(state, expand, walk, error);
  source->close(state);
  dg_arena_free(&walk->scratch);
  return status;
}

dg_status dg_walk_sources(dg_walk *walk, dg_error *error) {
  const dg_source *const *sources = dg_sources();
  for (walk->source = 0; sources[walk->source]; walk->source++) {
    DG_TRY(dg_walk_source(walk, sources[walk->source], error));
  }
  return DG_OK;
}

dg_status dg_plan_walk(const dg_environment *environment, dg_policy *policy, dg_case_sink sink,
                       void *user, dg_error *error) {
  dg_walk walk = {.environment = environment, .policy = policy, .sink = sink, .user = user};
  return dg_walk_sources(&walk, error);
}
