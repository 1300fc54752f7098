/* A run's root causes, as reports show them. */
#ifndef DG_REPORTS_CAUSE_TEXT_H
#define DG_REPORTS_CAUSE_TEXT_H

#include "base/error.h"
#include "reports/causes/causes.h"
#include "reports/run.h"

/* Says whether a record is one to explain. */
typedef bool dg_record_test(const void *user, const dg_record *record);

/* Finds the causes of those of the folder's records that `explains` picks; the rest are evidence.
 * Call dg_causes_free whatever the status. */
DG_MUST_CHECK dg_status dg_run_causes_of(const char *folder, const dg_run *run,
                                         dg_record_test *explains, const void *user,
                                         dg_causes *causes, dg_error *error);
/* As dg_run_causes_of, for a counted run's unexpected results, less those that did not run. */
DG_MUST_CHECK dg_status dg_run_causes(const char *folder, const dg_run *run, dg_causes *causes,
                                      dg_error *error);

/* Appends the command that writes the cause's smallest repro, or else that reruns its example. */
void dg_cause_command(const dg_run *run, const dg_root_cause *cause, dg_text *command);
/* Appends "add, mul and 3 more ops". */
void dg_cause_describe_ops(const dg_root_cause *cause, dg_text *text);
/* Appends a numbered paragraph for each of the first `most` causes, with evidence and an example.
 */
void dg_causes_describe(const dg_causes *causes, const dg_run *run, size_t most, dg_text *text);
/* Appends a line that counts the cases, each a `noun`, and their causes. Unless `all`, only what
 * fits one screen follows: the first causes, in brief unless they are very few. */
void dg_causes_report(const dg_causes *causes, const dg_run *run, const char *noun, bool all,
                      dg_text *text);

#endif
