#include "harness/ops/inquiry.h"

#include <math.h>
#include <string.h>

#include "decorators/decide.h"
#include "model/reason.h"

/* The factors within which one fault's count of wrong values, and its error, stay. */
static const double EXTENT_SPREAD = 4, ERROR_SPREAD = 100;

static const char *kind_of(const dg_record *record, dg_arena *arena) {
  dg_text cause = {0};
  dg_record_cause(record, &cause);
  char *kind = dg_arena_strdup(arena, dg_text_string(&cause)), *end = kind;
  for (const char *c = kind; *c; c++) { /* so that shapes of any rank read alike */
    if (*c >= 'a' && *c <= 'z') *end++ = *c;
  }
  *end = '\0';
  dg_text_free(&cause);
  return kind;
}

static dg_try try_of(dg_inquiry *q, const dg_observation *seen) {
  const dg_facts *facts = &seen->facts;
  dg_record record = {0};
  dg_decide(seen, &(dg_disposition){0}, q->judge->device->profile, &q->arena, &record);
  if (record.status != DG_FAILED) return (dg_try){.passed = record.status == DG_PASS};
  bool finite = facts->measured.rtol > 0 || facts->measured.atol > 0;
  return (dg_try){
      .reason = dg_arena_strdup(&q->arena, record.reason ? record.reason : ""),
      .kind = kind_of(&record, &q->arena),
      .wrong = (double)facts->extent.wrong,
      .share = facts->extent.total ? (double)facts->extent.wrong / (double)facts->extent.total : 0,
      .error = finite ? fmin(facts->measured.rtol, 1) : 1};
}

static bool within(double a, double b, double spread) {
  return a == 0 || b == 0 || (a <= b * spread && b <= a * spread);
}

static bool same_kind(const dg_try *a, const dg_try *b) {
  return a->reason && b->reason && dg_equal(a->kind, b->kind);
}

/* A fault spoils about as many values at any size, or else about the same share of them. */
static bool alike(const dg_try *a, const dg_try *b) {
  return same_kind(a, b) && within(a->error, b->error, ERROR_SPREAD) &&
         (within(a->wrong, b->wrong, EXTENT_SPREAD) || within(a->share, b->share, EXTENT_SPREAD));
}

dg_inquiry dg_inquiry_open(dg_judge *judge, const dg_scenario *failed, const char *text,
                           const dg_observation *seen) {
  dg_inquiry q = {.judge = judge, .failed = failed, .footprint = judge->reference.footprint};
  q.followed = try_of(&q, seen);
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
  return dg_scenario_apply(scenario, text, &error) == DG_OK;
}

dg_input_spec dg_inquiry_spec(dg_inquiry *q, size_t index, const char *word) {
  dg_scenario scenario;
  const char *text = dg_inquiry_text(q, index, word);
  bool valid = parse(q, q->failed->form, q->failed->spec.dtype, text, &scenario);
  return valid ? scenario.spec : (dg_input_spec){0};
}

dg_try dg_inquiry_try(dg_inquiry *q, dg_form_kind form, dg_dtype dtype, const char *text) {
  dg_scenario scenario;
  if (!parse(q, form, dtype, text, &scenario)) return (dg_try){0};
  dg_observation seen = {0};
  dg_judge_scenario(q->judge, &scenario, &seen);
  dg_try trial = try_of(q, &seen);
  dg_observation_free(&seen);
  return trial;
}

static bool replace(dg_inquiry *q, size_t index, const char *word, bool any_extent) {
  const char *text = dg_inquiry_text(q, index, word);
  q->last = dg_inquiry_try(q, q->failed->form, q->failed->spec.dtype, text);
  bool same = alike(&q->last, &q->followed) ||
              (any_extent && same_kind(&q->last, &q->followed) && !alike(&q->last, &q->other));
  /* The nearer its size, the better it tells the two apart. */
  if (!same && any_extent && q->other.reason && q->last.reason) q->other = q->last;
  if (!same) return false;
  q->words.items[index] = word;
  q->footprint = q->judge->reference.footprint;
  return true;
}

bool dg_inquiry_replace(dg_inquiry *q, size_t index, const char *word) {
  return replace(q, index, word, false);
}

bool dg_inquiry_resize(dg_inquiry *q, size_t index, const char *word) {
  return replace(q, index, word, true);
}
