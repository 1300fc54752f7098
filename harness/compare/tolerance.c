#include "harness/compare/tolerance.h"

#include <float.h>
#include <math.h>

/* Rounding errors allowed, in epsilons. Reduced types are computed in float32 and rounded once or
 * twice; the wider ones carry the error of a maths library. */
static const double REDUCED_ROUNDINGS = 3, FULL_ROUNDINGS = 8;
/* A float64 result's reference is no more precise than itself, and so cannot show how much a sound
 * formula loses. This is still a million times finer than float32. */
static const double FLOAT64_ROUNDINGS = 512;
/* Sensitivity is estimated from a few trials, so it needs a margin. */
static const double SENSITIVITY_MARGIN = 4;
/* Fewer values than this have no largest eighth. */
enum { TELLING_COUNT = 8 };
/* A float64 reference below this is what rounding leaves of terms that cancel wholly. Those are
 * products of two ordinary inputs. */
static const double VANISHED = 1e-13, PRODUCT = 16;

/* Twice a quantile of some non-zero finite magnitudes: a few huge values must not hide the rest. */
static double typical_magnitude(const dg_array *array, int eighths) {
  enum { SAMPLES = 24 };
  const dg_dtype_info *info = &dg_dtype_table[array->dtype];
  int64_t count = dg_array_count(array) * (info->kind == DG_KIND_COMPLEX ? 2 : 1);
  int64_t step = (count / ((int64_t)SAMPLES * 2)) | 1;
  double sorted[SAMPLES];
  int found = 0;
  for (int64_t i = 0; i < count && found < SAMPLES; i += step) {
    double value = 0;
    dg_numbers_read(info->real, array->data, i, 1, &value);
    value = fabs(value);
    if (value == 0 || !isfinite(value)) continue;
    int place = found++;
    for (; place > 0 && sorted[place - 1] > value; place--) sorted[place] = sorted[place - 1];
    sorted[place] = value;
  }
  return found ? 2 * fmin(sorted[(found - 1) * eighths / 8], DBL_MAX / 4) : 0;
}

dg_tolerance dg_tolerance_for(dg_dtype dtype, const dg_expectation *expectation) {
  if (expectation->exact || !dg_dtype_is_inexact(dtype)) return (dg_tolerance){0};
  const dg_dtype_info *info = &dg_dtype_table[dtype];
  double epsilon = fmax(expectation->epsilon, info->epsilon);
  double accumulator = fmin(epsilon, FLT_EPSILON);
  double full = epsilon < FLT_EPSILON ? FLOAT64_ROUNDINGS : FULL_ROUNDINGS;
  double roundings = epsilon > FLT_EPSILON ? REDUCED_ROUNDINGS : full;
  double steps = fmax(expectation->steps, 1);
  /* A sum of n terms, added one by one in the accumulator's precision, drifts by sqrt(n). */
  double drift = expectation->length > 1 ? sqrt(expectation->length) * accumulator : 0;
  /* Equal terms all round the same way. Below float64, the CPU's own error shows when they do. */
  if (epsilon < FLT_EPSILON) drift = fmax(drift, expectation->length / 2 * accumulator);

  dg_tolerance tolerance = {
      .relative = steps * (roundings * epsilon + drift),
      .per_sensitivity = steps * (SENSITIVITY_MARGIN + drift / epsilon),
      .typical = typical_magnitude(expectation->wide, expectation->saturates ? 7 : 4),
      .cap = cbrt(epsilon),
  };
  if (expectation->sensitivity_epsilon > epsilon)
    tolerance.per_sensitivity *= epsilon / expectation->sensitivity_epsilon;
  /* Even a pointwise formula may subtract terms of ordinary size, but only in the accumulator. */
  double cancellation = expectation->mixes ? tolerance.relative : steps * full * accumulator;
  double underflow = info->smallest_normal * (expectation->denormals ? tolerance.relative : 1);
  /* A few small values say nothing of their terms, which are as large as ordinary inputs. */
  bool hides_terms = !expectation->mixes || dg_array_count(expectation->wide) < TELLING_COUNT;
  double terms =
      expectation->saturates && hides_terms ? fmax(tolerance.typical, 1) : tolerance.typical;
  tolerance.absolute = cancellation * terms + underflow;
  if (expectation->saturates && !hides_terms && tolerance.typical < VANISHED)
    tolerance.absolute += steps * (full * accumulator + drift) * PRODUCT;
  return tolerance;
}

double dg_tolerance_at(const dg_tolerance *tolerance, const dg_expectation *expectation,
                       double magnitude, double sensitivity) {
  double scale = magnitude + tolerance->typical;
  double conditioning = tolerance->per_sensitivity * sensitivity;
  /* A pointwise op's inputs are exact, so a pole or a jump excuses only so much. */
  if (!expectation->mixes) conditioning = fmin(conditioning, tolerance->cap * (scale + 1));
  double own = tolerance->relative * magnitude + tolerance->absolute + conditioning;
  if (tolerance->widening > 0) own += tolerance->widening * scale;
  return fmax(own, expectation->tolerance.atol + expectation->tolerance.rtol * magnitude);
}
