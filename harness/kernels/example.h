/* The one call that a kernel's author gives, from which every case is derived. */
#ifndef DG_HARNESS_KERNELS_EXAMPLE_H
#define DG_HARNESS_KERNELS_EXAMPLE_H

#include <jansson.h>

#include "base/array.h"
#include "base/error.h"
#include "base/text.h"

typedef struct dg_kernel_operand {
  const char *name;
  dg_array shape; /* with its dtype */
  bool dense;
  bool written; /* by the reference */
  bool blank;   /* a destination, whose values are no data */
  bool rigid;   /* its values fit only each other, as offsets do */
} dg_kernel_operand;

/* All the dimensions of one size, named after the first of them. */
typedef struct dg_kernel_dim {
  const char *name; /* "x.d1" */
  int64_t size;
} dg_kernel_dim;

typedef struct dg_kernel_example {
  const char *name; /* the kernel's */
  DG_LIST_OF(dg_kernel_operand) operands;
  DG_LIST_OF(dg_kernel_dim) dims; /* those that may vary */
  dg_dtype dtype;                 /* of the first inexact operand, or else of the first */
  bool wants_gradient;            /* an operand requires one */
  dg_strings without;             /* globs of the words to leave out */
} dg_kernel_example;

/* python/devgauge/_kernels/example.py writes `json`, whose strings are borrowed. */
DG_MUST_CHECK dg_status dg_kernel_example_read(const json_t *json, dg_arena *arena,
                                               dg_kernel_example *example, dg_error *error);

#endif
