#include "opinfo/workload.h"

#include <stdlib.h>
#include <string.h>

#include "opinfo/scenario.h"

enum { USUAL_WAYS = 3 };

static dg_status read_factor(const dg_yaml *node, dg_arena *arena, dg_strings *factor,
                             dg_error *error) {
  DG_TRY(dg_yaml_strings(node, arena, factor, error));
  if (factor->count == 0 || factor->count > DG_MAX_ALTERNATIVES)
    return DG_FAIL_AT(error, node->at, "expected 1 to %d alternatives", DG_MAX_ALTERNATIVES);
  for (size_t i = 0; i < factor->count; i++) {
    char *words = dg_arena_strdup(arena, factor->items[i]);
    for (char *space = words; (space = strchr(space, ' '));) *space = ',';
    factor->items[i] = words;
  }
  return DG_OK;
}

dg_status dg_workload_read(const dg_yaml *entry, const dg_registry *registry, dg_arena *arena,
                           dg_workload *workload, dg_error *error) {
  static const char *const KEYS[] = {"ops", "dtypes", "factors", "ways", "options"};
  DG_TRY(dg_yaml_check_keys(entry, KEYS, DG_COUNT(KEYS), error));
  const dg_yaml *ops = dg_yaml_get(entry, "ops"), *dtypes = dg_yaml_get(entry, "dtypes"),
                *factors = dg_yaml_get(entry, "factors"), *ways = dg_yaml_get(entry, "ways");
  if (!ops || !dtypes || !factors)
    return DG_FAIL_AT(error, entry->at, "a workload needs `ops`, `dtypes` and `factors`");
  *workload = (dg_workload){.options = dg_yaml_get(entry, "options")};
  double number = USUAL_WAYS;
  if (ways) DG_TRY(dg_yaml_range(ways, 1, DG_MAX_WAYS, &number, error));
  workload->ways = (int)number;
  dg_strings names = {0};
  DG_TRY(dg_yaml_strings(ops, arena, &workload->ops, error));
  DG_TRY(dg_yaml_strings(dtypes, arena, &names, error));
  DG_TRY(dg_registry_dtypes(registry, &names, dtypes->at, &workload->dtypes, error));
  if (factors->kind != DG_YAML_LIST || factors->count > DG_COUNT(workload->factors))
    return DG_FAIL_AT(error, factors->at, "expected a list of at most %zu factors",
                      DG_COUNT(workload->factors));
  for (int i = 0; i < (int)factors->count; workload->count = ++i) {
    workload->places[i] = factors->items[i]->at;
    DG_TRY(read_factor(factors->items[i], arena, &workload->factors[i], error));
  }
  return DG_OK;
}

/* A size outside its dimension's limits would be moved to them, and its id would mislead. */
static dg_status check_sizes(const dg_row *row, const char *words, dg_location at,
                             dg_error *error) {
  for (const char *word = words; word; word = strchr(word, ',')) {
    word += *word == ',';
    for (size_t i = 0; i < dg_row_dim_count(row); i++) {
      const dg_dim *dim = dg_row_dim(row, i);
      if (!dg_starts_with(word, dim->name) || word[strlen(dim->name)] != '=') continue;
      int64_t size = strtoll(word + strlen(dim->name) + 1, NULL, 10);
      if (size < dim->least || size > dim->most)
        return DG_FAIL_AT(error, at, "%s cannot have that size of %s", row->schema->name,
                          dim->name);
    }
  }
  return DG_OK;
}

dg_status dg_workload_add(const dg_workload *workload, bool strict, dg_arena *arena, dg_row *row,
                          dg_error *error) {
  if (workload->options) DG_TRY(dg_row_read_workload_options(workload->options, arena, row, error));
  /* Each alternative is tried after the last of each earlier factor. */
  dg_scenario scenario = dg_scenario_plain(row, DG_FORM_OWN, DG_FLOAT32, 0);
  for (int i = 0; i < workload->count && strict; i++) {
    const dg_scenario earlier = scenario;
    for (size_t j = 0; j < workload->factors[i].count; j++) {
      const char *words = workload->factors[i].items[j];
      dg_error unfit;
      scenario = earlier;
      if (dg_scenario_apply(&scenario, words, &unfit) != DG_OK)
        return DG_FAIL_AT(error, workload->places[i], "%s", unfit.message);
      DG_TRY(check_sizes(row, words, workload->places[i], error));
    }
  }
  DG_PUSH(arena, &row->workloads, workload);
  return DG_OK;
}

static const char *joined(dg_arena *arena, const char *words, const char *more) {
  if (dg_equal(more, "dense")) return words;
  return dg_equal(words, "dense") ? more : dg_arena_printf(arena, "%s,%s", words, more);
}

dg_workload_cases dg_workload_cases_of(const dg_workload *workload, const dg_row *row,
                                       dg_arena *arena) {
  dg_dtype dtypes[DG_DTYPE_COUNT];
  dg_strings factors[DG_MAX_FACTORS] = {0};
  int sizes[DG_MAX_FACTORS] = {0};
  for (int dtype = DG_BOOL; dtype < DG_DTYPE_COUNT; dtype++) {
    if (workload->dtypes & row->dtypes & DG_DTYPE_BIT(dtype)) dtypes[sizes[0]++] = dtype;
  }
  for (int i = 1; i <= workload->count; i++) {
    const dg_strings *all = &workload->factors[i - 1];
    for (size_t j = 0; j < all->count; j++) {
      if (row->backward_dtypes || !dg_starts_with(all->items[j], "backward"))
        DG_PUSH(arena, &factors[i], all->items[j]);
    }
    sizes[i] = (int)factors[i].count;
  }
  const uint64_t key = dg_hash(0, row->schema->name, strlen(row->schema->name));
  dg_array_rows rows = dg_covering_array(sizes, workload->count + 1, workload->ways, key, arena);
  dg_workload_cases cases = {0};
  for (const dg_array_row *one = rows.items; one < rows.items + rows.count; one++) {
    dg_workload_case made = {dtypes[one->chosen[0]], "dense"};
    for (int i = 1; i <= workload->count; i++)
      made.words = joined(arena, made.words, factors[i].items[one->chosen[i]]);
    DG_PUSH(arena, &cases, made);
  }
  return cases;
}
