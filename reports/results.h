/* A run's folder: its records are streamed, and checked against run.json. */
#ifndef DG_REPORTS_RESULTS_H
#define DG_REPORTS_RESULTS_H

#include <stdio.h>

#include "reports/record_line.h"
#include "reports/run.h"

/* The record and its strings are borrowed for the call. */
typedef dg_status (*dg_record_sink)(void *user, const dg_record *record, dg_error *error);

/* Gives each record of the folder's results.jsonl, in bounded memory. Unless `complete`, the file
 * may be absent, and a last line with no newline, as a kill leaves it, is passed over. */
DG_MUST_CHECK dg_status dg_results_read(const char *folder, bool complete, dg_record_sink sink,
                                        void *user, dg_error *error);
/* As dg_results_read, from an open file that errors call `path`. */
DG_MUST_CHECK dg_status dg_results_stream(FILE *file, const char *path, bool complete,
                                          dg_record_sink sink, void *user, dg_error *error);

/* Reads run.json into a zeroed `run`, and counts the records into its tally, where planned cases
 * with no record are not_run. DG_BAD_INPUT when a case is doubled, or a complete run's records are
 * not the ones that run.json describes. Call dg_run_free whatever the status. */
DG_MUST_CHECK dg_status dg_run_load(const char *folder, dg_run *run, dg_error *error);

/* Ends a run whose results.jsonl is flushed: counts the records into the tally, clears `complete`
 * unless each planned case has one, and writes junit.xml and then run.json. */
DG_MUST_CHECK dg_status dg_run_finish(dg_run *run, const char *folder, dg_error *error);

#endif
