#include "reports/changes.h"

#include <string.h>

#include "reports/cause_text.h"
#include "reports/results.h"

static dg_change change_of_failure(dg_verdict before, dg_verdict now) {
  /* A fallback gave the right answer, so a wrong one in its place is new. */
  bool was_failing =
      dg_verdict_is_attempted(before) && !dg_verdict_is_passing(before) && before != DG_FALLBACK;
  if (!was_failing) return DG_NEW_FAILURE;
  return now == DG_CRASH || now == DG_TIMEOUT ? DG_NOW_FATAL : DG_OTHER_STATUS;
}

/* What the device did, whatever a rule expected; xfail when that is not known. */
static dg_verdict behaviour(dg_standing standing) {
  return standing.failure == DG_PASS ? standing.status : standing.failure;
}

/* A rule makes a failure expected. It does not excuse one that has grown worse. */
static dg_change change_under_rule(dg_standing before, dg_verdict now) {
  dg_verdict was = behaviour(before);
  if (now != DG_XFAIL && now != was && dg_verdict_is_failure(was))
    return change_of_failure(was, now);
  return before.status == DG_XFAIL ? DG_UNCHANGED : DG_OTHER_STATUS;
}

dg_change dg_change_of(const dg_standing *before, const dg_record *now, bool allow_fallback) {
  if (now->status == DG_ERROR || now->status == DG_NOT_RUN) return DG_NOT_JUDGED;
  bool passes = dg_verdict_is_passing(now->status);
  bool fails = !passes && dg_record_is_unexpected(now, allow_fallback);
  if (!before) return fails ? DG_ADDED_FAILURE : DG_ADDED;
  if (dg_verdict_is_passing(before->status) && !fails)
    return passes ? DG_UNCHANGED : DG_NOT_PASSING;
  if (now->status == DG_XFAIL) return change_under_rule(*before, behaviour(dg_standing_of(now)));
  if (before->status == now->status) return DG_UNCHANGED;
  if (passes) return DG_FIXED;
  if (!fails || behaviour(*before) == now->status) return DG_OTHER_STATUS;
  return change_of_failure(behaviour(*before), now->status);
}

typedef struct finder {
  const dg_baseline *baseline;
  const dg_run *run;
  dg_changes *changes;
  dg_ids seen;  /* the run's cases, and those that it left to others */
  dg_ids kin;   /* the run's "suite/name" prefixes, and its ids less their backends */
  dg_ids worse; /* the regressions that have a failure to show */
  bool shallow; /* the baseline holds cases of a greater depth */
  bool blind;   /* the cases of the other shards are not known */
  uint64_t unknown;
  uint64_t kindless; /* xfails whose kind the run knows, and the baseline does not */
  dg_arena scratch;
} finder;

/* A standing is NULL where the case is absent. */
static void keep(dg_changes *changes, dg_change change, const char *id, const dg_standing *before,
                 const dg_standing *after) {
  changes->regressions += dg_change_is_regression(change);
  if (changes->of[change].count++ >= changes->most) return;
  dg_arena *arena = &changes->arena;
  const char *line = dg_arena_printf(arena, "%s: %s -> %s", id,
                                     before ? dg_standing_name(*before, arena) : "absent",
                                     after ? dg_standing_name(*after, arena) : "absent");
  DG_PUSH(arena, &changes->of[change].lines, line);
}

static uint64_t prefix_hash(const char *id, size_t length) { return dg_hash(0, id, length) | 1; }

static uint64_t hash_less_backend(const char *id) {
  return prefix_hash(id, dg_id_parse(id).stem_end);
}

static dg_status compare_record(void *user, const dg_record *record, dg_error *error) {
  (void)error;
  finder *state = user;
  uint64_t hash = dg_id_hash(record->id);
  dg_ids_put(&state->seen, hash, 0);
  if (state->run->selection.ops.count > 0)
    dg_ids_put(&state->kin, prefix_hash(record->id, dg_id_parse(record->id).name_end), 0);
  if (state->shallow) dg_ids_put(&state->kin, hash_less_backend(record->id), 0);

  dg_standing before = {0};
  dg_standing now = dg_standing_of(record);
  bool known = dg_baseline_standing(state->baseline, hash, &before);
  state->changes->compared += known;
  state->kindless += behaviour(before) == DG_XFAIL && now.failure != DG_PASS;
  bool allow_fallback = state->run->tally.allow_fallback;
  dg_change change = dg_change_of(known ? &before : NULL, record, allow_fallback);
  if (change == DG_UNCHANGED) return DG_OK;
  keep(state->changes, change, record->id, known ? &before : NULL, &now);
  bool ran = dg_verdict_is_attempted(record->status) || record->status == DG_ERROR;
  if (dg_change_is_regression(change) && ran) dg_ids_put(&state->worse, hash, 0);
  return DG_OK;
}

static bool is_among(const void *ids, const dg_record *record) {
  return dg_ids_get(ids, dg_id_hash(record->id)) >= 0;
}

/* A baseline holds only ids, so the rest of the case is read from its id. */
static bool is_selected(finder *state, const char *id) {
  dg_arena_reset(&state->scratch);
  dg_id parts = dg_id_parse(id);
  dg_selection selection = state->run->selection;
  if (dg_ids_get(&state->kin, prefix_hash(id, parts.name_end)) >= 0 ||
      dg_selection_has_op(&selection, dg_span_copy(parts.name, &state->scratch))) {
    selection.ops.count = 0;
  }
  dg_case test = {.id = id,
                  .suite = dg_span_copy(parts.suite, &state->scratch),
                  .op = dg_span_copy(dg_id_base_name(&parts), &state->scratch),
                  .dtype = parts.dtype};
  return dg_selection_has(&selection, &test);
}

static void look_for(void *user, const char *id) {
  finder *state = user;
  uint64_t hash = dg_id_hash(id);
  if (dg_ids_get(&state->seen, hash) >= 0 || !is_selected(state, id)) return;
  dg_ids_put(&state->seen, hash, 0);
  dg_standing before = {0};
  dg_baseline_standing(state->baseline, hash, &before);
  bool passed = dg_verdict_is_passing(before.status);
  /* A test that ran on another backend is of the run's depth. */
  bool may_be_deeper = state->shallow && dg_ids_get(&state->kin, hash_less_backend(id)) < 0;
  if (state->blind || may_be_deeper) {
    state->unknown += passed;
    return;
  }
  keep(state->changes, passed ? DG_GONE : DG_REMOVED, id, &before, NULL);
}

static dg_status find_absent(finder *state, const char *folder, dg_error *error) {
  bool found = false;
  DG_TRY(dg_other_cases_read(folder, &state->seen, &found, error));
  const dg_ids *seen = &state->seen;
  for (size_t i = 0; found && i < seen->capacity; i++) {
    state->changes->elsewhere +=
        seen->hashes[i] && dg_ids_get(&state->baseline->cases, seen->hashes[i]) >= 0;
  }
  if (found) state->changes->elsewhere -= state->changes->compared;
  state->blind = !found && state->run->selection.shards > 1;
  dg_baseline_each(state->baseline, look_for, state);
  if (state->unknown == 0) return DG_OK;
  dg_text_printf(
      &state->changes->notes,
      "note: %" PRIu64 " cases that passed before are not in this run; %s\n", state->unknown,
      state->blind ? "without " DG_OTHER_CASES_FILE " they are taken to be in other shards"
      : state->run->selection.level ? "they are taken to be outside the level"
                                    : "they are taken to be of a greater depth");
  return DG_OK;
}

static void note_difference(dg_text *notes, const char *what, const char *before, const char *now) {
  if (before && now && !dg_equal(before, now))
    dg_text_printf(notes, "note: %s was %s, and is now %s\n", what, before, now);
}

/* Whether the baseline may have cases that the run's depth or level does not. */
static bool holds_more(finder *state) {
  const dg_baseline *baseline = state->baseline;
  const dg_selection *selection = &state->run->selection;
  dg_depth depth = selection->depth;
  dg_level level = DG_NO_LEVEL;
  if (!selection->level)
    return baseline->depth && dg_depth_parse(baseline->depth, &depth) && selection->depth < depth;
  const char *version = dg_arena_printf(&state->scratch, "%d", selection->level_version);
  note_difference(&state->changes->notes, "the levels' version", baseline->level_version, version);
  return !dg_level_parse(baseline->level, &level) || selection->level < level ||
         !dg_equal(baseline->level_version, version);
}

dg_status dg_changes_find(const dg_baseline *baseline, const dg_run *run, const char *folder,
                          dg_changes *changes, dg_error *error) {
  note_difference(&changes->notes, "the device", baseline->device, run->device);
  note_difference(&changes->notes, "devgauge", baseline->devgauge_version, run->devgauge_version);
  note_difference(&changes->notes, "torch", baseline->torch_version, run->torch_version);
  finder state = {.baseline = baseline, .run = run, .changes = changes};
  state.shallow = holds_more(&state);
  dg_status status = dg_results_read(folder, run->complete, compare_record, &state, error);
  if (status == DG_OK && dg_run_unreported(run) == 0) status = find_absent(&state, folder, error);
  if (status == DG_OK && state.worse.count > 0)
    status = dg_run_causes_of(folder, run, is_among, &state.worse, &changes->causes, error);
  changes->known = baseline->cases.count;
  if (state.kindless > 0) {
    dg_text_printf(&changes->notes,
                   "note: the kind of failure under %" PRIu64
                   " xfails was not kept, so a new crash there is not seen; write the baseline "
                   "again\n",
                   state.kindless);
  }
  dg_ids_free(&state.seen);
  dg_ids_free(&state.kin);
  dg_ids_free(&state.worse);
  dg_arena_free(&state.scratch);
  return status;
}

dg_status dg_changes_between(const dg_stored_run *before, const dg_stored_run *after,
                             dg_changes *changes, dg_error *error) {
  dg_text text = {0};
  dg_baseline baseline = {0};
  dg_status status = dg_baseline_format(before->run, before->folder, true, &text, error);
  if (status == DG_OK) status = dg_baseline_parse(&text, before->folder, &baseline, error);
  dg_text_free(&text);
  if (status == DG_OK)
    status = dg_changes_find(&baseline, after->run, after->folder, changes, error);
  dg_baseline_free(&baseline);
  return status;
}

bool dg_changes_share_nothing(const dg_changes *changes, const dg_run *run) {
  return run->complete && run->planned > 0 && changes->compared + changes->elsewhere == 0;
}

const char *dg_change_title(dg_change change) {
  static const char *const titles[DG_UNCHANGED] = {
      [DG_NEW_FAILURE] = "New failures",
      [DG_NOW_FATAL] = "Known failures that now crash or hang",
      [DG_NOT_PASSING] = "Passed before, and no longer counted as passing",
      [DG_GONE] = "Passed before, and now gone",
      [DG_ADDED_FAILURE] = "Failures in added cases",
      [DG_NOT_JUDGED] = "Errors, and cases that did not run",
      [DG_FIXED] = "Fixed",
      [DG_OTHER_STATUS] = "Still not passing, with another status",
      [DG_ADDED] = "Added cases with nothing unexpected",
      [DG_REMOVED] = "Removed cases that did not pass",
  };
  return titles[change];
}

void dg_changes_describe(dg_changes *changes, const dg_run *run, dg_text *text) {
  dg_causes_report(&changes->causes, run, "regression", changes->most == SIZE_MAX, text);
  for (int change = 0; change < DG_UNCHANGED; change++) {
    uint64_t count = changes->of[change].count;
    dg_strings *lines = &changes->of[change].lines;
    if (count == 0) continue;
    dg_text_printf(text, "%s (%" PRIu64 ")\n", dg_change_title((dg_change)change), count);
    dg_strings_sort(lines);
    for (size_t i = 0; i < lines->count; i++) dg_text_printf(text, "  %s\n", lines->items[i]);
    if (count > lines->count)
      dg_text_printf(text, "  ... and %" PRIu64 " more\n", count - lines->count);
  }
  dg_text_add(text, dg_text_string(&changes->notes));
}

void dg_changes_free(dg_changes *changes) {
  dg_causes_free(&changes->causes);
  dg_text_free(&changes->notes);
  dg_arena_free(&changes->arena);
  *changes = (dg_changes){0};
}
