/* Narrows a failure down by running its scenario again with fewer words and smaller sizes. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "decorators/decide.h"
#include "harness/ops/judge.h"

/* The least size that is searched for a threshold, and the size that small inputs shrink to. */
enum { LEAST_THRESHOLD = 8, SHRUNK = 2 };

typedef struct inquiry {
  dg_judge *judge;
  const dg_scenario *failed;
  dg_arena arena;
  dg_strings words; /* "" where one was dropped */
} inquiry;

static const char *joined(inquiry *q) {
  const char *text = "";
  for (size_t i = 0; i < q->words.count; i++) {
    if (*q->words.items[i])
      text = dg_arena_printf(&q->arena, "%s%s%s", text, *text ? "," : "", q->words.items[i]);
  }
  return *text ? text : "dense";
}

static dg_verdict try_as(inquiry *q, dg_form_kind form, dg_dtype dtype) {
  const dg_input_spec *spec = &q->failed->spec;
  dg_scenario scenario = dg_scenario_plain(spec->row, form, dtype, spec->seed);
  dg_observation seen = {0};
  dg_error error;
  if (dg_scenario_apply(&scenario, joined(q), &error) != DG_OK) return DG_ERROR;
  dg_judge_scenario(q->judge, &scenario, &seen);
  dg_verdict verdict = dg_verdict_of(&seen, q->judge->device->profile);
  dg_observation_free(&seen);
  return verdict;
}

/* Keeps the replacement when the failure survives it. */
static bool fails_with(inquiry *q, size_t index, const char *word) {
  const char *old = q->words.items[index];
  q->words.items[index] = word;
  bool fails = try_as(q, q->failed->form, q->failed->spec.dtype) == DG_FAILED;
  if (!fails) q->words.items[index] = old;
  return fails;
}

/* The size in a word such as "n=65603", when it is one of the generator's; else 0. */
static int64_t size_in(const inquiry *q, const char *word) {
  const dg_choice *choice = q->failed->spec.choice;
  const char *equals = strchr(word, '=');
  if (!equals || (choice && dg_equal(choice->name, word))) return 0;
  return strtoll(equals + 1, NULL, 10);
}

/* Thresholds are powers of two, so only sizes beside those are tried: each try is a large call. */
static void find_threshold(inquiry *q, size_t index, dg_text *text) {
  const char *word = q->words.items[index];
  int name = (int)strcspn(word, "=");
  int64_t failing = size_in(q, word), power = LEAST_THRESHOLD;
  while (2 * power < failing) power *= 2;
  for (; power >= LEAST_THRESHOLD; power /= 2) {
    if (!fails_with(q, index, dg_arena_printf(&q->arena, "%.*s=%" PRId64, name, word, power - 1)))
      break;
    failing = power - 1;
  }
  if (dg_starts_with(word, "total=")) {
    dg_text_printf(text, "an operand has over %" PRId64 " elements", failing);
  } else if (power >= LEAST_THRESHOLD) {
    dg_text_printf(text, "%.*s is past %" PRId64 " (%" PRId64 " passes, %" PRId64 " fails)", name,
                   word, power, power - 1, failing);
  } else {
    dg_text_printf(text, "%.*s is %" PRId64, name, word, failing);
  }
}

static void describe_word(inquiry *q, size_t index, dg_text *text) {
  static const char *const PHRASES[][2] = {
      {"backward", "the gradient is taken"},
      {"alias", "the inputs are overwritten after the call"},
      {"strides", "the result's strides are checked"},
      {"stream", "the op runs on a side stream"},
      {"freed", "the inputs are freed before the result is read"},
      {"history", "the op is called repeatedly"}};
  const char *word = q->words.items[index], *equals = strchr(word, '=');
  for (size_t i = 0; i < DG_COUNT(PHRASES); i++) {
    if (!dg_equal(word, PHRASES[i][0])) continue;
    dg_text_add(text, PHRASES[i][1]);
    return;
  }
  if (size_in(q, word) > LEAST_THRESHOLD) {
    find_threshold(q, index, text);
  } else if (dg_starts_with(word, "all=")) {
    dg_text_printf(text, "every operand is %s", equals + 1);
  } else if (equals) {
    dg_text_printf(text, "%.*s is %s", (int)(equals - word), word, equals + 1);
  } else {
    dg_text_printf(text, "the arguments are those of '%s'", word);
  }
}

static void add_clause(dg_text *text, int *clauses) {
  dg_text_add(text, (*clauses)++ ? " and " : "only when ");
}

static void describe_trigger(inquiry *q, dg_text *text) {
  const dg_input_spec *spec = &q->failed->spec;
  int clauses = 0;
  for (size_t i = 0; i < q->words.count; i++) {
    if (!*q->words.items[i] || dg_equal(q->words.items[i], spec->row->variant)) continue;
    add_clause(text, &clauses);
    describe_word(q, i, text);
  }
  bool names_destination = strstr(joined(q), "out=") != NULL;
  if (q->failed->form != DG_FORM_OWN && !names_destination &&
      try_as(q, DG_FORM_OWN, spec->dtype) == DG_PASS) {
    add_clause(text, &clauses);
    dg_text_add(text, q->failed->form == DG_FORM_OUT ? "out= is given" : "the op works in place");
  }
  if (clauses == 0) dg_text_add(text, "also on plain dense inputs");
  if (spec->dtype != DG_FLOAT32 && (spec->row->dtypes & DG_DTYPE_BIT(DG_FLOAT32)) &&
      try_as(q, q->failed->form, DG_FLOAT32) == DG_PASS) {
    dg_text_add(text, "; float32 passes");
  }
}

static void shrink_dim(inquiry *q, const dg_dim *dim) {
  if (dim->size <= SHRUNK || dim->least >= dim->size) return;
  DG_PUSH(&q->arena, &q->words, "");
  int64_t size = dim->least > SHRUNK ? dim->least : SHRUNK;
  fails_with(q, q->words.count - 1, dg_arena_printf(&q->arena, "%s=%" PRId64, dim->name, size));
}

static void shrink(inquiry *q) {
  const dg_row *row = q->failed->spec.row;
  for (size_t i = 0; i < q->words.count; i++) {
    if (size_in(q, q->words.items[i]) || dg_ends_with(q->words.items[i], "=0")) return;
  }
  for (size_t i = 0; i < row->batch.count; i++) shrink_dim(q, &row->batch.items[i]);
  for (size_t i = 0; i < row->dims.count; i++) shrink_dim(q, &row->dims.items[i]);
}

void dg_diagnose(dg_judge *judge, const dg_scenario *failed, const char *text,
                 dg_observation *seen) {
  const dg_input_spec *spec = &failed->spec;
  inquiry q = {.judge = judge, .failed = failed};
  if (failed->must_raise || spec->gigantic) return;
  char *rest = NULL;
  for (char *word = strtok_r(dg_arena_strdup(&q.arena, text), ",", &rest); word;
       word = strtok_r(NULL, ",", &rest)) {
    DG_PUSH(&q.arena, &q.words, word);
  }
  for (size_t i = 0; i < q.words.count; i++) {
    if (dg_equal(q.words.items[i], "dense")) q.words.items[i] = "";
    if (*q.words.items[i] && !dg_equal(q.words.items[i], spec->row->variant)) fails_with(&q, i, "");
  }
  if (seen->detail.length) dg_text_add(&seen->detail, "\n");
  describe_trigger(&q, &seen->detail);
  judge->device->publish(seen);
  shrink(&q);
  dg_text_add(&seen->detail, "\nsmallest: devgauge repro --device ");
  dg_text_add_shell_word(&seen->detail, judge->device->profile->name);
  dg_text_printf(&seen->detail, " --seed %" PRIu64 " ", spec->seed);
  dg_text_add_shell_word(
      &seen->detail,
      dg_arena_printf(&q.arena, "core/%s/%s/%s", spec->row->forms[failed->form]->name,
                      dg_dtype_table[spec->dtype].name, joined(&q)));
  dg_arena_free(&q.arena);
}
