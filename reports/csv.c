/* CSV (RFC 4180), with a row for each record. */
#include "reports/escape.h"
#include "reports/report.h"
#include "reports/timestamp.h"

typedef struct writer {
  const dg_run *run;
  char started[DG_TIME_SIZE];
  dg_output *output;
} writer;

static dg_status add_row(void *user, const dg_record *record, dg_error *error) {
  writer *to = user;
  dg_text *row = &to->output->text;
  bool unexpected = dg_record_is_unexpected(record, to->run->tally.allow_fallback);
  const char *fields[] = {to->run->device,
                          to->started,
                          to->run->complete ? "true" : "false",
                          record->id,
                          record->suite,
                          record->op,
                          dg_dtype_table[record->dtype].name,
                          record->backend,
                          dg_verdict_name(record->status),
                          unexpected ? "true" : "false",
                          record->reason,
                          record->detail,
                          record->rule};
  for (size_t i = 0; i < DG_COUNT(fields); i++) {
    if (fields[i]) dg_add_csv(row, fields[i]);
    dg_text_add(row, ",");
  }
  dg_add_integer(row, record->checks);
  dg_text_add(row, ",");
  dg_add_seconds(row, record->seconds, 6);
  dg_text_add(row, "\r\n");
  return dg_output_drain(to->output, error);
}

dg_status dg_report_csv(const dg_stored_runs *runs, dg_output *output, dg_error *error) {
  dg_text_add(&output->text,
              "device,started,complete,id,suite,op,dtype,backend,status,unexpected,reason,detail,"
              "rule,checks,seconds\r\n");
  for (size_t i = 0; i < runs->count; i++) {
    writer to = {.run = runs->items[i].run, .output = output};
    if (to.run->started) dg_time_format(to.run->started, to.started);
    DG_TRY(dg_stored_run_read(&runs->items[i], add_row, &to, error));
  }
  return DG_OK;
}
