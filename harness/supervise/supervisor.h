/* Takes a plan to a finished output folder, with one record for each case. */
#ifndef DG_HARNESS_SUPERVISE_SUPERVISOR_H
#define DG_HARNESS_SUPERVISE_SUPERVISOR_H

#include "harness/plan/context.h"
#include "harness/plan/plan.h"
#include "harness/supervise/journal.h"
#include "harness/supervise/pool.h"
#include "reports/baseline.h"

typedef enum dg_stage { DG_STARTING, DG_RUNNING, DG_RETRYING } dg_stage;

typedef struct dg_progress {
  dg_stage stage;
  uint64_t done, total, unexpected; /* of the cases that run */
  double seconds_left;              /* an estimate; negative when there is none */
} dg_progress;

typedef struct dg_supervision dg_supervision;

/* What whoever listed the cases supplies: the planner, or the pytest plugin. */
typedef struct dg_case_hooks {
  /* Leaves the pool with an open device set. The run is in its folder by then. */
  dg_status (*prepare_pool)(const dg_supervision *supervision, dg_error *error);
  dg_record (*conclude)(const dg_supervision *supervision, dg_result *result, dg_arena *arena);
  /* Adds the shell command that runs two cases of the plan in one worker. */
  void (*add_pair_command)(const dg_supervision *supervision, const dg_run *run, uint32_t first,
                           uint32_t second, dg_text *command);
} dg_case_hooks;

struct dg_supervision {
  const dg_case_hooks *hooks;
  const dg_context *context;
  const dg_plan *plan;
  const uint32_t *order; /* of its cases, within each placement */
  const char *folder;
  dg_journal *journal; /* open on `folder` */
  bool resume;
  dg_pool *pool;               /* with its limits set; it is taken over and closed */
  const dg_baseline *baseline; /* or NULL; failures that it knows are not counted or rerun */

  /* Any of these may be NULL. */
  void (*show_progress)(void *user, const dg_progress *progress); /* many times a second */
  void (*show_start)(void *user, uint32_t index);
  void (*show_failure)(void *user, const dg_record *record);
  void (*show_kept)(void *user, const dg_record *record);    /* by a resumed run */
  void (*show_amended)(void *user, const dg_record *record); /* by reruns */
  void *user;
};

/* DG_OK when each case has a result, whatever it is. Otherwise the folder is left valid, incomplete
 * and resumable: DG_UNAVAILABLE for the device, DG_UNEXPECTED for an interruption or the end of the
 * budget. */
DG_MUST_CHECK dg_status dg_supervise(const dg_supervision *supervision, dg_run *run,
                                     dg_error *error);

#endif
