/* The judge's tolerance for one result, as the arguments of the simplest check that can hold it. */
#include <math.h>
#include <string.h>

#include "tools/repro/writer.h"

static void say_number(dg_writer *w, const char *before, double number) {
  SAY(w, "%s", before);
  dg_python_value(w->text, w->space, dg_number(number));
}

double dg_script_magnitude(const dg_array *array, int64_t index) {
  const dg_dtype_info *info = &dg_dtype_table[array->dtype];
  int count = info->kind == DG_KIND_COMPLEX ? 2 : 1;
  double parts[2] = {0};
  dg_numbers_read(info->real, array->data, index * count, count, parts);
  return isfinite(parts[0]) && isfinite(parts[1]) ? fmax(fabs(parts[0]), fabs(parts[1])) : 0;
}

double dg_script_allowed(const dg_tolerance *tolerance, const dg_expectation *expectation,
                         int64_t index) {
  const dg_array *sensitivity = expectation->sensitivity;
  return dg_tolerance_at(tolerance, expectation, dg_script_magnitude(expectation->wide, index),
                         sensitivity ? dg_script_magnitude(sensitivity, index) : 0);
}

/* Values a period apart share the largest of their factors, so that it can be packed; all do where
 * the script's values are not the run's. */
void dg_script_slack(dg_writer *w, const char *before, const dg_tolerance *tolerance,
                     dg_expectation expectation) {
  if (!expectation.sensitivity || tolerance->cap == 0) return;
  expectation.tolerance = (dg_rule_tolerance){0};
  int64_t count = dg_array_count(expectation.wide), period = w->exact ? DG_VALUE_PERIOD : 1;
  double *factors = DG_NEW(&w->space->arena, double, (size_t)period), least = INFINITY, most = 1;
  for (int64_t i = 0; i < count; i++) {
    double size = dg_script_magnitude(expectation.wide, i),
           moves = dg_script_magnitude(expectation.sensitivity, i);
    factors[i % period] =
        fmax(factors[i % period], dg_tolerance_at(tolerance, &expectation, size, moves) /
                                      dg_tolerance_at(tolerance, &expectation, size, 0));
  }
  for (int64_t i = 0; i < count && i < period; i++) {
    least = fmin(least, factors[i]);
    most = fmax(most, factors[i]);
  }
  if (most <= least * (1 + dg_dtype_table[DG_BFLOAT16].epsilon)) {
    if (most > 1) SAY(w, "%s%.4g", before, most);
    return;
  }
  dg_value slack = dg_workspace_empty(w->space, DG_BFLOAT16, expectation.wide);
  void *data = dg_workspace_info(w->space, slack).array.data;
  for (int64_t i = 0; data && i < count; i += period)
    dg_numbers_write(DG_BFLOAT16, data, i, count - i < period ? count - i : period, factors);
  SAY(w, "%s", before);
  dg_python_value(w->text, w->space, slack);
}

/* Where the CPU itself is too far off for a difference to mean anything. */
static void say_excuses(dg_writer *w, dg_dtype dtype, const char *wanted, const char *usual,
                        const dg_expectation *expectation, const dg_tolerance *tolerance) {
  const dg_dtype_info *info = &dg_dtype_table[dtype];
  SAY(w, ",\n    excused=");
  const char *joint = "";
  if (expectation->lost) {
    dg_value lost = dg_workspace_empty(w->space, DG_BOOL, expectation->wide);
    void *data = dg_workspace_info(w->space, lost).array.data;
    if (data) memcpy(data, expectation->lost, (size_t)dg_array_count(expectation->wide));
    dg_python_value(w->text, w->space, lost);
    joint = " | ";
  }
  if (expectation->may_overflow) {
    SAY(w, "%s~%s.isfinite()", joint, wanted);
    joint = " | ";
  }
  if (!expectation->narrow) return;
  SAY(w, "%spast_cap(%s, %s, cap=%.6g, typical=%.6g, least=%.6g", joint, usual, wanted,
      tolerance->cap, tolerance->typical,
      info->smallest_normal * (expectation->denormals ? info->epsilon : 1));
  if (!expectation->exact) say_number(w, ", highest=", info->highest);
  SAY(w, ")");
  if (expectation->signed_zero) SAY(w, " | other_zero(%s, %s)", usual, wanted);
}

void dg_script_compare(dg_writer *w, const char *got, dg_dtype dtype, const char *wanted,
                       const char *usual, const dg_expectation *expectation) {
  const dg_dtype_info *info = &dg_dtype_table[dtype];
  const dg_rule_tolerance rule = expectation->tolerance;
  const bool ruled = rule.rtol > 0 || rule.atol > 0;
  dg_tolerance tolerance = dg_tolerance_for(dtype, expectation);
  if (tolerance.cap == 0 && !ruled && !expectation->signed_zero &&
      dtype == expectation->wide->dtype) {
    SAY(w, "check_equal(%s, %s)\n", got, wanted);
    return;
  }
  dg_widened widened = dg_compare_widened(dtype, expectation);
  tolerance.widening = widened.widening;
  bool excuses = widened.past_cap || widened.drifts;
  bool simple = widened.finite && !excuses && !ruled && !expectation->signed_zero &&
                info->kind == DG_KIND_FLOAT;
  bool doubts = excuses && w->role == DG_JUDGED;
  SAY(w, "%s%s(%s, torch.%s, %s, rtol=%.4g, atol=%.4g", doubts ? "doubts.extend(" : "",
      simple ? "check_close" : "check_values", got, info->name, wanted,
      tolerance.relative + tolerance.widening,
      tolerance.absolute + tolerance.widening * tolerance.typical);
  if (ruled) {
    say_number(w, ", rule=(", rule.rtol);
    say_number(w, ", ", rule.atol);
    SAY(w, ")");
  }
  if (!simple && !expectation->exact) say_number(w, ", highest=", info->highest);
  if (expectation->signed_zero) SAY(w, ", signed_zero=True");
  if (widened.drifts) SAY(w, ", drifts=True");
  dg_script_slack(w, ", slack=", &tolerance, *expectation);
  if (excuses) say_excuses(w, dtype, wanted, usual, expectation, &tolerance);
  SAY(w, "%s)\n", doubts ? ")" : "");
}
