/* How far a floating-point value may be from its reference. docs/oracle.md gives the formula. */
#ifndef DG_HARNESS_COMPARE_TOLERANCE_H
#define DG_HARNESS_COMPARE_TOLERANCE_H

#include "harness/compare/compare.h"

typedef struct dg_tolerance {
  double relative, absolute; /* from the dtype and the length of the sums */
  double per_sensitivity;    /* from the op's conditioning */
  double typical;            /* the size of an ordinary value of this result */
  double cap;                /* as a share of a value's size plus `typical` */
  double widening;           /* what the CPU needs in this dtype, as the same share */
} dg_tolerance;

/* Leaves `widening` at zero. */
dg_tolerance dg_tolerance_for(dg_dtype dtype, const dg_expectation *expectation);
/* The tolerance of one value of the given magnitude and sensitivity. */
double dg_tolerance_at(const dg_tolerance *tolerance, const dg_expectation *expectation,
                       double magnitude, double sensitivity);

#endif
