/* JUnit XML, with a test suite for each of a run's suites. An unexpected result is a failure or an
 * error. Whatever else did not pass is skipped, so that only passes show as passes. */
#include <inttypes.h>

#include "reports/escape.h"
#include "reports/report.h"
#include "reports/timestamp.h"

typedef struct writer {
  const dg_run *run;
  const char *suite;
  dg_output *output;
  dg_text scratch;
} writer;

static void add_attribute(dg_text *xml, const char *name, const char *value) {
  dg_text_add(xml, " ");
  dg_text_add(xml, name);
  dg_text_add(xml, "=\"");
  dg_add_xml(xml, value);
  dg_text_add(xml, "\"");
}

static void add_time(dg_text *xml, double seconds) {
  dg_text_add(xml, " time=\"");
  dg_add_seconds(xml, seconds, 3);
  dg_text_add(xml, "\"");
}

static void add_outcome(writer *to, const dg_record *record, bool unexpected) {
  dg_text *xml = &to->output->text;
  const char *status = dg_verdict_name(record->status);
  const char *element = !unexpected                               ? "skipped"
                        : dg_verdict_is_attempted(record->status) ? "failure"
                                                                  : "error";
  dg_text_printf(xml, "><%s message=\"%s: ", element, status);
  dg_add_xml(xml, record->reason ? record->reason : "");
  if (!unexpected) {
    dg_text_add(xml, "\"/></testcase>\n");
    return;
  }
  dg_text_printf(xml, "\" type=\"%s\">", status);
  dg_text_clear(&to->scratch);
  dg_report_failure_text(to->run, record, &to->scratch);
  dg_add_xml(xml, dg_text_string(&to->scratch));
  dg_text_printf(xml, "</%s></testcase>\n", element);
}

static dg_status add_case(void *user, const dg_record *record, dg_error *error) {
  writer *to = user;
  if (!dg_equal(record->suite, to->suite)) return DG_OK;
  dg_text *xml = &to->output->text;
  dg_text_clear(&to->scratch);
  dg_report_class_name(record, &to->scratch);
  dg_text_add(xml, "<testcase");
  add_attribute(xml, "classname", dg_text_string(&to->scratch));
  add_attribute(xml, "name", record->id);
  add_time(xml, record->seconds);
  bool unexpected = dg_record_is_unexpected(record, to->run->tally.allow_fallback);
  if (unexpected || !dg_verdict_is_passing(record->status)) {
    add_outcome(to, record, unexpected);
  } else {
    dg_text_add(xml, "/>\n");
  }
  return dg_output_drain(to->output, error);
}

static void add_property(dg_text *xml, const char *name, const char *value) {
  if (!value) return;
  dg_text_add(xml, "<property");
  add_attribute(xml, "name", name);
  add_attribute(xml, "value", value);
  dg_text_add(xml, "/>\n");
}

static uint64_t errors_of(const dg_counts *counts) {
  return counts->of[DG_ERROR] + counts->of[DG_NOT_RUN];
}

static void open_suite(const dg_run *run, const char *suite, const dg_counts *counts,
                       dg_text *xml) {
  uint64_t skipped = counts->of[DG_SKIP] + counts->of[DG_UNSUPPORTED] + counts->of[DG_XFAIL] +
                     (run->tally.allow_fallback ? counts->of[DG_FALLBACK] : 0);
  dg_text_add(xml, "<testsuite name=\"");
  dg_add_xml(xml, run->device);
  dg_text_add(xml, ".");
  dg_add_xml(xml, suite);
  dg_text_printf(xml,
                 "\" tests=\"%" PRIu64 "\" failures=\"%" PRIu64 "\" errors=\"%" PRIu64
                 "\" skipped=\"%" PRIu64 "\"",
                 counts->planned, counts->unexpected - errors_of(counts), errors_of(counts),
                 skipped);
  add_time(xml, counts->seconds);
  char started[DG_TIME_SIZE];
  dg_time_format(run->started, started);
  if (run->started) dg_text_printf(xml, " timestamp=\"%.19s\"", started);
  dg_text_add(xml, ">\n<properties>\n");
  add_property(xml, "device", run->device);
  add_property(xml, "hardware", run->hardware);
  add_property(xml, "torch_version", run->torch_version);
  add_property(xml, "fallback_detection", run->fallback_detection);
  add_property(xml, "pass_percent", dg_counts_percent(counts, DG_PASS_RATE).text);
  add_property(xml, "coverage_percent", dg_counts_percent(counts, DG_COVERAGE).text);
  add_property(xml, "score_percent", dg_counts_percent(counts, DG_SCORE).text);
  dg_text_add(xml, "</properties>\n");
}

/* A run that stopped early, where no record says so, must not look green. */
static void add_incomplete(const dg_run *run, dg_text *xml) {
  open_suite(run, "run", &(dg_counts){.of[DG_NOT_RUN] = 1, .planned = 1, .unexpected = 1}, xml);
  dg_text_printf(xml,
                 "<testcase classname=\"run\" name=\"complete\" time=\"0\"><error type=\"not_run\" "
                 "message=\"" DG_INCOMPLETE_FORMAT "\"/></testcase>\n</testsuite>\n",
                 run->tally.total.of[DG_NOT_RUN], run->planned);
}

static dg_status add_run(const dg_stored_run *stored, dg_output *output, dg_error *error) {
  const dg_tally *tally = &stored->run->tally;
  writer to = {.run = stored->run, .output = output};
  dg_status status = DG_OK;
  for (size_t i = 0; i < tally->parts.count && status == DG_OK; i++) {
    const dg_part *part = &tally->parts.items[i];
    if (part->backend) continue;
    to.suite = part->suite;
    open_suite(stored->run, part->suite, &part->counts, &output->text);
    status = dg_stored_run_read(stored, add_case, &to, error);
    dg_text_add(&output->text, "</testsuite>\n");
  }
  dg_text_free(&to.scratch);
  if (dg_run_hides_incompleteness(stored->run)) add_incomplete(stored->run, &output->text);
  return status;
}

dg_status dg_report_junit(const dg_stored_runs *runs, dg_output *output, dg_error *error) {
  uint64_t tests = 0;
  uint64_t failures = 0;
  uint64_t errors = 0;
  for (size_t i = 0; i < runs->count; i++) {
    const dg_run *run = runs->items[i].run;
    bool extra = dg_run_hides_incompleteness(run);
    uint64_t unreported = dg_run_unreported(run);
    tests += run->tally.total.planned - unreported + extra;
    errors += errors_of(&run->tally.total) - unreported + extra;
    failures += run->tally.total.unexpected - errors_of(&run->tally.total);
  }
  dg_text_printf(&output->text,
                 "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"devgauge\" "
                 "tests=\"%" PRIu64 "\" failures=\"%" PRIu64 "\" errors=\"%" PRIu64 "\">\n",
                 tests, failures, errors);
  for (size_t i = 0; i < runs->count; i++) DG_TRY(add_run(&runs->items[i], output, error));
  dg_text_add(&output->text, "</testsuites>\n");
  return DG_OK;
}
