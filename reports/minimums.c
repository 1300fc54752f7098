#include "reports/minimums.h"

#include <string.h>

#include "base/match.h"

bool dg_minimums_have(const dg_minimums *minimums, const char *suite, dg_measure measure) {
  for (size_t i = 0; i < minimums->count; i++) {
    if (minimums->items[i].measure == measure && dg_equal(minimums->items[i].suite, suite))
      return true;
  }
  return false;
}

void dg_minimums_add(dg_minimums *minimums, dg_minimum minimum, dg_arena *arena) {
  if (!dg_minimums_have(minimums, minimum.suite, minimum.measure))
    DG_PUSH(arena, minimums, minimum);
}

static void add_object(dg_minimums *minimums, const json_t *object, const char *suite,
                       dg_arena *arena) {
  const json_t *pass = json_object_get(object, "min_pass");
  const json_t *coverage = json_object_get(object, "min_coverage");
  if (json_is_number(pass))
    dg_minimums_add(minimums, (dg_minimum){suite, DG_PASS_RATE, json_number_value(pass)}, arena);
  if (json_is_number(coverage))
    dg_minimums_add(minimums, (dg_minimum){suite, DG_COVERAGE, json_number_value(coverage)}, arena);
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

dg_status dg_minimums_add_profile(dg_minimums *minimums, const dg_run *run, dg_arena *arena,
                                  dg_text *notes, dg_error *error) {
  const json_t *gate = json_object_get(run->profile, "gate");
  add_object(minimums, gate, NULL, arena);
  const char *suite = NULL;
  json_t *object = NULL;
  json_object_foreach(json_object_get(gate, "suites"), suite, object) {
    if (dg_tally_suite(&run->tally, suite)) {
      add_object(minimums, object, suite, arena);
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
    dg_text_printf(text, "%s%s%s%s %.15g%%%s",
                   i ? ", " : "minimums: ", minimum->suite ? minimum->suite : "",
                   minimum->suite ? " " : "", dg_measure_name(minimum->measure), minimum->percent,
                   i + 1 == minimums->count ? "\n" : "");
  }
  for (size_t i = 0; i < minimums->count; i++) {
    double percent = minimums->items[i].percent;
    if (percent <= 0 || percent > 1) continue;
    dg_text_printf(text, "warning: a minimum of %.15g is %.15g%%; for %.10g%%, write %.10g\n",
                   percent, percent, 100 * percent, 100 * percent);
  }
}
