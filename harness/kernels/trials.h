/* The cases that a check has run, and the words that each failure needs. */
#ifndef DG_HARNESS_KERNELS_TRIALS_H
#define DG_HARNESS_KERNELS_TRIALS_H

#include "harness/kernels/check.h"
#include "harness/kernels/losses.h"
#include "harness/kernels/words.h"
#include "harness/ops/failure.h"

typedef enum dg_outcome {
  DG_TRIAL_RIGHT,
  DG_TRIAL_WRONG,    /* or it crashed, or devgauge failed */
  DG_TRIAL_REFUSED,  /* by the kernel */
  DG_TRIAL_REJECTED, /* by the reference, so that it is no valid call */
  DG_TRIAL_UNJUDGED,
} dg_outcome;

typedef struct dg_kernel_trial {
  const char *scenario;
  dg_strings words;
  dg_outcome outcome;
  dg_record record;
  dg_failure failure;
  bool narrower; /* right only if float64 may be computed in float32 */
  /* Of a wrong one: the trial that is wrong in the same way with the fewest of its words. */
  const struct dg_kernel_trial *trigger;
} dg_kernel_trial;

typedef struct dg_trials {
  dg_python_job job; /* first, so that the runner's calls lead back here */
  dg_kernel_example example;
  dg_kernel_runner run;
  dg_profile profile;
  dg_rule_tolerance tolerance;
  dg_kernel_losses losses;
  DG_LIST_OF(dg_kernel_trial *) list;
  size_t left_out;
  bool stopped, abandoned; /* no more cases run; and there is to be no report */
  dg_arena arena;
} dg_trials;

/* Runs a case once, however often it is asked for. NULL when it does not fit the example, or when
 * the check has stopped. */
const dg_kernel_trial *dg_trials_run(dg_trials *trials, const char *scenario);
/* Also narrows a failure down. NULL too for a case that the author has left out. One that has all
 * the words of an earlier failure is not run, and gives that failure. */
const dg_kernel_trial *dg_trials_attempt(dg_trials *trials, const char *format, ...)
    DG_PRINTF(2, 3);
/* Whether its results were right, though it may have changed an input. False for NULL. */
bool dg_trial_gave_right_results(const dg_kernel_trial *trial);
/* The word that says the most about it; of kind DG_WORD_NONE for the example. */
dg_word dg_trial_chief_word(dg_trials *trials, const dg_kernel_trial *trial);

/* plan.c */
void dg_trials_run_all(dg_trials *trials);
/* report.c; as dg_kernel_check gives it */
json_t *dg_trials_report(dg_trials *trials, const char *command);

#endif
