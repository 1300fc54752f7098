/* The least figures that a gate asks of a run, from flags and from the run's profile. */
#ifndef DG_REPORTS_MINIMUMS_H
#define DG_REPORTS_MINIMUMS_H

#include "reports/run.h"

typedef struct dg_minimum {
  const char *suite; /* NULL for the whole run */
  dg_measure measure;
  double percent;
} dg_minimum;
typedef DG_LIST_OF(dg_minimum) dg_minimums;

bool dg_minimums_have(const dg_minimums *minimums, const char *suite, dg_measure measure);
/* The first minimum added for a suite and a measure is the one that holds. */
void dg_minimums_add(dg_minimums *minimums, dg_minimum minimum, dg_arena *arena);
/* Adds those of the profile's `gate` that bear on a counted run, and a line to `notes` for each
 * suite that the run lacks. DG_BAD_INPUT when such a suite is a misspelling of one that it holds.
 */
DG_MUST_CHECK dg_status dg_minimums_add_profile(dg_minimums *minimums, const dg_run *run,
                                                dg_arena *arena, dg_text *notes, dg_error *error);
/* Appends a line if the profile has minimums, for a verdict that did not use them. */
void dg_minimums_note_unapplied(const dg_run *run, dg_text *text);
/* Appends a line that lists them, and one for each that looks like a fraction. */
void dg_minimums_describe(const dg_minimums *minimums, dg_text *text);

#endif
