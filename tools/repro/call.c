/* The functions in which a script places its operands and calls the op. */
#include <inttypes.h>

#include "tools/repro/writer.h"

static void say_integers(dg_writer *w, const int64_t *integers, int count) {
  dg_python_value(w->text, w->space, dg_workspace_integers(w->space, integers, count));
}

/* Writes the next of the mirror's operands, whose values `source` gives. */
static void say_put(dg_writer *w, const char *source, bool on_host) {
  if (w->placed == w->mirror.operands.count) return;
  const dg_operand *operand = &w->mirror.operands.items[w->placed++];
  dg_tensor_info placed = dg_workspace_info(w->space, operand->tensor);
  const char *bit = operand->layout == DG_CONJUGATED                  ? "_conj"
                    : operand->layout == DG_NEGATED && placed.negated ? "_neg_view"
                                                                      : NULL;
  if (on_host) {
    SAY(w, "%s", source);
    return;
  }
  if (bit) SAY(w, "aten.%s(put(aten.%s(%s).clone()", bit, bit, source);
  if (!bit) SAY(w, "put(%s", source);
  if (operand->geometry.extent) {
    SAY(w, ", ");
    say_integers(w, operand->geometry.strides,
                 dg_workspace_info(w->space, operand->values).array.rank);
    SAY(w, ", %" PRId64 ", %" PRId64, operand->geometry.offset, operand->geometry.extent);
  }
  SAY(w, "%s%s", operand->written ? ", written=True)" : ")", bit ? ")" : "");
}

/* `source` names the value in the script; NULL asks for a destination like the value. */
static void say_placed(dg_writer *w, dg_value value, const char *source, bool on_host) {
  dg_arena *arena = &w->space->arena;
  if (value.kind == DG_VALUE_LIST) {
    SAY(w, "[");
    for (int i = 0; i < value.count; i++) {
      SAY(w, "%s", i ? ", " : "");
      say_placed(w, value.items[i], source ? dg_arena_printf(arena, "%s[%d]", source, i) : NULL,
                 on_host);
    }
    SAY(w, "]");
  } else if (!source && w->placed < w->mirror.operands.count) {
    dg_array array = dg_workspace_info(w->space, w->mirror.operands.items[w->placed].values).array;
    dg_text sizes = {0};
    dg_python_value(&sizes, w->space, dg_workspace_integers(w->space, array.sizes, array.rank));
    say_put(w,
            dg_arena_printf(arena, "torch.full(%s, %s).to(torch.%s)", dg_text_string(&sizes),
                            dg_dtype_is_inexact(array.dtype) ? "nan" : "91",
                            dg_dtype_table[array.dtype].name),
            false);
    dg_text_free(&sizes);
  } else if (value.kind == DG_VALUE_TENSOR) {
    say_put(w, source, on_host);
  } else {
    SAY(w, "None");
  }
}

static int own_index(const dg_writer *w, const dg_schema *form, int index) {
  int own = dg_parameter_index(w->row->schema, form->parameters.items[index].name);
  return own < 0 ? index : own;
}

static bool is_out(const dg_writer *w, const dg_schema *form, int index) {
  return form != w->row->schema && form->parameters.items[index].out;
}

static void say_argument(dg_writer *w, const dg_schema *form, int index, bool on_device) {
  const dg_parameter *parameter = &form->parameters.items[index];
  dg_value value = is_out(w, form, index)
                       ? dg_none()
                       : w->reference->inputs.arguments[own_index(w, form, index)];
  if (is_out(w, form, index) || dg_holds_tensors(value)) {
    SAY(w, "args[\"%s\"]", parameter->name);
  } else if (value.kind == DG_VALUE_DEVICE) {
    SAY(w, "%s", on_device ? "device" : "None");
  } else if (value.kind == DG_VALUE_STRING && !dg_starts_with(parameter->type, "str")) {
    SAY(w, "torch.%s", value.string);
  } else {
    bool casts = value.kind == DG_VALUE_DTYPE && !on_device;
    SAY(w, "%s", casts ? "cast(" : "");
    dg_python_value(w->text, w->space, value);
    SAY(w, "%s", casts ? ")" : "");
  }
}

static void say_call(dg_writer *w, const dg_schema *form, bool on_device) {
  bool by_keyword = false;
  SAY(w, "    result = ");
  dg_python_overload(w->text, form->name);
  SAY(w, "(");
  for (int i = 0, written = 0; i < (int)form->parameters.count; i++) {
    bool defaulted = !is_out(w, form, i) &&
                     w->reference->inputs.arguments[own_index(w, form, i)].kind == DG_VALUE_DEFAULT;
    by_keyword |= defaulted || form->parameters.items[i].keyword_only;
    if (defaulted) continue;
    SAY(w, "%s%s%s", written++ ? ", " : "", by_keyword ? form->parameters.items[i].name : "",
        by_keyword ? "=" : "");
    say_argument(w, form, i, on_device);
  }
  SAY(w, ")\n");
}

/* In the order of dg_execution.results. */
static void say_results(dg_writer *w, const dg_schema *form) {
  SAY(w, "    return [");
  for (size_t i = 0; i < form->results.count; i++) {
    if (form->results.items[i].written) continue;
    if (w->row->read_with) SAY(w, "aten.%s(", w->row->read_with);
    SAY(w, form->results.count == 1 ? "result" : "result[%zu]", i);
    SAY(w, "%s, ", w->row->read_with ? ")" : "");
  }
  for (int outs = 1; outs >= 0; outs--) {
    for (int i = 0; i < (int)form->parameters.count; i++) {
      if (is_out(w, form, i) != outs) continue;
      bool written = form->parameters.items[i].written ||
                     (w->row->mutates & DG_PARAMETER_BIT(own_index(w, form, i)));
      if (written) SAY(w, "args.get(\"%s\"), ", form->parameters.items[i].name);
    }
  }
  SAY(w, "]\n");
}

static void say_leaves(dg_writer *w) {
  SAY(w, "    leaves = [x.requires_grad_() for x in flat([");
  for (int i = 0; i < parameter_count(w); i++) {
    bool wanted = w->row->differentiable & ~w->row->mutates & DG_PARAMETER_BIT(i);
    if (wanted && dg_holds_tensors(w->reference->inputs.arguments[i]))
      SAY(w, "args[\"%s\"], ", parameter_name(w, i));
  }
  SAY(w, "])\n              if x is not None and (x.is_floating_point() or x.is_complex())]\n");
}

static void say_gradients(dg_writer *w, bool on_device) {
  SAY(w, "    given = ");
  if (on_device) say_placed(w, w->reference->inputs.incoming, "incoming", false);
  SAY(w, "%s\n    pairs = [pair for pair in zip(flat(result), given) if pair[1] is not None]\n",
      on_device ? "" : "cast(incoming)");
  SAY(w,
      "    return torch.autograd.grad([x for x, _ in pairs], leaves, [x for _, x in pairs], "
      "allow_unused=True)\n");
}

/* In the order in which dg_execute places them. */
static void say_operands(dg_writer *w, const dg_schema *form, bool on_device) {
  const dg_inputs *inputs = &w->reference->inputs;
  SAY(w, "    args = {}\n");
  for (int i = 0, outs = 0; i < (int)form->parameters.count; i++) {
    if (!is_out(w, form, i)) continue;
    SAY(w, "    args[\"%s\"] = ", form->parameters.items[i].name);
    say_placed(w, outs < inputs->results.count ? inputs->results.items[outs++] : dg_none(), NULL,
               false);
    SAY(w, "\n");
  }
  for (int i = 0; i < (int)form->parameters.count; i++) {
    int own = own_index(w, form, i);
    if (is_out(w, form, i) || !dg_holds_tensors(inputs->arguments[own])) continue;
    const char *name = parameter_name(w, own);
    bool on_host = (w->row->host & DG_PARAMETER_BIT(own)) ||
                   w->scenario->spec.operand_specs[own].reshape == DG_SHAPE_HOST;
    SAY(w, "    args[\"%s\"] = ", form->parameters.items[i].name);
    if (on_device) say_placed(w, inputs->arguments[own], name, on_host);
    if (!on_device)
      SAY(w, "%s(%s)", w->row->unwidened & DG_PARAMETER_BIT(own) ? "same" : "cast", name);
    SAY(w, "\n");
  }
}

void dg_script_call(dg_writer *w, bool on_device) {
  const dg_input_spec *spec = &w->scenario->spec;
  const dg_schema *form = w->row->forms[on_device ? w->scenario->form : DG_FORM_OWN];
  SAY(w, "\ndef %s:\n", on_device ? "on_device()" : "call(cast)");
  say_operands(w, form, on_device);
  if (spec->backward) say_leaves(w);
  bool on_stream = on_device && w->scenario->stream;
  if (on_stream)
    SAY(w,
        "    torch.accelerator.synchronize()\n    side, reader = torch.Stream(device), "
        "torch.Stream(device)\n    torch.accelerator.set_stream(side)\n");
  say_call(w, form, on_device);
  if (on_stream) SAY(w, "    reader.wait_stream(side)\n    torch.accelerator.set_stream(reader)\n");
  if (on_device && w->scenario->freed) {
    SAY(w,
        "    befores = [before for _, before, _, _ in buffers]\n    args.clear(), "
        "buffers.clear()\n");
    SAY(w, "    reused = [before.zero_().to(device) for before in befores]\n");
  }
  if (spec->scribble && on_device)
    SAY(w, "    for buffer, before, _, _ in buffers:\n        buffer.copy_(before.zero_())\n");
  if (spec->scribble && !on_device)
    SAY(w, "    for x in flat(list(args.values())):\n        x is None or x.zero_()\n");
  if (spec->backward) {
    say_gradients(w, on_device);
  } else {
    say_results(w, form);
  }
}
