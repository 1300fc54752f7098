/* A script's assertions. */
#include <inttypes.h>
#include <math.h>

#include "decorators/cause.h"
#include "harness/compare/tolerance.h"
#include "tools/repro/writer.h"

static void define_compared(dg_writer *w) {
  bool has_numbers = w->row->compare != NULL;
  dg_value results = dg_flattened(w->space, w->mirror.results);
  for (int i = 0; i < results.count; i++) has_numbers |= dg_is_number(results.items[i]);
  SAY(w, "\ndef compared(out, cast=same):\n    return %sflat(", has_numbers ? "as_tensors(" : "");
  if (w->row->compare && !w->scenario->spec.backward) {
    dg_python_property(w->text, w->reference, w->row->compare);
  } else {
    SAY(w, "out");
  }
  SAY(w, ")%s\n", has_numbers ? ")" : "");
}

static double cpu_error(dg_writer *w, int index) {
  dg_value error = DG_CALL(w->space, "sub.Tensor", w->reference->narrow.items[index],
                           w->reference->wide.items[index]);
  error =
      DG_CALL(w->space, "nan_to_num", DG_CALL(w->space, "abs", error), dg_number(0), dg_number(0));
  return dg_real(DG_CALL(w->space, "_local_scalar_dense", DG_CALL(w->space, "max", error)));
}

/* One rtol and atol for all values, about twice the judge's tolerance. */
static dg_rule_tolerance tolerance_of(dg_writer *w, int index, dg_dtype dtype,
                                      const dg_expectation *expected) {
  dg_array wide = dg_workspace_info(w->space, w->reference->wide.items[index]).array;
  dg_expectation expectation = *expected;
  expectation.wide = &wide;
  dg_tolerance tolerance = dg_tolerance_for(dtype, &expectation);
  dg_rule_tolerance carried = {2 * tolerance.relative, 2 * tolerance.absolute};
  if (!w->reference->widened || !expectation.mixes || tolerance.cap == 0 ||
      w->row->oracle == DG_ORACLE_EXACT)
    return carried;
  dg_reference_find_sensitivity(w->reference, w->judge->device, expectation.epsilon);
  if (w->reference->sensitivity.kind != DG_VALUE_LIST || dg_array_count(&wide) == 0) return carried;
  /* As the judge widens to what the CPU achieves, but never by more than a typical value's cap. */
  carried.atol += fmin(3 * cpu_error(w, index), tolerance.cap * tolerance.typical);
  dg_value mean = DG_CALL(w->space, "mean", w->reference->sensitivity.items[index]);
  carried.atol +=
      2 * tolerance.per_sensitivity * dg_real(DG_CALL(w->space, "_local_scalar_dense", mean));
  return carried;
}

static void check_value(dg_writer *w, int index, dg_dtype dtype) {
  dg_expectation expectation = dg_expectation_for(w->judge, w->scenario, index, dtype);
  dg_rule_tolerance carried = tolerance_of(w, index, dtype, &expectation);
  SAY(w, "assert got[%d].dtype == torch.%s, got[%d].dtype\n", index, dg_dtype_table[dtype].name,
      index);
  if (w->row->oracle >= DG_ORACLE_RANDOM || w->scenario->spec.spreads) {
    SAY(w, "assert got[%d].shape == usual[%d].shape, got[%d].shape\n", index, index, index);
    return;
  }
  bool widens = w->reference->widened && dg_dtype_is_inexact(dtype);
  SAY(w, "check(got[%d], %s[%d], usual[%d], rtol=%.1e, atol=%.1e)\n", index,
      widens ? "exact" : "usual", index, index, carried.rtol, carried.atol);
  if (expectation.signed_zero && dg_dtype_table[dtype].kind == DG_KIND_FLOAT) {
    SAY(w, "zero = usual[%d] == 0\n", index);
    SAY(w, "assert got[%d].signbit()[zero].equal(usual[%d].signbit()[zero]), \"wrong zero\"\n",
        index, index);
  }
}

static void check_placement(dg_writer *w) {
  bool is_fresh = w->mirror.operands.count && !w->mirror.damage && !dg_row_is_view(w->row) &&
                  !w->row->may_alias && !w->scenario->spec.backward;
  dg_value results = dg_flattened(w->space, w->mirror.results);
  for (size_t i = 0; i < w->mirror.returned.count; i++) {
    const dg_array *array = &w->mirror.returned.items[i].array;
    if (dg_array_count(array) == 0 || results.items[i].kind != DG_VALUE_TENSOR) continue;
    if (is_fresh && i == 0) SAY(w, "check_unshared(flat(results)[0])\n");
    for (int dim = 0; dim < array->rank && w->scenario->strides; dim++) {
      if (array->sizes[dim] > 1)
        SAY(w, "assert flat(results)[%zu].stride(%d) == %" PRId64 "\n", i, dim,
            array->strides[dim]);
    }
  }
}

void dg_script_except_refusal(dg_writer *w) {
  SAY(w, "except (RuntimeError, IndexError, ValueError, TypeError) as error:\n");
  bool invalid_dtype =
      dg_scenario_has_foreign_dtype(w->scenario) || w->mirror.status == DG_CALL_NOT_IMPLEMENTED;
  const dg_strings *messages = &w->judge->device->profile->missing_messages;
  if (!invalid_dtype) SAY(w, "    if isinstance(error, NotImplementedError):\n        raise\n");
  SAY(w, "    for words in [  # a lack of a kernel or of memory is no refusal\n");
  for (size_t i = 0; i < messages->count; i++) {
    SAY(w, "        ");
    dg_python_string(w->text, messages->items[i]);
    SAY(w, ".replace(\"?\", \"*\").split(\"*\"),\n");
  }
  for (const dg_sign *sign = dg_signs; sign->phrase; sign++) {
    if (dg_cause_is_refusal(sign->cause, invalid_dtype)) continue;
    SAY(w, "        (");
    dg_python_string(w->text, sign->phrase);
    SAY(w, ", ");
    dg_python_string(w->text, sign->then);
    SAY(w, "),\n");
  }
  SAY(w, "    ]:\n        if all(word in str(error) for word in words):\n            raise\n");
}

void dg_script_checks(dg_writer *w) {
  const dg_input_spec *spec = &w->scenario->spec;
  dg_script_call(w, false);
  define_compared(w);
  if (w->scenario->may_refuse) {
    SAY(w, "\ntry:\n    host(results := on_device())\n");
    dg_script_except_refusal(w);
    SAY(w, "    raise SystemExit(print(\"refused, as a device may:\", error))\n");
  } else {
    SAY(w, "\nresults = on_device()\n");
  }
  SAY(w, "got, usual = compared(host(results)), compared(call(same))\n");
  if (w->reference->widened) SAY(w, "exact = compared(call(wide), wide)\n");
  dg_value mirrored = dg_comparable(w->space, spec, &w->reference->inputs, w->mirror.results);
  for (int i = 0; i < mirrored.count && i < w->reference->narrow.count; i++) {
    if (w->reference->narrow.items[i].kind == DG_VALUE_TENSOR)
      check_value(w, i, dg_workspace_info(w->space, mirrored.items[i]).array.dtype);
  }
  if (spec->spreads) {
    SAY(w, "finite = [all(x is None or x.isfinite().all() for x in xs) for xs in (got, usual)]\n");
    SAY(w,
        "assert finite != [True, False], \"every result is finite, though an operand is not\"\n");
  }
  if (w->mirror.operands.count) SAY(w, "check_buffers()\n");
  check_placement(w);
  if (w->row->holds && !spec->backward && !spec->scribble) {
    SAY(w, "out, cast = host(results), same\nassert all(torch.as_tensor(x).all() for x in flat(");
    dg_python_property(w->text, w->reference, w->row->holds);
    SAY(w, ")), \"the result lacks a property\"\n");
  }
  if (w->row->oracle == DG_ORACLE_RANDOM)
    SAY(w,
        "check_random(lambda: compared(host(on_device()))[0], lambda: compared(call(same))[0])\n");
}
