/* What a forward op saves for its backward op is private to the backend. So where the device saves
 * something else than the CPU does, each side's backward kernel gets what its own forward saved. */
#ifndef DG_HARNESS_OPS_SAVED_H
#define DG_HARNESS_OPS_SAVED_H

#include "harness/ops/execute.h"

/* Zero-initialise to use. */
typedef struct dg_saved {
  dg_value results;      /* of the device's forward op, on the CPU; no list when none are used */
  dg_parameters on_host; /* the parameters whose values it left there */
  bool alike;            /* they have the shapes and dtypes of the CPU's */
} dg_saved;

/* Leaves `scenario` alone where the row has no `forward`, or the device's raises or agrees with the
 * CPU's. Otherwise turns it into the one to judge, and returns what the device saved. */
dg_saved dg_saved_find(dg_workspace *space, const dg_device *device, dg_scenario *scenario);
/* That turn. A private value takes no treatment, and a layout only where it is `alike`. */
void dg_saved_adapt(dg_workspace *space, dg_scenario *scenario, bool alike);
/* The rtol and atol within which two saved values of a dtype mean the same. */
double dg_saved_nearness(const dg_profile *profile, dg_dtype dtype);
/* The reference's inputs, with the device's saved values in place of the CPU's. */
dg_inputs dg_saved_given(const dg_saved *saved, const dg_row *row, const dg_inputs *inputs);
/* Whether two dense CPU values have one shape and dtype, and differ by no more than errors do. */
bool dg_saved_means_same(dg_workspace *space, const dg_profile *profile, dg_value a, dg_value b);

#endif
