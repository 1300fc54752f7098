/* JUnit XML, with a test suite for each of a run's suites. An unexpected result is a failure or an
 * error. Whatever else did not pass is skipped, so that only passes show as passes. */
#include <inttypes.h>

#include "reports/caveats.h"
#include "reports/escape.h"
#include "reports/report.h"
#include "reports/scores.h"
#include "reports/timestamp.h"

/* GitLab reads no file of 30 MB. A report that would reach that is folded: it lists only unexpected
 * results, up to LISTING_LIMIT, and has one test case for the rest of each suite and status. */
#define FILE_LIMIT ((size_t)29000000)
#define LISTING_LIMIT ((size_t)20000000)
#define SMALLEST_CASE 50 /* beside its id */

typedef struct writer {
  dg_text *xml;
  bool folds;
  size_t limit; /* on the length of `xml` */
  const dg_run *run;
  const char *name, *suite;             /* `name` starts the run's class names */
  uint64_t folded[2][DG_VERDICT_COUNT]; /* the expected, then the unexpected */
  dg_text scratch;
  dg_arena arena;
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
  dg_text *xml = to->xml;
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
  if (record->id) dg_report_failure_text(to->run, record, &to->scratch);
  dg_add_xml(xml, dg_text_string(&to->scratch));
  dg_text_printf(xml, "</%s></testcase>\n", element);
}

/* `scratch` holds the class name. A record with no id stands for several. */
static void add_element(writer *to, const char *name, const dg_record *record, bool unexpected) {
  dg_text_add(to->xml, "<testcase");
  add_attribute(to->xml, "classname", dg_text_string(&to->scratch));
  add_attribute(to->xml, "name", name);
  add_time(to->xml, record->seconds);
  if (unexpected || !dg_verdict_is_passing(record->status)) {
    add_outcome(to, record, unexpected);
  } else {
    dg_text_add(to->xml, "/>\n");
  }
}

static dg_status add_case(void *user, const dg_record *record, dg_error *error) {
  (void)error;
  writer *to = user;
  if (!dg_equal(record->suite, to->suite)) return DG_OK;
  bool unexpected = dg_record_is_unexpected(record, to->run->tally.allow_fallback);
  if (to->xml->length > to->limit || (to->folds && !unexpected)) {
    to->folded[unexpected][record->status]++;
    return DG_OK;
  }
  dg_text_clear(&to->scratch);
  dg_text_add(&to->scratch, to->name);
  dg_text_add(&to->scratch, ".");
  dg_report_class_name(record, &to->scratch);
  add_element(to, record->id, record, unexpected);
  return DG_OK;
}

static void add_folded(writer *to) {
  for (int unexpected = 0; unexpected < 2; unexpected++) {
    for (int status = 0; status < DG_VERDICT_COUNT; status++) {
      uint64_t count = to->folded[unexpected][status];
      if (count == 0) continue;
      to->folded[unexpected][status] = 0;
      dg_record all = {.status = (dg_verdict)status, .reason = "results.jsonl has each of them"};
      dg_text_clear(&to->scratch);
      dg_text_printf(&to->scratch, "%s.%s", to->name, to->suite);
      add_element(to,
                  dg_arena_printf(&to->arena, "%" PRIu64 " %s%s, not listed one by one", count,
                                  unexpected ? "more " : "", dg_verdict_name(all.status)),
                  &all, unexpected);
    }
  }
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
  add_property(xml, "device_type", dg_run_device_type(run));
  add_property(xml, "hardware", run->hardware);
  add_property(xml, "torch_version", run->torch_version);
  add_property(xml, "fallback_detection", dg_run_fallback_detection(run));
  add_property(xml, "pass_percent", dg_counts_percent(counts, DG_PASS_RATE).text);
  add_property(xml, "coverage_percent", dg_counts_percent(counts, DG_COVERAGE).text);
  add_property(xml, "score_percent", dg_counts_percent(counts, DG_SCORE).text);
  dg_arena arena = {0};
  add_property(xml, "level", dg_run_level(run, &arena));
  json_t *scores = dg_run_scores_json(run), *count = NULL;
  const char *key = NULL;
  json_object_foreach(scores, key, count) {
    add_property(xml, key,
                 dg_arena_printf(&arena, "%" JSON_INTEGER_FORMAT, json_integer_value(count)));
  }
  json_decref(scores);
  dg_caveats caveats = dg_run_caveats(run, &arena);
  for (size_t i = 0; i < caveats.count; i++)
    add_property(xml, dg_arena_printf(&arena, "caveat.%zu", i + 1), caveats.items[i].text);
  dg_arena_free(&arena);
  dg_text_add(xml, "</properties>\n");
}

/* A run that stopped early, where no record says so, must not look green. */
static void add_incomplete(writer *to) {
  dg_text *xml = to->xml;
  open_suite(to->run, "run", &(dg_counts){.of[DG_NOT_RUN] = 1, .planned = 1, .unexpected = 1}, xml);
  dg_text_add(xml, "<testcase");
  add_attribute(xml, "classname", dg_arena_printf(&to->arena, "%s.run", to->name));
  dg_text_printf(xml,
                 " name=\"complete\" time=\"0\"><error type=\"not_run\" "
                 "message=\"%s\"/></testcase>\n</testsuite>\n",
                 dg_run_shortfall(to->run, &to->arena));
}

static dg_status add_run(const dg_stored_run *stored, writer *to, dg_error *error) {
  const dg_tally *tally = &stored->run->tally;
  for (size_t i = 0; i < tally->parts.count; i++) {
    const dg_part *part = &tally->parts.items[i];
    if (part->backend) continue;
    to->suite = part->suite;
    open_suite(stored->run, part->suite, &part->counts, to->xml);
    DG_TRY(dg_stored_run_read(stored, add_case, to, error));
    add_folded(to);
    dg_text_add(to->xml, "</testsuite>\n");
  }
  if (dg_run_hides_incompleteness(stored->run)) add_incomplete(to);
  return DG_OK;
}

/* Of test cases with one name, CI services keep the first, so a device's later runs are numbered.
 */
static const char *name_of(const dg_stored_runs *runs, size_t index, dg_arena *arena) {
  const dg_run *run = runs->items[index].run;
  size_t number = 1;
  for (size_t i = 0; i < index; i++) {
    const dg_run *other = runs->items[i].run;
    bool siblings = other->selection.shards == run->selection.shards &&
                    other->selection.shard != run->selection.shard;
    number += dg_equal(other->device, run->device) && !siblings;
  }
  return number > 1 ? dg_arena_printf(arena, "%s#%zu", run->device, number) : run->device;
}

static dg_status add_runs(const dg_stored_runs *runs, bool folds, dg_text *xml, dg_error *error) {
  writer to = {.xml = xml, .folds = folds};
  dg_status status = DG_OK;
  for (size_t i = 0; i < runs->count && status == DG_OK; i++) {
    to.run = runs->items[i].run;
    to.name = name_of(runs, i, &to.arena);
    to.limit = folds ? LISTING_LIMIT / runs->count * (i + 1) : FILE_LIMIT;
    status = add_run(&runs->items[i], &to, error);
  }
  dg_text_free(&to.scratch);
  dg_arena_free(&to.arena);
  return status;
}

dg_status dg_report_junit(const dg_stored_runs *runs, dg_output *output, dg_error *error) {
  uint64_t tests = 0;
  uint64_t failures = 0;
  uint64_t errors = 0;
  uint64_t id_bytes = 0;
  for (size_t i = 0; i < runs->count; i++) {
    const dg_run *run = runs->items[i].run;
    bool extra = dg_run_hides_incompleteness(run);
    uint64_t unreported = dg_run_unreported(run);
    tests += run->tally.total.planned - unreported + extra;
    errors += errors_of(&run->tally.total) - unreported + extra;
    id_bytes += run->tally.id_bytes;
    failures += run->tally.total.unexpected - errors_of(&run->tally.total);
  }
  dg_text_printf(&output->text,
                 "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"devgauge\" "
                 "tests=\"%" PRIu64 "\" failures=\"%" PRIu64 "\" errors=\"%" PRIu64 "\">\n",
                 tests, failures, errors);
  dg_text *xml = &output->text;
  size_t start = xml->length;
  bool may_fit = tests * SMALLEST_CASE + id_bytes < FILE_LIMIT;
  if (may_fit) DG_TRY(add_runs(runs, false, xml, error));
  if (!may_fit || xml->length > FILE_LIMIT) {
    dg_text_truncate(xml, start);
    DG_TRY(add_runs(runs, true, xml, error));
  }
  dg_text_add(&output->text, "</testsuites>\n");
  return DG_OK;
}
