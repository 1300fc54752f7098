#include "harness/ops/inquiry.h"

#include <string.h>

#include "base/process.h"
#include "opinfo/scenario_list.h"

enum { SMALL_CALL = 1 << 13 }; /* elements */

dg_inquiry dg_inquiry_open(dg_judge *judge, const dg_scenario *failed, const char *text,
                           const dg_observation *seen) {
  dg_inquiry q = {.judge = judge,
                  .failed = failed,
                  .form = failed->form,
                  .footprint = judge->reference.footprint};
  q.followed = dg_failure_of(seen, judge->device->profile, &q.arena);
  char *rest = NULL;
  for (char *word = strtok_r(dg_arena_strdup(&q.arena, text), ",", &rest); word;
       word = strtok_r(NULL, ",", &rest)) {
    if (!dg_equal(word, "dense")) DG_PUSH(&q.arena, &q.words, word);
  }
  return q;
}

const char *dg_inquiry_text(dg_inquiry *q, size_t index, const char *word) {
  const char *text = "";
  for (size_t i = 0; i < q->words.count; i++) {
    const char *next = i == index ? word : q->words.items[i];
    if (*next) text = dg_arena_printf(&q->arena, "%s%s%s", text, *text ? "," : "", next);
  }
  return *text ? text : "dense";
}

static bool parse(const dg_inquiry *q, dg_form_kind form, dg_dtype dtype, const char *text,
                  dg_scenario *scenario) {
  dg_error error;
  *scenario = dg_scenario_plain(q->failed->spec.row, form, dtype, q->failed->spec.seed);
  scenario->aligned = q->aligned;
  return dg_scenario_apply(scenario, text, &error) == DG_OK;
}

dg_input_spec dg_inquiry_spec(dg_inquiry *q, size_t index, const char *word) {
  dg_scenario scenario;
  const char *text = dg_inquiry_text(q, index, word);
  bool valid = parse(q, q->form, q->failed->spec.dtype, text, &scenario);
  return valid ? scenario.spec : (dg_input_spec){0};
}

bool dg_inquiry_is_size(const dg_inquiry *q, size_t index) {
  const dg_input_spec *spec = &q->failed->spec;
  const char *word = q->words.items[index];
  const size_t length = strcspn(word, "=");
  if (!word[length] || word[length + 1] < '0' || word[length + 1] > '9') return false;
  if (dg_input_spec_has_choice(spec, word)) return false;
  for (size_t i = 0; i < dg_row_dim_count(spec->row); i++) {
    const char *name = dg_row_dim(spec->row, i)->name;
    if (strlen(name) == length && strncmp(name, word, length) == 0) return true;
  }
  return dg_starts_with(word, "dims=") || dg_starts_with(word, "total=");
}

dg_failure dg_inquiry_try(dg_inquiry *q, dg_form_kind form, dg_dtype dtype, const char *text) {
  dg_scenario scenario;
  if (!parse(q, form, dtype, text, &scenario)) return (dg_failure){0};
  dg_observation seen = {0};
  const double started = dg_now();
  dg_judge_scenario(q->judge, &scenario, &seen);
  if (dg_input_spec_volume(&scenario.spec) <= SMALL_CALL) {
    q->pace.calls++;
    q->pace.seconds += dg_now() - started;
  }
  dg_failure failure = dg_failure_of(&seen, q->judge->device->profile, &q->arena);
  dg_observation_free(&seen);
  return failure;
}

bool dg_inquiry_follows(const dg_inquiry *q, const dg_failure *failure) {
  const bool special = dg_input_spec_has_special_values(&q->failed->spec);
  return dg_failures_alike(&q->followed, failure, special) ||
         (!q->other.reason && dg_failures_alike(&q->resized, failure, special));
}

static bool replace(dg_inquiry *q, size_t index, const char *word, bool any_extent) {
  const char *text = dg_inquiry_text(q, index, word);
  const dg_input_spec *spec = &q->failed->spec;
  /* What the row leaves out may fail on a sound device. It leaves sizes out for their cost. */
  const bool excluded = !any_extent && dg_row_excludes(spec->row, q->form, spec->dtype, text);
  q->last = excluded ? (dg_failure){0} : dg_inquiry_try(q, q->form, spec->dtype, text);
  bool same = dg_inquiry_follows(q, &q->last) ||
              (any_extent && dg_failures_of_a_kind(&q->last, &q->followed) &&
               !dg_failures_alike(&q->last, &q->other, false));
  /* The nearer its size, the better it tells the two apart. */
  if (!same && any_extent && q->other.reason && q->last.reason) q->other = q->last;
  if (!same) return false;
  if (any_extent) q->resized = q->last;
  if (index < q->words.count) q->words.items[index] = word;
  q->footprint = q->judge->reference.footprint;
  return true;
}

bool dg_inquiry_replace(dg_inquiry *q, size_t index, const char *word) {
  return replace(q, index, word, false);
}

bool dg_inquiry_resize(dg_inquiry *q, size_t index, const char *word) {
  return replace(q, index, word, true);
}
