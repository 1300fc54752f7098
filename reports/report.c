#include "reports/report.h"

#include <string.h>

#include "model/id.h"

dg_status dg_stored_runs_load(const dg_strings *folders, dg_arena *arena, dg_stored_runs *runs,
                              dg_error *error) {
  for (size_t i = 0; i < folders->count; i++) {
    dg_stored_run stored = {.folder = folders->items[i], .run = DG_NEW(arena, dg_run, 1)};
    DG_PUSH(arena, runs, stored);
    DG_TRY(dg_run_load(stored.folder, stored.run, error));
  }
  return DG_OK;
}

void dg_stored_runs_free(dg_stored_runs *runs) {
  for (size_t i = 0; i < runs->count; i++) dg_run_free(runs->items[i].run);
  *runs = (dg_stored_runs){0};
}

dg_status dg_stored_run_read(const dg_stored_run *stored, dg_record_sink sink, void *user,
                             dg_error *error) {
  return dg_results_read(stored->folder, stored->run->complete, sink, user, error);
}

dg_status dg_report_to_file(dg_report_format *format, const dg_stored_runs *runs, const char *path,
                            dg_error *error) {
  dg_output output;
  DG_TRY(dg_output_open(path, &output, error));
  return dg_output_close(&output, format(runs, &output, error), error);
}

void dg_report_failure_text(const dg_run *run, const dg_record *record, dg_text *text) {
  if (record->reason) dg_text_printf(text, "%s\n", record->reason);
  if (record->detail)
    dg_text_printf(text, "%s%s", record->detail, dg_ends_with(record->detail, "\n") ? "" : "\n");
  dg_text_add(text, "rerun: ");
  dg_run_rerun_command(run, record, text);
}

void dg_report_class_name(const dg_record *record, dg_text *name) {
  dg_text_add(name, record->suite);
  dg_span test = dg_id_parse(record->id).name;
  if (test.length) dg_text_printf(name, ".%.*s", (int)test.length, test.start);
}
