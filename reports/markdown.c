/* Markdown for a job's summary or a pull request: each device's latest run. */
#include "reports/caveats.h"
#include "reports/changes.h"
#include "reports/escape.h"
#include "reports/series.h"

#define MOST_ROWS 20
#define CELL_LIMIT 300
/* GitHub refuses a comment past 65,536 characters. */
#define PAGE_LIMIT ((size_t)56000)

static void add_cell(dg_text *page, const char *value) {
  dg_text cut = {0};
  dg_text_add(&cut, value ? value : "");
  dg_cut_text(&cut, CELL_LIMIT);
  dg_add_markdown_code(page, dg_text_string(&cut));
  dg_text_free(&cut);
}

static void add_figures(dg_text *page, const dg_counts *counts) {
  for (int measure = 0; measure < DG_MEASURE_COUNT; measure++) {
    dg_text_printf(page, " | %s", dg_counts_percent(counts, (dg_measure)measure).text);
  }
  dg_text_printf(page, " | %" PRIu64 " | %" PRIu64 " |\n", counts->planned, counts->unexpected);
}

static void add_summary_rows(dg_text *page, const dg_series *series) {
  const dg_run *run = dg_series_latest(series)->run;
  dg_text_add(page, "| ");
  add_cell(page, series->name);
  dg_text brief = {0};
  dg_run_brief_caveats(run, &brief);
  dg_text_add(page, run->complete ? "" : " **incomplete**");
  if (brief.length) {
    dg_text_add(page, " (");
    add_cell(page, brief.data);
    dg_text_add(page, ")");
  }
  dg_text_free(&brief);
  dg_text_add(page, " | all");
  add_figures(page, &run->tally.total);
  for (size_t i = 0; run->tally.parts.count > 1 && i < run->tally.parts.count; i++) {
    const dg_part *part = &run->tally.parts.items[i];
    dg_text_add(page, "| | ");
    add_cell(page, part->suite);
    if (part->backend) dg_text_add(page, " on ");
    add_cell(page, part->backend);
    add_figures(page, &part->counts);
  }
}

static void add_facts(dg_text *page, const dg_series *series) {
  const dg_run *run = dg_series_latest(series)->run;
  const dg_counts *total = &run->tally.total;
  dg_text_add(page, "\n### ");
  add_cell(page, series->name);
  dg_text_add(page, "\n\n");
  dg_arena arena = {0};
  if (!run->complete) dg_text_printf(page, "**Warning: %s.**\n\n", dg_run_shortfall(run, &arena));
  const char *separator = "- Results: ";
  for (int status = 0; status < DG_VERDICT_COUNT; status++) {
    if (total->of[status] == 0) continue;
    dg_text_printf(page, "%s%" PRIu64 " %s", separator, total->of[status],
                   dg_verdict_name((dg_verdict)status));
    separator = ", ";
  }
  const char *facts[][2] = {{"Selection", series->selection},
                            {"Hardware", run->hardware},
                            {"torch", run->torch_version},
                            {"Fallback detection", dg_run_fallback_detection(run)}};
  for (size_t i = 0; i < DG_COUNT(facts); i++) {
    if (!facts[i][1]) continue;
    dg_text_printf(page, "\n- %s: ", facts[i][0]);
    add_cell(page, facts[i][1]);
  }
  dg_caveats caveats = dg_run_caveats(run, &arena);
  for (size_t i = 0; i < caveats.count; i++) {
    dg_text_add(page, "\n- **Note:** ");
    add_cell(page, caveats.items[i].text);
  }
  dg_arena_free(&arena);
  dg_text_add(page, "\n");
}

static void add_groups(dg_text *page, const char *title, dg_groups *groups, const dg_run *run,
                       size_t end) {
  if (groups->cases == 0) return;
  dg_groups_sort(groups);
  dg_text_printf(
      page, "\n#### %s\n\n| Status | Op | Cases | Cause | Rerun one |\n|---|---|--:|---|---|\n",
      title);
  uint64_t left = groups->cases;
  dg_text command = {0};
  for (size_t i = 0; i < groups->list.count && i < MOST_ROWS && page->length < end; i++) {
    const dg_group *group = groups->list.items[i];
    dg_text_printf(page, "| %s | ", dg_verdict_name(group->first.status));
    add_cell(page, group->first.op);
    dg_text_printf(page, " | %" PRIu64 " | ", group->count);
    add_cell(page, group->first.reason);
    dg_text_add(page, " | ");
    dg_text_clear(&command);
    dg_run_rerun_command(run, &group->first, &command);
    dg_add_markdown_code(page, dg_text_string(&command)); /* cut short, it would not run */
    dg_text_add(page, " |\n");
    left -= group->count;
  }
  if (left > 0)
    dg_text_printf(page, "\nAnd %" PRIu64 " more cases, with other ops or causes.\n", left);
  dg_text_free(&command);
}

static dg_status add_changes(dg_text *page, const dg_series *series, size_t end, dg_error *error) {
  const dg_stored_run *previous = dg_series_previous(series);
  const dg_stored_run *latest = dg_series_latest(series);
  if (!previous) return DG_OK;
  dg_changes changes = {0};
  dg_status status = dg_changes_between(previous, latest, &changes, error);
  dg_text_printf(page,
                 "- Since the last run: **%" PRIu64 " worse** (%" PRIu64 " of them gone), %" PRIu64
                 " fixed\n",
                 changes.regressions, changes.of[DG_GONE].count, changes.of[DG_FIXED].count);
  add_groups(page, "Regressions", &changes.failures, latest->run, end);
  dg_changes_free(&changes);
  return status;
}

typedef struct failures {
  bool allow_fallback;
  dg_groups groups;
} failures;

static dg_status add_failure(void *user, const dg_record *record, dg_error *error) {
  (void)error;
  failures *found = user;
  if (record->status != DG_NOT_RUN && dg_record_is_unexpected(record, found->allow_fallback))
    dg_groups_add(&found->groups, record);
  return DG_OK;
}

static dg_status add_device(dg_text *page, const dg_series *series, size_t end, dg_error *error) {
  const dg_stored_run *latest = dg_series_latest(series);
  add_facts(page, series);
  DG_TRY(add_changes(page, series, end, error));
  failures found = {.allow_fallback = latest->run->tally.allow_fallback};
  dg_status status = dg_stored_run_read(latest, add_failure, &found, error);
  add_groups(page, "Unexpected results", &found.groups, latest->run, end);
  dg_groups_free(&found.groups);
  return status;
}

dg_status dg_report_markdown(const dg_stored_runs *runs, dg_output *output, dg_error *error) {
  dg_arena arena = {0};
  dg_series_list list = dg_series_of(runs, &arena);
  dg_text *page = &output->text;
  dg_text_add(page,
              "## devgauge\n\n| Device | Suite | Pass | Coverage | Score | Planned | Unexpected "
              "|\n|---|---|--:|--:|--:|--:|--:|\n");
  for (size_t i = 0; i < list.count; i++) add_summary_rows(page, &list.items[i]);
  dg_text_add(page,
              "\nPass is passing / attempted, coverage is attempted / planned, and score is "
              "passing / planned.\n");
  dg_status status = DG_OK;
  for (size_t i = 0; i < list.count && status == DG_OK; i++) {
    size_t share = page->length < PAGE_LIMIT ? (PAGE_LIMIT - page->length) / (list.count - i) : 0;
    status = add_device(page, &list.items[i], page->length + share, error);
  }
  dg_arena_free(&arena);
  return status;
}
