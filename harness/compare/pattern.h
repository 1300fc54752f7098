/* What the wrong values of a result have in common. */
#ifndef DG_HARNESS_COMPARE_PATTERN_H
#define DG_HARNESS_COMPARE_PATTERN_H

#include "model/evidence.h"

/* Zero-initialise, and set `columns` to the size of the last dimension. */
typedef struct dg_wrong_values {
  int64_t columns;
  int64_t count, first, first_column;
  unsigned ruled_out; /* a bit for each dg_pattern */
  double first_value[2];
  double sums[2], squares[2]; /* of the values got, and of those expected */
} dg_wrong_values;

/* In the order of `index`. Each value has a real and an imaginary part. */
void dg_wrong_values_add(dg_wrong_values *values, int64_t index, const double got[2],
                         const double expected[2], double allowed);
/* The first that fits, for a result of `total` values. */
dg_pattern dg_wrong_values_pattern(const dg_wrong_values *values, int64_t total);

#endif
