/* Markdown for a job's summary or a pull request: each device's latest run of each selection. */
#include "reports/cause_text.h"
#include "reports/caveats.h"
#include "reports/changes.h"
#include "reports/escape.h"
#include "reports/scores.h"
#include "reports/series.h"
#include "reports/wanted_text.h"

#define MOST_ROWS 20
#define MOST_KERNELS 10
#define MOST_MODELS 100
#define CELL_LIMIT 300
/* GitHub refuses a comment past 65,536 characters. */
#define PAGE_LIMIT ((size_t)48000)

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
  dg_text_printf(page, " | %" PRIu64 " | %" PRIu64 " |", counts->planned, counts->unexpected);
}

static void add_score(dg_text *page, const dg_run *run, dg_score score) {
  if (score.planned == 0 || dg_run_why_unscored(run)) {
    dg_text_add(page, " n/a |");
  } else {
    dg_text_printf(page, " %" PRIu64 " of %" PRIu64 " |", score.passing, score.planned);
  }
}

static void add_summary_rows(dg_text *page, const dg_run *run) {
  dg_text_add(page, "| ");
  add_cell(page, run->device);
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
  add_score(page, run, dg_run_ops(run));
  add_score(page, run, dg_run_models(run));
  dg_text_add(page, "\n");
  for (size_t i = 0; run->tally.parts.count > 1 && i < run->tally.parts.count; i++) {
    const dg_part *part = &run->tally.parts.items[i];
    dg_text_add(page, "| | ");
    add_cell(page, part->suite);
    if (part->backend) dg_text_add(page, " on ");
    add_cell(page, part->backend);
    add_figures(page, &part->counts);
    dg_text_add(page, " | |\n");
  }
}

static void add_model_cell(dg_text *page, const dg_run *run, const char *name) {
  const dg_subject *model = dg_map_get(&run->tally.models.by_name, name);
  if (!model) {
    dg_text_add(page, " not run |");
    return;
  }
  switch (dg_model_state(run, model)) {
    case DG_ALL_PASS: dg_text_add(page, " all recorded calls pass |"); break;
    case DG_SOME_FAIL:
      dg_text_printf(page, " **%" PRIu64 " of %" PRIu64 " pass** |", model->passing,
                     model->planned);
      break;
    case DG_PART_TESTED: dg_text_printf(page, " partly tested: %" PRIu64 " pass |", model->passing);
  }
}

static void add_models(dg_text *page, const dg_series_list *peers, dg_arena *arena) {
  const dg_run **runs = DG_NEW(arena, const dg_run *, peers->count);
  for (size_t i = 0; i < peers->count; i++) runs[i] = dg_series_latest(&peers->items[i])->run;
  dg_strings names = dg_model_names(runs, peers->count, arena);
  if (names.count == 0) return;
  dg_text_add(page, "\n### Models\n\n| Model |");
  for (size_t i = 0; i < peers->count; i++) {
    dg_text_add(page, " ");
    add_cell(page, runs[i]->device);
    dg_text_add(page, " |");
  }
  dg_text_add(page, "\n|---|");
  for (size_t i = 0; i < peers->count; i++) dg_text_add(page, "---|");
  for (size_t row = 0; row < names.count && row < MOST_MODELS; row++) {
    dg_text_add(page, "\n| ");
    add_cell(page, names.items[row]);
    dg_text_add(page, " |");
    for (size_t i = 0; i < peers->count; i++) add_model_cell(page, runs[i], names.items[row]);
  }
  dg_text_add(page, "\n");
  if (names.count > MOST_MODELS)
    dg_text_printf(page, "\nAnd %zu more models.\n", names.count - MOST_MODELS);
}

static void add_facts(dg_text *page, const dg_series *series, dg_arena *arena) {
  const dg_run *run = dg_series_latest(series)->run;
  dg_text_add(page, "\n- Results: ");
  dg_counts_describe_statuses(&run->tally.total, page);
  const char *facts[][2] = {{"Selection", series->selection},
                            {"Hardware", run->hardware},
                            {"torch", run->torch_version},
                            {"Fallback detection", dg_run_fallback_detection(run)}};
  for (size_t i = 0; i < DG_COUNT(facts); i++) {
    if (!facts[i][1]) continue;
    dg_text_printf(page, "\n- %s: ", facts[i][0]);
    add_cell(page, facts[i][1]);
  }
  dg_caveats caveats = dg_run_caveats(run, arena);
  for (size_t i = 0; i < caveats.count; i++) {
    dg_text_add(page, "\n- **Note:** ");
    add_cell(page, caveats.items[i].text);
  }
  dg_text_add(page, "\n");
}

static void add_causes(dg_text *page, const char *title, const dg_causes *causes, const dg_run *run,
                       size_t end) {
  if (causes->list.count == 0) return;
  dg_text_printf(page,
                 "\n#### %s, by cause\n\n| | Harm | Cause | Ops | Cases | Models | To see it |\n"
                 "|--:|---|---|---|--:|--:|---|\n",
                 title);
  uint64_t left = causes->cases;
  dg_text cell = {0};
  size_t shown = 0;
  for (; shown < causes->list.count && shown < MOST_ROWS && page->length < end; shown++) {
    const dg_root_cause *cause = &causes->list.items[shown];
    dg_text_printf(page, "| %zu | %s | ", shown + 1, dg_severity_title(cause->severity));
    add_cell(page, cause->summary);
    dg_text_add(page, " | ");
    dg_text_clear(&cell);
    dg_cause_describe_ops(cause, &cell);
    add_cell(page, dg_text_string(&cell));
    dg_text_printf(page, " | %zu | %zu | ", cause->ids.count, cause->models);
    dg_text_clear(&cell);
    dg_cause_command(run, cause, &cell);
    dg_add_markdown_code(page, dg_text_string(&cell)); /* cut short, it would not run */
    dg_text_add(page, " |\n");
    left -= cause->ids.count;
  }
  if (left > 0) {
    dg_text_printf(page, "\nAnd %zu more causes, of %" PRIu64 " cases.\n",
                   causes->list.count - shown, left);
  }
  dg_text_free(&cell);
}

static void add_wanted(dg_text *page, const dg_causes *causes, size_t end) {
  size_t count = causes->wanted.count, shown = 0;
  if (count == 0) return;
  dg_text_add(page, "\n#### What to write next\n\n");
  dg_text gain = {0};
  for (; shown < count && shown < MOST_KERNELS && (shown == 0 || page->length < end); shown++) {
    dg_text_printf(page, "%zu. ", shown + 1);
    add_cell(page, causes->wanted.items[shown].op);
    dg_text_add(page, ": ");
    dg_text_clear(&gain);
    dg_wanted_kernel_describe(&causes->wanted.items[shown], &gain);
    add_cell(page, gain.data);
    dg_text_add(page, "\n");
  }
  if (shown < count) dg_text_printf(page, "\nAnd %zu more kernels.\n", count - shown);
  dg_text_free(&gain);
}

static dg_status add_changes(dg_text *page, const dg_series *series, size_t end, dg_error *error) {
  const dg_stored_run *previous = dg_series_previous(series);
  const dg_stored_run *latest = dg_series_latest(series);
  if (!previous) return DG_OK;
  dg_changes changes = {0};
  dg_status status = dg_changes_between(previous, latest, &changes, error);
  dg_text_printf(page,
                 "\nSince the last run: **%" PRIu64 " worse** (%" PRIu64 " of them gone), %" PRIu64
                 " fixed.\n",
                 changes.regressions, changes.of[DG_GONE].count, changes.of[DG_FIXED].count);
  add_causes(page, "Regressions", &changes.causes, latest->run, end);
  dg_changes_free(&changes);
  return status;
}

static dg_status add_device(dg_text *page, const dg_series *series, size_t end, dg_arena *arena,
                            dg_error *error) {
  const dg_stored_run *latest = dg_series_latest(series);
  dg_text_add(page, "\n### ");
  add_cell(page, latest->run->device);
  dg_text_add(page, "\n");
  if (!latest->run->complete)
    dg_text_printf(page, "\n**Warning: %s.**\n", dg_run_shortfall(latest->run, arena));
  DG_TRY(add_changes(page, series, end, error));
  dg_causes causes = {0};
  dg_status status = dg_run_causes(latest->folder, latest->run, &causes, error);
  add_causes(page, "Unexpected results", &causes, latest->run, end);
  add_wanted(page, &causes, end);
  dg_causes_free(&causes);
  add_facts(page, series, arena);
  return status;
}

/* Each selection has a table of its own, since the scores of two do not compare. `series_left`
 * counts these and those to come. */
static dg_status add_selection(dg_text *page, const dg_series_list *peers, size_t series_left,
                               dg_arena *arena, dg_error *error) {
  dg_text_add(page, page->length ? "\n## devgauge: " : "## devgauge: ");
  if (dg_run_is_whole_level(dg_series_latest(peers->items)->run)) {
    dg_text_add(page, peers->items[0].title);
  } else {
    add_cell(page, peers->items[0].title);
  }
  dg_text_add(page,
              "\n\n| Device | Suite | Pass | Coverage | Score | Planned | Unexpected | Ops passing "
              "| Models passing |\n|---|---|--:|--:|--:|--:|--:|--:|--:|\n");
  for (size_t i = 0; i < peers->count; i++)
    add_summary_rows(page, dg_series_latest(&peers->items[i])->run);
  for (size_t i = 0; i < peers->count; i++) {
    size_t share = page->length < PAGE_LIMIT ? (PAGE_LIMIT - page->length) / (series_left - i) : 0;
    DG_TRY(add_device(page, &peers->items[i], page->length + share, arena, error));
  }
  add_models(page, peers, arena);
  return DG_OK;
}

dg_status dg_report_markdown(const dg_stored_runs *runs, dg_output *output, dg_error *error) {
  dg_arena arena = {0};
  dg_series_list list = dg_series_of(runs, &arena);
  dg_status status = DG_OK;
  for (size_t first = 0; first < list.count && status == DG_OK;) {
    dg_series_list peers = dg_series_peers(&list, first);
    status = add_selection(&output->text, &peers, list.count - first, &arena, error);
    first += peers.count;
  }
  dg_text_add(&output->text,
              "\nPass is passing / attempted, coverage is attempted / planned, and score is "
              "passing / planned. An op passes when all its planned cases do, and a model when "
              "all its recorded calls do.\n");
  dg_arena_free(&arena);
  return status;
}
