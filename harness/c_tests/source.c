/* The cases of the C tests: one for each dtype and scenario. */
#include <string.h>

#include "base/map.h"
#include "harness/c_tests/collect.h"
#include "harness/c_tests/running.h"
#include "model/id.h"
#include "opinfo/levels.h"

enum { USUAL_COST = 300, LARGE_COST = 20000 };

typedef struct instance {
  const dg_c_test *test;
  const char *id, *scenario;
  dg_dtype dtype;
} instance;

typedef struct c_source {
  dg_arena arena;
  const dg_selection *selection;
  DG_LIST_OF(instance) instances;
  dg_map by_id;
} c_source;

static void add_scenarios(c_source *self, const dg_c_test *test, dg_dtype dtype) {
  const char *stem = test->id;
  if (dtype) stem = dg_arena_printf(&self->arena, "%s/%s", stem, dg_dtype_table[dtype].name);
  if (!test->spec.scenarios)
    DG_PUSH(&self->arena, &self->instances, (instance){test, stem, "", dtype});
  for (const char *const *name = test->spec.scenarios; name && *name; name++) {
    const char *id = dg_arena_printf(&self->arena, "%s/%s", stem, *name);
    DG_PUSH(&self->arena, &self->instances, (instance){test, id, *name, dtype});
  }
}

static dg_status instantiate(c_source *self, const dg_environment *environment, dg_error *error) {
  dg_c_tests tests = {0};
  DG_TRY(dg_c_test_collect(environment, &self->arena, &tests, error));
  for (size_t i = 0; i < tests.count; i++) {
    const dg_c_test *test = &tests.items[i];
    if (!dg_selection_has_suite(self->selection, test->spec.suite)) continue;
    if (!dg_selection_has_op(self->selection, test->spec.name)) continue;
    if (!test->dtypes) add_scenarios(self, test, DG_NO_DTYPE);
    for (dg_dtype dtype = DG_BOOL; dtype < DG_DTYPE_COUNT; dtype++)
      if (test->dtypes & DG_DTYPE_BIT(dtype)) add_scenarios(self, test, dtype);
  }
  for (size_t i = 0; i < self->instances.count; i++) {
    instance *one = &self->instances.items[i];
    if (dg_map_put(&self->by_id, one->id, one))
      return DG_FAIL(error, DG_BAD_INPUT, "%s: two tests give %s", one->test->spec.source, one->id);
  }
  return DG_OK;
}

static void close_source(void *state) {
  c_source *self = state;
  dg_arena arena = self->arena;
  dg_map_free(&self->by_id);
  dg_arena_free(&arena);
}

static dg_status open_source(const dg_environment *environment, void **state, dg_error *error) {
  dg_arena arena = {0};
  c_source *self = DG_NEW(&arena, c_source, 1);
  *self = (c_source){.arena = arena, .selection = environment->selection};
  dg_status status = instantiate(self, environment, error);
  if (status != DG_OK) close_source(self);
  *state = status == DG_OK ? self : NULL;
  return status;
}

/* The dtypes that a scenario names, as in "src=offset,to=float16". */
static dg_dtypes dtypes_named_in(const char *scenario) {
  dg_dtypes named = 0;
  for (const char *equals = strchr(scenario, '='); equals; equals = strchr(equals + 1, '=')) {
    size_t length = strcspn(equals + 1, ",");
    for (dg_dtype dtype = DG_BOOL; dtype < DG_DTYPE_COUNT; dtype++) {
      const char *name = dg_dtype_table[dtype].name;
      if (strlen(name) == length && dg_starts_with(equals + 1, name)) named |= DG_DTYPE_BIT(dtype);
    }
  }
  return named;
}

/* Unless dtypes are selected, smoke runs a test in float32, or else in its first dtype. */
static bool is_in_depth(const dg_selection *selection, const instance *one) {
  if (selection->level) return dg_level_has_case(selection->level, one->id);
  if (one->test->depth > selection->depth) return false;
  dg_dtypes dtypes = one->test->dtypes;
  if (selection->depth > DG_SMOKE || selection->dtypes || !dtypes) return true;
  if (dtypes & DG_DTYPE_BIT(DG_FLOAT32)) return one->dtype == DG_FLOAT32;
  return (int)one->dtype == __builtin_ctz(dtypes);
}

static dg_status list_source(void *state, dg_case_sink sink, void *user, dg_error *error) {
  const c_source *self = state;
  for (size_t i = 0; i < self->instances.count; i++) {
    const instance *one = &self->instances.items[i];
    const dg_test_spec *spec = &one->test->spec;
    if (!is_in_depth(self->selection, one)) continue;
    dg_case test = {
        .id = one->id,
        .suite = spec->suite,
        .op = spec->name,
        .dtype = one->dtype,
        .other_dtypes = dtypes_named_in(one->scenario),
        .backend = spec->backends ? "" : NULL,
        .needs = dg_c_test_strings(spec->needs),
        .only_on = dg_c_test_strings(spec->only_on),
        .skip_on = dg_c_test_strings(spec->skip_on),
        .xfail_on = dg_c_test_strings(spec->xfail_on),
        .why = spec->skip_reason,
        .why_xfail = spec->xfail_reason,
        .signature = dg_id_hash(one->id),
        .cost = one->test->depth == DG_SMOKE ? USUAL_COST : LARGE_COST,
    };
    DG_TRY(sink(user, &test, error));
  }
  return DG_OK;
}

static const instance *find(c_source *self, const dg_job *job) {
  if (!job->backend.name) return dg_map_get(&self->by_id, job->id);
  dg_text stem = {0};
  dg_text_add_bytes(&stem, job->id, dg_id_parse(job->id).stem_end);
  const instance *found = dg_map_get(&self->by_id, dg_text_string(&stem));
  dg_text_free(&stem);
  return found;
}

static void run_source(void *state, const dg_device *device, const dg_job *job,
                       dg_observation *seen) {
  c_source *self = state;
  const instance *one = find(self, job);
  dg_test t = {.job = job, .device = device, .seen = seen};
  if (!one) {
    dg_test_end(&t, DG_SAW_HARNESS_FAIL, NULL, "the worker has no such C test");
    return;
  }
  t.spec = &one->test->spec;
  t.dtype = one->dtype;
  t.scenario = one->scenario;
  t.key = dg_hash(self->selection->seed, one->id, strlen(one->id));
  dg_test_run(&t);
}

const dg_source dg_c_test_source = {
    .open = open_source, .list = list_source, .run = run_source, .close = close_source};
