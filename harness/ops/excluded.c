#include "harness/ops/excluded.h"

#include <string.h>

#include "harness/ops/op_case.h"
#include "opinfo/scenario_list.h"

typedef struct finder {
  const dg_selection *selection;
  bool only_cpu_wrong;
  dg_arena *arena, scratch;
  dg_excluded_cases *cases;
} finder;

static bool is_wanted(finder *self, const dg_row *row) {
  bool any = false;
  for (size_t i = 0; i < row->exclusions.count; i++)
    any |= row->exclusions.items[i].cpu_wrong || !self->only_cpu_wrong;
  return any && dg_selection_may_have_row(self->selection, row, &self->scratch);
}

static void try_case(finder *self, const dg_row *row, dg_form_kind form, dg_dtype dtype,
                     const char *text, const char *words) {
  const dg_exclusion *rule = dg_row_exclusion(row, form, dtype, words);
  if (!rule || (self->only_cpu_wrong && !rule->cpu_wrong)) return;
  const dg_case test = {
      .id = dg_arena_printf(&self->scratch, "core/%s/%s/%s", row->forms[form]->name,
                            dg_dtype_table[dtype].name, text),
      .suite = "core",
      .op = row->schema->base,
      .dtype = dtype};
  if (!dg_selection_has(self->selection, &test)) return;
  dg_excluded_case found = {dg_arena_strdup(self->arena, test.id),
                            dg_arena_strdup(self->arena, rule->reason), rule->filter.node->at,
                            rule->cpu_wrong};
  found.at.file = dg_arena_strdup(self->arena, found.at.file);
  DG_PUSH(self->arena, self->cases, found);
}

static void find_in_row(finder *self, const dg_row *row) {
  dg_row unruled = *row;
  unruled.exclusions.count = 0;
  const dg_scenario_list list =
      dg_scenario_list_for(&unruled, self->selection->depth, &self->scratch);
  for (size_t i = 0; i < list.items.count; i++) {
    const dg_listed_scenario *item = &list.items.items[i];
    const char *words = item->text + (row->variant ? strlen(row->variant) : 0);
    words = *words ? words + (*words == ',') : "dense";
    dg_dtypes excluded[DG_FORM_COUNT];
    dg_row_excluded_dtypes(row, words, excluded);
    for (int form = 0; form < DG_FORM_COUNT; form++) {
      for (int dtype = DG_BOOL; row->forms[form] && dtype < DG_DTYPE_COUNT; dtype++) {
        if (item->dtypes[form] & excluded[form] & DG_DTYPE_BIT(dtype))
          try_case(self, row, form, dtype, item->text, words);
      }
    }
  }
}

static void find_in_table(finder *self, const dg_table *table) {
  for (size_t i = 0; i < table->rows.count && !self->selection->level; i++) {
    if (is_wanted(self, table->rows.items[i])) find_in_row(self, table->rows.items[i]);
    dg_arena_reset(&self->scratch);
  }
  dg_arena_free(&self->scratch);
}

dg_status dg_excluded_cases_find(const dg_environment *environment, dg_arena *arena,
                                 dg_excluded_cases *cases, dg_error *error) {
  if (!dg_selection_has_suite(environment->selection, "core")) return DG_OK;
  dg_table table = {0};
  dg_status status = dg_op_table_open(environment->registry, environment->schemas, &table, error);
  if (status == DG_OK)
    find_in_table(&(finder){environment->selection, false, arena, {0}, cases}, &table);
  dg_table_free(&table);
  return status;
}

uint64_t dg_count_cpu_wrong(const dg_table *table, const dg_selection *selection) {
  dg_arena arena = {0};
  dg_excluded_cases cases = {0};
  find_in_table(&(finder){selection, true, &arena, {0}, &cases}, table);
  dg_arena_free(&arena);
  return cases.count;
}

dg_status dg_fail_empty_selection(const dg_environment *environment, dg_error *error) {
  dg_arena arena = {0};
  dg_excluded_cases cases = {0};
  if (dg_excluded_cases_find(environment, &arena, &cases, error) == DG_OK && cases.count) {
    const dg_excluded_case *first = cases.items;
    dg_error_set(error, "no case is selected: %s:%d excludes %s%s: %s", first->at.file,
                 first->at.line, first->id, first->cpu_wrong ? ", because the CPU is wrong" : "",
                 first->reason);
  } else {
    dg_error_set(error, "no case is selected");
  }
  dg_arena_free(&arena);
  return DG_EMPTY;
}
