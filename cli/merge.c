/* `devgauge merge`: the shards of a run, as one run. */
#include "reports/merge.h"

#include <stdio.h>
#include <sys/stat.h>

#include "cli/options.h"
#include "harness/supervise/journal.h"
#include "reports/summary.h"

enum { FLUSH_EVERY = 4096 };

typedef struct merger {
  dg_stored_runs shards;
  dg_merge merge;
  dg_journal *journal;
  uint64_t copied;
} merger;

static dg_status check_apart(const dg_strings *folders, const char *out, dg_error *error) {
  struct stat target;
  struct stat source;
  if (stat(out, &target) != 0) return DG_OK;
  for (size_t i = 0; i < folders->count; i++) {
    if (stat(folders->items[i], &source) != 0 || source.st_dev != target.st_dev ||
        source.st_ino != target.st_ino)
      continue;
    return DG_FAIL(error, DG_BAD_INPUT, "--out %s is one of the folders to merge; choose another",
                   out);
  }
  return DG_OK;
}

/* A shard that is named as --out by mistake is an input, and stays sound. An earlier merge that a
 * glob caught does not. */
static void supersede(const dg_arguments *arguments) {
  const char *out = dg_argument(arguments, "--out");
  dg_run run = {0};
  dg_error ignored;
  bool is_shard = out && check_apart(&arguments->positional, out, &ignored) != DG_OK &&
                  dg_run_read(out, &run, &ignored) == DG_OK && run.selection.shards > 1;
  dg_run_free(&run);
  if (!is_shard) dg_options_supersede(arguments);
}

static dg_status copy_record(void *user, const dg_record *record, dg_error *error) {
  merger *state = user;
  dg_journal_add(state->journal, record);
  return ++state->copied % FLUSH_EVERY ? DG_OK : dg_journal_flush(state->journal, false, error);
}

static dg_status write_merged(merger *state, const char *out, dg_error *error) {
  dg_run *run = &state->merge.run;
  bool complete = run->complete;
  run->complete = false;
  DG_TRY(dg_journal_open(out, &state->journal, error));
  DG_TRY(dg_journal_begin(state->journal, run, error));
  DG_TRY(dg_other_cases_write(out, &state->merge.others, false, error));
  for (size_t i = 0; i < state->shards.count; i++)
    DG_TRY(dg_stored_run_read(&state->shards.items[i], copy_record, state, error));
  run->complete = complete;
  return dg_journal_finish(state->journal, run, error);
}

static dg_status merge_shards(const dg_arguments *arguments, merger *state, dg_error *error) {
  const char *out = NULL;
  DG_TRY(dg_argument_required(arguments, "--out", &out, error));
  DG_TRY(check_apart(&arguments->positional, out, error));
  DG_TRY(dg_stored_runs_load(&arguments->positional, arguments->arena, &state->shards, error));
  DG_TRY(dg_merge_describe(&state->shards, &state->merge, error));
  fputs(dg_text_string(&state->merge.warnings), stderr);
  DG_TRY(write_merged(state, out, error));
  dg_text summary = {0};
  dg_run_summarise(&state->merge.run, &summary);
  printf("%s: %s", state->merge.run.device, dg_text_string(&summary));
  dg_text_free(&summary);
  if (state->merge.run.complete) return DG_OK;
  return DG_FAIL(error, DG_UNEXPECTED, "the run in %s is incomplete: %s", out,
                 dg_text_string(&state->merge.shortfall));
}

static dg_status merge(const dg_arguments *arguments, dg_error *error) {
  merger state = {0};
  dg_status status = merge_shards(arguments, &state, error);
  dg_journal_close(state.journal);
  dg_merge_free(&state.merge);
  dg_stored_runs_free(&state.shards);
  return status;
}

static const dg_option options[] = {
    {"--out", "DIR", "the folder for the whole run", false},
    {0},
};

DG_COMMAND(.name = "merge", .usage = "DIR... --out DIR",
           .summary = "Join the shards of a run; exits 1 if one is missing or incomplete",
           .examples = "devgauge merge shards/* --out out", .options = options, .min_positional = 1,
           .max_positional = -1, .prepare = supersede, .run = merge)
