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
  dg_strings objections; /* why the gate is not met */
  dg_arena arena;
} judge;

#define OBJECT(state, ...) \
  DG_PUSH(&(state)->arena, &(state)->objections, dg_arena_printf(&(state)->arena, __VA_ARGS__))

static const char *plural(uint64_t count) { return count == 1 ? "" : "s"; }

static bool has_minimum(const dg_minimums *minimums, const char *suite, dg_measure measure) {
  for (size_t i = 0; i < minimums->count; i++) {
    if (minimums->items[i].measure == measure && dg_equal(minimums->items[i].suite, suite))
      return true;
  }
  return false;
}

/* The first minimum given for a suite and a measure is the one that holds. */
static void add_minimum(judge *state, dg_minimum minimum) {
  if (!has_minimum(&state->minimums, minimum.suite, minimum.measure))
    DG_PUSH(&state->arena, &state->minimums, minimum);
}

static void add_profile_minimums(judge *state, const json_t *object, const char *suite) {
  const json_t *pass = json_object_get(object, "min_pass");
  const json_t *coverage = json_object_get(object, "min_coverage");
  if (json_is_number(pass))
    add_minimum(state, (dg_minimum){suite, DG_PASS_RATE, json_number_value(pass)});
  if (json_is_number(coverage))
    add_minimum(state, (dg_minimum){suite, DG_COVERAGE, json_number_value(coverage)});
}

static void gather_minimums(judge *state) {
  for (size_t i = state->gate->minimums.count; i-- > 0;)
    add_minimum(state, state->gate->minimums.items[i]);
  if (!state->gate->use_profile) return;
  const json_t *gate = json_object_get(state->run->profile, "gate");
  add_profile_minimums(state, gate, NULL);
  const dg_tally *tally = &state->run->tally;
  for (size_t i = 0; i < tally->parts.count; i++) {
    const char *suite = tally->parts.items[i].suite;
    add_profile_minimums(state, json_object_get(json_object_get(gate, "suites"), suite), suite);
  }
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
  if (state->gate->baseline || has_minimum(&state->minimums, NULL, DG_PASS_RATE) ||
      has_minimum(&state->minimums, suite, DG_PASS_RATE)) {
    return true;
  }
  const dg_minimums *flags = &state->gate->minimums;
  return has_minimum(flags, NULL, DG_COVERAGE) || has_minimum(flags, suite, DG_COVERAGE);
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
    OBJECT(state, DG_INCOMPLETE_FORMAT, total->of[DG_NOT_RUN], total->planned);
  uint64_t errors = total->of[DG_ERROR];
  if (errors > 0)
    OBJECT(state, "%" PRIu64 " error%s in devgauge or the reference", errors, plural(errors));
  gather_minimums(state);
  for (size_t i = 0; i < state->minimums.count; i++)
    check_minimum(state, &state->minimums.items[i]);
  return state->gate->baseline ? check_baseline(state, error) : check_unexpected(state, error);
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
    for (size_t i = 0; i < state.objections.count; i++)
      dg_text_printf(findings, "gate not met: %s\n", state.objections.items[i]);
    if (state.objections.count == 0) dg_text_add(findings, "gate met\n");
    if (state.objections.count > 0)
      status = run->tally.total.attempted > 0 ? DG_UNEXPECTED : DG_EMPTY;
  }
  dg_groups_free(&state.unexpected);
  dg_arena_free(&state.arena);
  return status;
}
