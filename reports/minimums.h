/* The least figures that a gate asks of a run, from flags and from the run's profile. */
#ifndef DG_REPORTS_MINIMUMS_H
#define DG_REPORTS_MINIMUMS_H

#include "reports/run.h"

/* A minimum's measure is a dg_measure, or this: the share of ops whose cases all pass. */
enum { DG_OPS_SCORE = DG_MEASURE_COUNT, DG_MINIMUM_KINDS };

/* With no suite and no level, it is for the whole run, whatever that is. */
typedef struct dg_minimum {
  const char *suite;
  dg_level level; /* the run must be all of this level */
  int measure;
  double percent;
} dg_minimum;
typedef DG_LIST_OF(dg_minimum) dg_minimums;

/* "pass", "coverage", "score" or "ops", as in --min-pass and the profile's min_pass. */
const char *dg_minimum_name(int measure);
/* The first minimum added for a suite or level and a measure is the one that holds. */
void dg_minimums_add(dg_minimums *minimums, dg_minimum minimum, dg_arena *arena);
/* Adds those of the profile's `gate` that bear on a counted run, and a line to `notes` for each
 * suite or level that the run is not of. Those that need more than the run holds are left to a
 * baseline, if it `has_baseline`. DG_BAD_INPUT for a misspelling of a suite that it holds. */
DG_MUST_CHECK dg_status dg_minimums_add_profile(dg_minimums *minimums, const dg_run *run,
                                                bool has_baseline, dg_arena *arena, dg_text *notes,
                                                dg_error *error);
/* How a counted run falls short of the minimum, as a clause; NULL if it does not. */
const char *dg_minimum_shortfall(const dg_minimum *minimum, const dg_run *run, dg_arena *arena);
/* Appends a line if the profile has minimums, for a verdict that did not use them. */
void dg_minimums_note_unapplied(const dg_run *run, dg_text *text);
/* Appends a line that lists them, and one for each that looks like a fraction. */
void dg_minimums_describe(const dg_minimums *minimums, dg_text *text);

#endif
