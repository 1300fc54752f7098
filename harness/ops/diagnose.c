/* Narrows a failure down by running its scenario again with fewer words and smaller sizes. */
#include "harness/ops/diagnose.h"

#include <string.h>

#include "harness/ops/fewest.h"
#include "reports/command.h"

static const char LIKE_SIGNS[] = "all=positive";

static const char *text_of(dg_inquiry *q) { return dg_inquiry_text(q, SIZE_MAX, NULL); }

static bool is_condition(const dg_inquiry *q, size_t index) {
  return *q->words.items[index] && q->words.items[index] != q->aid &&
         !dg_equal(q->words.items[index], q->failed->spec.row->variant);
}

static bool has_key(dg_inquiry *q, const char *key) {
  const char *start = dg_arena_printf(&q->arena, "%s=", key);
  for (size_t i = 0; i < q->words.count; i++) {
    if (dg_starts_with(q->words.items[i], start)) return true;
  }
  return false;
}

static bool still_fails(dg_inquiry *q) {
  if (dg_inquiry_replace(q, SIZE_MAX, NULL)) return true;
  if (q->last.reason) q->other = q->last;
  return false;
}

/* The words that are dropped in groups, and their places among all the words. */
typedef struct conditions {
  dg_inquiry *q;
  DG_LIST_OF(size_t) places;
  dg_strings words;
} conditions;

static void add_condition(conditions *some, size_t place) {
  DG_PUSH(&some->q->arena, &some->places, place);
  DG_PUSH(&some->q->arena, &some->words, some->q->words.items[place]);
}

static void put_words(const conditions *some, const dg_strings *words) {
  for (size_t i = 0; i < some->places.count; i++)
    some->q->words.items[some->places.items[i]] = words ? words->items[i] : "";
}

static bool fails_with(void *user, const dg_strings *words) {
  const conditions *some = user;
  put_words(some, words);
  return still_fails(some->q);
}

static void keep_fewest(conditions *some) {
  dg_keep_fewest(&some->words, fails_with, some);
  put_words(some, &some->words);
}

/* The operands keep their values without it. */
static bool only_lays_out(const char *word) {
  const char *equals = strchr(word, '=');
  const int layout = equals ? dg_layout_parse(equals + 1) : -1;
  return layout > DG_DENSE && !dg_layout_repeats(layout) && layout != DG_GIANT;
}

/* Without its layouts the call has the same values. So they are needless if it then goes wrong
 * exactly as before, and needed if it passes, whatever second fault a simpler call may meet. False
 * when it does neither. */
static bool settle_layouts(conditions *layouts) {
  dg_inquiry *q = layouts->q;
  if (fails_with(layouts, NULL) && dg_failures_identical(&q->followed, &q->last)) return true;
  put_words(layouts, &layouts->words);
  if (!q->last.passed) return false;
  if (layouts->words.count > 1) keep_fewest(layouts);
  return true;
}

/* The errors of a long sum of mixed signs pass or fail by luck, which would hide its threshold. */
static void keep_like_signs(dg_inquiry *q, size_t index) {
  for (size_t i = 0; i < q->words.count && !*q->words.items[index]; i++) {
    if (dg_inquiry_is_size(q, i) && dg_inquiry_replace(q, index, LIKE_SIGNS)) q->aid = LIKE_SIGNS;
  }
}

/* `backward` is nearly always needed, and would spoil each group that it is dropped with. */
static void drop_words(dg_inquiry *q) {
  conditions all = {.q = q}, layouts = {.q = q}, others = {.q = q};
  size_t backward = SIZE_MAX, like_signs = SIZE_MAX;
  for (size_t i = 0; i < q->words.count; i++) {
    if (dg_equal(q->words.items[i], LIKE_SIGNS)) like_signs = i;
    if (dg_equal(q->words.items[i], "backward")) {
      backward = i;
    } else if (is_condition(q, i)) {
      add_condition(&all, i);
      add_condition(only_lays_out(q->words.items[i]) ? &layouts : &others, i);
    }
  }
  const bool settled = layouts.words.count && others.words.count && settle_layouts(&layouts);
  keep_fewest(settled ? &others : &all);
  if (like_signs != SIZE_MAX) keep_like_signs(q, like_signs);
  if (backward == SIZE_MAX || (q->sparing && q->followed.symptom != DG_EXCEPTION)) return;
  if (!dg_inquiry_replace(q, backward, "") && !q->other.reason && q->last.reason)
    q->other = q->last;
}

/* Puts "mat2=sliced" for "all=sliced", if that is the one operand for which it matters. */
static void name_operand(dg_inquiry *q, size_t index) {
  const dg_input_spec *spec = &q->failed->spec;
  const char *value = q->words.items[index] + strlen("all="), *found = NULL;
  for (int i = 0; i < (int)spec->row->schema->parameters.count; i++) {
    if (!(dg_layout_parse(value) >= 0 ? dg_input_spec_has_operand(spec, i)
                                      : dg_input_spec_is_data(spec, i)))
      continue;
    const char *word =
        dg_arena_printf(&q->arena, "%s=%s", spec->row->schema->parameters.items[i].name, value);
    const dg_failure failure =
        dg_inquiry_try(q, q->form, spec->dtype, dg_inquiry_text(q, index, word));
    if (!dg_inquiry_follows(q, &failure)) continue;
    if (found) return;
    found = word;
  }
  if (found) q->words.items[index] = found;
}

static void describe_word(dg_inquiry *q, size_t index, dg_text *text) {
  static const char *const PHRASES[][2] = {
      {"backward", "the gradient is taken"},
      {"twice", "the gradient is differentiated again"},
      {"deterministic", "deterministic mode is on"},
      {"alias", "the inputs are overwritten after the call"},
      {"strides", "the result's strides are checked"},
      {"stream", "the op runs on a side stream"},
      {"any_stream", "the result is read without a wait, on another stream if there is one"},
      {"freed", "the inputs are freed before the result is read"},
      {"history", "the op is called repeatedly"}};
  if (dg_describe_threshold(q, index, text)) return;
  const char *word = q->words.items[index], *equals = strchr(word, '=');
  DG_PUSH(&q->arena, &q->trigger, word);
  for (size_t i = 0; i < DG_COUNT(PHRASES); i++) {
    if (!dg_equal(word, PHRASES[i][0])) continue;
    dg_text_add(text, PHRASES[i][1]);
    return;
  }
  const int layout = equals ? dg_layout_parse(equals + 1) : -1;
  if (dg_layout_is_huge(layout)) {
    const char *name = dg_starts_with(word, "all=") ? "each operand=" : word;
    dg_text_printf(
        text, "%.*s %s", (int)strcspn(name, "="), name,
        layout == DG_GIANT ? "is dense and spans gigabytes" : "has a stride that spans gigabytes");
  } else if (dg_starts_with(word, "all=")) {
    dg_text_printf(text, "every operand is %s", equals + 1);
  } else if (dg_starts_with(word, "dims=")) {
    dg_text_printf(text, "every dimension is %s", equals + 1);
  } else if (equals) {
    dg_text_printf(text, "%.*s is %s", (int)(equals - word), word, equals + 1);
  } else {
    dg_text_printf(text, "the arguments are those of '%s'", word);
  }
}

static void add_clause(dg_text *text, int *clauses) {
  dg_text_add(text, (*clauses)++ ? " and " : "only when ");
}

/* Both the narrowed scenario and the case's own must, since a dropped word may meet a second fault.
 * Leaves the outcome of the first in `last`. */
static bool passes_as(dg_inquiry *q, dg_form_kind form, dg_dtype dtype, const char *original) {
  const char *narrowed = text_of(q);
  q->last = dg_inquiry_try(q, form, dtype, narrowed);
  return q->last.passed &&
         (dg_equal(narrowed, original) || dg_inquiry_try(q, form, dtype, original).passed);
}

/* Tells a kernel that ignores an offset from one that takes an address for aligned. */
static bool passes_when_aligned(dg_inquiry *q) {
  const char *narrowed = text_of(q);
  if (q->sparing || !strstr(narrowed, "=offset")) return false;
  q->aligned = true;
  const bool passes = dg_inquiry_try(q, q->form, q->failed->spec.dtype, narrowed).passed;
  q->aligned = false;
  return passes;
}

static void describe_trigger(dg_inquiry *q, const char *original, dg_text *text) {
  const dg_input_spec *spec = &q->failed->spec;
  const dg_form_kind form = q->form;
  int clauses = 0;
  for (size_t i = 0; i < q->words.count; i++) {
    if (!is_condition(q, i)) continue;
    add_clause(text, &clauses);
    describe_word(q, i, text);
  }
  if (form != DG_FORM_OWN && !has_key(q, "out")) {
    if (passes_as(q, DG_FORM_OWN, spec->dtype, original)) {
      add_clause(text, &clauses);
      dg_text_add(text, form == DG_FORM_OUT ? "out= is given" : "the op works in place");
      DG_PUSH(&q->arena, &q->trigger, form == DG_FORM_OUT ? "form=out" : "form=in_place");
    } else if (dg_inquiry_follows(q, &q->last)) {
      q->form = DG_FORM_OWN; /* its script is the shorter */
    }
  }
  if (clauses == 0) {
    dg_text_add(text, "also on plain dense inputs");
    DG_PUSH(&q->arena, &q->trigger, "dense");
  }
  if (spec->dtype != DG_FLOAT32 && (spec->row->dtypes & DG_DTYPE_BIT(DG_FLOAT32)) &&
      passes_as(q, form, DG_FLOAT32, original)) {
    dg_text_add(text, "; float32 passes");
    DG_PUSH(&q->arena, &q->trigger, "not=float32");
  }
  if (passes_when_aligned(q)) {
    dg_text_add(text, "; an aligned offset passes");
    DG_PUSH(&q->arena, &q->trigger, "not=aligned");
  }
  if (q->other.reason) dg_text_printf(text, "\n" DG_SIMPLER_FAILS "%s", q->other.reason);
}

static void add_smallest(const dg_inquiry *q, const dg_failed_case *failed, const char *label,
                         const char *id, dg_observation *seen) {
  dg_observe_detail(seen, "%s: ", label);
  dg_command_begin(&seen->detail, "repro", q->judge->device->profile->name, failed->rerun_options);
  dg_command_add_check(&seen->detail, DG_FAILED, q->followed.symptom);
  dg_text_add(&seen->detail, " ");
  dg_text_add_shell_word(&seen->detail, id);
}

static void describe_ignored(dg_observation *seen) {
  if (!seen->evidence[DG_IGNORED].length) return;
  dg_observe_detail(seen, "the CPU gives the same answer if ");
  dg_ignored_describe(seen->evidence[DG_IGNORED].data, &seen->detail);
}

static void narrow(dg_inquiry *q, const dg_failed_case *failed, dg_observation *seen) {
  const dg_input_spec *spec = &q->failed->spec;
  drop_words(q);
  for (size_t i = 0; i < q->words.count && !q->sparing; i++) {
    const char *word = q->words.items[i]; /* one giant alone would not fit the others */
    if (is_condition(q, i) && dg_starts_with(word, "all=") && !dg_equal(word, "all=giant"))
      name_operand(q, i);
  }
  if (seen->detail.length) dg_text_add(&seen->detail, "\n");
  describe_trigger(q, failed->words, &seen->detail);
  for (size_t i = 0; i < q->trigger.count; i++)
    dg_text_printf(&seen->evidence[DG_TRIGGER], "%s%s", i ? "," : "", q->trigger.items[i]);
  describe_ignored(seen);
  q->judge->device->publish(seen);
  dg_shrink(q);
  const char *smallest =
      dg_arena_printf(&q->arena, "core/%s/%s/%s", spec->row->forms[q->form]->name,
                      dg_dtype_table[spec->dtype].name, text_of(q));
  dg_observe_evidence(seen, DG_SMALLEST, smallest);
  add_smallest(q, failed, "smallest", smallest, seen);
}

/* Blames what the call dispatches, unless the op has failed so before with nothing else to blame.
 * Gives the precedent that then fits the case, if any. */
static const dg_record *blame(dg_inquiry *q, const dg_precedents *precedents,
                              dg_observation *seen) {
  const dg_record *earlier = q->sparing ? dg_precedents_find(precedents, q, seen) : NULL;
  if (seen->facts.blame || (earlier && !earlier->evidence.blame)) return earlier;
  dg_blame_inner_ops(q->judge, q->failed, seen);
  return q->sparing && seen->facts.blame ? dg_precedents_find(precedents, q, seen) : NULL;
}

void dg_diagnose(dg_judge *judge, dg_precedents *precedents, const dg_failed_case *failed,
                 dg_observation *seen) {
  dg_find_ignored(judge, failed->scenario, seen);
  if (failed->scenario->must_raise) describe_ignored(seen);
  if (failed->scenario->must_raise || failed->scenario->spec.gigantic) return;
  dg_inquiry q = dg_inquiry_open(judge, failed->scenario, failed->words, seen);
  q.sparing = dg_precedents_apply(precedents);
  const dg_record *earlier = blame(&q, precedents, seen);
  if (earlier) {
    describe_ignored(seen);
    dg_observe_evidence(seen, DG_LIKE, earlier->id);
    dg_observe_detail(seen, "not narrowed down on this slow device, since it fails like %s",
                      earlier->id);
    add_smallest(&q, failed, "that case at its smallest", earlier->evidence.texts[DG_SMALLEST],
                 seen);
  } else {
    narrow(&q, failed, seen);
    dg_precedents_add(precedents, &q, failed->id, seen);
  }
  dg_arena_free(&q.arena);
}
