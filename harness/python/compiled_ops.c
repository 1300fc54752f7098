#include "harness/python/compiled_ops.h"

#include <string.h>

#include "harness/ops/op_case.h"
#include "model/id.h"
#include "opinfo/scenario_list.h"
#include "registry/dictionary.h"

enum { COMPILATION_COST = 500000 };

static dg_status open_table(dg_compiled_ops *ops, dg_error *error) {
  if (ops->table.rows.count) return DG_OK;
  return dg_op_table_open(ops->environment->registry, ops->environment->schemas, &ops->table,
                          error);
}

static dg_dtype first_of(dg_dtypes dtypes) {
  int dtype = DG_BOOL;
  while (dtype < DG_DTYPE_COUNT && !(dtypes & DG_DTYPE_BIT(dtype))) dtype++;
  return dtype < DG_DTYPE_COUNT ? (dg_dtype)dtype : DG_NO_DTYPE;
}

/* Pointwise ops and reductions: those for which a compiler writes code of its own. */
static bool is_fused(const dg_row *row) {
  return row->batch.count && !row->dims.count && (row->keeps_strides || row->mixes) &&
         row->oracle < DG_ORACLE_RANDOM && !row->mutates && !dg_row_is_view(row);
}

/* Each case costs a compilation, so `standard` has one or two for each op, and `deep` has only the
 * scenarios that the core suite runs at `smoke`. */
static dg_status list_row(const dg_row *row, dg_depth depth, dg_arena *arena, dg_case_sink sink,
                          void *user, dg_error *error) {
  dg_scenario_list list = dg_scenario_list_for(row, DG_SMOKE, arena);
  for (size_t i = 0; i < list.items.count; i++) {
    const dg_listed_scenario *item = &list.items.items[i];
    for (int form = 0; form < DG_FORM_COUNT; form++) {
      bool plain = row->leads && form == DG_FORM_OWN && dg_equal(item->text, "dense");
      dg_dtype dtype = first_of(item->dtypes[form] & list.primary);
      if (dtype == DG_NO_DTYPE || (!plain && depth < DG_DEEP)) continue;
      dg_case test = {
          .id = dg_arena_printf(arena, "dynamo/%s/%s/table,%s", row->forms[form]->name,
                                dg_dtype_table[dtype].name, item->text),
          .suite = "dynamo",
          .op = row->schema->base,
          .dtype = dtype,
          .other_dtypes = dg_other_dtypes(row, item, dtype),
          .backward = item->backward,
          .backend = "",
          .needs = row->needs,
          .cost = COMPILATION_COST,
      };
      test.needs.capacity = test.needs.count; /* so that a push copies the row's list */
      if (item->needs) DG_PUSH(arena, &test.needs, item->needs);
      DG_TRY(sink(user, &test, error));
      if (!plain || !is_fused(row)) continue;
      test.id = dg_arena_printf(arena, "dynamo/%s/%s/table,varied", row->schema->name,
                                dg_dtype_table[dtype].name);
      DG_TRY(sink(user, &test, error));
    }
  }
  return DG_OK;
}

dg_status dg_compiled_ops_list(dg_compiled_ops *ops, dg_case_sink sink, void *user,
                               dg_error *error) {
  const dg_selection *selection = ops->environment->selection;
  if (!dg_selection_has_suite(selection, "dynamo") || selection->depth == DG_SMOKE) return DG_OK;
  dg_status status = open_table(ops, error);
  dg_arena arena = {0};
  for (size_t i = 0; i < ops->table.rows.count && status == DG_OK; i++) {
    if (ops->table.rows.items[i]->table) continue;
    status = list_row(ops->table.rows.items[i], selection->depth, &arena, sink, user, error);
    dg_arena_reset(&arena);
  }
  dg_arena_free(&arena);
  return status;
}

void dg_compiled_ops_judge(dg_compiled_ops *ops, const dg_device *device, const dg_job *job,
                           const char *id, const char *substitute, const dg_strings *diverted,
                           dg_observation *seen) {
  dg_scenario scenario;
  const char *text = NULL;
  dg_error error;
  uint64_t seed = ops->environment->selection->seed;
  if (open_table(ops, &error) != DG_OK ||
      dg_op_case_parse(&ops->table, id, seed, &scenario, &text, &error) != DG_OK) {
    dg_observe(seen, DG_SAW_HARNESS_FAIL, "%s", error.message);
    return;
  }
  scenario.substitute = substitute;
  scenario.diverted = diverted;
  ops->judge.device = device;
  ops->judge.tolerance = job->tolerance;
  *device->phase = DG_PHASE_HOST;
  dg_judge_scenario(&ops->judge, &scenario, seen);
  *device->phase = DG_PHASE_DEVICE;
}

/* The dtypes in which a scenario is one of the variations. */
static dg_dtypes varied_in(const dg_scenario_list *list, const char *text) {
  static const char *const WORDS[] = {"rank=0", "dims=1", "all=transposed", "all=nan"};
  const dg_dtypes kinds = list->primary | DG_DTYPE_BIT(DG_INT32) | DG_DTYPE_BIT(DG_BFLOAT16);
  if (dg_equal(text, "dense")) return kinds | DG_DTYPE_BIT(DG_BOOL) | DG_DTYPE_BIT(DG_INT64);
  for (size_t i = 0; i < list->row->options.count; i++) {
    if (dg_equal(text, list->row->options.items[i].name)) return kinds;
  }
  for (size_t i = 0; i < DG_COUNT(WORDS); i++) {
    if (dg_equal(text, WORDS[i])) return list->primary;
  }
  bool broadcasts = !strchr(text, ',') && dg_ends_with(text, "=scalar");
  return broadcasts && list->row->broadcast ? list->primary : 0;
}

void dg_compiled_ops_variations(const dg_compiled_ops *ops, const dg_profile *profile,
                                const char *id, dg_text *ids) {
  dg_arena arena = {0};
  dg_form_kind form = DG_FORM_OWN;
  const dg_row *row =
      dg_table_find(&ops->table, dg_span_copy(dg_id_parse(id).name, &arena), "dense", &form);
  const dg_scenario_list list = dg_scenario_list_for(row, DG_STANDARD, &arena);
  const dg_dtypes claimed =
      dg_dictionary_find(profile->dictionary, row->schema->base, NULL)->forward.dtypes;
  for (size_t i = 0; i < list.items.count; i++) {
    const dg_listed_scenario *item = &list.items.items[i];
    const dg_dtypes dtypes = item->dtypes[form] & claimed & varied_in(&list, item->text);
    for (int dtype = DG_BOOL; dtype < DG_DTYPE_COUNT && !item->risky && !item->needs; dtype++) {
      if (!(dtypes & DG_DTYPE_BIT(dtype)) || (dg_other_dtypes(row, item, dtype) & ~claimed))
        continue;
      dg_text_printf(ids, "core/%s/%s/%s\n", row->schema->name, dg_dtype_table[dtype].name,
                     item->text);
    }
  }
  dg_arena_free(&arena);
}

void dg_compiled_ops_free(dg_compiled_ops *ops) {
  dg_judge_free(&ops->judge);
  dg_table_free(&ops->table);
}
