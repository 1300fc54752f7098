/* The two inputs of the callback of PyTorch's cross-repository CI relay. */
#include "reports/escape.h"
#include "reports/report.h"

#define MOST_FAILURES 1000
#define MESSAGE_LIMIT 300
#define STACKTRACE_LIMIT 1000
/* The relay's dashboard refuses a payload past 2 MiB, and this is not all of the payload. */
#define DETAIL_LIMIT ((size_t)1800 << 10)

typedef struct writer {
  const dg_run *run;
  uint64_t passed, failed, skipped;
  size_t listed;
  dg_text detail, scratch;
} writer;

static void add_scratch(writer *to, const char *key, size_t limit) {
  dg_cut_text(&to->scratch, limit);
  dg_text_add(&to->detail, key);
  dg_add_json(&to->detail, dg_text_string(&to->scratch));
  dg_text_clear(&to->scratch);
}

static void add_failure(writer *to, const dg_record *record) {
  if (to->listed >= MOST_FAILURES || to->detail.length > DETAIL_LIMIT) return;
  dg_text_add(&to->detail, to->listed++ ? ",\n    " : "\n    ");
  dg_text_add(&to->scratch, record->id);
  add_scratch(to, "{\"name\": ", STACKTRACE_LIMIT);
  dg_report_class_name(record, &to->scratch);
  add_scratch(to, ", \"classname\": ", MESSAGE_LIMIT);
  dg_text_printf(&to->scratch, "%s: %s", dg_verdict_name(record->status),
                 record->reason ? record->reason : "");
  add_scratch(to, ", \"message\": ", MESSAGE_LIMIT);
  dg_report_failure_text(to->run, record, &to->scratch);
  add_scratch(to, ", \"stacktrace\": ", STACKTRACE_LIMIT);
  dg_text_add(&to->detail, ", \"duration\": ");
  dg_add_seconds(&to->detail, record->seconds, 6);
  dg_text_add(&to->detail, "}");
}

static dg_status count_record(void *user, const dg_record *record, dg_error *error) {
  (void)error;
  writer *to = user;
  if (dg_record_is_unexpected(record, to->run->tally.allow_fallback)) {
    to->failed++;
    add_failure(to, record);
  } else if (dg_verdict_is_passing(record->status)) {
    to->passed++;
  } else {
    to->skipped++;
  }
  return DG_OK;
}

/* A run that stopped early, where no record says so, must not look green. */
static void add_incomplete(writer *to) {
  dg_text reason = {0};
  dg_text_printf(&reason, DG_INCOMPLETE_FORMAT, to->run->tally.total.of[DG_NOT_RUN],
                 to->run->planned);
  uint64_t unreported = dg_run_unreported(to->run);
  to->failed += unreported ? unreported : 1;
  dg_text_add(&to->detail, to->listed++ ? ",\n    " : "\n    ");
  dg_text_printf(&to->detail,
                 "{\"name\": \"complete\", \"classname\": \"run\", \"message\": \"%s\", "
                 "\"stacktrace\": \"\", \"duration\": 0}",
                 reason.data);
  dg_text_free(&reason);
}

dg_status dg_report_crcr(const dg_stored_runs *runs, dg_output *output, dg_error *error) {
  writer to = {0};
  dg_status status = DG_OK;
  for (size_t i = 0; i < runs->count; i++) {
    to.run = runs->items[i].run;
    if (dg_run_hides_incompleteness(to.run)) add_incomplete(&to);
  }
  for (size_t i = 0; i < runs->count && status == DG_OK; i++) {
    to.run = runs->items[i].run;
    status = dg_stored_run_read(&runs->items[i], count_record, &to, error);
  }
  dg_text_printf(&output->text,
                 "{\n  \"test-results\": {\"passed\": %" PRIu64 ", \"failed\": %" PRIu64
                 ", \"skipped\": %" PRIu64
                 "},\n"
                 "  \"failed-tests-detail\": [%s\n  ]\n}\n",
                 to.passed, to.failed, to.skipped, dg_text_string(&to.detail));
  dg_text_free(&to.detail);
  dg_text_free(&to.scratch);
  return status;
}
