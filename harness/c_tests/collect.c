#include "harness/c_tests/collect.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "registry/tolerance.h"

typedef struct collector {
  const dg_environment *environment;
  dg_arena *arena;
  dg_c_tests *tests;
} collector;

dg_strings dg_c_test_strings(const char *const *list) {
  dg_strings strings = {.items = (const char **)list};
  while (list && list[strings.count]) strings.count++;
  return strings;
}

/* An id is one word on a line, and its own pattern for --case. */
static bool fits_an_id(const char *part) {
  for (const char *c = part; c && *c; c++)
    if ((unsigned char)*c <= ' ' || strchr("*?\x7f", *c)) return false;
  return part && *part;
}

static dg_status check_names(const dg_test_spec *spec, dg_location at, dg_error *error) {
  if (!spec->body || !fits_an_id(spec->suite) || strpbrk(spec->suite, "/,") ||
      !fits_an_id(spec->name))
    return DG_FAIL_AT(error, at, "a test needs a body, and a suite and name with no space, * or ?");
  dg_strings scenarios = dg_c_test_strings(spec->scenarios), earlier = scenarios;
  for (earlier.count = 0; earlier.count < scenarios.count; earlier.count++) {
    const char *name = scenarios.items[earlier.count];
    if (!fits_an_id(name) || dg_strings_contain(&earlier, name))
      return DG_FAIL_AT(error, at, "the scenario '%s' is repeated, empty or has a space, * or ?",
                        name);
  }
  return DG_OK;
}

static dg_status check_decorators(const collector *self, dg_c_test *test, dg_location at,
                                  dg_error *error) {
  const dg_test_spec *spec = &test->spec;
  const dg_strings *known = dg_registry_capabilities(self->environment->registry);
  for (const char *const *need = spec->needs; need && *need; need++)
    if (!dg_strings_contain(known, *need))
      return DG_FAIL_UNKNOWN(error, at, "capability", *need, known->items, known->count);
  if (spec->depth && !dg_depth_parse(spec->depth, &test->depth))
    return DG_FAIL_AT(error, at, "the depth '%s' is not smoke, standard or deep", spec->depth);
  if (spec->backends && !dg_equal(spec->suite, "dynamo") && !dg_equal(spec->suite, "distributed"))
    return DG_FAIL_AT(error, at, "only the suites dynamo and distributed have DG_BACKENDS");
  if (!(spec->rtol >= 0 && spec->atol >= 0))
    return DG_FAIL_AT(error, at, "a tolerance cannot be negative");
  DG_TRY(dg_tolerance_check(spec->rtol, spec->atol, at, error));
  if (!spec->dtypes) return DG_OK;
  dg_strings dtypes = dg_c_test_strings(spec->dtypes);
  DG_TRY(dg_registry_dtypes(self->environment->registry, &dtypes, at, &test->dtypes, error));
  return test->dtypes ? DG_OK : DG_FAIL_AT(error, at, "DG_DTYPES leaves no dtype");
}

static dg_status add_list(collector *self, const dg_test_spec *spec, const char *library,
                          dg_error *error) {
  for (; spec; spec = spec->next) {
    if (spec->size > sizeof *spec)
      return DG_FAIL(error, DG_BAD_INPUT, "%s was built for a newer devgauge", library);
    dg_c_test test = {0};
    memcpy(&test.spec, spec, spec->size);
    if (!test.spec.source) test.spec.source = library;
    dg_location at = {.file = test.spec.source};
    DG_TRY(check_names(&test.spec, at, error));
    DG_TRY(check_decorators(self, &test, at, error));
    test.id = dg_arena_printf(self->arena, "%s/%s", spec->suite, spec->name);
    DG_PUSH(self->arena, self->tests, test);
  }
  return DG_OK;
}

/* Libraries leave the public API undefined. Python loads libdevgauge privately, so share it. */
static void share_own_symbols(void) {
  Dl_info own;
  if (dladdr(&dg_c_test_source, &own)) dlopen(own.dli_fname, RTLD_NOW | RTLD_NOLOAD | RTLD_GLOBAL);
}

static dg_status load(collector *self, const char *path, const dg_test_spec **list,
                      dg_error *error) {
  share_own_symbols();
  /* Lazily, because listing must work where a vendor's functions are not loaded. */
  void *library =
      dlopen(strchr(path, '/') ? path : dg_arena_printf(self->arena, "./%s", path), RTLD_LAZY);
  if (!library) return DG_FAIL(error, DG_BAD_INPUT, "cannot load the tests in %s", dlerror());
  const dg_test_spec *(*tests)(void) = NULL;
  *(void **)&tests = dlsym(library, "dg_library_tests");
  *list = tests ? tests() : NULL;
  if (!*list || *list == dg_tests_here_)
    return DG_FAIL(error, DG_BAD_INPUT, "%s holds no DG_TEST", path);
  return DG_OK;
}

static int by_id(const void *a, const void *b) {
  return strcmp(((const dg_c_test *)a)->id, ((const dg_c_test *)b)->id);
}

dg_status dg_c_test_collect(const dg_environment *environment, dg_arena *arena, dg_c_tests *tests,
                            dg_error *error) {
  collector self = {environment, arena, tests};
  DG_TRY(add_list(&self, dg_tests_here_, "devgauge", error));
  dg_strings earlier = environment->test_libraries;
  for (earlier.count = 0; earlier.count < environment->test_libraries.count; earlier.count++) {
    const char *path = earlier.items[earlier.count];
    if (dg_strings_contain(&earlier, path)) continue;
    const dg_test_spec *list = NULL;
    DG_TRY(load(&self, path, &list, error));
    DG_TRY(add_list(&self, list, path, error));
  }
  if (tests->count) qsort(tests->items, tests->count, sizeof *tests->items, by_id);
  for (size_t i = 1; i < tests->count; i++) {
    const dg_c_test *a = &tests->items[i - 1], *b = &tests->items[i];
    if (dg_equal(a->id, b->id))
      return DG_FAIL(error, DG_BAD_INPUT, "%s: the test %s is also at %s", b->spec.source, b->id,
                     a->spec.source);
  }
  return DG_OK;
}
