#include "harness/plan/names.h"

#include "base/map.h"
#include "harness/plan/walk.h"

typedef struct collector {
  dg_arena *arena;
  dg_strings *names;
  dg_map seen;
} collector;

static void collect(collector *self, const char *name) {
  if (!name || dg_map_get(&self->seen, name)) return;
  char *copy = dg_arena_strdup(self->arena, name);
  dg_map_put(&self->seen, copy, copy);
  DG_PUSH(self->arena, self->names, copy);
}

static dg_status collect_suite(void *user, const dg_case *test, dg_error *error) {
  (void)error;
  if (!dg_strings_contain(&dg_shipped_suites, test->suite)) collect(user, test->suite);
  return DG_OK;
}

static dg_status collect_op(void *user, const dg_case *test, dg_error *error) {
  (void)error;
  collect(user, test->op);
  return DG_OK;
}

dg_status dg_library_suites(const dg_environment *environment, dg_arena *arena, dg_strings *suites,
                            dg_error *error) {
  if (environment->test_libraries.count == 0) return DG_OK;
  dg_environment wide = *environment;
  wide.selection = &(dg_selection){.depth = DG_DEEP, .shard = 1, .shards = 1};
  collector names = {.arena = arena, .names = suites};
  dg_walk walk = {.environment = &wide, .sink = collect_suite, .user = &names};
  dg_status status = dg_walk_source(&walk, &dg_c_test_source, error);
  dg_map_free(&names.seen);
  return status;
}

dg_status dg_known_ops(const dg_environment *environment, dg_strings suites, dg_arena *arena,
                       dg_strings *ops, dg_error *error) {
  dg_environment wide = *environment;
  wide.selection = &(dg_selection){.suites = suites,
                                   .depth = DG_DEEP,
                                   .shard = 1,
                                   .shards = 1,
                                   .trace = environment->selection->trace};
  collector names = {.arena = arena, .names = ops};
  const dg_strings *bases = &environment->schemas->bases;
  for (size_t i = 0; i < bases->count; i++) collect(&names, bases->items[i]);
  dg_walk walk = {.environment = &wide, .sink = collect_op, .user = &names};
  dg_status status = DG_OK;
  for (const dg_source *const *source = dg_sources(); *source && status == DG_OK; source++) {
    /* The op table and the shipped models have most of the cases, and only ops with a schema. */
    if (*source == &dg_op_source || (*source == &dg_trace_source && !wide.selection->trace))
      continue;
    status = dg_walk_source(&walk, *source, error);
  }
  dg_map_free(&names.seen);
  return status;
}
