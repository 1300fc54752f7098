/* `devgauge baseline`: a run's statuses, for later runs to be held to. */
#include "reports/baseline.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/command.h"
#include "model/suite.h"
#include "reports/command.h"
#include "reports/output.h"
#include "reports/results.h"

static dg_status refuse_incomplete(const dg_run *run, const char *folder, dg_arena *arena,
                                   dg_error *error) {
  dg_text hint = {0};
  char absolute[PATH_MAX];
  if (!run->superseded && dg_runner_of(&run->selection.suites) == DG_BY_RUN) {
    dg_text_add(&hint, "; to finish it: ");
    dg_command_resume(&hint, run, realpath(folder, absolute) ? absolute : folder);
  }
  dg_error_set(error, "%s: %s%s", folder, dg_run_shortfall(run, arena), dg_text_string(&hint));
  dg_text_free(&hint);
  return DG_UNEXPECTED;
}

static dg_status write_baseline(const dg_arguments *arguments, dg_run *run, dg_error *error) {
  const char *folder = arguments->positional.items[0];
  DG_TRY(dg_run_load(folder, run, error));
  const dg_counts *total = &run->tally.total;
  if (!run->complete || total->of[DG_NOT_RUN] > 0)
    return refuse_incomplete(run, folder, arguments->arena, error);
  if (total->attempted == 0) return DG_FAIL(error, DG_EMPTY, "%s: no case was attempted", folder);
  if (total->of[DG_ERROR] > 0) {
    fprintf(stderr, "note: no baseline excuses an error, and this run has %" PRIu64 "\n",
            total->of[DG_ERROR]);
  }
  if (run->selection.shards > 1)
    fputs("note: this run is one shard; merge them all for a whole baseline\n", stderr);
  if (run->deselected > 0) {
    fprintf(stderr, "note: the baseline lacks the %" PRIu64 " tests that pytest deselected\n",
            run->deselected);
  }

  const char *path = dg_argument(arguments, "--out");
  dg_output output;
  DG_TRY(dg_output_open(path ? path : "-", &output, error));
  bool fold_all = dg_argument(arguments, "--fold");
  return dg_output_close(&output, dg_baseline_format(run, folder, fold_all, &output.text, error),
                         error);
}

static dg_status baseline(const dg_arguments *arguments, dg_error *error) {
  dg_run run = {0};
  dg_status status = write_baseline(arguments, &run, error);
  dg_run_free(&run);
  return status;
}

static const dg_option options[] = {
    {"--out", "FILE", "replace this file once all is well, and print nothing", false},
    {"--fold", NULL, "let failing and skipped cases share lines too, for a smaller file", false},
    {0},
};

DG_COMMAND(.name = "baseline", .usage = "DIR [--out FILE]",
           .summary = "Print a run's baseline: each case that did not pass, and which ones did",
           .examples =
               "devgauge baseline out > acme.baseline\n"
               "devgauge baseline out --fold --out acme.baseline",
           .options = options, .min_positional = 1, .max_positional = 1, .run = baseline)
