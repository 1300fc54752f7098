#include "harness/repro/script.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "harness/compare/allowance.h"
#include "harness/repro/literal.h"

typedef struct writer {
  dg_judge *judge;
  dg_reference *reference;
  dg_workspace *space;
  const dg_scenario *scenario;
  const dg_row *row;
  dg_text *text;
  dg_execution mirror; /* the CPU's run of the device's call, which tells how operands are placed */
  size_t placed;       /* those of its operands that have been written */
} writer;

#define SAY(w, ...) dg_text_printf((w)->text, __VA_ARGS__)

static const char *parameter_name(const writer *w, int index) {
  return w->row->schema->parameters.items[index].name;
}
static int parameter_count(const writer *w) { return (int)w->row->schema->parameters.count; }

static bool mentions(const writer *w, const dg_expr *expr, const char *name) {
  if (expr->kind == DG_EXPR_NAME && dg_equal(expr->name, name)) return true;
  const dg_expr *bound =
      expr->kind == DG_EXPR_NAME ? dg_recipe_binding(&w->scenario->recipe, expr->name) : NULL;
  if (bound && !dg_equal(bound->name, expr->name) &&
      dg_parameter_index(w->row->schema, expr->name) < 0)
    return mentions(w, bound, name);
  for (size_t i = 0; i < expr->items.count; i++) {
    if (mentions(w, expr->items.items[i], name)) return true;
  }
  return false;
}

/* After the operands that it is computed from. */
static void define_operand(writer *w, int index, dg_parameters *defined) {
  if ((*defined & DG_PARAMETER_BIT(index)) ||
      !dg_holds_tensors(w->reference->inputs.arguments[index]))
    return;
  *defined |= DG_PARAMETER_BIT(index);
  const dg_expr *expr = dg_recipe_binding(&w->scenario->recipe, parameter_name(w, index));
  for (int i = 0; i < parameter_count(w); i++) {
    if (mentions(w, expr, parameter_name(w, i))) define_operand(w, i, defined);
  }
  SAY(w, "%s = ", parameter_name(w, index));
  dg_python_operand(w->text, w->reference, index);
  SAY(w, "\n");
}

static void define_operands(writer *w) {
  dg_parameters defined = 0;
  for (int i = 0; i < parameter_count(w); i++) define_operand(w, i, &defined);
  if (w->reference->inputs.incoming.kind != DG_VALUE_LIST) return;
  SAY(w, "incoming = ");
  dg_python_value(w->text, w->space, w->reference->inputs.incoming);
  SAY(w, "\n");
}

static void say_integers(writer *w, const int64_t *integers, int count) {
  dg_python_value(w->text, w->space, dg_workspace_integers(w->space, integers, count));
}

/* Writes the next of the mirror's operands, whose values `source` gives. */
static void say_put(writer *w, const char *source, bool on_host) {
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
static void say_placed(writer *w, dg_value value, const char *source, bool on_host) {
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

static int own_index(const writer *w, const dg_schema *form, int index) {
  int own = dg_parameter_index(w->row->schema, form->parameters.items[index].name);
  return own < 0 ? index : own;
}

static bool is_out(const writer *w, const dg_schema *form, int index) {
  return form != w->row->schema && form->parameters.items[index].out;
}

static void say_argument(writer *w, const dg_schema *form, int index, bool on_device) {
  const dg_parameter *parameter = &form->parameters.items[index];
  dg_value value = is_out(w, form, index)
                       ? dg_none()
                       : w->reference->inputs.arguments[own_index(w, form, index)];
  if (is_out(w, form, index) || dg_holds_tensors(value)) {
    SAY(w, "a[\"%s\"]", parameter->name);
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

static void say_call(writer *w, const dg_schema *form, bool on_device) {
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
static void say_results(writer *w, const dg_schema *form) {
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
      if (written) SAY(w, "a.get(\"%s\"), ", form->parameters.items[i].name);
    }
  }
  SAY(w, "]\n");
}

static void say_leaves(writer *w) {
  SAY(w, "    leaves = [x.requires_grad_() for x in flat([");
  for (int i = 0; i < parameter_count(w); i++) {
    bool wanted = w->row->differentiable & ~w->row->mutates & DG_PARAMETER_BIT(i);
    if (wanted && dg_holds_tensors(w->reference->inputs.arguments[i]))
      SAY(w, "a[\"%s\"], ", parameter_name(w, i));
  }
  SAY(w, "])\n              if x is not None and (x.is_floating_point() or x.is_complex())]\n");
}

static void say_gradients(writer *w, bool on_device) {
  SAY(w, "    given = ");
  if (on_device) say_placed(w, w->reference->inputs.incoming, "incoming", false);
  SAY(w, "%s\n    pairs = [pair for pair in zip(flat(result), given) if pair[1] is not None]\n",
      on_device ? "" : "cast(incoming)");
  SAY(w,
      "    return torch.autograd.grad([x for x, _ in pairs], leaves, [x for _, x in pairs], "
      "allow_unused=True)\n");
}

/* In the order in which dg_execute places them. */
static void say_operands(writer *w, const dg_schema *form, bool on_device) {
  const dg_inputs *inputs = &w->reference->inputs;
  SAY(w, "    a = {}\n");
  for (int i = 0, outs = 0; i < (int)form->parameters.count; i++) {
    if (!is_out(w, form, i)) continue;
    SAY(w, "    a[\"%s\"] = ", form->parameters.items[i].name);
    say_placed(w, outs < inputs->results.count ? inputs->results.items[outs++] : dg_none(), NULL,
               false);
    SAY(w, "\n");
  }
  for (int i = 0; i < (int)form->parameters.count; i++) {
    int own = own_index(w, form, i);
    if (is_out(w, form, i) || !dg_holds_tensors(inputs->arguments[own])) continue;
    const char *name = parameter_name(w, own);
    bool on_host = (w->row->host & DG_PARAMETER_BIT(own)) ||
                   w->scenario->recipe.treatments[own].reshape == DG_SHAPE_HOST;
    SAY(w, "    a[\"%s\"] = ", form->parameters.items[i].name);
    if (on_device) say_placed(w, inputs->arguments[own], name, on_host);
    if (!on_device)
      SAY(w, "%s(%s)", w->row->unwidened & DG_PARAMETER_BIT(own) ? "same" : "cast", name);
    SAY(w, "\n");
  }
}

static void define_call(writer *w, bool on_device) {
  const dg_recipe *recipe = &w->scenario->recipe;
  const dg_schema *form = w->row->forms[on_device ? w->scenario->form : DG_FORM_OWN];
  SAY(w, "\ndef %s:\n", on_device ? "on_device()" : "call(cast)");
  say_operands(w, form, on_device);
  if (recipe->backward) say_leaves(w);
  bool on_stream = on_device && w->scenario->stream;
  if (on_stream)
    SAY(w,
        "    torch.accelerator.synchronize()\n    side, reader = torch.Stream(device), "
        "torch.Stream(device)\n    torch.accelerator.set_stream(side)\n");
  say_call(w, form, on_device);
  if (on_stream) SAY(w, "    reader.wait_stream(side)\n    torch.accelerator.set_stream(reader)\n");
  if (on_device && w->scenario->freed) {
    SAY(w,
        "    befores = [before for _, before, _, _ in buffers]\n    a.clear(), buffers.clear()\n");
    SAY(w, "    reused = [before.zero_().to(device) for before in befores]\n");
  }
  if (recipe->scribble && on_device)
    SAY(w, "    for buffer, before, _, _ in buffers:\n        buffer.copy_(before.zero_())\n");
  if (recipe->scribble && !on_device)
    SAY(w, "    for x in flat(list(a.values())):\n        x is None or x.zero_()\n");
  if (recipe->backward) {
    say_gradients(w, on_device);
  } else {
    say_results(w, form);
  }
}

static void define_compared(writer *w) {
  SAY(w, "\ndef compared(out, cast=same):\n    return tensors(flat(");
  if (w->row->compare && !w->scenario->recipe.backward) {
    dg_python_property(w->text, w->reference, w->row->compare);
  } else {
    SAY(w, "out");
  }
  SAY(w, "))\n");
}

/* One rtol and atol that are at least the judge's allowance at every value. */
static dg_tolerance tolerance_of(writer *w, int index, const dg_expectation *expected) {
  dg_array wide = dg_workspace_info(w->space, w->reference->wide.items[index]).array;
  dg_dtype dtype = dg_workspace_info(w->space, w->reference->narrow.items[index]).array.dtype;
  dg_expectation expectation = *expected;
  expectation.wide = &wide;
  dg_allowance allowance = dg_allowance_for(dtype, &expectation);
  dg_tolerance tolerance = {2 * allowance.relative, 2 * allowance.absolute};
  if (!w->reference->widened || !expectation.mixes || allowance.cap == 0 ||
      w->row->oracle == DG_ORACLE_EXACT)
    return tolerance;
  dg_reference_find_sensitivity(w->reference, w->judge->device, expectation.epsilon);
  if (w->reference->sensitivity.kind != DG_VALUE_LIST || dg_array_count(&wide) == 0)
    return tolerance;
  dg_value mean = DG_CALL(w->space, "mean", w->reference->sensitivity.items[index]);
  tolerance.atol +=
      2 * allowance.per_sensitivity * dg_real(DG_CALL(w->space, "_local_scalar_dense", mean));
  return tolerance;
}

static void check_value(writer *w, int index, dg_dtype dtype) {
  dg_expectation expectation = dg_expectation_for(w->judge, w->scenario, index, dtype);
  dg_tolerance tolerance = tolerance_of(w, index, &expectation);
  SAY(w, "assert got[%d].dtype == torch.%s, got[%d].dtype\n", index, dg_dtype_table[dtype].name,
      index);
  if (w->row->oracle >= DG_ORACLE_RANDOM) {
    SAY(w, "assert got[%d].shape == usual[%d].shape, got[%d].shape\n", index, index, index);
    return;
  }
  bool widens = w->reference->widened && dg_dtype_is_inexact(dtype);
  SAY(w, "check(got[%d], %s[%d], usual[%d], rtol=%.1e, atol=%.1e)\n", index,
      widens ? "exact" : "usual", index, index, tolerance.rtol, tolerance.atol);
  if (expectation.signed_zero && dg_dtype_table[dtype].kind == DG_KIND_FLOAT) {
    SAY(w, "zero = usual[%d] == 0\n", index);
    SAY(w, "assert got[%d].signbit()[zero].equal(usual[%d].signbit()[zero]), \"wrong zero\"\n",
        index, index);
  }
}

static void check_results(writer *w) {
  const dg_recipe *recipe = &w->scenario->recipe;
  define_call(w, false);
  define_compared(w);
  SAY(w, "\nresults = on_device()\ngot, usual = compared(host(results)), compared(call(same))\n");
  if (w->reference->widened) SAY(w, "exact = compared(call(wide), wide)\n");
  dg_value mirrored = dg_comparable(w->space, recipe, &w->reference->inputs, w->mirror.results);
  for (int i = 0; i < mirrored.count && i < w->reference->narrow.count; i++) {
    if (w->reference->narrow.items[i].kind == DG_VALUE_TENSOR)
      check_value(w, i, dg_workspace_info(w->space, mirrored.items[i]).array.dtype);
  }
  if (w->mirror.operands.count) SAY(w, "check_buffers()\n");
  for (size_t i = 0; w->scenario->strides && i < w->mirror.returned.count; i++) {
    const dg_array *array = &w->mirror.returned.items[i].array;
    for (int dim = 0; dim < array->rank && dg_array_count(array); dim++) {
      if (array->sizes[dim] > 1)
        SAY(w, "assert flat(results)[%zu].stride(%d) == %" PRId64 "\n", i, dim,
            array->strides[dim]);
    }
  }
  if (w->row->holds && !recipe->backward && !recipe->scribble) {
    SAY(w, "out, cast = host(results), same\nassert all(torch.as_tensor(x).all() for x in flat(");
    dg_python_property(w->text, w->reference, w->row->holds);
    SAY(w, ")), \"the result lacks a property\"\n");
  }
  if (w->row->oracle == DG_ORACLE_RANDOM)
    SAY(w, "check_random(lambda: compared(host(on_device()))[0], usual[0])\n");
}

static dg_status write_step(dg_judge *judge, const dg_scenario *scenario, dg_text *text,
                            dg_error *error) {
  writer w = {.judge = judge,
              .reference = &judge->reference,
              .space = &judge->space,
              .scenario = scenario,
              .row = scenario->recipe.row,
              .text = text};
  dg_workspace_reset(w.space, judge->device->torch);
  dg_reference_prepare(w.reference, judge->device, scenario);
  if (w.reference->problem)
    return DG_FAIL(error, DG_BAD_INPUT, "the case has no inputs: %s", w.reference->problem);
  w.mirror = dg_execute(w.space, judge->device, scenario, &w.reference->inputs, DG_ON_MIRROR);
  bool raises = w.mirror.status != DG_CALL_OK;
  if (raises ? !scenario->may_raise && !scenario->must_raise
             : w.reference->cpu.status != DG_CALL_OK) {
    return DG_FAIL(error, DG_BAD_INPUT, "the case has no reference: %s",
                   raises ? w.mirror.message : w.reference->cpu.message);
  }
  define_operands(&w);
  define_call(&w, true);
  if (!raises) {
    check_results(&w);
    return DG_OK;
  }
  SAY(&w,
      "\ntry:\n    host(on_device())\nexcept NotImplementedError:\n    raise\nexcept "
      "(RuntimeError, IndexError, ValueError, TypeError) as "
      "error:\n"
      "    print(\"raised, as the CPU does:\", error)\nelse:\n    raise SystemExit(\"no error was "
      "raised, though the CPU raises one\")\n");
  return DG_OK;
}

static void write_start(const dg_profile *profile, const char *id, dg_text *text) {
  dg_text_printf(text, "# %s\n# Exits non-zero where the device gets this call wrong.\n", id);
  if (profile->env.count) dg_text_add(text, "import os\n");
  for (size_t i = 0; i < profile->env.count; i++) {
    dg_text_add(text, "os.environ.setdefault(");
    dg_python_string(text, profile->env.items[i].name);
    dg_text_add(text, ", ");
    dg_python_string(text, profile->env.items[i].value);
    dg_text_add(text, ")\n");
  }
  dg_text_add(text, "import torch\n");
  for (size_t i = 0; i < profile->imports.count; i++) {
    dg_text_add(text, "__import__(");
    dg_python_string(text, profile->imports.items[i]);
    dg_text_add(text, ")\n");
  }
  if (profile->setup) {
    dg_text_add(text, "__import__(\"pkgutil\").resolve_name(");
    dg_python_string(text, profile->setup);
    dg_text_add(text, ")()\n");
  }
  if (!profile->tf32) dg_text_add(text, "torch.backends.cudnn.allow_tf32 = False\n");
  dg_text_add(text, "device = ");
  dg_python_string(text, profile->device_type);
  dg_text_add(text, "\n");
}

dg_status dg_script_write(dg_judge *judge, const char *id, const dg_scenario *scenario,
                          dg_text *script, dg_error *error) {
  dg_text body = {0};
  dg_status status = write_step(judge, scenario, &body, error);
  for (size_t i = 1; scenario->history && i < DG_HISTORY_STEPS && status == DG_OK; i++) {
    dg_scenario step;
    const char *change = NULL;
    dg_error unfit;
    if (!dg_history_step(scenario, i, &step, &change)) continue;
    dg_text_printf(&body, "\n# Again, with %s.\n", change);
    if (write_step(judge, &step, &body, &unfit) != DG_OK)
      dg_text_add(&body, "# The op does not admit them.\n");
  }
  write_start(judge->device->profile, id, script);
  dg_script_preamble(dg_text_string(&body), script);
  dg_text_printf(script, "\n%sprint(\"ok\")\n", dg_text_string(&body));
  dg_text_free(&body);
  return status;
}
