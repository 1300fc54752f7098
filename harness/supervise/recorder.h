/* Turns observations into records, and knows which cases of the plan have one. */
#ifndef DG_HARNESS_SUPERVISE_RECORDER_H
#define DG_HARNESS_SUPERVISE_RECORDER_H

#include "harness/supervise/rerun.h"
#include "harness/supervise/supervisor.h"

/* Zero-initialise to use. */
typedef struct dg_recorder {
  const dg_supervision *supervision;
  bool *done;
  uint32_t *previous; /* the case that each one's worker ran before it */
  dg_progress progress;
  dg_reruns reruns;
  dg_arena arena, scratch;
} dg_recorder;

/* Begins the journal, or resumes it. */
DG_MUST_CHECK dg_status dg_recorder_open(dg_recorder *recorder, const dg_supervision *supervision,
                                         dg_run *run, dg_error *error);
/* Does nothing if the case has a record. */
void dg_recorder_enter(dg_recorder *recorder, dg_result *result, uint32_t previous);
/* Records the cases that the profile keeps from running and, given a `reason`, all others that
 * have no record as not_run. */
DG_MUST_CHECK dg_status dg_recorder_fill(dg_recorder *recorder, const char *reason,
                                         dg_error *error);
void dg_recorder_free(dg_recorder *recorder);

#endif
