/* Tries a device on behalf of `probe` and `ops`: by ordinary runs, under a profile with no rules.
 */
#ifndef DG_TOOLS_PROBE_TRIAL_H
#define DG_TOOLS_PROBE_TRIAL_H

#include "registry/registry.h"
#include "reports/results.h"

/* What a trial's profile claims. */
typedef struct dg_claims {
  dg_strings capabilities;
  dg_dtypes dtypes;
  dg_dtype narrowed[DG_DTYPE_COUNT]; /* DG_NO_DTYPE where a dtype keeps its width */
} dg_claims;

/* Set the first five fields and zero the rest. */
typedef struct dg_trial {
  dg_arena *arena;
  const char *command; /* the devgauge program */
  json_t *start;       /* owned: the profile keys that say how the device is started */
  const char *doctor;  /* the command that examines this device's start */
  dg_strings options;  /* for each run */
  const char *folder;
  int runs;
} dg_trial;

/* A new object with the keys of `profile` that start its device, and none that judge it. */
json_t *dg_start_keys(const dg_profile *profile);

DG_MUST_CHECK dg_status dg_trial_open(dg_trial *trial, dg_error *error);
void dg_trial_close(dg_trial *trial);

/* Asks python/devgauge/_examine.py. `more` is added to the profile that it gets, or is NULL. The
 * caller owns the answer. DG_UNAVAILABLE when the device does not start. */
DG_MUST_CHECK dg_status dg_trial_ask(const dg_trial *trial, const char *question, json_t *more,
                                     json_t **answer, dg_error *error);
/* Runs a selection, and gives `sink` its records. Failing cases are no error. */
DG_MUST_CHECK dg_status dg_trial_run(dg_trial *trial, const dg_claims *claims,
                                     const dg_strings *selection, dg_record_sink sink, void *user,
                                     dg_error *error);

#endif
