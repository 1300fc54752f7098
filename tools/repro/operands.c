/* A script's inputs, and the buffers and views that put them on the device as the run does. */
#include <inttypes.h>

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
  for (int i = 0; i < parameter_count(w) && !w->exact; i++) {
    if (mentions(w, expr, parameter_name(w, i))) define_operand(w, i, defined);
  }
  SAY(w, "%s = ", parameter_name(w, index));
  if (w->exact) dg_python_value(w->text, w->space, w->reference->inputs.arguments[index]);
  if (!w->exact) dg_python_like_operand(w->text, w->reference, index);
  SAY(w, "\n");
}

void dg_script_values(dg_writer *w) {
  const dg_inputs *inputs = &w->reference->inputs;
  dg_parameters defined = 0;
  w->exact = dg_python_is_exact(w->space, inputs->incoming, !w->may_sample);
  for (int i = 0; i < parameter_count(w); i++)
    w->exact &= dg_python_is_exact(w->space, inputs->arguments[i], !w->may_sample);
  if (!w->exact) SAY(w, "# The run's values are too many to write out, so these are like them.\n");
  for (int i = 0; i < parameter_count(w); i++) define_operand(w, i, &defined);
  if (inputs->incoming.kind != DG_VALUE_LIST) return;
  SAY(w, "incoming = ");
  (w->exact ? dg_python_value : dg_python_like_value)(w->text, w->space, inputs->incoming);
  SAY(w, "\n");
}

const char *dg_script_integers(dg_writer *w, const int64_t *numbers, int count) {
  const char *items = "";
  for (int i = 0; i < count; i++)
    items = SPELL(w, "%s%s%" PRId64, items, i ? ", " : "", numbers[i]);
  return items;
}

const char *dg_script_poison(dg_writer *w, dg_value like) {
  dg_array array = dg_workspace_info(w->space, like).array;
  const dg_dtype_info *info = &dg_dtype_table[array.dtype];
  const char *sizes = dg_script_integers(w, array.sizes, array.rank);
  if (array.dtype == DG_BOOL)
    return SPELL(w, "(torch.arange(%" PRId64 ") %% 3 != 1).view([%s])", dg_array_count(&array),
                 sizes);
  const char *value = info->kind == DG_KIND_COMPLEX ? "complex(nan, nan)"
                      : info->kind == DG_KIND_FLOAT ? "nan"
                                                    : "91";
  return SPELL(w, "torch.full([%s], %s%s)", sizes, value,
               dg_python_dtype(array.dtype, &w->space->arena));
}

static void define_view(dg_writer *w, const dg_operand *operand, const dg_geometry *geometry,
                        size_t number) {
  dg_array shape = dg_workspace_info(w->space, operand->values).array;
  const char *view = "x";
  dg_views views;
  if (!dg_views_of(geometry, &shape, &views)) {
    views.count = 0;
    view = SPELL(w, "aten.as_strided(x, [%s], [%s], %" PRId64 ")",
                 dg_script_integers(w, shape.sizes, shape.rank),
                 dg_script_integers(w, geometry->strides, shape.rank), geometry->offset);
  }
  for (const dg_view *step = views.items; step < views.items + views.count; step++) {
    const char *op = dg_view_ops[step->kind],
               *numbers = dg_script_integers(w, step->numbers, step->count);
    view = SPELL(w, "aten.%s(%s, %s)", op, view,
                 step->kind == DG_SLICE ? numbers : SPELL(w, "[%s]", numbers));
  }
  SAY(w, "view%zu = lambda x: %s\n", number, view);
}

typedef struct walk {
  dg_speller spell;
  void *user;
} walk;

/* Takes the mirror's next operands. `source` names the value; NULL asks for a destination. */
static dg_spelling take(dg_writer *w, walk by, dg_value value, const char *source,
                        dg_operand_use use) {
  if (value.kind == DG_VALUE_LIST) {
    dg_spelling list = {"", ""};
    for (int i = 0; i < value.count; i++) {
      const char *name = source ? SPELL(w, "%s[%d]", source, i) : NULL, *comma = i ? ", " : "";
      dg_spelling item = take(w, by, value.items[i], name, use);
      list = (dg_spelling){SPELL(w, "%s%s%s", list.given, comma, item.given),
                           SPELL(w, "%s%s%s", list.read, comma, item.read)};
    }
    return (dg_spelling){SPELL(w, "[%s]", list.given), SPELL(w, "[%s]", list.read)};
  }
  size_t number = w->uses.count;
  if ((source && value.kind != DG_VALUE_TENSOR) || number == w->mirror.operands.count)
    return (dg_spelling){"None", "None"};
  const dg_operand *operand = &w->mirror.operands.items[number];
  use.leaf &= dg_dtype_is_inexact(dg_workspace_info(w->space, operand->values).array.dtype);
  DG_PUSH(&w->space->arena, &w->uses, use);
  return by.spell(w, number, source, by.user);
}

/* Destinations, arguments, incoming gradients. */
void dg_script_arguments(dg_writer *w, dg_speller spell, void *user) {
  const dg_inputs *inputs = &w->reference->inputs;
  const dg_schema *form = w->row->forms[w->scenario->form];
  const walk by = {spell, user};
  w->written = "";
  for (int outs = 1, result = 0; outs >= 0; outs--) {
    for (int i = 0; i < (int)form->parameters.count; i++) {
      if (is_out(w, form, i) != outs) continue;
      int own = own_index(w, form, i);
      dg_spelling placed = {NULL, "None"};
      if (outs) {
        dg_value like =
            result < inputs->results.count ? inputs->results.items[result++] : dg_none();
        placed = take(w, by, like, NULL, (dg_operand_use){0});
      } else if (dg_holds_tensors(inputs->arguments[own])) {
        dg_operand_use use = {
            .on_host = (w->row->host & DG_PARAMETER_BIT(own)) ||
                       w->scenario->spec.operand_specs[own].reshape == DG_SHAPE_HOST,
            .leaf = takes_gradient(w, form, i)};
        placed = take(w, by, inputs->arguments[own], parameter_name(w, own), use);
      } else if (inputs->arguments[own].kind == DG_VALUE_LIST) {
        placed.read = "[]";
      }
      w->given[i] = placed.given;
      if (is_written(w, form, i)) w->written = SPELL(w, "%s, %s", w->written, placed.read);
    }
  }
  if (*w->written) w->written += 2;
  w->incoming = take(w, by, inputs->incoming, "incoming", (dg_operand_use){0}).given;
}

static dg_spelling add_buffer(dg_writer *w, size_t number, const char *source, void *buffers) {
  const dg_operand *operand = &w->mirror.operands.items[number];
  dg_spelling one = {SPELL(w, "given[%zu]", number), SPELL(w, "after[%zu]", number)};
  const char *buffer = source ? source : dg_script_poison(w, operand->values);
  if (operand->geometry.extent) {
    define_view(w, operand, &operand->geometry, number);
    const char *around = dg_script_poison(w, operand->before);
    buffer = source ? SPELL(w, "laid_out(%s, view%zu, %s)", around, number, source) : around;
    one.read = SPELL(w, "taken(after[%zu], buffers[%zu], view%zu)", number, number, number);
  }
  if (operand->lazy_bit) buffer = SPELL(w, "aten.%s(%s).clone()", operand->lazy_bit, buffer);
  dg_text_printf(buffers, "%s%s", number ? ", " : "", buffer);
  return one;
}

void dg_script_operands(dg_writer *w) {
  dg_text buffers = {0};
  dg_script_values(w);
  dg_script_arguments(w, add_buffer, &buffers);
  SAY(w, "buffers = [%s]\n", dg_text_string(&buffers));
  dg_text_free(&buffers);
}

/* Moves a dense operand that is on the device into its huge buffer, and names what the op is given.
 */
static const char *make_huge(dg_writer *w, size_t number, const char *held) {
  const dg_operand *operand = &w->mirror.operands.items[number];
  dg_array shape = dg_workspace_info(w->space, operand->values).array;
  if (dg_array_count(&shape) < 2) return held;
  if (operand->layout == DG_GIANT) {
    shape.sizes[0] += operand->lead;
    SAY(w, "giant%zu = %s.new_zeros([%s])\n", number, held,
        dg_script_integers(w, shape.sizes, shape.rank));
    SAY(w, "%s = giant%zu[%" PRId64 ":].copy_(%s)\n", held, number, operand->lead, held);
    return SPELL(w, "giant%zu", number);
  }
  dg_geometry geometry = dg_geometry_vast(operand->layout, &shape, operand->reach);
  define_view(w, operand, &geometry, number);
  SAY(w, "%s = view%zu(%s.new_empty(%" PRId64 ")).copy_(%s)\n", held, number, held, geometry.extent,
      held);
  return held;
}

void dg_script_placing(dg_writer *w) {
  const char *hosts = "", *given = "";
  dg_text moves = {0}, *outer = w->text;
  bool plain = true;
  w->text = &moves;
  for (size_t i = 0; i < w->uses.count; i++) {
    const dg_operand *operand = &w->mirror.operands.items[i];
    const char *held = SPELL(w, "held[%zu]", i), *item = held;
    if (dg_layout_is_huge(operand->layout) && !w->uses.items[i].on_host)
      item = make_huge(w, i, held);
    if (w->uses.items[i].on_host) hosts = SPELL(w, "%s%s%zu", hosts, *hosts ? ", " : "", i);
    if (operand->lazy_bit) item = SPELL(w, "aten.%s(%s)", operand->lazy_bit, item);
    if (operand->geometry.extent) item = SPELL(w, "view%zu(%s)", i, item);
    if (w->uses.items[i].leaf) item = SPELL(w, "leaf(%s)", item);
    plain &= item == held;
    given = SPELL(w, "%s%s%s", given, i ? ", " : "", item);
  }
  w->text = outer;
  SAY(w, "%sheld = [", plain ? "given = " : "");
  if (*hosts) SAY(w, "x.clone() if i in [%s] else ", hosts);
  SAY(w, "x.to(device, copy=True) for %s]\n",
      *hosts ? "i, x in enumerate(buffers)" : "x in buffers");
  SAY(w, "%s", dg_text_string(&moves));
  dg_text_free(&moves);
  if (!plain) SAY(w, "given = [%s]\n", given);
}
