/* `devgauge diff`: what changed from one run to another. */
#include <stdio.h>

#include "cli/command.h"
#include "reports/changes.h"
#include "reports/series.h"
#include "reports/summary.h"

#define DEFAULT_MOST 100

static void print_changes(const dg_stored_runs *runs, dg_changes *changes) {
  dg_text text = {0};
  for (size_t i = 0; i < runs->count; i++) {
    const dg_run *run = runs->items[i].run;
    dg_text_printf(&text, "%s: %s, %s", runs->items[i].folder, run->device,
                   run->complete ? "" : "incomplete, ");
    dg_run_summarise(run, &text);
  }
  uint64_t count = 0;
  for (int change = 0; change < DG_UNCHANGED; change++) count += changes->of[change].count;
  dg_changes_describe(changes, runs->items[1].run, &text);
  dg_arena arena = {0};
  if (!dg_equal(dg_series_selection(runs->items[0].run, &arena),
                dg_series_selection(runs->items[1].run, &arena)))
    dg_text_add(&text,
                "note: the runs are of different selections, so their scores do not compare\n");
  dg_arena_free(&arena);
  dg_text_printf(&text, "compared: %" PRIu64 " of the first run's %" PRIu64 " cases\n",
                 changes->compared, changes->known);
  printf("%s%" PRIu64 " changed, %" PRIu64 " for the worse\n", dg_text_string(&text), count,
         changes->regressions);
  dg_text_free(&text);
}

static dg_status compare(const dg_arguments *arguments, dg_stored_runs *runs, dg_changes *changes,
                         dg_error *error) {
  DG_TRY(dg_stored_runs_load(&arguments->positional, arguments->arena, runs, error));
  const dg_stored_run *after = &runs->items[1];
  DG_TRY(dg_changes_between(&runs->items[0], after, changes, error));
  if (dg_changes_share_nothing(changes, after->run)) {
    return DG_FAIL(error, DG_BAD_INPUT, "%s and %s have no case in common", runs->items[0].folder,
                   after->folder);
  }
  print_changes(runs, changes);
  return changes->regressions > 0 || !after->run->complete ? DG_UNEXPECTED : DG_OK;
}

static dg_status diff(const dg_arguments *arguments, dg_error *error) {
  dg_stored_runs runs = {0};
  dg_changes changes = {.most = dg_argument(arguments, "--all") ? SIZE_MAX : DEFAULT_MOST};
  dg_status status = compare(arguments, &runs, &changes, error);
  dg_changes_free(&changes);
  dg_stored_runs_free(&runs);
  return status;
}

static const dg_option options[] = {
    {"--all", NULL, "name every cause and case, not only the first of each kind", false},
    {0},
};

DG_COMMAND(.name = "diff", .usage = "A B",
           .summary = "Show what changed from run A to run B; exits 1 if anything got worse",
           .examples =
               "devgauge diff last-night out\n"
               "devgauge diff runs/cuda runs/acme --all",
           .options = options, .min_positional = 2, .max_positional = 2, .run = diff)
