/* The formats in which runs are reported. Each is a view of the same records. */
#ifndef DG_REPORTS_REPORT_H
#define DG_REPORTS_REPORT_H

#include "reports/output.h"
#include "reports/results.h"

/* A counted run, and the folder that holds its records. */
typedef struct dg_stored_run {
  const char *folder;
  dg_run *run;
} dg_stored_run;
typedef DG_LIST_OF(dg_stored_run) dg_stored_runs;

/* Loads each folder, of which there must be one. Call dg_stored_runs_free whatever the status. */
DG_MUST_CHECK dg_status dg_stored_runs_load(const dg_strings *folders, dg_arena *arena,
                                            dg_stored_runs *runs, dg_error *error);
void dg_stored_runs_free(dg_stored_runs *runs);
DG_MUST_CHECK dg_status dg_stored_run_read(const dg_stored_run *stored, dg_record_sink sink,
                                           void *user, dg_error *error);

typedef dg_status dg_report_format(const dg_stored_runs *runs, dg_output *output, dg_error *error);
dg_report_format dg_report_junit, dg_report_markdown, dg_report_csv, dg_report_crcr;

DG_MUST_CHECK dg_status dg_report_to_file(dg_report_format *format, const dg_stored_runs *runs,
                                          const char *path, dg_error *error);

/* Appends what a test's log would say of the record: the reason, the detail, how to rerun it. */
void dg_report_failure_text(const dg_run *run, const dg_record *record, dg_text *text);
/* Appends the class that test reports file it under: "core.add.out" for "core/add.out/...". */
void dg_report_class_name(const dg_record *record, dg_text *name);

#endif
