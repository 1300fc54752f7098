/* What tells two faults of one op apart. */
#ifndef DG_HARNESS_OPS_FAILURE_H
#define DG_HARNESS_OPS_FAILURE_H

#include "model/observation.h"
#include "registry/registry.h"

/* How a call ended. Zeroed, it is one that could not be judged. */
typedef struct dg_failure {
  bool passed;
  const char *reason; /* NULL unless it failed */
  const char *kind;   /* the reason without its numbers, and alike in every form of the op */
  dg_symptom symptom;
  dg_extent extent;
  bool is_own; /* no transfer, view, cast or seeding is to blame */
} dg_failure;

dg_failure dg_failure_of(const dg_observation *seen, const dg_profile *profile, dg_arena *arena);
bool dg_failures_of_a_kind(const dg_failure *a, const dg_failure *b);
/* Of a kind, and with as many wrong values and the same error. */
bool dg_failures_identical(const dg_failure *a, const dg_failure *b);
/* Of a kind, and of about one extent. `special_values` tells that the inputs of `a` hold some,
 * which a fault may turn into NaN. Otherwise NaN is what any misplaced read finds in a guard band.
 */
bool dg_failures_alike(const dg_failure *a, const dg_failure *b, bool special_values);

#endif
