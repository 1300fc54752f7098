#include "harness/compare/pattern.h"

#include <math.h>
#include <string.h>

/* Fewer wrong values lie anywhere by chance. */
enum { TELLING_COUNT = 3 };
/* Sums of the same values in another order differ by less, even in a reduced dtype. */
static const double SAME_SUM = 0.002;

static bool is_near(const double got[2], double real, double imaginary, double allowed) {
  return fabs(got[0] - real) <= allowed && fabs(got[1] - imaginary) <= allowed;
}

void dg_wrong_values_add(dg_wrong_values *values, int64_t index, const double got[2],
                         const double expected[2], double allowed) {
  if (values->count == 0) memcpy(values->first_value, got, sizeof values->first_value);
  const double *first = values->first_value;
  /* Large integers that differ may be the same double. */
  const bool is_real = expected[1] == 0;
  const bool fits[] = {
      [DG_ALL_NEGATED] = is_near(got, -expected[0], -expected[1], allowed),
      [DG_ALL_CONJUGATED] = !is_real && is_near(got, expected[0], -expected[1], allowed),
      [DG_IMAGINARY_LOST] = !is_real && is_near(got, expected[0], 0, allowed),
      [DG_LEFT_ZERO] = is_near(got, 0, 0, 0),
      [DG_ALL_EQUAL] = is_near(got, first[0], first[1], 0)};
  for (unsigned i = 0; i < DG_COUNT(fits); i++) values->ruled_out |= fits[i] ? 0 : 1U << i;
  const int64_t column = index % values->columns;
  if (values->count == 0) values->first = index;
  if (values->count++ == 0 || column < values->first_column) values->first_column = column;
  const double *sides[] = {got, expected};
  for (int i = 0; i < 2; i++) {
    values->sums[i] += sides[i][0] + sides[i][1];
    values->squares[i] += sides[i][0] * sides[i][0] + sides[i][1] * sides[i][1];
  }
}

/* Some values in a spoilt place are right by chance. */
static bool fills(const dg_wrong_values *values, int64_t places) {
  return values->count >= places - places / 4;
}

static bool is_tail(const dg_wrong_values *values, int64_t total) {
  const int64_t rows = total / values->columns;
  return (values->first > 0 && !fills(values, total) && fills(values, total - values->first)) ||
         (values->first_column > 0 &&
          fills(values, rows * (values->columns - values->first_column)));
}

static bool is_permutation(const dg_wrong_values *values) {
  const double size = values->squares[1];
  return fabs(values->squares[0] - size) < SAME_SUM * size &&
         fabs(values->sums[0] - values->sums[1]) < SAME_SUM * sqrt(size);
}

dg_pattern dg_wrong_values_pattern(const dg_wrong_values *values, int64_t total) {
  if (values->count == 1 && total > 1 && values->first == total - 1) return DG_ONLY_LAST;
  for (unsigned pattern = DG_ALL_NEGATED; pattern <= DG_IMAGINARY_LOST; pattern++) {
    if (!(values->ruled_out & (1U << pattern))) return (dg_pattern)pattern;
  }
  if (values->count >= TELLING_COUNT && is_tail(values, total)) return DG_ONLY_TAIL;
  if (!(values->ruled_out & (1U << DG_LEFT_ZERO))) return DG_LEFT_ZERO;
  if (values->count < TELLING_COUNT) return DG_NO_PATTERN;
  if (!(values->ruled_out & (1U << DG_ALL_EQUAL))) return DG_ALL_EQUAL;
  return is_permutation(values) ? DG_MISPLACED : DG_NO_PATTERN;
}
