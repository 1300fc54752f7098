#include "reports/cause_text.h"

#include <string.h>

#include "model/id.h"
#include "reports/command.h"
#include "reports/escape.h"
#include "reports/results.h"

enum { MOST_BRIEF = 10, MOST_IN_FULL = 3, MOST_OPS = 4, MOST_DTYPES = 4, DETAIL_LINES = 6 };
enum { LINE_LIMIT = 400, BRIEF_LIMIT = 200 };
#define INDENT "    "

typedef struct sorter {
  dg_record_test *explains;
  const void *user;
  dg_causes *causes;
} sorter;

static dg_status sort_record(void *user, const dg_record *record, dg_error *error) {
  (void)error;
  const sorter *state = user;
  (state->explains(state->user, record) ? dg_causes_add : dg_causes_note)(state->causes, record);
  return DG_OK;
}

dg_status dg_run_causes_of(const char *folder, const dg_run *run, dg_record_test *explains,
                           const void *user, dg_causes *causes, dg_error *error) {
  sorter state = {explains, user, causes};
  DG_TRY(dg_results_read(folder, run->complete, sort_record, &state, error));
  dg_causes_find(causes);
  return DG_OK;
}

static bool is_unexpected(const void *run, const dg_record *record) {
  return record->status != DG_NOT_RUN &&
         dg_record_is_unexpected(record, ((const dg_run *)run)->tally.allow_fallback);
}

dg_status dg_run_causes(const char *folder, const dg_run *run, dg_causes *causes, dg_error *error) {
  const dg_counts *total = &run->tally.total;
  if (total->passing == total->attempted && total->unexpected == total->of[DG_NOT_RUN])
    return DG_OK;
  return dg_run_causes_of(folder, run, is_unexpected, run, causes, error);
}

void dg_cause_command(const dg_run *run, const dg_root_cause *cause, dg_text *command) {
  if (!cause->smallest) {
    dg_run_rerun_command(run, &cause->example, command);
    return;
  }
  const dg_strings *options = &run->rerun_options;
  dg_command_begin(command, "repro", run->device, options);
  bool is_traced = dg_span_is(dg_id_parse(cause->smallest).suite, "trace");
  for (size_t i = 0; is_traced && i + 1 < options->count; i += 2) {
    if (dg_equal(options->items[i], "--trace"))
      dg_command_add_option(command, "--trace", options->items[i + 1]);
  }
  const dg_record *example = &cause->example;
  dg_command_add_check(command, example->status == DG_XFAIL ? example->failure : example->status,
                       example->evidence.symptom);
  dg_text_add(command, " ");
  dg_text_add_shell_word(command, cause->smallest);
}

static const char *plural(uint64_t count) { return count == 1 ? "" : "s"; }

void dg_cause_describe_ops(const dg_root_cause *cause, dg_text *text) {
  size_t count = cause->ops.count, shown = count > MOST_OPS ? MOST_OPS - 1 : count;
  for (size_t i = 0; i < shown; i++)
    dg_text_printf(text, "%s%s", i ? ", " : "", cause->ops.items[i]);
  if (shown < count) dg_text_printf(text, " and %zu more ops", count - shown);
}

static void add_dtypes(dg_dtypes dtypes, dg_text *text) {
  int count = __builtin_popcountll(dtypes);
  if (count > MOST_DTYPES) {
    dg_text_printf(text, " in %d dtypes", count);
    return;
  }
  const char *separator = " in ";
  for (int dtype = DG_NO_DTYPE + 1; dtype < DG_DTYPE_COUNT; dtype++) {
    if (!(dtypes & DG_DTYPE_BIT(dtype))) continue;
    dg_text_printf(text, "%s%s", separator, dg_dtype_table[dtype].name);
    separator = ", ";
  }
}

/* Adds the first line of `lines`, and returns the rest. */
static const char *add_line(const char *lines, size_t limit, dg_text *text) {
  size_t length = strcspn(lines, "\n");
  dg_text line = {0};
  dg_text_add_clean(&line, lines, length);
  /* Cut short, a command would not run. */
  if (!strstr(dg_text_string(&line), ": devgauge ")) dg_cut_text(&line, limit);
  dg_text_printf(text, "%s\n", dg_text_string(&line));
  dg_text_free(&line);
  return lines + length + (lines[length] == '\n');
}

static void add_heading(const dg_root_cause *cause, size_t number, size_t limit, dg_text *text) {
  dg_text_printf(text, "%2zu. %s: ", number, dg_severity_title(cause->severity));
  add_line(cause->summary, limit, text);
  dg_text_printf(text, INDENT "%zu case%s", cause->ids.count, plural(cause->ids.count));
  add_dtypes(cause->dtypes, text);
  if (cause->ops.count) dg_text_add(text, cause->only_spoiled ? "; seen in: " : "; at fault: ");
  dg_cause_describe_ops(cause, text);
  if (cause->models)
    dg_text_printf(text, "; used by %zu model%s", cause->models, plural(cause->models));
  dg_text_add(text, "\n");
}

static void add_command(const dg_root_cause *cause, const dg_run *run, dg_text *text) {
  dg_text_add(text, cause->smallest ? INDENT "repro: " : INDENT "rerun: ");
  dg_cause_command(run, cause, text);
  dg_text_add(text, "\n");
}

static void add_message(const char *lines, dg_text *text) {
  for (int count = 0; lines && *lines; count++) {
    if (dg_starts_with(lines, "smallest: ")) return; /* the repro's line says it */
    dg_text_add(text, INDENT "  ");
    lines = add_line(count < DETAIL_LINES ? lines : "...", LINE_LIMIT, text);
  }
}

static void add_example(const dg_root_cause *cause, const dg_run *run, dg_text *text) {
  const dg_record *example = &cause->example;
  for (size_t i = 0; i < cause->evidence.count; i++) {
    dg_text_add(text, INDENT "- ");
    add_line(cause->evidence.items[i], LINE_LIMIT, text);
  }
  dg_text_printf(text, INDENT "%s: %s\n", dg_verdict_name(example->status), example->id);
  add_message(example->reason, text);
  add_message(example->detail, text);
  if (!cause->smallest) return;
  dg_text_add(text, INDENT "rerun: ");
  dg_run_rerun_command(run, example, text);
  dg_text_add(text, "\n");
}

/* Counts the causes from `first` on, by severity. */
static void add_rest(const dg_causes *causes, size_t first, dg_text *text) {
  if (first >= causes->list.count) return;
  size_t of[DG_SEVERITY_COUNT] = {0}, cases = 0, count = causes->list.count - first;
  for (size_t i = first; i < causes->list.count; i++) {
    of[causes->list.items[i].severity]++;
    cases += causes->list.items[i].ids.count;
  }
  dg_text_printf(text, "... and %zu more cause%s, of %zu case%s", count, plural(count), cases,
                 plural(cases));
  const char *separator = ": ";
  for (int severity = 0; severity < DG_SEVERITY_COUNT; severity++) {
    if (of[severity] == 0) continue;
    dg_text_printf(text, "%s%zu %s", separator, of[severity],
                   dg_severity_title((dg_severity)severity));
    separator = ", ";
  }
  dg_text_add(text, "\n\n");
}

void dg_causes_describe(const dg_causes *causes, const dg_run *run, size_t most, dg_text *text) {
  for (size_t i = 0; i < causes->list.count && i < most; i++) {
    add_heading(&causes->list.items[i], i + 1, LINE_LIMIT, text);
    add_example(&causes->list.items[i], run, text);
    add_command(&causes->list.items[i], run, text);
    dg_text_add(text, "\n");
  }
  add_rest(causes, most, text);
}

void dg_causes_report(const dg_causes *causes, const dg_run *run, const char *noun, bool all,
                      dg_text *text) {
  size_t count = causes->list.count;
  if (count == 0) return;
  dg_text_printf(text, "%zu cause%s of %" PRIu64 " %s%s%s:\n", count, plural(count), causes->cases,
                 noun, plural(causes->cases), count > 1 ? ", the most harmful first" : "");
  if (all || count <= MOST_IN_FULL) {
    dg_causes_describe(causes, run, count, text);
    return;
  }
  for (size_t i = 0; i < causes->list.count && i < MOST_BRIEF; i++) {
    add_heading(&causes->list.items[i], i + 1, BRIEF_LIMIT, text);
    add_command(&causes->list.items[i], run, text);
  }
  if (causes->list.count <= MOST_BRIEF) dg_text_add(text, "\n");
  add_rest(causes, MOST_BRIEF, text);
}
