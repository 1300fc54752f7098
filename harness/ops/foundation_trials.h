/* Tries what many cases depend on, with no op in between. Each leaves the workspace's status clear.
 */
#ifndef DG_HARNESS_OPS_FOUNDATION_TRIALS_H
#define DG_HARNESS_OPS_FOUNDATION_TRIALS_H

#include "harness/source.h"
#include "opinfo/layout.h"
#include "opinfo/workspace.h"

/* Whether some values are changed by going to the device, into that layout, and back. */
bool dg_trip_spoils(dg_workspace *space, const dg_profile *profile, dg_dtype dtype,
                    dg_layout layout);
/* Whether the device's clone gives the values of a tensor with that lazy bit. */
bool dg_clone_resolves(dg_workspace *space, const dg_profile *profile, dg_dtype dtype,
                       dg_layout lazy_bit);
/* Whether the device casts a CPU tensor's values to other ones than the CPU does. */
bool dg_cast_spoils(dg_workspace *space, const dg_profile *profile, dg_value values,
                    dg_dtype dtype);
/* DG_NOT_REPRODUCIBLE or DG_NOT_RANDOM, if two or more of the basic random ops show that and none
 * is sound. `own`, a base name or NULL, is not asked. */
dg_symptom dg_seeding_fault(dg_workspace *space, const char *own);

#endif
