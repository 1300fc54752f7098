/* python/devgauge/_catalog.py writes the file. */
#include "harness/python/catalog.h"

#include <string.h>
#include <unistd.h>

#include "harness/cache.h"

enum { CATALOG_VERSION = 1 };

static const char *const SUITES[] = {"modules", "dynamo", "distributed"};

static const char *string_at(const json_t *entry, const char *key) {
  return json_string_value(json_object_get(entry, key));
}

static bool is_set(const json_t *entry, const char *key) {
  return json_is_true(json_object_get(entry, key));
}

static dg_dtype dtype_named(const char *name) { return name ? dg_dtype_parse(name) : DG_NO_DTYPE; }

static dg_case read_case(const json_t *entry, const char *suite, dg_arena *arena) {
  const char *group = string_at(entry, "group");
  dg_case test = {
      .id = string_at(entry, "id"),
      .suite = suite,
      .op = string_at(entry, "op"),
      .dtype = dtype_named(string_at(entry, "dtype")),
      .module = string_at(entry, "module"),
      .backward = is_set(entry, "backward"),
      .backend = is_set(entry, "each_backend") ? "" : NULL,
      .exclusive = is_set(entry, "exclusive"),
      .group = group ? dg_hash(0, group, strlen(group)) : 0,
      .cost = (uint32_t)json_integer_value(json_object_get(entry, "cost")),
  };
  const json_t *needs = json_object_get(entry, "needs");
  for (size_t i = 0; i < json_array_size(needs); i++) {
    DG_PUSH(arena, &test.needs, json_string_value(json_array_get(needs, i)));
  }
  const json_t *others = json_object_get(entry, "other_dtypes");
  for (size_t i = 0; i < json_array_size(others); i++) {
    test.other_dtypes |= DG_DTYPE_BIT(dtype_named(json_string_value(json_array_get(others, i))));
  }
  return test;
}

static dg_status damaged(const char *path, dg_error *error) {
  return DG_FAIL(error, DG_BAD_INPUT, "%s is damaged; remove the file that it links to", path);
}

static dg_status load(const char *cache, dg_arena *arena, const char **path, json_t **catalog,
                      dg_error *error) {
  *path = dg_arena_printf(arena, "%s/catalog.json", cache);
  if (access(*path, F_OK) != 0) {
    DG_TRY(dg_cache_fill("catalog", arena, &cache, error));
    *path = dg_arena_printf(arena, "%s/catalog.json", cache);
  }
  *catalog = json_load_file(*path, 0, NULL);
  json_int_t version = json_integer_value(json_object_get(*catalog, "version"));
  return version == CATALOG_VERSION ? DG_OK : damaged(*path, error);
}

dg_status dg_catalog_list(const dg_environment *environment, dg_case_sink sink, void *user,
                          dg_error *error) {
  const dg_selection *selection = environment->selection;
  dg_arena arena = {0};
  const char *path = NULL;
  json_t *catalog = NULL;
  dg_status status = DG_OK;
  for (size_t suite = 0; suite < DG_COUNT(SUITES) && status == DG_OK; suite++) {
    if (!dg_selection_has_suite(selection, SUITES[suite])) continue;
    if (!catalog) status = load(environment->cache, &arena, &path, &catalog, error);
    const json_t *entries = json_object_get(catalog, SUITES[suite]);
    if (status == DG_OK && json_array_size(entries) == 0) status = damaged(path, error);
    for (size_t i = 0; i < json_array_size(entries) && status == DG_OK; i++) {
      const json_t *entry = json_array_get(entries, i);
      if (json_integer_value(json_object_get(entry, "depth")) > selection->depth) continue;
      dg_case test = read_case(entry, SUITES[suite], &arena);
      status = test.id && test.op ? sink(user, &test, error) : damaged(path, error);
    }
  }
  json_decref(catalog);
  dg_arena_free(&arena);
  return status;
}
