/* A short script's operands, and its calls on the CPU and on the device. */
#include <inttypes.h>
#include <string.h>

#include "tools/repro/short.h"

const char *dg_short_geometry(dg_writer *w, const dg_operand *operand, bool once) {
  dg_array shape = dg_workspace_info(w->space, operand->values).array;
  const dg_geometry *geometry = &operand->geometry;
  for (int dim = 0; dim < shape.rank && once; dim++) {
    if (!geometry->strides[dim] && shape.sizes[dim]) shape.sizes[dim] = 1;
  }
  return SPELL(w, "[%s], [%s]%s", dg_script_integers(w, shape.sizes, shape.rank),
               dg_script_integers(w, geometry->strides, shape.rank),
               geometry->offset ? SPELL(w, ", %" PRId64, geometry->offset) : "");
}

/* The index that leaves out what a stride of 0 repeats. */
static const char *without_repeats(dg_writer *w, const dg_operand *operand) {
  dg_array shape = dg_workspace_info(w->space, operand->values).array;
  const char *index = "", *pending = "";
  for (int dim = 0; dim < shape.rank; dim++) {
    bool repeats = !operand->geometry.strides[dim];
    pending = SPELL(w, "%s%s%s", pending, dim ? ", " : "", repeats ? ":1" : ":");
    if (repeats) index = SPELL(w, "[%s]", pending);
  }
  return index;
}

static const char *viewed(dg_writer *w, const dg_operand *operand, const char *tensor) {
  static const char *const METHODS[] = {
      [DG_VIEW] = "view", [DG_PERMUTE] = "permute", [DG_EXPAND] = "expand"};
  dg_array shape = dg_workspace_info(w->space, operand->values).array;
  dg_views views;
  if (!dg_views_of(&operand->geometry, &shape, &views)) return tensor;
  for (const dg_view *step = views.items; step < views.items + views.count; step++) {
    const int64_t *n = step->numbers;
    if (step->kind != DG_SLICE) {
      tensor = SPELL(w, "%s.%s(%s)", tensor, METHODS[step->kind],
                     step->count ? dg_script_integers(w, n, step->count) : "[]");
      continue;
    }
    tensor = SPELL(w, "%s[", tensor);
    for (int64_t dim = 0; dim < n[0]; dim++) tensor = SPELL(w, "%s:, ", tensor);
    tensor = SPELL(w, "%s%s:%" PRId64 "%s]", tensor, n[1] ? SPELL(w, "%" PRId64, n[1]) : "", n[2],
                   n[3] == 1 ? "" : SPELL(w, ":%" PRId64, n[3]));
  }
  return tensor;
}

/* "tensors[1]" gives "tensors1". */
static const char *variable_for(dg_writer *w, size_t number, const char *source) {
  const dg_operand *operands = w->mirror.operands.items;
  if (source) {
    const char *item = source + strcspn(source, "[");
    return SPELL(w, "%.*s%.*s", (int)(item - source), source, (int)strcspn(item, "]") - !!*item,
                 item + !!*item);
  }
  size_t namesakes = 0;
  for (size_t i = 0; i < number; i++)
    namesakes += dg_equal(operands[i].name, operands[number].name);
  return SPELL(w, "%s%s", operands[number].name, namesakes ? SPELL(w, "%zu", namesakes) : "");
}

static dg_spelling spell_operand(dg_writer *w, size_t number, const char *source, void *user) {
  dg_short_script *s = user;
  const dg_operand *operand = &w->mirror.operands.items[number];
  const char *name = variable_for(w, number, source), *buffer = source;
  if (operand->geometry.extent) {
    buffer = dg_script_poison(w, operand->before);
    if (source) {
      buffer = SPELL(w, "%s.as_strided_scatter(%s%s, %s)", buffer, source,
                     without_repeats(w, operand), dg_short_geometry(w, operand, true));
    }
  } else if (!source) {
    buffer = dg_script_poison(w, operand->values);
  }
  if (operand->lazy_bit) buffer = SPELL(w, "aten.%s(%s).clone()", operand->lazy_bit, buffer);
  dg_short_operand *placed = &s->operands[number];
  const bool on_host = w->uses.items[number].on_host;
  if (on_host && operand->written && buffer == source) buffer = SPELL(w, "%s.clone()", buffer);
  placed->before = buffer == source ? source : SPELL(w, "%s_buffer", name);
  if (buffer != source) SAY(w, "%s = %s\n", placed->before, buffer);
  placed->held = on_host ? NULL : SPELL(w, "d_%s", name);

  dg_spelling spelling = {on_host ? placed->before : placed->held, NULL};
  spelling.read = SPELL(w, "%s.cpu()", spelling.given);
  if (operand->lazy_bit)
    spelling.given = SPELL(w, "aten.%s(%s)", operand->lazy_bit, spelling.given);
  if (operand->geometry.extent) {
    spelling.given = viewed(w, operand, spelling.given);
    spelling.read =
        SPELL(w, "%s.as_strided(%s)", spelling.read, dg_short_geometry(w, operand, false));
  }
  if (operand->written) DG_PUSH(&w->space->arena, &s->read, spelling.read);
  return spelling;
}

/* Whether the `index`th parameter of the form is, or holds, something to differentiate by. */
static bool has_leaves(const dg_writer *w, const dg_schema *form, int index) {
  dg_value flat = dg_flattened(w->space, w->reference->inputs.arguments[own_index(w, form, index)]);
  return takes_gradient(w, form, index) && flat.count &&
         dg_dtype_is_inexact(dg_workspace_info(w->space, flat.items[0]).array.dtype);
}

/* An expression for each value in `variable`, which holds `count` results like those of `like`. */
static dg_strings items_of(dg_writer *w, const char *variable, int count, bool is_tuple,
                           dg_value like) {
  dg_strings items = {0};
  for (int i = 0; i < count && i < like.count; i++) {
    const char *item = is_tuple ? SPELL(w, "%s[%d]", variable, i) : variable;
    const dg_value value = like.items[i];
    for (int j = 0; value.kind == DG_VALUE_LIST && j < value.count; j++)
      DG_PUSH(&w->space->arena, &items, SPELL(w, "%s[%d]", item, j));
    if (value.kind != DG_VALUE_LIST)
      DG_PUSH(&w->space->arena, &items, value.kind == DG_VALUE_NONE ? NULL : item);
  }
  return items;
}

/* The results that are not operands. A schema lists those that are first, or has no others. */
static dg_strings results_of(dg_writer *w, const dg_schema *form, const char *variable) {
  const dg_value like = w->reference->cpu.results;
  if (w->scenario->spec.backward) return items_of(w, variable, like.count, true, like);
  int count = (int)form->results.count;
  return items_of(w, variable, count && form->results.items[0].written ? 0 : count, count > 1,
                  like);
}

/* backward(...) takes the tensor arguments, and then those that flow in. */
static void define_gradients(dg_writer *w) {
  const dg_schema *form = w->row->forms[w->scenario->form];
  const dg_value incoming = w->reference->inputs.incoming;
  const char *given[DG_MAX_PARAMETERS] = {0}, *leaves = "", *outputs = "";
  SAY(w, "def backward(");
  for (int i = 0; i < (int)form->parameters.count; i++) {
    if (!w->given[i]) continue;
    given[i] = parameter_name(w, own_index(w, form, i));
    SAY(w, "%s, ", given[i]);
    if (!has_leaves(w, form, i)) continue;
    bool is_list = w->reference->inputs.arguments[own_index(w, form, i)].kind == DG_VALUE_LIST;
    leaves = SPELL(w, "%s%s%s%s", leaves, *leaves ? ", " : "", is_list ? "*" : "", given[i]);
  }
  SAY(w, "incoming):\n    leaves = [x.requires_grad_() for x in [%s]]\n", leaves);
  const char *call = dg_script_call_text(w, form, given, true);
  bool is_one = form->results.count == 1 && !strstr(form->results.items[0].type, "[]");
  if (is_one) {
    SAY(w, "    return torch.autograd.grad(%s, leaves, incoming, allow_unused=True)\n", call);
    return;
  }
  for (int i = 0; i < incoming.count; i++) {
    if (incoming.items[i].kind == DG_VALUE_TENSOR)
      outputs = SPELL(w, "%s%s%d", outputs, *outputs ? ", " : "", i);
  }
  SAY(w, "    results, incoming = %s, [x for x in incoming if x is not None]\n", call);
  SAY(w, "    return torch.autograd.grad([results[i] for i in [%s]], leaves, incoming, %s)\n",
      outputs, "allow_unused=True");
}

void dg_short_operands(dg_short_script *s) {
  dg_writer *w = &s->w;
  s->operands = DG_NEW(&w->space->arena, dg_short_operand, w->mirror.operands.count + 1);
  dg_script_values(w);
  dg_script_arguments(w, spell_operand, s);
  if (w->scenario->spec.backward) define_gradients(w);
}

static const char *gradients_call(dg_writer *w, const char *const *given, const char *incoming) {
  const char *call = "backward(";
  for (size_t i = 0; i < w->row->forms[w->scenario->form]->parameters.count; i++) {
    if (given[i]) call = SPELL(w, "%s%s, ", call, given[i]);
  }
  return SPELL(w, "%s%s)", call, incoming);
}

/* `copy` is for a tensor that the call writes, or that comes to need a gradient. */
static const char *cast(dg_writer *w, dg_value value, const char *name, bool wide, bool is_data,
                        bool copy) {
  if (value.kind == DG_VALUE_LIST) {
    const char *list = "";
    for (int i = 0; i < value.count; i++) {
      list = SPELL(w, "%s%s%s", list, i ? ", " : "",
                   cast(w, value.items[i], SPELL(w, "%s[%d]", name, i), wide, is_data, copy));
    }
    return SPELL(w, "[%s]", list);
  }
  if (value.kind != DG_VALUE_TENSOR) return "None";
  dg_dtype dtype = dg_workspace_info(w->space, value).array.dtype;
  bool widens =
      wide && (is_data || dg_dtype_is_inexact(dtype)) && dg_dtype_table[dtype].real != DG_FLOAT64;
  if (!widens) return copy ? SPELL(w, "%s.clone()", name) : name;
  return SPELL(w, "%s.%sdouble()", name, dg_dtype_table[dtype].kind == DG_KIND_COMPLEX ? "c" : "");
}

dg_strings dg_short_cpu_call(dg_short_script *s, const char *name, bool wide) {
  dg_writer *w = &s->w;
  const dg_schema *form = w->row->schema;
  const dg_inputs *inputs = &w->reference->inputs;
  const char *given[DG_MAX_PARAMETERS] = {0};
  dg_value written = dg_workspace_list(w->space, 1);
  dg_strings written_items = {0};
  for (int i = 0; i < parameter_count(w); i++) {
    bool writes = is_written(w, form, i);
    written.items[0] = inputs->arguments[i];
    if (dg_holds_tensors(written.items[0])) {
      given[i] = cast(w, written.items[0], parameter_name(w, i),
                      wide && !(w->row->unwidened & DG_PARAMETER_BIT(i)),
                      dg_input_spec_has_case_dtype(&w->scenario->spec, i),
                      writes || takes_gradient(w, form, i));
    }
    if (!writes || w->scenario->spec.backward) continue;
    const char *variable = SPELL(w, "%s_%s", name, parameter_name(w, i));
    if (given[i]) SAY(w, "%s = %s\n", variable, given[i]);
    if (given[i]) given[i] = variable;
    dg_strings items = items_of(w, given[i], 1, false, written);
    for (size_t j = 0; j < items.count; j++)
      DG_PUSH(&w->space->arena, &written_items, items.items[j]);
  }
  dg_strings items = results_of(w, form, name);
  w->cpu_dtypes = wide ? DG_DTYPES_WIDE : DG_DTYPES_SAME;
  const char *call =
      w->scenario->spec.backward
          ? gradients_call(w, given, cast(w, inputs->incoming, "incoming", wide, false, false))
          : dg_script_call_text(w, form, given, false);
  SAY(w, "%s%s%s\n", items.count ? name : "", items.count ? " = " : "", call);
  for (size_t i = 0; i < written_items.count; i++)
    DG_PUSH(&w->space->arena, &items, written_items.items[i]);
  return items;
}

void dg_short_upload(dg_short_script *s) {
  dg_writer *w = &s->w;
  const char *held = "", *before = "",
             *copy = dg_profile_is_reference(w->profile) ? ", copy=True" : "";
  int count = 0;
  for (size_t i = 0; i < w->uses.count; i++) {
    if (!s->operands[i].held) continue;
    const char *comma = count++ ? ", " : "";
    held = SPELL(w, "%s%s%s", held, comma, s->operands[i].held);
    before = SPELL(w, "%s%s%s", before, comma, s->operands[i].before);
  }
  if (count == 1) SAY(w, "%s = %s.to(%s%s)\n", held, before, w->device, copy);
  if (count > 1) SAY(w, "%s = [x.to(%s%s) for x in (%s)]\n", held, w->device, copy, before);
}

void dg_short_device_call(dg_short_script *s) {
  dg_writer *w = &s->w;
  const dg_schema *form = w->row->forms[w->scenario->form];
  const bool backward = w->scenario->spec.backward;
  const dg_strings written = s->read;
  s->returned = results_of(w, form, "got");
  if (s->check == DG_CHECK_ERROR && form->results.count && !form->results.items[0].written)
    DG_PUSH(&w->space->arena, &s->returned, "got");
  s->read = (dg_strings){0};
  for (size_t i = 0; i < s->returned.count; i++) {
    const char *item = s->returned.items[i];
    if (item && s->check != DG_CHECK_ERROR) item = SPELL(w, "%s.cpu()", item);
    DG_PUSH(&w->space->arena, &s->read, item);
  }
  for (size_t i = 0; i < written.count && !backward; i++)
    DG_PUSH(&w->space->arena, &s->read, written.items[i]);
  /* A mode that serves aten passes autograd by. */
  if (backward && w->profile->setup) SAY(w, "with torch._C.DisableTorchFunction():\n    ");
  SAY(w, "%s%s\n", s->returned.count ? "got = " : "",
      backward ? gradients_call(w, w->given, w->incoming)
               : dg_script_call_text(w, form, w->given, true));
}
