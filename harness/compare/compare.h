/* Decides whether a result is right. Every suite's values are judged here. */
#ifndef DG_HARNESS_COMPARE_COMPARE_H
#define DG_HARNESS_COMPARE_COMPARE_H

#include "base/array.h"
#include "model/record.h"

/* All arrays are dense, in host memory, and of the result's shape. */
typedef struct dg_expectation {
  const dg_array *wide;   /* the reference: computed in float64, or in the dtype when exact */
  const dg_array *narrow; /* the CPU's answer in the result's own dtype, or NULL */
  /* How far each value moves when the inputs move by one rounding, in float64; or NULL. */
  const dg_array *sensitivity;
  const bool *lost; /* the values that `wide` has wrong, through an overflow on the way; or NULL */
  bool exact;       /* no tolerance but the rule's; integers and bools never have one */
  bool mixes;       /* values are sums of many terms, so small ones carry the error of large ones */
  bool saturates;   /* most values may be what is left of terms as large as the larger ones */
  bool denormals;   /* values below the smallest normal number count too */
  bool may_overflow; /* the reference may itself have overflowed on the way to a finite value */
  bool signed_zero;  /* -0 differs from +0 */
  double length;     /* terms in each sum; 0 or 1 for none */
  double steps;      /* roundings in a row, which multiply the tolerance; 0 counts as 1 */
  double epsilon;    /* of the coarsest precision involved; 0 for the result's dtype */
  double sensitivity_epsilon; /* the rounding behind `sensitivity`; 0 when it is `epsilon` */
  dg_rule_tolerance tolerance;
} dg_expectation;

typedef enum dg_agreement {
  DG_AGREES,
  DG_DIFFERS,
  DG_UNSOUND,      /* differs only where the CPU, in this dtype, is itself past the cap */
  DG_INCOMPARABLE, /* devgauge cannot read the dtype */
} dg_agreement;

typedef struct dg_mismatch {
  int64_t wrong, total;                /* values */
  int64_t first, last, worst;          /* flat indices */
  double got[2], expected[2], allowed; /* at the worst */
  dg_rule_tolerance measured;
  dg_symptom symptom;
  dg_pattern pattern;
  double error; /* as in dg_extent */
} dg_mismatch;

/* The caller has checked the dtype and the shape. `mismatch` is set unless they agree. */
dg_agreement dg_compare(const dg_array *got, const dg_expectation *expectation,
                        dg_mismatch *mismatch);

/* What dg_compare makes of the reference alone, whatever the result. */
typedef struct dg_widened {
  double widening; /* as in dg_tolerance */
  bool past_cap;   /* at some value, a difference is DG_UNSOUND */
  bool drifts;     /* so is every finite difference */
  bool finite;     /* no value is NaN, or near the dtype's largest or past it */
} dg_widened;
dg_widened dg_compare_widened(dg_dtype dtype, const dg_expectation *expectation);

/* What an expectation would be with no rule, and with no `precision` in the profile. */
typedef struct dg_unaided {
  bool exact;
  double epsilon;
  dg_rule_tolerance tolerance;
} dg_unaided;

/* For values that agree: the DG_NEEDED_ flags of what they would not agree without. */
unsigned dg_compare_needs(const dg_array *got, const dg_expectation *expectation,
                          dg_unaided unaided);
/* For values that differ. */
dg_extent dg_mismatch_extent(const dg_mismatch *mismatch, const dg_array *got,
                             const dg_expectation *expectation);
/* Adds "worst at [0, 1]: got 0.417, expected 1.0233, allowed 1.0e-05". */
void dg_mismatch_describe(const dg_mismatch *mismatch, const dg_array *got,
                          const dg_expectation *expectation, dg_text *text);

#endif
