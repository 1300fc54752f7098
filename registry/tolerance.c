#include "registry/tolerance.h"

#include <stdbool.h>

static const double widest_unremarked = 0.01;
/* With an rtol of 1, zero passes for any value. Most results are smaller than this atol. */
static const double useless_rtol = 1, useless_atol = 100;

dg_status dg_tolerance_check(double rtol, double atol, dg_location at, dg_error *error) {
  bool relative = rtol >= useless_rtol;
  if (!relative && atol < useless_atol) return DG_OK;
  return DG_FAIL_AT(error, at,
                    "an %s of %g lets a result of all zeros pass; give one below %g (is an "
                    "exponent's minus missing?), or expect the failure with an xfail",
                    relative ? "rtol" : "atol", relative ? rtol : atol,
                    relative ? useless_rtol : useless_atol);
}

const char *dg_tolerance_warning(double rtol, double atol, dg_arena *arena) {
  bool relative = rtol > widest_unremarked;
  if (!relative && atol <= widest_unremarked) return NULL;
  return dg_arena_printf(arena, "an %s of %g is past 1%%%s, so wrong answers may pass",
                         relative ? "rtol" : "atol", relative ? rtol : atol,
                         relative ? "" : " of a value near 1");
}
