/* The shell commands that devgauge prints. Each runs as it stands, from any folder. */
#ifndef DG_REPORTS_COMMAND_H
#define DG_REPORTS_COMMAND_H

#include "reports/run.h"

/* Appends " NAME VALUE", unless there is no value. */
void dg_command_add_option(dg_text *command, const char *name, const char *value);
/* Appends "devgauge VERB --device DEVICE", and those of a run's `rerun_options` that the verb
 * takes. `device` may be NULL. */
void dg_command_begin(dg_text *command, const char *verb, const char *device,
                      const dg_strings *options);
/* Appends the option with which `repro` makes only the check that such a failure fails, if it has
 * one. */
void dg_command_add_check(dg_text *command, dg_verdict status, dg_symptom symptom);
/* Appends the command that finishes the run of `devgauge run` in `folder`. */
void dg_command_resume(dg_text *command, const dg_run *run, const char *folder);

#endif
