/* The suites and ops that exist, against which users' spellings are checked. */
#ifndef DG_HARNESS_PLAN_NAMES_H
#define DG_HARNESS_PLAN_NAMES_H

#include "harness/source.h"

/* Appends the other suites that the users' test libraries declare. */
DG_MUST_CHECK dg_status dg_library_suites(const dg_environment *environment, dg_arena *arena,
                                          dg_strings *suites, dg_error *error);
/* Appends ATen's base names, and the ops of the cases in `suites` (in all, when it is empty).
 * This lists every case, so call it only for a name that is not ATen's. */
DG_MUST_CHECK dg_status dg_known_ops(const dg_environment *environment, dg_strings suites,
                                     dg_arena *arena, dg_strings *ops, dg_error *error);

#endif
