#include "reports/gate.h"

#include "reports/changes.h"
#include "reports/results.h"

#define DEFAULT_MOST 20

typedef struct judge {
  const dg_gate *gate;
  const dg_run *run;
  const char *folder;
  size_t most;
  dg_minimums minimums;
  dg_groups unexpected;
  dg_text *findings;
  dg_text terms;         /* lines on what the run was held to */
  dg_strings objections; /* why the gate is not met */
  dg_arena arena;
} judge;

#define OBJECT(state, ...) \
  DG_PUSH(&(state)->arena, &(state)->objections, dg_arena_printf(&(state)->arena, __VA_ARGS__))

static const char *plural(uint64_t count) { return count == 1 ? "" : "s"; }

static dg_status gather_minimums(judge *state, dg_error *error) {
  const dg_gate *gate = state->gate;
  for (size_t i = gate->minimums.count; i-- > 0;)
    dg_minimums_add(&state->minimums, gate->minimums.items[i], &state->arena);
  if (gate->use_profile) {
    DG_TRY(
        dg_minimums_add_profile(&state->minimums, state->run, &state->arena, &state->terms, error));
  } else {
    dg_minimums_note_unapplied(state->run, &state->terms);
  }
  dg_minimums_describe(&state->minimums, &state->terms);
  return DG_OK;
}

static void check_minimum(judge *state, const dg_minimum *minimum) {
  const dg_tally *tally = &state->run->tally;
  const dg_counts *counts = minimum->suite ? dg_tally_suite(tally, minimum->suite) : &tally->total;
  if (!counts) {
    OBJECT(state, "a minimum is set for the suite '%s', which this run does not hold",
           minimum->suite);
    return;
  }
  dg_percent percent = dg_counts_percent(counts, minimum->measure);
  if (percent.value >= minimum->percent) return;
  OBJECT(state, "%s_percent%s%s is %s (%" PRIu64 " of %" PRIu64 "), below the minimum of %.15g%%",
         dg_measure_name(minimum->measure), minimum->suite ? " of " : "",
         minimum->suite ? minimum->suite : "", percent.text, percent.part, percent.whole,
         minimum->percent);
}

/* Failures are tolerated only where a baseline, a flag or the profile's min_pass says how many. */
static bool tolerates_failures(const judge *state, const char *suite) {
  if (state->gate->baseline || dg_minimums_have(&state->minimums, NULL, DG_PASS_RATE) ||
      dg_minimums_have(&state->minimums, suite, DG_PASS_RATE)) {
    return true;
  }
  const dg_minimums *flags = &state->gate->minimums;
  return dg_minimums_have(flags, NULL, DG_COVERAGE) || dg_minimums_have(flags, suite, DG_COVERAGE);
}

static dg_status gather_unexpected(void *user, const dg_record *record, dg_error *error) {
  (void)error;
  judge *state = user;
  if (record->status == DG_NOT_RUN ||
      !dg_record_is_unexpected(record, state->run->tally.allow_fallback))
    return DG_OK;
  if (record->status == DG_ERROR || !tolerates_failures(state, record->suite))
    dg_groups_add(&state->unexpected, record);
  return DG_OK;
}

static dg_status check_unexpected(judge *state, dg_error *error) {
  if (state->run->tally.total.unexpected == 0) return DG_OK;
  DG_TRY(dg_results_read(state->folder, state->run->complete, gather_unexpected, state, error));
  dg_groups_describe(&state->unexpected, state->run, state->most, state->findings);
  uint64_t count = state->unexpected.cases - state->run->tally.total.of[DG_ERROR];
  if (count > 0) OBJECT(state, "%" PRIu64 " unexpected result%s", count, plural(count));
  return DG_OK;
}

static dg_status check_baseline(judge *state, dg_error *error) {
  dg_changes changes = {.most = state->most};
  dg_status status =
      dg_changes_find(state->gate->baseline, state->run, state->folder, &changes, error);
  if (status == DG_OK && dg_changes_share_nothing(&changes, state->run)) {
    dg_changes_free(&changes);
    return DG_FAIL(error, DG_BAD_INPUT,
                   "the baseline has no case in common with this run, so it can judge nothing; "
                   "is it of another suite or selection?");
  }
  dg_text_printf(&state->terms,
                 "judged: %" PRIu64 " of the baseline's %" PRIu64 " cases, and %" PRIu64
                 " that it lacks\n",
                 changes.compared, changes.known,
                 state->run->planned - dg_run_unreported(state->run) - changes.compared);
  dg_groups_describe(&changes.failures, state->run, state->most, state->findings);
  dg_changes_describe(&changes, state->findings);
  if (changes.of[DG_FIXED].count > 0) {
    dg_text_add(state->findings,
                "note: write the baseline again, so that what is fixed stays fixed\n");
  }
  uint64_t count = changes.regressions - changes.of[DG_NOT_JUDGED].count;
  if (count > 0)
    OBJECT(state, "%" PRIu64 " case%s worse than the baseline", count,
           count == 1 ? " is" : "s are");
  dg_changes_free(&changes);
  return status;
}

static dg_status check_run(judge *state, dg_error *error) {
  const dg_counts *total = &state->run->tally.total;
  if (total->attempted == 0) OBJECT(state, "no case was attempted");
  if (!state->run->complete || total->of[DG_NOT_RUN] > 0)
    OBJECT(state, "%s", dg_run_shortfall(state->run, &state->arena));
  uint64_t errors = total->of[DG_ERROR];
  if (errors > 0)
    OBJECT(state, "%" PRIu64 " error%s in devgauge or the reference", errors, plural(errors));
  DG_TRY(gather_minimums(state, error));
  for (size_t i = 0; i < state->minimums.count; i++)
    check_minimum(state, &state->minimums.items[i]);
  return state->gate->baseline ? check_baseline(state, error) : check_unexpected(state, error);
}

/* The last line is what people read, so it says what the verdict does not cover. */
static void say_met(const judge *state) {
  const dg_run *run = state->run;
  const dg_baseline *baseline = state->gate->baseline;
  dg_text *text = state->findings;
  dg_text_add(text, "gate met");
  if (run->selection.shards > 1) {
    dg_text_printf(text, ", by shard %d/%d alone", run->selection.shard, run->selection.shards);
    if (run->planned_in_all)
      dg_text_printf(text, " (%" PRIu64 " of %" PRIu64 " cases)", run->planned,
                     run->planned_in_all);
  }
  if (baseline && baseline->device && !dg_equal(baseline->device, run->device))
    dg_text_printf(text, ", against the baseline of another device (%s)", baseline->device);
  uint64_t allowed = run->tally.total.unexpected;
  if (allowed > 0)
    dg_text_printf(text, ", allowing %" PRIu64 " unexpected result%s", allowed, plural(allowed));
  dg_text_add(text, "\n");
}

dg_status dg_gate_judge(const dg_gate *gate, const dg_run *run, const char *folder,
                        dg_text *findings, dg_error *error) {
  judge state = {.gate = gate,
                 .run = run,
                 .folder = folder,
                 .findings = findings,
                 .most = gate->most ? gate->most : DEFAULT_MOST};
  dg_status status = check_run(&state, error);
  if (status == DG_OK) {
    error->message[0] = '\0';
    dg_text_add(findings, dg_text_string(&state.terms));
    for (size_t i = 0; i < state.objections.count; i++)
      dg_text_printf(findings, "gate not met: %s\n", state.objections.items[i]);
    if (state.objections.count == 0) say_met(&state);
    if (state.objections.count > 0)
      status = run->tally.total.attempted > 0 ? DG_UNEXPECTED : DG_EMPTY;
  }
  dg_text_free(&state.terms);
  dg_groups_free(&state.unexpected);
  dg_arena_free(&state.arena);
  return status;
}
