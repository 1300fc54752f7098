/* How wide a tolerance that a user gives may be, in a rule or on a test. */
#ifndef DG_REGISTRY_TOLERANCE_H
#define DG_REGISTRY_TOLERANCE_H

#include "base/arena.h"
#include "base/error.h"

/* Fails on a tolerance under which any answer would pass. A negative part is one not given. */
DG_MUST_CHECK dg_status dg_tolerance_check(double rtol, double atol, dg_location at,
                                           dg_error *error);
/* What to say of one that is wider than rounding explains; otherwise NULL. */
const char *dg_tolerance_warning(double rtol, double atol, dg_arena *arena);

#endif
