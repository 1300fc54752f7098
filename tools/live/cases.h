/* The cases of a running program, one for each signature, and the run folder that they go to. */
#ifndef DG_TOOLS_LIVE_CASES_H
#define DG_TOOLS_LIVE_CASES_H

#include "base/map.h"
#include "decorators/disposition.h"
#include "harness/supervise/journal.h"
#include "model/observation.h"
#include "model/suite.h"
#include "tools/live/made_call.h"

typedef struct dg_live_case {
  dg_case test;
  dg_disposition disposition;
  dg_observation worst; /* of its calls */
  dg_verdict verdict;   /* that call's, with no rule */
  uint32_t calls, checks, unjudged;
  unsigned needed;
  double seconds;
  const char *nan; /* a line about the program's first NaN, if that was here */
  bool closed;     /* further calls could not change its record */
  bool recorded;
} dg_live_case;

/* The caller sets the first five, and zeroes the rest. */
typedef struct dg_live_cases {
  const dg_profile *profile;
  dg_policy *policy;
  dg_journal *journal;
  dg_run *run;
  const char *folder;

  dg_arena arena;
  DG_LIST_OF(dg_live_case *) all;
  dg_map by_id, shown_ops;
  dg_text first_wrong, first_nans;
  bool nan_carried, nan_made;
} dg_live_cases;

/* Copies the strings. Gives the case that has this id already, if there is one. */
dg_live_case *dg_live_case_add(dg_live_cases *cases, const char *id, const char *op,
                               dg_dtype dtype);
/* `place` says where the program was, as in "in step 2, module fc, at train.py:7". */
void dg_live_case_note_nan(dg_live_cases *cases, dg_live_case *test, dg_nan_source source,
                           const char *place);
/* Takes what `seen` holds, if it is the case's worst call. A failure is recorded at once, so that
 * it outlives a kill, and each op's first is added to `news`. `note` may be NULL. */
DG_MUST_CHECK dg_status dg_live_case_enter(dg_live_cases *cases, dg_live_case *test,
                                           dg_observation *seen, const char *place,
                                           const char *note, dg_text *news, dg_error *error);
/* Records the rest, ends the run and adds its summary to `news`. Gives the gate's verdict. */
DG_MUST_CHECK dg_status dg_live_cases_finish(dg_live_cases *cases, dg_text *news, dg_error *error);
void dg_live_cases_free(dg_live_cases *cases);

#endif
