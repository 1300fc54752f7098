/* Broadcasting, promotion, options and mistakes. */
#include "opinfo/dimensions/subject.h"

/* A 0-dim operand often has a kernel of its own, which must mind the others' layouts too. */
static void layouts_beside_scalar(const subject *s, const operand *o) {
  ADD(s, EVERY, DG_OUT_FORM, "%s=scalar,out=sliced,out=offset", o->name);
  if (dg_all_can_be(s, "", "sliced"))
    ADD(s, EVERY, DG_OWN_FIRST, "%s=scalar,all=sliced,all=offset", o->name);
  if (dg_all_can_be(s, "", "expanded"))
    ADD(s, EVERY, DG_OWN_FORM, "%s=scalar,all=expanded", o->name);
}

void dg_add_broadcasting(const subject *s, const char *prefix) {
  EACH_OPERAND(s, o) {
    if (!(s->row->broadcast & DG_PARAMETER_BIT(o->index)) || !o->drawn || s->count < 2) continue;
    dg_dtypes dtypes = *prefix ? s->few : EVERY;
    ADD(s, dtypes, DG_OWN_FIRST, "%s%s=column", prefix, o->name);
    ADD(s, s->few, DG_OWN_FIRST, "%s%s=row", prefix, o->name);
    ADD(s, dtypes, DG_OWN_FIRST, "%s%s=scalar", prefix, o->name);
    if (*prefix) continue;
    ADD(s, EVERY, DG_OWN_FIRST, "%s=scalar,%s=offset", o->name, o->name);
    ADD(s, EVERY, DG_OWN_FIRST, "%s=host", o->name);
    ADD(s, s->few, DG_OWN_FORM, "%s=mismatched", o->name);
    layouts_beside_scalar(s, o);
  }
}

void dg_add_promotion(const subject *s) {
  const dg_dtypes common = BIT(INT64) | BIT(FLOAT16) | BIT(FLOAT64);
  if (!s->row->promotes) return;
  EACH_OPERAND(s, o) {
    if (!(s->row->promotes & DG_PARAMETER_BIT(o->index)) || !o->drawn || s->count < 2) continue;
    /* The last operand in every dtype, against the case's in every dtype, gives both orders. */
    bool is_last = (s->row->promotes >> (unsigned)o->index) == 1;
    for (int dtype = DG_BOOL; dtype <= DG_COMPLEX128; dtype++) {
      dg_dtypes bit = DG_DTYPE_BIT(dtype) & s->row->dtypes;
      const char *name = dg_dtype_table[dtype].name;
      if (is_last ? bit : bit & common) {
        ADD(s, (is_last ? EVERY : s->few) & ~bit, DG_OWN_FIRST, "%s=%s", o->name, name);
      }
      if (bit & common) ADD(s, ~bit, DG_OWN_FORM, "%s=scalar,%s=%s", o->name, o->name, name);
    }
  }
  ADD(s, BIT(FLOAT32), DG_OUT_FORM, "out=float64");
  ADD(s, BIT(FLOAT32), DG_OUT_FORM, "out=int64");
}

static void optional_operand(const subject *s, const operand *o) {
  const dg_row *row = s->row;
  bool promotes = o->drawn && (row->promotes & DG_PARAMETER_BIT(o->index));
  bool broadcasts = row->broadcast & DG_PARAMETER_BIT(o->index);
  bool elementwise = row->keeps_strides || (row->batch.count && row->dims.count == 0);
  if (!promotes) ADD(s, s->few, DG_OWN_FORM, "%s=float64", o->name);
  if (!broadcasts && !elementwise) return;
  if (!promotes && o != s->operands && o->in_case_dtype)
    ADD(s, s->few, DG_OWN_FORM, "%s=int32", o->name);
  if (!o->drawn) ADD(s, EVERY, DG_OWN_FORM, "rank=0,%s=stray", o->name);
  if (!o->drawn || o->rank == 0) return;
  if (!promotes) ADD(s, s->few, DG_OWN_FORM, "%s=scalar,%s=float64", o->name, o->name);
  if (!broadcasts) ADD(s, EVERY, DG_OWN_FORM, "%s=scalar", o->name);
  if (!broadcasts) layouts_beside_scalar(s, o);
  if (!broadcasts && row->keeps_strides) ADD(s, s->few, DG_OWN_FORM, "%s=mismatched", o->name);
  const char *host = dg_arena_printf(s->list->arena, "%s=host", o->name);
  if (!broadcasts || dg_row_excludes(row, DG_FORM_OWN, DG_FLOAT32, host))
    ADD(s, EVERY, DG_OWN_FORM, "%s=stray", o->name);
}

/* Calls that torch does not promise on a device. It must raise where the CPU does, and may where
 * the CPU does not. */
void dg_add_optional_calls(const subject *s) {
  const dg_row *row = s->row;
  if (s->count == 0 || row->oracle >= DG_ORACLE_RANDOM) return;
  if (!(row->dtypes & BIT(INT64)) && !row->variant)
    ADD(s, s->few, DG_OWN_FORM, "%s=int64", s->operands[0].name);
  if (!row->promotes) ADD(s, BIT(FLOAT32), DG_OUT_FORM, "out=float64");
  EACH_OPERAND(s, o) {
    if (s->count > 1) optional_operand(s, o);
  }
}

bool dg_sets_real_number(const dg_schema *schema, const dg_choice *option) {
  if (option->bindings.count == 0) return false;
  const dg_expr *expr = option->bindings.items[0].expr;
  int index = dg_parameter_index(schema, option->bindings.items[0].name);
  bool is_optional = index >= 0 && dg_equal(schema->parameters.items[index].type, "Scalar?");
  if (expr->kind == DG_EXPR_OPERATOR) expr = expr->items.items[0];
  return (is_optional && expr->constant.kind == DG_VALUE_INT) ||
         (expr->constant.kind == DG_VALUE_FLOAT || dg_equal(expr->name, "scalar"));
}

/* An operand that only this option gives would otherwise be left plain. */
static void option_operands(const subject *s, const dg_choice *option) {
  static const char *const SETS[] = {"nan", "inf", "denormal", "far"};
  dg_input_spec plain = dg_scenario_plain(s->row, DG_FORM_OWN, DG_FLOAT32, 0).spec, spec = plain;
  spec.choice = option;
  for (int i = 0; i < (int)s->row->schema->parameters.count; i++) {
    if (dg_input_spec_has_operand(&plain, i) || !dg_input_spec_has_operand(&spec, i)) continue;
    const char *name = s->row->schema->parameters.items[i].name;
    ADD(s, EVERY, DG_OWN_FORM, "%s,%s=sliced,%s=offset", option->name, name, name);
    ADD(s, EVERY, DG_OWN_FORM, "%s,%s=offset", option->name, name);
    ADD(s, FLOATING | COMPLEX, DG_OWN_FORM, "%s,%s=neg", option->name, name);
    if (dg_input_spec_generator(&spec, i))
      ADD(s, EVERY, DG_OWN_FORM, "%s,%s=expanded", option->name, name);
    bool takes_values = dg_input_spec_is_data(&spec, i) || dg_input_spec_is_ranged(&spec, i);
    for (size_t j = 0; j < DG_COUNT(SETS) && takes_values; j++)
      ADD(s, FLOATING, DG_OWN_FORM, "%s,%s=%s", option->name, name, SETS[j]);
  }
}

void dg_add_options(const subject *s) {
  for (size_t i = 0; i < s->row->options.count; i++) {
    const char *name = s->row->options.items[i].name;
    ADD(s, EVERY, DG_OWN_FIRST, "%s", name);
    ADD(s, s->few, DG_OUT_FORM, "%s,out=transposed", name);
    ADD(s, EVERY, DG_OWN_FORM, "backward,%s", name);
    option_operands(s, &s->row->options.items[i]);
    /* Only a long draw shows a parameter that is slightly off. */
    if (s->row->oracle == DG_ORACLE_RANDOM && s->row->batch.count)
      ADD(s, s->few, DG_OWN_FORM, "%s,d1=%d", name, PAST_65536);
    if (s->count > 1 && has_images(s->rank))
      ADD(s, s->few, DG_OWN_FORM, "%s,%s=transposed", name, s->operands[0].name);
    if (s->row->oracle < DG_ORACLE_RANDOM &&
        dg_sets_real_number(s->row->schema, &s->row->options.items[i]))
      ADD(s, s->few | BIT(FLOAT64), DG_OWN_FORM, "%s,history", name);
    if (s->count == 0) continue;
    if (s->data_count && s->row->oracle < DG_ORACLE_RANDOM && !s->row->spreads) {
      ADD(s, s->few & FLOATING, DG_OWN_FORM, "%s,all=nan", name);
      ADD(s, s->few & FLOATING, DG_OWN_FORM, "%s,all=inf", name);
    }
    ADD(s, s->few, DG_OWN_FIRST, "%s,all=%s", name,
        has_images(s->rank) ? "channels_last" : "transposed");
    if (dg_all_can_be(s, "", "offset")) ADD(s, s->few, DG_OWN_FIRST, "%s,all=offset", name);
  }
  if (s->row->oracle < DG_ORACLE_RANDOM) ADD(s, s->few | BIT(FLOAT64), DG_OWN_FORM, "history");
}

void dg_add_mistakes(const subject *s) {
  for (size_t i = 0; i < s->row->errors.count; i++)
    ADD(s, EVERY, DG_OWN_FORM, "%s", s->row->errors.items[i].name);
  ADD(s, BIT(INT64) & ~s->row->in_place_dtypes, DG_IN_PLACE_FORM, "error=dtype");
  /* A device-side assertion costs a worker, so a few dtypes have to do. */
  EACH_OPERAND(s, o) {
    if (o->indexes) ADD(s, s->few | FLOATING, DG_OWN_FIRST, "%s=out_of_range", o->name);
  }
}
