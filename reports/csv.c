/* CSV (RFC 4180), with a row for each record. */
#include "model/id.h"
#include "reports/caveats.h"
#include "reports/escape.h"
#include "reports/report.h"
#include "reports/scores.h"
#include "reports/timestamp.h"

typedef struct writer {
  const dg_run *run;
  char started[DG_TIME_SIZE];
  dg_text shared; /* the columns from device_type to level, which all the run's rows share */
  dg_text model_name;
  dg_output *output;
} writer;

static void add_subjects(writer *to, const dg_record *record, dg_text *row) {
  const dg_tally *tally = &to->run->tally;
  const dg_subject *op = record->op ? dg_map_get(&tally->ops.by_name, record->op) : NULL;
  dg_text_add(row, ",");
  if (op && op->is_listed)
    dg_text_add(row, dg_op_state(to->run, op) == DG_ALL_PASS ? "true" : "false");
  dg_span name = dg_id_parse(record->id).model;
  dg_text_clear(&to->model_name);
  dg_text_add_bytes(&to->model_name, name.start, name.length);
  const dg_subject *model = dg_map_get(&tally->models.by_name, dg_text_string(&to->model_name));
  dg_text_add(row, ",");
  if (model) dg_add_csv(row, model->name);
  dg_text_add(row, ",");
  if (model) dg_text_add(row, dg_model_state(to->run, model) == DG_ALL_PASS ? "true" : "false");
}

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
  dg_text_add_bytes(row, to->shared.data, to->shared.length);
  add_subjects(to, record, row);
  dg_text_add(row, "\r\n");
  return dg_output_drain(to->output, error);
}

static void add_shared(const dg_run *run, dg_text *shared) {
  const char *type = dg_run_device_type(run);
  dg_text brief = {0};
  dg_run_brief_caveats(run, &brief);
  dg_text_add(shared, ",");
  dg_add_csv(shared, type ? type : "");
  dg_text_add(shared, ",");
  dg_add_csv(shared, dg_text_string(&brief));
  dg_arena arena = {0};
  dg_text_add(shared, ",");
  if (run->selection.level) dg_add_csv(shared, dg_run_level(run, &arena));
  dg_arena_free(&arena);
  dg_text_free(&brief);
}

dg_status dg_report_csv(const dg_stored_runs *runs, dg_output *output, dg_error *error) {
  dg_text_add(&output->text,
              "device,started,complete,id,suite,op,dtype,backend,status,unexpected,reason,detail,"
              "rule,checks,seconds,failure,needed,device_type,caveats,"
              "level,op_passing,model,model_passing\r\n");
  for (size_t i = 0; i < runs->count; i++) {
    writer to = {.run = runs->items[i].run, .output = output};
    if (to.run->started) dg_time_format(to.run->started, to.started);
    add_shared(to.run, &to.shared);
    dg_status status = dg_stored_run_read(&runs->items[i], add_row, &to, error);
    dg_text_free(&to.shared);
    dg_text_free(&to.model_name);
    DG_TRY(status);
  }
  return DG_OK;
}
