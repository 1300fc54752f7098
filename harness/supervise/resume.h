/* The working files of a run, and what a resumed run learns from those that a kill left. */
#ifndef DG_HARNESS_SUPERVISE_RESUME_H
#define DG_HARNESS_SUPERVISE_RESUME_H

#include "harness/plan/plan.h"
#include "harness/worker/channel.h"

/* Stands, among the suspects, for the reruns of failed cases. */
#define DG_RERUNS_HASH 1

typedef struct dg_resume_state {
  dg_ids suspects; /* how often the run has died in each case */
  bool
      machine_fell; /* so the last second of results and channels may never have reached the disk */
} dg_resume_state;

/* Gives `found` each result on the channels that were left, and notes their cases in flight. */
DG_MUST_CHECK dg_status dg_state_recover(const char *folder, const dg_plan *plan,
                                         void (*found)(void *user, dg_result *result), void *user,
                                         dg_resume_state *resumed, dg_error *error);
/* Makes the folder, removes its channels, and notes that a run is going on this machine. */
DG_MUST_CHECK dg_status dg_state_begin(const char *folder, dg_error *error);
/* Notes that the run stopped in good order, with its results on the disk. */
void dg_state_pause(const char *folder);
void dg_state_remove(const char *folder);

#endif
