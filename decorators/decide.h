/* The one place where a case gets its status. It is pure, and needs no torch. */
#ifndef DG_DECORATORS_DECIDE_H
#define DG_DECORATORS_DECIDE_H

#include "decorators/disposition.h"
#include "model/observation.h"
#include "model/record.h"

/* Sets all of the record but the case's names and time. New strings go into `arena`; others are
 * borrowed from `seen` and `disposition`. A case that does not run needs no facts. */
void dg_decide(const dg_observation *seen, const dg_disposition *disposition,
               const dg_profile *profile, dg_arena *arena, dg_record *record);
/* The status that dg_decide would give with no rule. It tells a runner whether to go on. */
dg_verdict dg_verdict_of(const dg_observation *seen, const dg_profile *profile);

/* Amends a failure or a flaky case that has passed alone in a new worker. `trigger` names the
 * earlier cases after which it always fails ("core/a has"), or is NULL when none were found. */
void dg_decide_after_rerun(dg_record *record, const char *trigger, dg_arena *arena);

#endif
