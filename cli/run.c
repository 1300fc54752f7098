/* `devgauge run`: runs the selection on a device, and says how it went. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "cli/options.h"
#include "cli/progress.h"
#include "harness/ops/excluded.h"
#include "harness/plan/order.h"
#include "harness/supervise/planned_cases.h"
#include "harness/supervise/resume.h"
#include "reports/gate.h"
#include "reports/summary.h"

static const double LONGEST_TIMEOUT = 7 * 24 * 3600, LONGEST_BUDGET = 365 * 24 * 3600;
static const double CLOSING_SECONDS_A_CASE = 6e-6, BUSIEST = 4;

typedef struct session {
  const dg_arguments *arguments;
  dg_context context;
  dg_plan plan;
  dg_baseline baseline;
  dg_run run;
  dg_supervision supervision;
  bool folder_is_temporary, failures_shown;
} session;

static volatile sig_atomic_t interrupted;

static void note_interruption(int number) { interrupted = number; }

/* A second signal of one kind ends the command at once; its workers follow it. */
static void catch_signals(void) {
  static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
  struct sigaction action = {.sa_handler = note_interruption,
                             .sa_flags = SA_RESETHAND | SA_RESTART};
  for (size_t i = 0; i < DG_COUNT(numbers); i++) {
    if (numbers[i] != SIGHUP || signal(SIGHUP, SIG_IGN) != SIG_IGN)
      sigaction(numbers[i], &action, NULL);
  }
  /* A closed pipe or a limit on file size must not cost the results. */
  signal(SIGPIPE, SIG_IGN);
  signal(SIGXFSZ, SIG_IGN);
  signal(SIGCHLD, SIG_DFL);
}

static void echo(const char *bytes, size_t length) { fwrite(bytes, 1, length, stderr); }

static dg_status read_labels(const dg_arguments *arguments, dg_strings *labels, dg_error *error) {
  *labels = dg_argument_all(arguments, "--label");
  for (size_t i = 0; i < labels->count; i++) {
    const char *label = labels->items[i];
    if (label[0] == '=' || !strchr(label, '=')) {
      return DG_FAIL(error, DG_BAD_INPUT, "--label takes KEY=VALUE, not '%s'", label);
    }
  }
  return DG_OK;
}

static dg_status read_options(session *self, dg_error *error) {
  const dg_arguments *arguments = self->arguments;
  dg_supervision *supervision = &self->supervision;
  dg_pool *pool = supervision->pool = DG_NEW(arguments->arena, dg_pool, 1);
  double budget = 0;
  DG_TRY(dg_argument_number(arguments, "--budget", 0.01, LONGEST_BUDGET, &budget, error));
  if (budget > 0) pool->budget_ends = dg_now() + budget;
  uint64_t jobs = 0;
  DG_TRY(dg_argument_whole(arguments, "--jobs", 1, INT32_MAX, &jobs, error));
  pool->jobs = (int)jobs;
  DG_TRY(dg_argument_number(arguments, "--timeout", 0.01, LONGEST_TIMEOUT, &pool->timeout, error));
  DG_TRY(read_labels(arguments, &self->run.labels, error));
  supervision->folder = dg_argument(arguments, "--out");
  supervision->resume = dg_argument(arguments, "--resume");
  pool->echo = dg_argument(arguments, "--verbose") ? echo : NULL;
  if (supervision->resume && !supervision->folder) {
    return DG_FAIL(error, DG_BAD_INPUT, "--resume needs the run's folder: --out DIR");
  }
  const char *baseline = dg_argument(arguments, "--baseline");
  if (baseline) supervision->baseline = &self->baseline;
  return baseline ? dg_baseline_read(baseline, &self->baseline, error) : DG_OK;
}

static dg_status make_temporary_folder(session *self, dg_error *error) {
  DG_TRY(dg_folder_make_temporary(self->arguments->arena, &self->supervision.folder, error));
  self->folder_is_temporary = true;
  return DG_OK;
}

static void remove_temporary_folder(const char *folder, dg_arena *arena) {
  static const char *const names[] = {DG_RUN_FILE, DG_RESULTS_FILE, DG_JUNIT_FILE,
                                      DG_OTHER_CASES_FILE};
  for (size_t i = 0; i < DG_COUNT(names); i++) {
    unlink(dg_arena_printf(arena, "%s/%s", folder, names[i]));
  }
  dg_state_remove(dg_arena_printf(arena, "%s/" DG_STATE_FOLDER, folder));
  rmdir(folder);
}

/* Gives the gate's verdict. */
static dg_status summarise(const session *self, dg_error *error) {
  const dg_supervision *supervision = &self->supervision;
  dg_gate gate = {.baseline = supervision->baseline, .use_profile = supervision->baseline != NULL};
  dg_text text = {0};
  dg_status verdict = dg_gate_judge(&gate, &self->run, supervision->folder, &text, error);
  if (self->failures_shown && self->plan.count == 1 && !gate.baseline) {
    dg_text_clear(&text); /* it would only repeat the one failure */
  } else if (self->failures_shown) {
    puts("==== summary ====\n");
  }
  bool lists_causes = text.length > 0 && self->failures_shown && !self->folder_is_temporary;
  if (text.length) dg_text_add(&text, "\n");
  dg_run_summarise(&self->run, &text);
  if (lists_causes) {
    dg_text_add(&text, "for the evidence, bug reports and rules: devgauge causes ");
    dg_text_add_shell_word(&text, supervision->folder);
    dg_text_add(&text, "\n");
  }
  if (supervision->resume) {
    const dg_counts *total = &self->run.tally.total;
    dg_text_printf(&text, "--resume kept %" PRIu64 " results, and ran %" PRIu64 " cases\n",
                   self->run.kept, total->planned - total->of[DG_NOT_RUN] - self->run.kept);
  }
  fputs(dg_text_string(&text), stdout);
  printf("%s took %.1f s; ", self->run.device, self->run.seconds);
  if (self->folder_is_temporary) {
    puts("use --out DIR to keep the results");
  } else {
    printf("the results are in %s\n", supervision->folder);
  }
  dg_text_free(&text);
  return verdict;
}

static dg_status conclude(const session *self, dg_status status, dg_error *error) {
  if (status == DG_OK && self->plan.count == 0) {
    return dg_fail_empty_selection(&self->context.environment, error);
  }
  if (status == DG_OK) return summarise(self, error);
  bool has_results = self->run.tally.total.attempted > 0;
  dg_error ignored;
  if (has_results) summarise(self, &ignored);
  fflush(stdout);
  if (status == DG_UNEXPECTED && self->supervision.pool->out_of_time) {
    fputs(self->folder_is_temporary
              ? "The run is not complete. With --out DIR, --resume could go on from here.\n"
              : "The run is not complete. The same command with --resume goes on from here.\n",
          stderr);
    return has_results ? status : DG_EMPTY;
  }
  if (status != DG_BAD_INPUT && !self->folder_is_temporary &&
      (has_results || status == DG_SYSTEM)) {
    fputs("The run is not complete. The same command with --resume finishes it.\n", stderr);
  }
  return status;
}

/* Recording, counting and writing out the cases that are left takes less than planning them did,
 * on a busy machine too. The bounds allow for planning that had to fill the cache. */
static double closing_seconds(const dg_plan *plan, double planning_seconds) {
  double least = CLOSING_SECONDS_A_CASE * (double)plan->count;
  return fmin(fmax(planning_seconds, least), BUSIEST * least);
}

static dg_status run_session(session *self, dg_error *error) {
  double began = dg_now();
  dg_supervision *supervision = &self->supervision;
  DG_TRY(read_options(self, error));
  self->context.environment.cpu_wrong = &self->run.cpu_wrong;
  DG_TRY(dg_options_plan(self->arguments, &self->context, &self->plan, error));
  self->context.environment.cpu_wrong = NULL;
  self->run.rerun_options = dg_options_to_repeat(self->arguments, self->context.registry);
  dg_run_describe(&self->run, &self->context, &self->plan);
  dg_pool *pool = supervision->pool;
  if (pool->timeout == 0) pool->timeout = self->context.profile->timeout;
  catch_signals();
  if (!supervision->folder) DG_TRY(make_temporary_folder(self, error));
  DG_TRY(dg_journal_open(supervision->folder, &supervision->journal, error));

  dg_display display = dg_display_open(&self->run, !pool->echo);
  supervision->context = &self->context;
  supervision->plan = &self->plan;
  dg_arena *arena = self->arguments->arena;
  supervision->order = dg_argument(self->arguments, "--in-order")
                           ? dg_order_as_given(&self->plan, self->context.selection.cases, arena)
                           : dg_order_by_importance(&self->plan, arena);
  if (pool->budget_ends > 0) pool->budget_ends -= closing_seconds(&self->plan, dg_now() - began);
  supervision->hooks = &dg_planned_cases;
  pool->interrupted = &interrupted;
  supervision->show_progress = dg_display_progress;
  supervision->show_failure = supervision->show_amended = dg_display_failure;
  supervision->user = &display;
  dg_status status = dg_supervise(supervision, &self->run, error);
  dg_display_close(&display);
  supervision->user = NULL;
  self->failures_shown = display.failures > 0;
  return conclude(self, status, error);
}

static dg_status run(const dg_arguments *arguments, dg_error *error) {
  session self = {.arguments = arguments};
  dg_status status = run_session(&self, error);
  dg_journal_close(self.supervision.journal);
  if (self.folder_is_temporary) remove_temporary_folder(self.supervision.folder, arguments->arena);
  dg_run_free(&self.run);
  dg_baseline_free(&self.baseline);
  dg_plan_free(&self.plan);
  dg_context_close(&self.context);
  if (interrupted) {
    /* Ending by the signal tells a calling shell to stop too. */
    fflush(NULL);
    fputs("devgauge: interrupted\n", stderr);
    raise(interrupted);
    return DG_UNEXPECTED;
  }
  return status;
}

static const dg_option options[] = {
    {"--device", "NAME", "the profile", false},
    {"--out", "DIR", "where to write results.jsonl, run.json and junit.xml", false},
    {"--jobs", "N", "workers (default: a core each), up to workers_per_device a device", false},
    {"--timeout", "SECONDS", "the limit for one case (default: the profile's)", false},
    {"--budget", "SECONDS", "stop within this time; the most important cases go first", false},
    {"--in-order", NULL, "run the cases in the order of --case, or else as listed", false},
    {"--resume", NULL, "finish the run in --out, keeping its results", false},
    {"--baseline", "FILE", "fail only on what is worse than this baseline", false},
    {"--label", "KEY=VALUE", "recorded in run.json", true},
    {"--verbose", NULL, "show what the workers print", false},
    {0},
};

DG_COMMAND(.name = "run", .usage = "--device NAME --out DIR [OPTION...]",
           .summary = "Run the selected cases on a device",
           .examples =
               "devgauge run --device sim --depth smoke --out out\n"
               "devgauge run --device acme --registry acme.yaml --op add,mm --dtype float16\n"
               "devgauge run --device hpu --shard 2/8 --baseline hpu.baseline --out out --resume",
           .options = options, .groups = DG_REGISTRY_OPTIONS | DG_SELECTION_OPTIONS,
           .prepare = dg_options_supersede, .run = run)
