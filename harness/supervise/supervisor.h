/* Takes a plan to a finished output folder, with one record for each case. */
#ifndef DG_HARNESS_SUPERVISE_SUPERVISOR_H
#define DG_HARNESS_SUPERVISE_SUPERVISOR_H

#include <signal.h>

#include "harness/plan/context.h"
#include "harness/plan/plan.h"
#include "harness/supervise/journal.h"
#include "harness/supervise/pool.h"
#include "reports/baseline.h"

typedef enum dg_stage { DG_STARTING, DG_RUNNING, DG_RETRYING } dg_stage;

typedef struct dg_progress {
  dg_stage stage;
  uint64_t done, total, unexpected; /* of the cases that run */
} dg_progress;

typedef struct dg_supervision {
  const dg_context *context;
  const dg_plan *plan;
  const char *folder;
  dg_journal *journal; /* open on `folder` */
  bool resume;
  int jobs;                    /* 0 to choose */
  double timeout;              /* for each case */
  const dg_baseline *baseline; /* or NULL; failures that it knows are not counted or rerun */
  const volatile sig_atomic_t *interrupted;

  /* For cases that only a worker can list and describe, as pytest's are. NULL for others. */
  /* The pool that listed them, which is taken over and closed. It has its own `jobs`, `timeout`,
   * `interrupted` and `echo`. */
  dg_pool *pool;
  /* Gives the record, with the disposition that the result's description calls for. */
  dg_record (*conclude)(void *user, dg_result *result, dg_arena *arena);

  /* Any of these may be NULL. */
  void (*show_progress)(void *user, const dg_progress *progress); /* many times a second */
  void (*show_start)(void *user, uint32_t index);
  void (*show_failure)(void *user, const dg_record *record);
  void (*show_kept)(void *user, const dg_record *record);    /* by a resumed run */
  void (*show_amended)(void *user, const dg_record *record); /* by reruns */
  void *user;
  void (*echo)(const char *bytes, size_t length); /* the workers' output */
} dg_supervision;

/* Describes the run, all but its labels and rerun options, into a zeroed `run`. */
void dg_run_describe(dg_run *run, const dg_context *context, const dg_plan *plan);
/* DG_OK when each case has a result, whatever it is. Otherwise the folder is left valid, incomplete
 * and resumable: DG_UNAVAILABLE for the device, DG_UNEXPECTED for an interruption. */
DG_MUST_CHECK dg_status dg_supervise(const dg_supervision *supervision, dg_run *run,
                                     dg_error *error);

#endif
