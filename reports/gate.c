#include "reports/gate.h"

#include "model/suite.h"
#include "reports/cause_text.h"
#include "reports/changes.h"
#include "reports/scores.h"
#include "reports/wanted_text.h"

#define MOST_CASES 20
#define MOST_KERNELS 3

typedef struct judge {
  const dg_gate *gate;
  const dg_run *run;
  const char *folder;
  dg_minimums minimums;
  size_t from_flags; /* how many of them, at the start */
  bool falls_short;  /* of one of them */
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
  state->from_flags = state->minimums.count;
  if (gate->use_profile) {
    DG_TRY(dg_minimums_add_profile(&state->minimums, state->run, gate->baseline != NULL,
                                   &state->arena, &state->terms, error));
  } else {
    dg_minimums_note_unapplied(state->run, &state->terms);
  }
  dg_minimums_describe(&state->minimums, &state->terms);
  return DG_OK;
}

static void check_minimums(judge *state) {
  const char *last = NULL;
  for (size_t i = 0; i < state->minimums.count; i++) {
    const char *why = dg_minimum_shortfall(&state->minimums.items[i], state->run, &state->arena);
    if (!why || dg_equal(why, last)) continue;
    OBJECT(state, "%s", why);
    last = why;
  }
  state->falls_short = last != NULL;
}

/* Failures are tolerated only where a flag, or a minimum that they count against, says how many. */
static bool tolerates_failures(const judge *state, const char *suite) {
  for (size_t i = 0; i < state->minimums.count; i++) {
    const dg_minimum *minimum = &state->minimums.items[i];
    if (minimum->suite && !dg_equal(minimum->suite, suite)) continue;
    /* The ops are not of every suite. */
    if (minimum->measure == DG_OPS_SCORE && !dg_suite_named(suite).of_ops) continue;
    if (i < state->from_flags || minimum->measure != DG_COVERAGE) return true;
  }
  return false;
}

/* When a minimum is missed, every failure is to blame. */
static bool is_to_blame(const void *user, const dg_record *record) {
  const judge *state = user;
  if (record->status == DG_NOT_RUN ||
      !dg_record_is_unexpected(record, state->run->tally.allow_fallback))
    return false;
  return record->status == DG_ERROR || state->falls_short ||
         !tolerates_failures(state, record->suite);
}

static dg_status check_unexpected(judge *state, dg_error *error) {
  const dg_tally *tally = &state->run->tally;
  uint64_t count = 0;
  for (size_t i = 0; i < tally->parts.count; i++) {
    const dg_part *part = &tally->parts.items[i];
    if (part->backend || tolerates_failures(state, part->suite)) continue;
    count += part->counts.unexpected - part->counts.of[DG_ERROR] - part->counts.of[DG_NOT_RUN];
  }
  if (count > 0) OBJECT(state, "%" PRIu64 " unexpected result%s", count, plural(count));
  bool objects = count > 0 || tally->total.of[DG_ERROR] > 0 || state->falls_short;
  /* A device that is allowed its fallbacks still has kernels to write. */
  if (!objects && (state->minimums.count > 0 || tally->total.of[DG_FALLBACK] == 0)) return DG_OK;
  dg_causes causes = {0};
  dg_status status =
      dg_run_causes_of(state->folder, state->run, is_to_blame, state, &causes, error);
  dg_causes_report(&causes, state->run, "unexpected result", state->gate->all, state->findings);
  dg_wanted_describe(&causes, state->gate->all ? SIZE_MAX : MOST_KERNELS, state->findings);
  if (causes.wanted.count > 0) dg_text_add(state->findings, "\n");
  dg_causes_free(&causes);
  return status;
}

static dg_status check_baseline(judge *state, dg_error *error) {
  dg_changes changes = {.most = state->gate->all ? SIZE_MAX : MOST_CASES};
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
  dg_changes_describe(&changes, state->run, state->findings);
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
  check_minimums(state);
  return state->gate->baseline ? check_baseline(state, error) : check_unexpected(state, error);
}

static bool judged_a_level(const judge *state) {
  for (size_t i = 0; i < state->minimums.count; i++) {
    if (state->minimums.items[i].level) return true;
  }
  return false;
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
  if (run->selection.level && dg_run_is_narrowed(run))
    dg_text_printf(text, ", by part of the level %s", dg_level_name(run->selection.level));
  const json_t *levels = json_object_get(json_object_get(run->profile, "gate"), "levels");
  if (json_object_size(levels) > 0 && state->gate->use_profile && !judged_a_level(state))
    dg_text_add(text, ", with no level's minimums applied");
  if (baseline && baseline->device && !dg_equal(baseline->device, run->device))
    dg_text_printf(text, ", against the baseline of another device (%s)", baseline->device);
  uint64_t allowed = run->tally.total.unexpected;
  if (allowed > 0)
    dg_text_printf(text, ", allowing %" PRIu64 " unexpected result%s", allowed, plural(allowed));
  dg_text_add(text, "\n");
}

dg_status dg_gate_judge(const dg_gate *gate, const dg_run *run, const char *folder,
                        dg_text *findings, dg_error *error) {
  judge state = {.gate = gate, .run = run, .folder = folder, .findings = findings};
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
  dg_arena_free(&state.arena);
  return status;
}
