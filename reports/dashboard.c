/* Assembles the page, and writes the part of its data that describes runs. dashboard/model.js
 * reads that data. */
#include "reports/dashboard.h"

#include <string.h>

#include "base/file.h"
#include "model/suite.h"
#include "reports/caveats.h"
#include "reports/changes.h"
#include "reports/dashboard/app.js.h"
#include "reports/dashboard/cases.js.h"
#include "reports/dashboard/causes.js.h"
#include "reports/dashboard/groups.js.h"
#include "reports/dashboard/heatmap.js.h"
#include "reports/dashboard/matrix.js.h"
#include "reports/dashboard/model.js.h"
#include "reports/dashboard/overview.js.h"
#include "reports/dashboard/page.css.h"
#include "reports/dashboard/page.html.h"
#include "reports/dashboard/trend.js.h"
#include "reports/dashboard/widgets.js.h"
#include "reports/escape.h"
#include "reports/scores.h"

static void add_member(dg_text *json, const char *key, const char *value) {
  if (!value) return;
  dg_text_printf(json, "\"%s\":", key);
  dg_add_script_json(json, value);
  dg_text_add(json, ",");
}

static void add_list(dg_text *json, const char *key, const dg_strings *values) {
  dg_text_printf(json, "\"%s\":[", key);
  for (size_t i = 0; i < values->count; i++) {
    if (i > 0) dg_text_add(json, ",");
    dg_add_script_json(json, values->items[i]);
  }
  dg_text_add(json, "],");
}

/* Ends an object. */
static void add_counts(dg_text *json, const dg_counts *counts) {
  for (int measure = 0; measure < DG_MEASURE_COUNT; measure++) {
    add_member(json, dg_measure_name((dg_measure)measure),
               dg_counts_percent(counts, (dg_measure)measure).text);
  }
  dg_text_printf(json,
                 "\"planned\":%" PRIu64 ",\"unexpected\":%" PRIu64 ",\"counts\":", counts->planned,
                 counts->unexpected);
  for (int status = 0; status < DG_VERDICT_COUNT; status++)
    dg_text_printf(json, "%s%" PRIu64, status ? "," : "[", counts->of[status]);
  dg_text_add(json, "]}");
}

static void add_score(dg_text *json, const char *key, const dg_run *run, dg_score score) {
  if (score.planned == 0) return;
  add_member(json, key,
             dg_percent_of(score.passing, dg_run_why_unscored(run) ? 0 : score.planned).text);
  dg_text_printf(json, "\"%sCounts\":[%" PRIu64 ",%" PRIu64 "],", key, score.passing,
                 score.planned);
}

static void add_models(dg_text *json, const dg_run *run) {
  static const char *const states[] = {
      [DG_ALL_PASS] = "passing", [DG_SOME_FAIL] = "failing", [DG_PART_TESTED] = "partial"};
  dg_text_add(json, "\"models\":[");
  for (size_t i = 0; i < run->tally.models.list.count; i++) {
    const dg_subject *model = run->tally.models.list.items[i];
    dg_text_add(json, i ? ",{" : "{");
    add_member(json, "name", model->name);
    add_member(json, "state", states[dg_model_state(run, model)]);
    dg_text_printf(json, "\"planned\":%" PRIu64 ",\"passing\":%" PRIu64 "}", model->planned,
                   model->passing);
  }
  dg_text_add(json, "],");
}

static void add_run(dg_text *json, const dg_run *run) {
  dg_text_printf(json, "{\"started\":%" PRId64 ",\"complete\":%s,", run->started,
                 run->complete ? "true" : "false");
  add_member(json, "hardware", run->hardware);
  add_member(json, "torch", run->torch_version);
  add_member(json, "devgauge", run->devgauge_version);
  add_member(json, "fallbackDetection", dg_run_fallback_detection(run));
  dg_arena arena = {0};
  if (!run->complete) add_member(json, "shortfall", dg_run_shortfall(run, &arena));
  dg_caveats caveats = dg_run_caveats(run, &arena);
  dg_strings texts = {0};
  for (size_t i = 0; i < caveats.count; i++) DG_PUSH(&arena, &texts, caveats.items[i].text);
  add_list(json, "caveats", &texts);
  dg_arena_free(&arena);
  add_list(json, "vendor", &run->vendor_versions);
  add_list(json, "labels", &run->labels);
  add_score(json, "ops", run, dg_run_ops(run));
  add_score(json, "models", run, dg_run_models(run));
  add_member(json, "unscored", dg_run_why_unscored(run));
  add_counts(json, &run->tally.total);
}

static void add_part(dg_text *json, const dg_run *run, const dg_part *part) {
  dg_text command = {0};
  dg_run_rerun_command(run, &(dg_record){.id = "X", .suite = part->suite}, &command);
  command.data[command.length - 1] = '\0';
  dg_text_add(json, "{");
  add_member(json, "suite", part->suite);
  add_member(json, "backend", part->backend);
  const bool by_id = dg_suite_named(part->suite).runner == DG_BY_RUN;
  add_member(json, "rerun", by_id ? command.data : NULL);
  add_counts(json, &part->counts);
  dg_text_free(&command);
}

static void add_device(dg_text *json, const dg_series *series, bool has_badge_file) {
  const dg_run *latest = dg_series_latest(series)->run;
  const dg_stored_run *previous = dg_series_previous(series);
  dg_text badge = {0};
  dg_text_add(json, "{");
  add_member(json, "name", series->name);
  add_member(json, "label", latest->device);
  add_member(json, "selection", series->selection);
  add_member(json, "title", series->title);
  if (dg_run_is_whole_level(latest))
    add_member(json, "level", dg_level_name(latest->selection.level));
  add_models(json, latest);
  dg_badge_svg(series, &badge);
  add_member(json, "badge", badge.data);
  dg_text_clear(&badge);
  dg_badge_name(series, &badge);
  add_member(json, "badgeFile", has_badge_file ? badge.data : NULL);
  dg_text_free(&badge);
  dg_text_printf(json, "\"previous\":%td,\"runs\":[",
                 previous ? previous - series->runs.items : -1);
  for (size_t i = 0; i < series->runs.count; i++) {
    if (i > 0) dg_text_add(json, ",");
    add_run(json, series->runs.items[i].run);
  }
  dg_text_add(json, "],\"parts\":[");
  for (size_t i = 0; i < latest->tally.parts.count; i++) {
    if (i > 0) dg_text_add(json, ",");
    add_part(json, latest, &latest->tally.parts.items[i]);
  }
  dg_text_add(json, "]}\n");
}

static void add_vocabulary(dg_text *json) {
  /* Larger for a status that calls for attention sooner. */
  static const int gravity[DG_VERDICT_COUNT] = {
      [DG_ERROR] = 12,  [DG_CRASH] = 11,  [DG_TIMEOUT] = 10, [DG_FAILED] = 9,
      [DG_FLAKY] = 8,   [DG_MISSING] = 7, [DG_FALLBACK] = 6, [DG_XPASS] = 5,
      [DG_NOT_RUN] = 4, [DG_XFAIL] = 3,   [DG_SKIP] = 2,     [DG_UNSUPPORTED] = 1};
  for (int i = 0; i < DG_VERDICT_COUNT; i++) {
    dg_verdict status = (dg_verdict)i;
    dg_text_printf(json, "%s{\"name\":\"%s\",\"attempted\":%d,\"passing\":%d,\"gravity\":%d}",
                   i ? "," : "\"statuses\":[", dg_verdict_name(status),
                   dg_verdict_is_attempted(status), dg_verdict_is_passing(status), gravity[status]);
  }
  for (int i = 0; i < DG_UNCHANGED; i++) {
    dg_text_printf(json, "%s{\"title\":\"%s\",\"worse\":%d,\"fixed\":%d}",
                   i ? "," : "],\"changes\":[", dg_change_title((dg_change)i),
                   dg_change_is_regression((dg_change)i), i == DG_FIXED);
  }
  for (int i = 0; i < DG_SEVERITY_COUNT; i++) {
    dg_text_printf(json, "%s{\"name\":\"%s\",\"title\":\"%s\"}", i ? "," : "],\"severities\":[",
                   dg_severity_name((dg_severity)i), dg_severity_title((dg_severity)i));
  }
  dg_text_add(json, "],\"dtypes\":[\"none\"");
  for (int i = DG_NO_DTYPE + 1; i < DG_DTYPE_COUNT; i++)
    dg_text_printf(json, ",\"%s\"", dg_dtype_table[i].name);
  dg_text_add(json, "],\n");
}

/* Adds the template up to `mark`, and returns what follows the mark. */
static const char *add_until(dg_text *page, const char *template, const char *mark) {
  const char *found = strstr(template, mark);
  dg_text_add_bytes(page, template, (size_t)(found - template));
  return found + strlen(mark);
}

static dg_status write_page(const dg_series_list *list, bool has_badge_files, dg_output *output,
                            dg_error *error) {
  static const char *const scripts[] = {
      dg_asset_model_js,   dg_asset_widgets_js, dg_asset_trend_js,  dg_asset_overview_js,
      dg_asset_heatmap_js, dg_asset_cases_js,   dg_asset_groups_js, dg_asset_causes_js,
      dg_asset_matrix_js,  dg_asset_app_js};
  dg_text *page = &output->text;
  const char *template = add_until(page, dg_asset_page_html, "/* STYLES */");
  dg_text_add(page, dg_asset_page_css);
  template = add_until(page, template, "\"DATA\"");
  dg_text_add(page, "{");
  add_vocabulary(page);
  for (size_t i = 0; i < list->count; i++) {
    dg_text_add(page, i ? "," : "\"devices\":[");
    add_device(page, &list->items[i], has_badge_files);
  }
  dg_text_add(page, "],");
  DG_TRY(dg_dashboard_cases(list, output, error));
  dg_text_add(page, "}");
  template = add_until(page, template, "/* SCRIPTS */");
  for (size_t i = 0; i < DG_COUNT(scripts); i++) dg_text_add(page, scripts[i]);
  dg_text_add(page, template);
  return DG_OK;
}

dg_status dg_report_html(const dg_stored_runs *runs, dg_output *output, dg_error *error) {
  dg_arena arena = {0};
  dg_series_list list = dg_series_of(runs, &arena);
  dg_status status = write_page(&list, false, output, error);
  dg_arena_free(&arena);
  return status;
}

static dg_status write_badge(const dg_series *series, const char *folder, dg_error *error) {
  dg_text path = {0};
  dg_text svg = {0};
  dg_text_printf(&path, "%s/", folder);
  dg_badge_name(series, &path);
  dg_badge_svg(series, &svg);
  dg_status status = dg_file_write(path.data, svg.data, svg.length, error);
  dg_text_free(&path);
  dg_text_free(&svg);
  return status;
}

static bool leads(const dg_run *a, const dg_run *b) {
  bool is_level = dg_run_is_whole_level(a);
  return is_level != dg_run_is_whole_level(b) ? is_level : a->started > b->started;
}

/* A device with several series has a badge for each. Its plain one follows its latest run of a
 * whole level, or else of anything, since a page may link to it, and an earlier report may have
 * left one. */
static dg_status write_plain_badge(const dg_series_list *list, size_t index, const char *folder,
                                   dg_error *error) {
  dg_series series = list->items[index];
  const dg_run *run = dg_series_latest(&series)->run;
  if (dg_equal(series.name, run->device)) return DG_OK;
  for (size_t i = 0; i < list->count; i++) {
    const dg_run *other = dg_series_latest(&list->items[i])->run;
    if (dg_equal(other->device, run->device) && leads(other, run)) return DG_OK;
  }
  series.name = run->device;
  return write_badge(&series, folder, error);
}

static dg_status check_ours(const char *path, dg_error *error) {
  char start[1024] = {0};
  FILE *file = fopen(path, "rbe");
  if (!file) return DG_OK;
  size_t length = fread(start, 1, sizeof start - 1, file);
  (void)fclose(file);
  if (length == 0 || strstr(start, "<meta name=\"generator\" content=\"devgauge\">")) return DG_OK;
  return DG_FAIL(
      error, DG_BAD_INPUT,
      "%s is not a devgauge dashboard, and would be replaced; move it, or choose another folder",
      path);
}

static dg_status write_site(const dg_series_list *list, const char *folder, const char *index,
                            dg_error *error) {
  DG_TRY(dg_folder_make(folder, error));
  DG_TRY(check_ours(index, error));
  dg_output output;
  DG_TRY(dg_output_open(index, &output, error));
  DG_TRY(dg_output_close(&output, write_page(list, true, &output, error), error));
  for (size_t i = 0; i < list->count; i++) {
    DG_TRY(write_badge(&list->items[i], folder, error));
    DG_TRY(write_plain_badge(list, i, folder, error));
  }
  return DG_OK;
}

dg_status dg_report_site(const dg_stored_runs *runs, const char *folder, dg_error *error) {
  dg_arena arena = {0};
  dg_series_list list = dg_series_of(runs, &arena);
  dg_status status =
      write_site(&list, folder, dg_arena_printf(&arena, "%s/index.html", folder), error);
  dg_arena_free(&arena);
  return status;
}
