/* The two inputs of the callback of PyTorch's cross-repository CI relay. */
#include "reports/caveats.h"
#include "reports/escape.h"
#include "reports/report.h"
#include "reports/scores.h"

#define MESSAGE_LIMIT 300
#define STACKTRACE_LIMIT 1000
/* The callback's action passes the details in one environment variable, and Linux starts no program
 * with one past 128 KiB. That is reached long before the relay's own limit of 1,000 entries. */
#define DETAIL_LIMIT ((size_t)127 << 10)
/* What a tool that indents the JSON adds to an entry. */
#define INDENTATION 64

typedef struct writer {
  const dg_run *run;
  uint64_t passed, failed, skipped;
  size_t cost; /* of the details, however they are encoded again */
  dg_text detail, scratch;
} writer;

static void add_scratch(writer *to, const char *key, size_t limit) {
  dg_cut_text(&to->scratch, limit);
  dg_text_add(&to->detail, key);
  dg_add_json(&to->detail, dg_text_string(&to->scratch));
  dg_text_clear(&to->scratch);
}

/* Drops the entry that begins at `start` unless it fits. */
static void close_entry(writer *to, size_t start) {
  to->cost += INDENTATION;
  /* As \uXXXX, a character takes up to three times its bytes. */
  for (size_t i = start; i < to->detail.length; i++)
    to->cost += (unsigned char)to->detail.data[i] < 0x80 ? 1 : 3;
  if (to->cost > DETAIL_LIMIT) dg_text_truncate(&to->detail, start);
}

static size_t open_entry(writer *to) {
  size_t start = to->detail.length;
  dg_text_add(&to->detail, start ? ",\n    " : "\n    ");
  return start;
}

static void add_failure(writer *to, const dg_record *record) {
  if (to->cost > DETAIL_LIMIT) return;
  size_t start = open_entry(to);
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
  close_entry(to, start);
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
  dg_arena arena = {0};
  uint64_t unreported = dg_run_unreported(to->run);
  to->failed += unreported ? unreported : 1;
  size_t start = open_entry(to);
  dg_text_printf(&to->detail,
                 "{\"name\": \"complete\", \"classname\": \"run\", \"message\": \"%s\", "
                 "\"stacktrace\": \"\", \"duration\": 0}",
                 dg_run_shortfall(to->run, &arena));
  close_entry(to, start);
  dg_arena_free(&arena);
}

static void add_caveats(const dg_stored_runs *runs, dg_text *json) {
  dg_arena arena = {0};
  const char *separator = "\n    ";
  for (size_t i = 0; i < runs->count; i++) {
    const dg_run *run = runs->items[i].run;
    dg_caveats caveats = dg_run_caveats(run, &arena);
    for (size_t j = 0; j < caveats.count; j++) {
      dg_text_add(json, separator);
      dg_add_json(json, dg_arena_printf(&arena, "%s: %s", run->device, caveats.items[j].text));
      separator = ",\n    ";
    }
  }
  dg_arena_free(&arena);
}

static void add_scores(const dg_run *run, dg_text *json) {
  dg_arena arena = {0};
  dg_text_add(json, "{\"device\": ");
  dg_add_json(json, run->device);
  const char *level = dg_run_level(run, &arena);
  if (level) dg_text_printf(json, ", \"level\": \"%s\"", level);
  json_t *scores = dg_run_scores_json(run), *count = NULL;
  const char *key = NULL;
  json_object_foreach(scores, key, count) {
    dg_text_printf(json, ", \"%s\": %" JSON_INTEGER_FORMAT, key, json_integer_value(count));
  }
  dg_text_add(json, "}");
  json_decref(scores);
  dg_arena_free(&arena);
}

dg_status dg_report_crcr(const dg_stored_runs *runs, dg_output *output, dg_error *error) {
  writer to = {0};
  dg_status status = DG_OK;
  for (size_t i = 0; i < runs->count; i++) {
    to.run = runs->items[i].run;
    to.skipped += to.run->tally.total.deselected;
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
                 "  \"failed-tests-detail\": [%s\n  ],\n  \"caveats\": [",
                 to.passed, to.failed, to.skipped, dg_text_string(&to.detail));
  add_caveats(runs, &output->text);
  for (size_t i = 0; i < runs->count; i++) {
    dg_text_add(&output->text, i ? ",\n    " : "\n  ],\n  \"scores\": [\n    ");
    add_scores(runs->items[i].run, &output->text);
  }
  dg_text_add(&output->text, "\n  ]\n}\n");
  dg_text_free(&to.detail);
  dg_text_free(&to.scratch);
  return status;
}
