/* Reruns a sample of a run's failures in new workers, to tell a case that always fails from a flaky
 * one, and from one that fails only after another. No failure ever becomes a pass. */
#ifndef DG_HARNESS_SUPERVISE_RERUN_H
#define DG_HARNESS_SUPERVISE_RERUN_H

#include "harness/supervise/reorder.h"
#include "harness/supervise/supervisor.h"
#include "reports/run.h"

/* Zero-initialise to use. */
typedef struct dg_reruns {
  DG_LIST_OF(dg_record) held, amended;
  dg_reorder reorder;
  dg_arena arena;
} dg_reruns;

/* Keeps a copy of a failure, unless enough are held. */
void dg_reruns_consider(dg_reruns *reruns, const dg_record *record);
/* Starts no further rerun after `seconds`. `previous` gives, for each case of the plan, the one
 * that its worker ran before it. Fills `amended`, even when it fails. */
DG_MUST_CHECK dg_status dg_reruns_run(dg_reruns *reruns, const dg_supervision *supervision,
                                      const uint32_t *previous, const dg_run *run, double seconds,
                                      dg_error *error);

#endif
