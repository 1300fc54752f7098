/* How far a floating-point value may be from its reference. docs/oracle.md gives the formula. */
#ifndef DG_HARNESS_COMPARE_ALLOWANCE_H
#define DG_HARNESS_COMPARE_ALLOWANCE_H

#include "harness/compare/compare.h"

typedef struct dg_allowance {
  double relative, absolute; /* from the dtype and the length of the sums */
  double per_sensitivity;    /* from the op's conditioning */
  double typical;            /* the size of an ordinary value of this result */
  double cap;                /* as a share of a value's size plus `typical` */
  double widening;           /* what the CPU needs in this dtype, as the same share */
} dg_allowance;

/* Leaves `widening` at zero. */
dg_allowance dg_allowance_for(dg_dtype dtype, const dg_expectation *expectation);
/* The allowance of one value of the given magnitude and sensitivity. */
double dg_allowance_at(const dg_allowance *allowance, const dg_expectation *expectation,
                       double magnitude, double sensitivity);

#endif
