/* What `probe` and `ops` share. */
#ifndef DG_CLI_TRIAL_H
#define DG_CLI_TRIAL_H

#include "cli/command.h"
#include "tools/probe/trial.h"

#define DG_TRIAL_OPTIONS                                          \
  {"--op", "NAMES", "try only these ATen base names", true},      \
      {"--dtype", "NAMES", "try ops only in these dtypes", true}, \
      {"--jobs", "N", "as for `run`", false}, {                   \
    "--timeout", "SECONDS", "as for `run`", false                 \
  }

/* Opens a trial, which takes `start`, and gives the words for --op and --dtype. Close it whatever
 * the status. */
DG_MUST_CHECK dg_status dg_options_trial(const dg_arguments *arguments, const dg_registry *registry,
                                         json_t *start, dg_trial *trial, dg_strings *narrowing,
                                         dg_error *error);

#endif
