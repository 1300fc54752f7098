/* `devgauge report`: stored runs in another format. */
#include "reports/report.h"

#include <string.h>

#include "base/file.h"
#include "base/yaml.h"
#include "cli/command.h"
#include "reports/dashboard.h"

static const char *const names[] = {"html", "markdown", "junit", "csv", "crcr"};
static dg_report_format *const formats[] = {dg_report_html, dg_report_markdown, dg_report_junit,
                                            dg_report_csv, dg_report_crcr};

static dg_status find_format(const dg_arguments *arguments, dg_report_format **format,
                             dg_error *error) {
  const char *name = NULL;
  DG_TRY(dg_argument_required(arguments, "--format", &name, error));
  for (size_t i = 0; i < DG_COUNT(names); i++) {
    *format = formats[i];
    if (dg_equal(name, names[i])) return DG_OK;
  }
  return DG_FAIL_UNKNOWN(error, (dg_location){0}, "format", name, names, DG_COUNT(names));
}

static dg_status write_report(const dg_arguments *arguments, dg_stored_runs *runs,
                              dg_error *error) {
  dg_report_format *format = NULL;
  DG_TRY(find_format(arguments, &format, error));
  DG_TRY(dg_stored_runs_load(&arguments->positional, arguments->arena, runs, error));
  const char *out = dg_argument(arguments, "--out");
  if (!out || dg_equal(out, "-")) return dg_report_to_file(format, runs, "-", error);
  if (format == dg_report_html && !dg_ends_with(out, ".html") && !dg_ends_with(out, ".htm"))
    return dg_report_site(runs, out, error);

  const char *slash = strrchr(out, '/');
  const char *name = slash ? slash + 1 : out;
  if (dg_equal(name, DG_RUN_FILE) || dg_equal(name, DG_RESULTS_FILE)) {
    return DG_FAIL(error, DG_BAD_INPUT,
                   "--out %s could replace a run's own file; choose another name", out);
  }
  if (slash && slash > out)
    DG_TRY(dg_folder_make(dg_arena_strndup(arguments->arena, out, (size_t)(slash - out)), error));
  return dg_report_to_file(format, runs, out, error);
}

static dg_status report(const dg_arguments *arguments, dg_error *error) {
  dg_stored_runs runs = {0};
  dg_status status = write_report(arguments, &runs, error);
  dg_stored_runs_free(&runs);
  return status;
}

static const dg_option options[] = {
    {"--format", "F", "html, markdown, junit, csv or crcr", false},
    {"--out", "PATH", "the file (default: standard output); for html, a folder gets badges too",
     false},
    {0},
};

DG_COMMAND(.name = "report", .usage = "DIR... --format F --out PATH",
           .summary =
               "Write runs as a dashboard, Markdown, JUnit, CSV or PyTorch's CI relay format",
           .examples =
               "devgauge report runs/* --format html --out site\n"
               "devgauge report out --format markdown >> \"$GITHUB_STEP_SUMMARY\"\n"
               "devgauge report out --format csv --out results.csv",
           .options = options, .min_positional = 1, .max_positional = -1, .run = report)
