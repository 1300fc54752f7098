/* A script's inputs. */
#include "tools/repro/writer.h"

static bool mentions(const dg_writer *w, const dg_expr *expr, const char *name) {
  if (expr->kind == DG_EXPR_NAME && dg_equal(expr->name, name)) return true;
  const dg_expr *bound =
      expr->kind == DG_EXPR_NAME ? dg_input_spec_binding(&w->scenario->spec, expr->name) : NULL;
  if (bound && !dg_equal(bound->name, expr->name) &&
      dg_parameter_index(w->row->schema, expr->name) < 0)
    return mentions(w, bound, name);
  for (size_t i = 0; i < expr->items.count; i++) {
    if (mentions(w, expr->items.items[i], name)) return true;
  }
  return false;
}

/* After the operands that it is computed from. */
static void define_operand(dg_writer *w, int index, dg_parameters *defined) {
  if ((*defined & DG_PARAMETER_BIT(index)) ||
      !dg_holds_tensors(w->reference->inputs.arguments[index]))
    return;
  *defined |= DG_PARAMETER_BIT(index);
  const dg_expr *expr = dg_input_spec_binding(&w->scenario->spec, parameter_name(w, index));
  for (int i = 0; i < parameter_count(w); i++) {
    if (mentions(w, expr, parameter_name(w, i))) define_operand(w, i, defined);
  }
  SAY(w, "%s = ", parameter_name(w, index));
  dg_python_operand(w->text, w->reference, index);
  SAY(w, "\n");
}

void dg_script_operands(dg_writer *w) {
  dg_parameters defined = 0;
  for (int i = 0; i < parameter_count(w); i++) define_operand(w, i, &defined);
  if (w->reference->inputs.incoming.kind != DG_VALUE_LIST) return;
  SAY(w, "incoming = ");
  dg_python_value(w->text, w->space, w->reference->inputs.incoming);
  SAY(w, "\n");
}
