#include "harness/compare/compare.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "harness/compare/pattern.h"
#include "harness/compare/tolerance.h"

enum { BLOCK = 256 };

/* The CPU's error is one draw from the errors that sound kernels make. */
static const double WIDENING_MARGIN = 3;
/* Small errors leave the sum of the values as it is, as a permutation does. */
static const double LEAST_MISPLACEMENT = 0.25;

typedef struct comparison {
  const dg_array *got;
  const dg_expectation *expectation;
  dg_tolerance tolerance;
  int parts; /* 2 for complex numbers */
  double highest;
  bool same_bits; /* integers of one type: doubles would round the wide ones */
  bool drifts; /* the CPU's sums are past the cap somewhere, so it is near elsewhere only by luck */
  double worst_excess;
  int64_t unsound;
  dg_wrong_values wrong;
} comparison;

static int parts_of(dg_dtype dtype) {
  return dg_dtype_table[dtype].kind == DG_KIND_COMPLEX ? 2 : 1;
}

static void read_values(const dg_array *array, int64_t first, int64_t count, double *values) {
  int parts = parts_of(array->dtype);
  dg_numbers_read(dg_dtype_table[array->dtype].real, array->data, first * parts, count * parts,
                  values);
}

/* A real reference of a complex result, as when a comparison is written in place, gains zeros. */
static void read_reference(const comparison *c, const dg_array *array, int64_t first, int64_t count,
                           double *values) {
  read_values(array, first, count, values);
  while (parts_of(array->dtype) < c->parts && count-- > 0) {
    values[2 * count] = values[count];
    values[2 * count + 1] = 0;
  }
}

static double magnitude_of(const comparison *c, const double *value) {
  return c->parts == 1 ? fabs(value[0]) : fmax(fabs(value[0]), fabs(value[1]));
}

static bool is_finite(const comparison *c, const double *value) {
  return isfinite(value[0]) && isfinite(value[c->parts - 1]);
}

static double part_distance(const comparison *c, double got, double expected) {
  if (got == expected || (isnan(got) && isnan(expected))) return 0;
  if (isnan(got) || !isfinite(expected)) return INFINITY;
  /* Infinity stands for every number past the dtype's largest. */
  if (isinf(got) && !c->expectation->exact && (got > 0) == (expected > 0)) {
    return fmax(0, c->highest - fabs(expected));
  }
  return fabs(got - expected);
}

static double distance(const comparison *c, const double *got, const double *expected) {
  if (c->parts == 1) return part_distance(c, got[0], expected[0]);
  /* Which part of a complex result is infinite and which NaN is up to the maths library. */
  bool overflows = !is_finite(c, expected) || magnitude_of(c, expected) > c->highest;
  if (!c->expectation->exact && overflows && !is_finite(c, got)) return 0;
  return fmax(part_distance(c, got[0], expected[0]), part_distance(c, got[1], expected[1]));
}

static double finite_magnitude(const comparison *c, const double *value) {
  return is_finite(c, value) ? magnitude_of(c, value) : 0;
}

static bool zero_signs_differ(const comparison *c, const double *a, const double *b) {
  return c->expectation->signed_zero && c->parts == 1 && a[0] == 0 && b[0] == 0 &&
         !signbit(a[0]) != !signbit(b[0]);
}

/* The CPU's error at one value, as a share of the value's size. */
static double cpu_error(const comparison *c, const double *narrow, const double *wide) {
  double error = distance(c, narrow, wide);
  const dg_dtype_info *info = &dg_dtype_table[c->got->dtype];
  if (error <= info->smallest_normal * (c->expectation->denormals ? info->epsilon : 1)) return 0;
  return error / (finite_magnitude(c, wide) + c->tolerance.typical);
}

static void widen_to_cpu(comparison *c, int64_t count) {
  double narrow[2 * BLOCK], wide[2 * BLOCK], largest = 0;
  for (int64_t first = 0; first < count; first += BLOCK) {
    int64_t length = count - first < BLOCK ? count - first : BLOCK;
    read_reference(c, c->expectation->narrow, first, length, narrow);
    read_reference(c, c->expectation->wide, first, length, wide);
    for (int64_t i = 0; i < length * c->parts; i += c->parts) {
      double error = cpu_error(c, &narrow[i], &wide[i]);
      if (error <= c->tolerance.cap && error > largest) largest = error;
      c->drifts |= c->expectation->mixes && error > c->tolerance.cap && isfinite(error);
    }
  }
  c->tolerance.widening = fmin(WIDENING_MARGIN * largest, c->tolerance.cap);
}

static bool cpu_is_past_cap(const comparison *c, int64_t index, const double *expected) {
  if (c->expectation->may_overflow && !is_finite(c, expected)) return true;
  if (c->expectation->lost && c->expectation->lost[index]) return true;
  if (!c->expectation->narrow) return false;
  double narrow[2] = {0};
  read_reference(c, c->expectation->narrow, index, 1, narrow);
  return !(cpu_error(c, narrow, expected) <= c->tolerance.cap) ||
         zero_signs_differ(c, narrow, expected);
}

static bool bits_differ(const comparison *c, int64_t first, int64_t count) {
  size_t size = dg_dtype_table[c->got->dtype].size;
  return memcmp((const char *)c->got->data + (size_t)first * size,
                (const char *)c->expectation->wide->data + (size_t)first * size,
                (size_t)count * size) != 0;
}

static void measure(const comparison *c, double error, double magnitude,
                    dg_rule_tolerance *measured) {
  if (!isfinite(error)) return;
  if (magnitude > 0 && magnitude >= c->tolerance.typical / 8) {
    measured->rtol = fmax(measured->rtol, error / magnitude);
  } else {
    measured->atol = fmax(measured->atol, error);
  }
}

/* Of several symptoms, the first of these names the mismatch. */
static void classify(const comparison *c, double error, const double *got, const double *expected,
                     dg_mismatch *mismatch) {
  if (is_finite(c, expected) && !is_finite(c, got)) {
    mismatch->symptom = DG_NAN;
  } else if (isfinite(error) && error > 0) {
    double size =
        fmax(fmax(magnitude_of(c, got), magnitude_of(c, expected)), c->tolerance.typical / 2);
    mismatch->error = fmax(mismatch->error, error / size);
    if (mismatch->symptom != DG_NAN) mismatch->symptom = DG_WRONG_VALUES;
  } else if (!is_finite(c, expected)) {
    if (!mismatch->symptom || mismatch->symptom == DG_ZERO_SIGN) mismatch->symptom = DG_NAN_LOST;
  } else if (!mismatch->symptom) {
    mismatch->symptom = error == 0 ? DG_ZERO_SIGN : DG_WRONG_VALUES;
  }
}

static void judge_value(comparison *c, int64_t index, const double *got, const double *expected,
                        dg_mismatch *mismatch) {
  double error = distance(c, got, expected), sensitivity = 0;
  if (c->same_bits && bits_differ(c, index, 1)) error = fmax(error, 1);
  if (c->expectation->sensitivity) read_values(c->expectation->sensitivity, index, 1, &sensitivity);
  double magnitude = finite_magnitude(c, expected);
  double allowed = dg_tolerance_at(&c->tolerance, c->expectation, magnitude, sensitivity);
  if (error <= allowed && isfinite(error) && !zero_signs_differ(c, got, expected)) return;
  if (cpu_is_past_cap(c, index, expected) || (c->drifts && isfinite(error))) {
    c->unsound++;
    if (mismatch->wrong) return;
  } else {
    if (mismatch->wrong++ == 0) {
      mismatch->first = index;
      c->worst_excess = -1;
    }
    mismatch->last = index;
    measure(c, error, magnitude, &mismatch->measured);
    classify(c, error, got, expected, mismatch);
    dg_wrong_values_add(&c->wrong, index, (double[]){got[0], c->parts == 2 ? got[1] : 0},
                        (double[]){expected[0], c->parts == 2 ? expected[1] : 0}, allowed);
  }
  double excess = allowed > 0 && isfinite(error) ? error / allowed : error;
  if (excess <= c->worst_excess) return;
  c->worst_excess = excess;
  mismatch->worst = index;
  mismatch->allowed = allowed;
  memcpy(mismatch->got, got, sizeof(double) * (size_t)c->parts);
  memcpy(mismatch->expected, expected, sizeof(double) * (size_t)c->parts);
}

/* The usual case, in a loop that the compiler vectorises. NaN and infinity never pass it. */
static bool plainly_close(const dg_tolerance *tolerance, const double *got, const double *expected,
                          int64_t count) {
  double relative = tolerance->relative, absolute = tolerance->absolute;
  int64_t far = 0;
  for (int64_t i = 0; i < count; i++) {
    far += !(fabs(got[i] - expected[i]) - relative * fabs(expected[i]) <= absolute);
  }
  return far == 0;
}

dg_widened dg_compare_widened(dg_dtype dtype, const dg_expectation *expectation) {
  comparison c = {.got = &(dg_array){.dtype = dtype},
                  .expectation = expectation,
                  .tolerance = dg_tolerance_for(dtype, expectation),
                  .parts = parts_of(dtype),
                  .highest = dg_dtype_table[dtype].highest};
  int64_t count = dg_array_count(expectation->wide);
  if (expectation->narrow && c.tolerance.cap > 0) widen_to_cpu(&c, count);
  dg_widened found = {.widening = c.tolerance.widening, .drifts = c.drifts, .finite = true};
  for (int64_t i = 0; i < count; i++) {
    double expected[2] = {0};
    read_reference(&c, expectation->wide, i, 1, expected);
    found.past_cap |= cpu_is_past_cap(&c, i, expected);
    found.finite &= is_finite(&c, expected) && magnitude_of(&c, expected) < c.highest / 2;
  }
  return found;
}

dg_agreement dg_compare(const dg_array *got, const dg_expectation *expectation,
                        dg_mismatch *mismatch) {
  int64_t count = dg_array_count(got);
  bool same_dtype = got->dtype == expectation->wide->dtype;
  comparison c = {
      .got = got,
      .expectation = expectation,
      .parts = parts_of(got->dtype),
      .highest = dg_dtype_table[got->dtype].highest,
      .same_bits = same_dtype && !dg_dtype_is_inexact(got->dtype),
      .worst_excess = -1,
      .wrong = {.columns = got->rank ? got->sizes[got->rank - 1] : 1},
  };
  *mismatch = (dg_mismatch){.total = count};
  if (count == 0) return DG_AGREES;
  if (got->dtype == DG_NO_DTYPE || expectation->wide->dtype == DG_NO_DTYPE) return DG_INCOMPARABLE;
  if (same_dtype && !bits_differ(&c, 0, count)) return DG_AGREES;
  c.tolerance = dg_tolerance_for(got->dtype, expectation);
  if (expectation->narrow && c.tolerance.cap > 0) widen_to_cpu(&c, count);

  double values[2 * BLOCK], expected[2 * BLOCK];
  for (int64_t first = 0; first < count; first += BLOCK) {
    int64_t length = count - first < BLOCK ? count - first : BLOCK;
    if (same_dtype && !bits_differ(&c, first, length)) continue;
    read_values(got, first, length, values);
    read_reference(&c, expectation->wide, first, length, expected);
    if (!c.same_bits && !expectation->signed_zero &&
        plainly_close(&c.tolerance, values, expected, length * c.parts)) {
      continue;
    }
    for (int64_t i = 0; i < length; i++) {
      judge_value(&c, first + i, &values[i * c.parts], &expected[i * c.parts], mismatch);
    }
  }
  if (mismatch->wrong) {
    mismatch->pattern = dg_wrong_values_pattern(&c.wrong, count);
    return DG_DIFFERS;
  }
  mismatch->wrong = c.unsound;
  return c.unsound ? DG_UNSOUND : DG_AGREES;
}

unsigned dg_compare_needs(const dg_array *got, const dg_expectation *expectation,
                          dg_unaided unaided) {
  const dg_rule_tolerance given = expectation->tolerance;
  unsigned aids = 0;
  if (given.rtol > unaided.tolerance.rtol || given.atol > unaided.tolerance.atol)
    aids |= DG_NEEDED_RULE;
  if (expectation->epsilon > unaided.epsilon || expectation->exact != unaided.exact)
    aids |= DG_NEEDED_PRECISION;
  for (unsigned kept = 0; kept < aids; kept++) {
    if (kept & ~aids) continue;
    dg_expectation less = *expectation;
    dg_mismatch mismatch;
    if (!(kept & DG_NEEDED_RULE)) less.tolerance = unaided.tolerance;
    if (!(kept & DG_NEEDED_PRECISION)) {
      less.sensitivity_epsilon = expectation->epsilon;
      less.epsilon = unaided.epsilon;
      less.exact = unaided.exact;
    }
    if (dg_compare(got, &less, &mismatch) == DG_AGREES) return kept;
  }
  return aids;
}

dg_extent dg_mismatch_extent(const dg_mismatch *mismatch, const dg_array *got,
                             const dg_expectation *expectation) {
  static const dg_dtype NARROWER[] = {DG_FLOAT32, DG_FLOAT16, DG_BFLOAT16};
  dg_extent extent = {mismatch->wrong, mismatch->total, mismatch->error, DG_NO_DTYPE,
                      mismatch->pattern};
  if (mismatch->symptom == DG_ZERO_SIGN ||
      (extent.pattern == DG_MISPLACED && extent.error < LEAST_MISPLACEMENT))
    extent.pattern = DG_NO_PATTERN;
  if (mismatch->symptom != DG_WRONG_VALUES || !dg_dtype_is_inexact(got->dtype)) return extent;
  const double own = fmax(expectation->epsilon, dg_dtype_table[got->dtype].epsilon);
  dg_expectation coarser = *expectation;
  coarser.exact = false;
  for (size_t i = 0; i < DG_COUNT(NARROWER) && !extent.precision; i++) {
    dg_mismatch left;
    coarser.epsilon = dg_dtype_table[NARROWER[i]].epsilon;
    /* A reduced type's tolerance for a sum is wide enough to hold a wrong formula. */
    const double most = NARROWER[i] == DG_FLOAT32 ? cbrt(coarser.epsilon) : 4 * coarser.epsilon;
    if (coarser.epsilon <= own || mismatch->error > most) continue;
    if (dg_compare(got, &coarser, &left) == DG_AGREES) extent.precision = NARROWER[i];
  }
  return extent;
}

static void describe_value(const dg_array *array, int64_t index, dg_dtype shown, dg_text *text) {
  double value[2] = {0};
  read_values(array, index, 1, value);
  int digits = dg_dtype_table[dg_dtype_table[shown].real].size == 8 ? 17 : 9;
  if (array->dtype == DG_INT64) {
    dg_text_printf(text, "%" PRId64, ((const int64_t *)array->data)[index]);
  } else if (parts_of(array->dtype) == 2) {
    dg_text_printf(text, "%.*g%+.*gj", digits, value[0], digits, value[1]);
  } else {
    dg_text_printf(text, "%.*g", dg_dtype_is_inexact(array->dtype) ? digits : 20, value[0]);
  }
}

void dg_mismatch_describe(const dg_mismatch *mismatch, const dg_array *got,
                          const dg_expectation *expectation, dg_text *text) {
  dg_text_add(text, "worst at [");
  int64_t block = mismatch->total;
  for (int dim = 0; dim < got->rank; dim++) {
    block /= got->sizes[dim];
    dg_text_printf(text, "%s%" PRId64, dim ? ", " : "", mismatch->worst / block % got->sizes[dim]);
  }
  dg_text_add(text, "]: got ");
  describe_value(got, mismatch->worst, got->dtype, text);
  dg_text_add(text, ", expected ");
  describe_value(expectation->wide, mismatch->worst, got->dtype, text);
  if (mismatch->allowed > 0) dg_text_printf(text, ", allowed %.1e", mismatch->allowed);
}
