/* A short script's assertions, each of one line, with the judge's own tolerance. */
#include <math.h>

#include "harness/compare/tolerance.h"
#include "tools/repro/short.h"

#define EQUAL "torch.testing.assert_close(%s, %s, rtol=0, atol=0, equal_nan=True)"

static dg_dtype dtype_of(const dg_writer *w, int index) {
  dg_dtype computed = dg_workspace_info(w->space, w->reference->narrow.items[index]).array.dtype;
  return dg_expected_dtype(w->judge, w->scenario, index, computed);
}

static bool is_compared(const dg_writer *w, int index) {
  return w->reference->narrow.items[index].kind == DG_VALUE_TENSOR &&
         is_saved(w, index) == w->scenario->saved;
}

static dg_expectation expectation_of(const dg_writer *w, int index) {
  return dg_widest_expectation(w->judge, w->scenario, index, dtype_of(w, index));
}

static bool is_near_overflow(const dg_array *array, double highest) {
  for (int64_t i = 0; i < dg_array_count(array); i++) {
    double size = dg_script_magnitude(array, i);
    if (size > 0.9 * highest && size <= highest) return true;
  }
  return false;
}

static bool can_compare(const dg_writer *w, int index) {
  const dg_dtype dtype = dtype_of(w, index);
  dg_expectation expectation = expectation_of(w, index);
  dg_widened widened = dg_compare_widened(dtype, &expectation);
  if (widened.past_cap || widened.drifts) return false;
  if (widened.finite || expectation.exact || !dg_dtype_is_inexact(dtype)) return true;
  return dg_dtype_table[dtype].kind != DG_KIND_COMPLEX &&
         !is_near_overflow(expectation.wide, dg_dtype_table[dtype].highest);
}

bool dg_short_can_compare(dg_short_script *s) {
  const dg_writer *w = &s->w;
  /* An operand that is not given has no place among those read back. */
  for (int i = 0; i < parameter_count(w); i++) {
    if (is_written(w, w->row->schema, i) && !dg_holds_tensors(w->reference->inputs.arguments[i]))
      return false;
  }
  for (int i = 0; i < w->reference->narrow.count; i++) {
    if (is_compared(w, i) && !can_compare(w, i)) return false;
  }
  return true;
}

dg_strings dg_short_reference(dg_short_script *s) {
  dg_writer *w = &s->w;
  const int count = w->reference->narrow.count;
  bool wide = false, own = false;
  for (int i = 0; i < count; i++) {
    if (is_compared(w, i)) *(expectation_of(w, i).narrow ? &wide : &own) = true;
  }
  if (w->scenario->spec.backward && has_vendor(w->profile))
    SAY(w, "torch.autograd.set_multithreading_enabled(False)  # the device is not loaded yet\n");
  dg_strings expected = dg_short_cpu_call(s, "expected", wide);
  if (!wide || !own) return expected;
  dg_strings exact = dg_short_cpu_call(s, "exact", false);
  for (int i = 0; i < count; i++) {
    if (is_compared(w, i) && !expectation_of(w, i).narrow) expected.items[i] = exact.items[i];
  }
  return expected;
}

static double three_digits(double number) {
  double unit = pow(10, floor(log10(number)) - 2);
  return isnormal(unit) ? round(number / unit) * unit : number;
}

/* Each value's own, where the script has the run's values and they are few; else their formula. */
static void say_allowed(dg_writer *w, const char *expected, dg_dtype dtype,
                        const dg_expectation *expectation) {
  dg_tolerance tolerance = dg_tolerance_for(dtype, expectation);
  tolerance.widening = dg_compare_widened(dtype, expectation).widening;
  const int64_t count = dg_array_count(expectation->wide);
  if (!w->exact || count > DG_MOST_LISTED) {
    const dg_rule_tolerance rule = expectation->tolerance;
    const char *size = SPELL(w, "%s.abs().double().nan_to_num(0, 0)", expected);
    SAY(w, "((%.4g * %s + %.4g)", tolerance.relative + tolerance.widening, size,
        tolerance.absolute + tolerance.widening * tolerance.typical);
    dg_script_slack(w, " * ", &tolerance, *expectation);
    SAY(w, ")");
    if (rule.rtol > 0 || rule.atol > 0)
      SAY(w, ".maximum(%g * %s + %g)", rule.rtol, size, rule.atol);
    return;
  }
  double *allowed = DG_NEW(&w->space->arena, double, (size_t)count + 1);
  bool fits_float = true;
  for (int64_t i = 0; i < count; i++) {
    allowed[i] = three_digits(dg_script_allowed(&tolerance, expectation, i));
    fits_float &= allowed[i] == 0 || isnormal((float)allowed[i]);
  }
  const dg_dtype held = fits_float ? DG_FLOAT32 : DG_FLOAT64;
  dg_value tensor = dg_workspace_empty(w->space, held, expectation->wide);
  void *data = dg_workspace_info(w->space, tensor).array.data;
  if (data) dg_numbers_write(held, data, 0, count, allowed);
  dg_python_value(w->text, w->space, tensor);
}

static void check_near(dg_writer *w, dg_dtype dtype, const dg_expectation *expectation,
                       const char *got, const char *expected, const char *rounded) {
  SAY(w, "result, allowed = %s, ", got);
  say_allowed(w, expected, dtype, expectation);
  const char *near = SPELL(w,
                           dg_dtype_table[dtype].kind == DG_KIND_COMPLEX
                               ? "torch.view_as_real(result - %s).abs().amax(-1) <= allowed"
                           : dg_dtype_is_inexact(dtype) ? "(result - %s).abs() <= allowed"
                                                        : "(result.double() - %s).abs() <= allowed",
                           expected);
  if (!dg_compare_widened(dtype, expectation).finite)
    near = SPELL(w, "(%s) | result.isclose(%s, 0, 0, equal_nan=True)", near, rounded);
  SAY(w, "\nassert (result.dtype, result.shape) == (torch.%s, %s.shape), result\n",
      dg_dtype_table[dtype].name, expected);
  SAY(w, "assert (%s).all(), f\"got {result}, not {%s}\"\n", near, expected);
}

static void check_value(dg_writer *w, int index, const char *got, const char *expected) {
  const dg_dtype dtype = dtype_of(w, index);
  const dg_expectation expectation = expectation_of(w, index);
  const bool ruled = expectation.tolerance.rtol > 0 || expectation.tolerance.atol > 0;
  const char *rounded = dtype == expectation.wide->dtype
                            ? expected
                            : SPELL(w, "%s.to(torch.%s)", expected, dg_dtype_table[dtype].name);
  if ((ruled || dg_tolerance_for(dtype, &expectation).cap > 0) &&
      dg_array_count(expectation.wide)) {
    check_near(w, dtype, &expectation, got, expected, rounded);
  } else {
    SAY(w, EQUAL "\n", got, rounded);
  }
  if (!expectation.signed_zero || dg_dtype_table[dtype].kind != DG_KIND_FLOAT) return;
  SAY(w, "assert (%s.signbit() == %s.signbit())[(%s == 0) & (%s == 0)].all(), \"a zero's sign\"\n",
      got, expected, got, expected);
}

void dg_short_check_values(dg_short_script *s, const dg_strings *expected) {
  for (int i = 0; i < s->w.reference->narrow.count; i++) {
    if (is_compared(&s->w, i)) check_value(&s->w, i, s->read.items[i], expected->items[i]);
  }
}

/* Only a result with an operand's values could be that operand, and still be right. */
static void check_aliasing(dg_short_script *s) {
  dg_writer *w = &s->w;
  if (dg_row_is_view(w->row) || w->row->may_alias || w->scenario->spec.backward ||
      !dg_profile_has(w->profile, "storage"))
    return;
  const dg_value results = dg_flattened(w->space, w->mirror.results);
  for (size_t i = 0; i < s->returned.count; i++) {
    dg_array result = dg_workspace_info(w->space, results.items[i]).array;
    for (size_t j = 0; j < w->uses.count && s->returned.items[i] && dg_array_count(&result); j++) {
      dg_value operand = w->mirror.operands.items[j].values;
      if (!s->operands[j].held ||
          !dg_same_values(w->space, results.items[i], operand, w->profile->computed_as))
        continue;
      SAY(w, "assert not torch._C._is_alias_of(%s, %s), \"it shares an operand's memory\"\n",
          s->returned.items[i], s->operands[j].held);
    }
  }
}

void dg_short_check_operands(dg_short_script *s) {
  dg_writer *w = &s->w;
  const char *after = "", *before = "";
  for (size_t i = 0; i < w->uses.count; i++) {
    const dg_operand *operand = &w->mirror.operands.items[i];
    const dg_short_operand *placed = &s->operands[i];
    if (!placed->held || (operand->written && !operand->geometry.extent)) continue;
    const char *read = SPELL(w, "%s.cpu()", placed->held), *comma = *after ? ", " : "";
    if (operand->written) {
      const char *geometry = dg_short_geometry(w, operand, true);
      read = SPELL(w, "%s.as_strided_scatter(%s.as_strided(%s), %s)", read, placed->before,
                   geometry, geometry);
    }
    after = SPELL(w, "%s%s%s", after, comma, read);
    before = SPELL(w, "%s%s%s", before, comma, placed->before);
  }
  if (*after)
    SAY(w, EQUAL "  # nothing else changes\n", SPELL(w, "[%s]", after), SPELL(w, "[%s]", before));
  check_aliasing(s);
}
