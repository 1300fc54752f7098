/* The functions in which a script calls the op: on the CPU, and on the device. */
#include <ctype.h>
#include <inttypes.h>

#include "base/locale/c_locale.h"
#include "tools/repro/writer.h"

static void say_argument(dg_writer *w, const dg_parameter *parameter, dg_value value,
                         bool on_device) {
  if (value.kind == DG_VALUE_DEFAULT) {
    const char *text = dg_equal(parameter->default_text, "Mean") ? "1" : parameter->default_text;
    SAY(w, "%s%s", islower_l((unsigned char)*text, dg_c_locale()) ? "torch." : "", text);
  } else if (value.kind == DG_VALUE_DEVICE) {
    SAY(w, "%s", on_device && value.integer ? w->device : "torch.device(\"cpu\")");
  } else if (value.kind == DG_VALUE_STRING && !dg_starts_with(parameter->type, "str")) {
    SAY(w, "torch.%s", value.string);
  } else {
    bool for_cpu = value.kind == DG_VALUE_DTYPE && !on_device;
    bool casts = for_cpu && w->cpu_dtypes == DG_DTYPES_BY_CAST;
    if (for_cpu && w->cpu_dtypes == DG_DTYPES_WIDE && dg_dtype_is_inexact(value.dtype))
      value.dtype =
          dg_dtype_table[value.dtype].kind == DG_KIND_COMPLEX ? DG_COMPLEX128 : DG_FLOAT64;
    SAY(w, "%s", casts ? "cast(" : "");
    dg_python_value(w->text, w->space, value);
    SAY(w, "%s", casts ? ")" : "");
  }
}

const char *dg_script_call_text(dg_writer *w, const dg_schema *form, const char *const *given,
                                bool on_device) {
  bool by_keyword = false;
  dg_text call = {0}, *outer = w->text;
  w->text = &call;
  const bool by_reference = w->row->reference && !on_device;
  if (!by_reference) dg_python_overload(w->text, form->name);
  SAY(w, "%s(", by_reference ? "reference" : "");
  for (int i = 0, written = 0; i < (int)form->parameters.count; i++) {
    const dg_parameter *parameter = &form->parameters.items[i];
    dg_value value = given[i] ? dg_none() : w->reference->inputs.arguments[own_index(w, form, i)];
    const bool left_out = value.kind == DG_VALUE_DEFAULT && !by_reference;
    by_keyword |= left_out || parameter->keyword_only;
    if (left_out) continue;
    SAY(w, "%s%s%s", written++ ? ", " : "", by_keyword ? parameter->name : "",
        by_keyword ? "=" : "");
    if (given[i]) SAY(w, "%s", given[i]);
    if (!given[i]) say_argument(w, parameter, value, on_device);
  }
  const char *text = SPELL(w, "%s)", dg_text_string(&call));
  dg_text_free(&call);
  w->text = outer;
  return text;
}

static void say_call(dg_writer *w, const dg_schema *form, const char *const *given,
                     bool on_device) {
  SAY(w, "returned = %s\n", dg_script_call_text(w, form, given, on_device));
}

static const char *appended(dg_writer *w, const char *items, const char *item) {
  return SPELL(w, "%s%s%s", items, *items && *item ? ", " : "", item);
}

/* The items of a list, in the order of dg_execution.results. What the CPU leaves undefined is not
 * read. */
static const char *results_of(dg_writer *w, const dg_schema *form, int leaves) {
  const dg_value expected = w->reference->inputs.results;
  const bool backward = w->scenario->spec.backward;
  const int count = backward ? leaves : (int)form->results.count;
  const char *items = "";
  for (int i = 0, place = 0; i < count; i++) {
    if (!backward && form->results.items[i].written) continue;
    const char *item = count == 1 && !backward ? "returned" : SPELL(w, "returned[%d]", i);
    if (w->row->read_with) item = SPELL(w, "aten.%s(%s)", w->row->read_with, item);
    if (place < expected.count && expected.items[place++].kind == DG_VALUE_NONE) item = "None";
    items = appended(w, items, item);
  }
  return items;
}

static int leaf_count(const dg_writer *w) {
  int count = 0;
  for (size_t i = 0; i < w->uses.count; i++) count += w->uses.items[i].leaf;
  /* Taken twice, the incoming gradients have gradients too. */
  return w->scenario->spec.backward > 1 ? w->reference->inputs.results.count : count;
}

static const char *gradient_function(const dg_writer *w) {
  return w->scenario->spec.backward > 1 ? "second_gradients" : "gradients";
}

/* Starts a block, which end_block indents. */
static dg_text *begin_block(dg_writer *w, dg_text *block) {
  dg_text *outer = w->text;
  w->text = block;
  return outer;
}

static void end_block(dg_writer *w, dg_text *outer) {
  dg_script_indent(outer, w->text);
  dg_text_free(w->text);
  w->text = outer;
}

static const char *cast_operand(dg_writer *w, int index) {
  const char *name = parameter_name(w, index);
  const dg_input_spec *spec = &w->scenario->spec;
  if (w->row->unwidened & DG_PARAMETER_BIT(index)) return SPELL(w, "same(%s)", name);
  dg_value first = dg_flattened(w->space, w->reference->inputs.arguments[index]).items[0];
  bool whole = !dg_dtype_is_inexact(dg_workspace_info(w->space, first).array.dtype);
  bool is_data = w->reference->widened && whole && dg_input_spec_has_case_dtype(spec, index);
  return SPELL(w, "cast(%s%s)", name, is_data ? ", whole=True" : "");
}

void dg_script_on_cpu(dg_writer *w) {
  const dg_input_spec *spec = &w->scenario->spec;
  const dg_schema *form = w->row->schema;
  const char *given[DG_MAX_PARAMETERS] = {0}, *written = "", *leaves = "", *inputs = "";
  SAY(w, "\ndef on_cpu(cast):\n");
  dg_text block = {0}, *outer = begin_block(w, &block);
  for (int i = 0; i < parameter_count(w); i++) {
    dg_value value = w->reference->inputs.arguments[i];
    bool writes = is_written(w, form, i), leaf = takes_gradient(w, form, i);
    if (!dg_holds_tensors(value)) {
      if (writes) written = appended(w, written, value.kind == DG_VALUE_LIST ? "[]" : "None");
      continue;
    }
    given[i] = cast_operand(w, i);
    if (!writes && !leaf && !spec->scribble) continue;
    SAY(w, "%s_ = %s\n", parameter_name(w, i), leaf ? SPELL(w, "leaf(%s)", given[i]) : given[i]);
    given[i] = SPELL(w, "%s_", parameter_name(w, i));
    const char **list = writes ? &written : leaf ? &leaves : &inputs;
    *list = appended(w, *list, given[i]);
  }
  say_call(w, form, given, false);
  if (spec->scribble) SAY(w, "for x in flat([%s]):\n    x is None or x.zero_()\n", inputs);
  if (spec->backward)
    SAY(w, "returned = %s(returned, [%s], cast(incoming))\n", gradient_function(w), leaves);
  SAY(w, "return [%s]\n",
      appended(w, results_of(w, form, leaf_count(w)), spec->backward ? "" : written));
  end_block(w, outer);
}

static void say_device_call(dg_writer *w, const dg_schema *form) {
  if (!w->scenario->spec.backward) {
    say_call(w, form, w->given, true);
    return;
  }
  SAY(w, "with torch._C.DisableTorchFunction():  # a mode that serves aten passes autograd by\n");
  dg_text block = {0}, *outer = begin_block(w, &block);
  say_call(w, form, w->given, true);
  SAY(w, "returned = %s(returned, given, %s)\n", gradient_function(w), w->incoming);
  end_block(w, outer);
}

/* What is known of the results before they are copied. */
static void say_placement_facts(dg_writer *w) {
  bool fresh = !dg_row_is_view(w->row) && !w->row->may_alias && !w->scenario->spec.backward &&
               w->uses.count && !w->scenario->freed;
  SAY(w, "check_placed(returned%s)\n", fresh ? ", apart_from=held" : "");
  for (size_t i = 0; i < w->mirror.returned.count && w->scenario->strides; i++) {
    const dg_array *array = &w->mirror.returned.items[i].array;
    for (int dim = 0; dim < array->rank && dg_array_count(array); dim++) {
      if (array->sizes[dim] == 1) continue;
      SAY(w, "assert tensors_in(returned)[%zu].stride(%d) == %" PRId64 ", \"wrong strides\"\n", i,
          dim, array->strides[dim]);
    }
  }
}

/* A written operand is read through its buffer, unless the buffer cannot show its values. */
static void say_reads(dg_writer *w) {
  for (size_t i = 0; i < w->uses.count && !w->scenario->freed; i++) {
    const dg_operand *operand = &w->mirror.operands.items[i];
    dg_array array = dg_workspace_info(w->space, operand->values).array;
    if (!operand->written && w->scenario->spec.scribble) {
      SAY(w, "aten.copy_(held[%zu], zeros[%zu])\n", i, i);
    } else if (operand->written && operand->geometry.extent) {
      SAY(w, "if list(given[%zu].shape) != ", i);
      dg_python_value(w->text, w->space, dg_workspace_integers(w->space, array.sizes, array.rank));
      if (dg_dtype_table[array.dtype].kind == DG_KIND_COMPLEX)
        SAY(w, " or given[%zu].is_conj()", i);
      SAY(w, ":\n    held[%zu] = given[%zu]\n", i, i);
    } else if (operand->written && operand->lazy_bit) {
      SAY(w, "held[%zu] = given[%zu]\n", i, i);
    }
  }
}

static bool returns_views(const dg_writer *w) {
  if (!dg_profile_has(w->profile, "strides") || !dg_profile_has(w->profile, "storage") ||
      dg_scenario_is_huge(w->scenario))
    return false;
  for (size_t i = 0; i < w->mirror.returned.count; i++) {
    const dg_tensor_info *info = &w->mirror.returned.items[i];
    if (info->strided && (info->offset || !dg_array_is_dense(&info->array))) return true;
  }
  return false;
}

static void say_call_and_reads(dg_writer *w) {
  const dg_scenario *scenario = w->scenario;
  const dg_schema *form = w->row->forms[scenario->form];
  const bool on_streams = dg_uses_streams(scenario, w->profile);
  if (on_streams) {
    SAY(w, "side, reader = torch.Stream(device), torch.Stream(device)\n");
    SAY(w, "torch.accelerator.set_stream(side)\n");
  }
  say_device_call(w, form);
  if (on_streams) SAY(w, "reader.wait_stream(side)\ntorch.accelerator.set_stream(reader)\n");
  if (scenario->freed)
    SAY(w, "held.clear(), given.clear()\nreused = [x.to(device, copy=True) for x in zeros]\n");
  if (!scenario->stream && !scenario->freed) SAY(w, "wait()\n");
  say_reads(w);
  const char *results = results_of(w, form, leaf_count(w));
  if (*results) {
    SAY(w, "returned = [%s]\n", results);
    if (w->mirror.lead) SAY(w, "returned = after_lead(returned, %" PRId64 ")\n", w->mirror.lead);
    SAY(w, "seen = host(returned%s), host(held)\n", returns_views(w) ? ", by_storage=True" : "");
  } else {
    SAY(w, "seen = [], host(held)\n");
  }
}

void dg_script_on_device(dg_writer *w) {
  if (w->scenario->freed || w->scenario->spec.scribble)
    SAY(w, "zeros = [torch.zeros_like(x) for x in buffers]\n");
  SAY(w, "\ndef on_device():\n");
  dg_text block = {0}, *outer = begin_block(w, &block);
  if (w->scenario->deterministic) SAY(w, "torch.use_deterministic_algorithms(True)\n");
  dg_script_placing(w);
  SAY(w, "wait()\n");
  if (w->expected == DG_EXPECT_RESULT) {
    say_call_and_reads(w);
  } else {
    SAY(w, "try:\n");
    dg_text inner = {0}, *function = begin_block(w, &inner);
    say_call_and_reads(w);
    end_block(w, function);
    SAY(w, "except Exception as error:\n");
    begin_block(w, &inner);
    dg_script_refusal(w);
    SAY(w, "return print(\"refused:\", error)\n");
    end_block(w, function);
  }
  if (w->expected != DG_EXPECT_ERROR && w->role != DG_PLAIN && !w->scenario->saved &&
      *results_of(w, w->row->forms[w->scenario->form], leaf_count(w)))
    say_placement_facts(w);
  SAY(w, "return seen\n");
  end_block(w, outer);
}
