/* A check's failures, joined where one fix is likely to cure them. */
#ifndef DG_HARNESS_KERNELS_CAUSES_H
#define DG_HARNESS_KERNELS_CAUSES_H

#include "harness/kernels/trials.h"

typedef struct dg_kernel_cause {
  const char *summary; /* what goes wrong and when, and what to look for */
  const dg_kernel_trial *plainest;
  dg_strings failing, passing; /* cases; those that pass are the nearest to them */
} dg_kernel_cause;

typedef DG_LIST_OF(dg_kernel_cause) dg_kernel_causes;

dg_kernel_causes dg_kernel_causes_of(dg_trials *trials);

#endif
