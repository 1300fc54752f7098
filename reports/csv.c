/* CSV (RFC 4180), with a row for each record. */
#include "reports/caveats.h"
#include "reports/escape.h"
#include "reports/report.h"
#include "reports/timestamp.h"

typedef struct writer {
  const dg_run *run;
  char started[DG_TIME_SIZE];
  dg_text ending; /* the columns that close each of the run's rows */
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
  static const char *const needed[] = {"", "rule", "precision", "rule precision"};
  dg_text_add(row, ",");
  if (record->failure != DG_PASS) dg_text_add(row, dg_verdict_name(record->failure));
  dg_text_add(row, ",");
  dg_text_add(row, needed[record->needed]);
  dg_text_add_bytes(row, to->ending.data, to->ending.length);
  return dg_output_drain(to->output, error);
}

static void add_ending(const dg_run *run, dg_text *ending) {
  const char *type = dg_run_device_type(run);
  dg_text brief = {0};
  dg_run_brief_caveats(run, &brief);
  dg_text_add(ending, ",");
  dg_add_csv(ending, type ? type : "");
  dg_text_add(ending, ",");
  dg_add_csv(ending, dg_text_string(&brief));
  dg_text_add(ending, "\r\n");
  dg_text_free(&brief);
}

dg_status dg_report_csv(const dg_stored_runs *runs, dg_output *output, dg_error *error) {
  dg_text_add(&output->text,
              "device,started,complete,id,suite,op,dtype,backend,status,unexpected,reason,detail,"
              "rule,checks,seconds,failure,needed,device_type,caveats\r\n");
  for (size_t i = 0; i < runs->count; i++) {
    writer to = {.run = runs->items[i].run, .output = output};
    if (to.run->started) dg_time_format(to.run->started, to.started);
    add_ending(to.run, &to.ending);
    dg_status status = dg_stored_run_read(&runs->items[i], add_row, &to, error);
    dg_text_free(&to.ending);
    DG_TRY(status);
  }
  return DG_OK;
}
