/* The ways in which backends go wrong, each applied to every row that it fits. Scenarios are part
 * of case ids, so add to them but never rename one. */
#include <string.h>

#include "model/id.h"
#include "opinfo/dimensions/subject.h"
#include "opinfo/levels.h"

static void smoke(const subject *s) {
  dg_dtypes primary = s->list->primary;
  ADD(s, EVERY, DG_OWN_FIRST, "dense");
  ADD(s, primary, DG_OWN_FORM, "backward");
  if (s->row->saves) ADD(s, EVERY, DG_OWN_FORM, "saved");
  if (s->rank > 0) ADD(s, primary, DG_OUT_FORM, "out=transposed");
  if (s->count == 0) return;
  if (s->operands[0].rank >= 2) ADD(s, primary, DG_OWN_FIRST, "%s=transposed", s->operands[0].name);
  ADD(s, primary, DG_OWN_FIRST, "%s=offset", s->operands[0].name);
}

void dg_add_ordering(const subject *s) {
  if (dg_row_is_view(s->row) || s->row->oracle >= DG_ORACLE_RANDOM) return;
  ADD(s, s->row->variant ? s->few : EVERY, DG_OWN_FIRST, "stream");
  if (s->count && !s->row->mutates) ADD(s, s->row->variant ? s->few : EVERY, DG_OWN_FORM, "freed");
}

static void second_gradients(const subject *s) {
  ADD(s, s->few | BIT(COMPLEX64), DG_OWN_FORM, "backward,twice");
  ADD(s, s->few, DG_OWN_FORM, "backward,twice,all=%s",
      has_images(s->rank) ? "channels_last" : "transposed");
  for (size_t i = 0; i < s->row->options.count; i++)
    ADD(s, s->few, DG_OWN_FORM, "backward,twice,%s", s->row->options.items[i].name);
}

static void gradients(const subject *s) {
  if (!s->row->backward_dtypes) return;
  ADD(s, EVERY, DG_OWN_FORM, "backward");
  ADD(s, EVERY, DG_OWN_FORM, "backward,incoming=transposed");
  ADD(s, EVERY, DG_OWN_FORM, "backward,incoming=constant");
  ADD(s, s->few, DG_OWN_FORM, "backward,incoming=sliced");
  ADD(s, s->few, DG_OWN_FORM, "backward,incoming=offset");
  ADD(s, COMPLEX, DG_OWN_FORM, "backward,incoming=conj");
  const char *images = has_images(s->rank) ? "" : "rank=4,";
  ADD(s, s->few, DG_OWN_FORM, "backward,%sincoming=channels_last", images);
  ADD(s, s->few, DG_OWN_FORM, "backward,%sall=channels_last,incoming=channels_last", images);
  EACH_OPERAND(s, o) dg_add_operand_layouts(s, "backward,", o);
  dg_add_broadcasting(s, "backward,");
  if (s->row->batch.count) ADD(s, s->few, DG_OWN_FORM, "backward,rank=0");
  ADD(s, s->few, DG_OWN_FORM, "backward,rank=6,all=permuted");
  if (!s->row->table) second_gradients(s); /* a vendor's own op seldom has them */
  for (size_t i = 0; i < s->dims.count; i++) {
    static const int SIZES[] = {0, PAST_1024, PAST_65536};
    for (size_t j = 0; j < DG_COUNT(SIZES); j++) {
      if (reaches(&s->dims.items[i], SIZES[j]))
        ADD(s, s->few, DG_OWN_FORM, "backward,%s=%d", s->dims.items[i].name, SIZES[j]);
    }
  }
}

/* Of a row's variants, each takes the cases that start with its name. */
static const char *words_for(const dg_row *row, const char *scenario) {
  if (!row->variant) return scenario;
  if (dg_equal(scenario, row->variant)) return "dense";
  size_t length = strlen(row->variant);
  bool is_named = dg_starts_with(scenario, row->variant) && scenario[length] == ',';
  return is_named ? scenario + length + 1 : NULL;
}

static void add_level(dg_scenario_list *list, dg_level level) {
  const dg_row *row = list->row;
  dg_level_cases cases = dg_level_cases_of(row->schema->base);
  for (size_t i = 0; i < cases.count; i++) {
    if (cases.items[i].level > level || cases.items[i].is_c_test) continue;
    dg_id id = dg_id_parse(cases.items[i].id);
    const char *words = words_for(row, id.scenario.start);
    for (int form = 0; form < DG_FORM_COUNT && words; form++) {
      if (row->forms[form] && dg_span_is(id.name, row->forms[form]->name))
        dg_scenario_list_add_case(list, form, id.dtype, words);
    }
  }
}

dg_scenario_list dg_scenario_list_of_level(const dg_row *row, dg_level level, dg_arena *arena) {
  dg_scenario_list list = {.row = row, .depth = DG_STANDARD, .arena = arena};
  add_level(&list, level);
  dg_scenario_list_group(&list);
  return list;
}

dg_scenario_list dg_scenario_list_for(const dg_row *row, dg_depth depth, dg_arena *arena) {
  dg_scenario_list list = {.row = row, .depth = depth, .arena = arena};
  subject s = dg_subject_of(&list);
  if (depth > DG_SMOKE || !row->variant) smoke(&s);
  if (depth > DG_SMOKE) {
    dg_add_layouts(&s);
    dg_add_combined_layouts(&s);
    dg_add_aliasing(&s);
    dg_add_ordering(&s);
    dg_add_time(&s);
    dg_add_options(&s);
    dg_add_special_values(&s);
    dg_add_broadcasting(&s, "");
    dg_add_promotion(&s);
    dg_add_optional_calls(&s);
    dg_add_ranks(&s);
    gradients(&s);
    dg_add_sizes(&s);
    dg_add_mistakes(&s);
    dg_add_model_layouts(&s);
    dg_add_vast_layouts(&s);
    dg_add_sizes_together(&s);
    dg_add_options_together(&s);
    dg_add_workloads(&s);
    add_level(&list, DG_TRAINING);
  }
  dg_scenario_list_group(&list);
  return list;
}
