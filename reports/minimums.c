#include "reports/minimums.h"

#include <string.h>

#include "base/match.h"
#include "reports/scores.h"

const char *dg_minimum_name(int measure) {
  return measure == DG_OPS_SCORE ? "ops" : dg_measure_name((dg_measure)measure);
}

/* NULL for the whole run. */
static const char *scope_of(const dg_minimum *minimum) {
  return minimum->suite ? minimum->suite : dg_level_name(minimum->level);
}

void dg_minimums_add(dg_minimums *minimums, dg_minimum minimum, dg_arena *arena) {
  for (size_t i = 0; i < minimums->count; i++) {
    const dg_minimum *held = &minimums->items[i];
    if (held->measure == minimum.measure && held->level == minimum.level &&
        dg_equal(held->suite, minimum.suite))
      return;
  }
  DG_PUSH(arena, minimums, minimum);
}

/* Why the run does not have the figure; or NULL. */
static const char *why_unmeasured(const dg_minimum *minimum, const dg_run *run, dg_arena *arena) {
  if (minimum->suite && !dg_tally_suite(&run->tally, minimum->suite)) {
    return dg_arena_printf(
        arena, "a minimum is set for the suite '%s', which this run does not hold", minimum->suite);
  }
  if (minimum->level && (minimum->level != run->selection.level || !dg_run_is_whole_level(run))) {
    const char *level = dg_run_level(run, arena);
    return dg_arena_printf(arena, "a minimum is set for the level %s, and this run is %s",
                           scope_of(minimum), level ? level : "of no level");
  }
  const char *why = minimum->measure == DG_OPS_SCORE ? dg_run_why_unscored(run) : NULL;
  return why ? dg_arena_printf(arena, "a minimum is set for the score by op, and %s", why) : NULL;
}

const char *dg_minimum_shortfall(const dg_minimum *minimum, const dg_run *run, dg_arena *arena) {
  const char *why = why_unmeasured(minimum, run, arena);
  if (why) return why;
  const dg_tally *tally = &run->tally;
  const dg_counts *counts = minimum->suite ? dg_tally_suite(tally, minimum->suite) : &tally->total;
  bool by_op = minimum->measure == DG_OPS_SCORE;
  dg_score ops = dg_run_ops(run);
  dg_percent percent = by_op ? dg_percent_of(ops.passing, ops.planned)
                             : dg_counts_percent(counts, (dg_measure)minimum->measure);
  if (percent.value >= minimum->percent) return NULL;
  const char *scope = scope_of(minimum);
  return dg_arena_printf(
      arena, "%s%s%s%s is %s (%" PRIu64 " of %" PRIu64 "), below the minimum of %.15g%%",
      by_op ? "the score by op" : dg_minimum_name(minimum->measure), by_op ? "" : "_percent",
      scope ? " of " : "", scope ? scope : "", percent.text, percent.part, percent.whole,
      minimum->percent);
}

typedef struct profile_reader {
  dg_minimums *minimums;
  const dg_run *run;
  bool has_baseline;
  dg_arena *arena;
  dg_text *notes;
} profile_reader;

static void add_object(const profile_reader *from, const json_t *object, dg_minimum minimum) {
  for (minimum.measure = 0; minimum.measure < DG_MINIMUM_KINDS; minimum.measure++) {
    const char *key = dg_arena_printf(from->arena, "min_%s", dg_minimum_name(minimum.measure));
    const json_t *percent = json_object_get(object, key);
    if (!json_is_number(percent)) continue;
    minimum.percent = json_number_value(percent);
    const char *why = from->has_baseline ? why_unmeasured(&minimum, from->run, from->arena) : NULL;
    if (why) {
      dg_text_printf(from->notes, "note: the profile's %s was not applied: %s\n", key, why);
    } else {
      dg_minimums_add(from->minimums, minimum, from->arena);
    }
  }
}

static void add_levels(const profile_reader *from, const json_t *levels) {
  for (dg_level level = DG_BRINGUP; level <= DG_TRAINING; level++) {
    const json_t *object = json_object_get(levels, dg_level_name(level));
    if (level == from->run->selection.level) {
      add_object(from, object, (dg_minimum){.level = level});
    } else if (object) {
      dg_text_printf(from->notes,
                     "note: the profile's minimums for the level %s were not applied: this run is "
                     "not of it\n",
                     dg_level_name(level));
    }
  }
}

/* Users' own suites have any names, so only a near miss of one that the run holds is refused. */
static dg_status check_spelling(const char *suite, const dg_run *run, dg_error *error) {
  if (dg_strings_contain(&dg_shipped_suites, suite) ||
      dg_strings_contain(&run->selection.suites, suite))
    return DG_OK;
  for (size_t i = 0; i < run->tally.parts.count; i++) {
    const char *held = run->tally.parts.items[i].suite;
    if (!dg_is_misspelling(suite, held)) continue;
    return DG_FAIL(error, DG_BAD_INPUT,
                   "the gate of the profile '%s' names the unknown suite '%s'; did you mean '%s'?",
                   run->device, suite, held);
  }
  return DG_OK;
}

dg_status dg_minimums_add_profile(dg_minimums *minimums, const dg_run *run, bool has_baseline,
                                  dg_arena *arena, dg_text *notes, dg_error *error) {
  const json_t *gate = json_object_get(run->profile, "gate");
  const profile_reader from = {minimums, run, has_baseline, arena, notes};
  add_object(&from, gate, (dg_minimum){0});
  add_levels(&from, json_object_get(gate, "levels"));
  const char *suite = NULL;
  json_t *object = NULL;
  json_object_foreach(json_object_get(gate, "suites"), suite, object) {
    if (dg_tally_suite(&run->tally, suite)) {
      add_object(&from, object, (dg_minimum){.suite = suite});
      continue;
    }
    DG_TRY(check_spelling(suite, run, error));
    dg_text_add(notes, "note: the profile's minimums for '");
    dg_text_add_clean(notes, suite, strlen(suite));
    dg_text_add(notes, "' were not applied: this run holds no such suite\n");
  }
  return DG_OK;
}

void dg_minimums_note_unapplied(const dg_run *run, dg_text *text) {
  if (json_object_size(json_object_get(run->profile, "gate")) == 0) return;
  dg_text_add(text,
              "note: the minimums of the profile's gate were not applied; "
              "`devgauge gate DIR` applies them\n");
}

void dg_minimums_describe(const dg_minimums *minimums, dg_text *text) {
  for (size_t i = 0; i < minimums->count; i++) {
    const dg_minimum *minimum = &minimums->items[i];
    const char *scope = scope_of(minimum);
    dg_text_printf(text, "%s%s%s%s %.15g%%%s", i ? ", " : "minimums: ", scope ? scope : "",
                   scope ? " " : "", dg_minimum_name(minimum->measure), minimum->percent,
                   i + 1 == minimums->count ? "\n" : "");
  }
  for (size_t i = 0; i < minimums->count; i++) {
    double percent = minimums->items[i].percent;
    if (percent <= 0 || percent > 1) continue;
    dg_text_printf(text, "warning: a minimum of %.15g is %.15g%%; for %.10g%%, write %.10g\n",
                   percent, percent, 100 * percent, 100 * percent);
  }
}
