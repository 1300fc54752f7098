/* Narrows a failure down by running its scenario again with fewer words and smaller sizes. */
#include <inttypes.h>
#include <string.h>

#include "harness/ops/inquiry.h"
#include "reports/command.h"

/* The size that dimensions shrink to. */
enum { SHRUNK = 2 };

static const char *text_of(dg_inquiry *q) { return dg_inquiry_text(q, SIZE_MAX, NULL); }

static bool is_condition(const dg_inquiry *q, size_t index) {
  return *q->words.items[index] && !dg_equal(q->words.items[index], q->failed->spec.row->variant);
}

static bool has_key(dg_inquiry *q, const char *key) {
  const char *start = dg_arena_printf(&q->arena, "%s=", key);
  for (size_t i = 0; i < q->words.count; i++) {
    if (dg_starts_with(q->words.items[i], start)) return true;
  }
  return false;
}

static void drop_words(dg_inquiry *q) {
  for (size_t i = 0; i < q->words.count; i++) {
    if (is_condition(q, i) && !dg_inquiry_replace(q, i, "") && q->last.reason) q->other = q->last;
  }
}

static void describe_word(dg_inquiry *q, size_t index, dg_text *text) {
  static const char *const PHRASES[][2] = {
      {"backward", "the gradient is taken"},
      {"alias", "the inputs are overwritten after the call"},
      {"strides", "the result's strides are checked"},
      {"stream", "the op runs on a side stream"},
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
  if (dg_starts_with(word, "all=")) {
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
 */
static bool passes_as(dg_inquiry *q, dg_form_kind form, dg_dtype dtype, const char *original) {
  const char *narrowed = text_of(q);
  return dg_inquiry_try(q, form, dtype, narrowed).passed &&
         (dg_equal(narrowed, original) || dg_inquiry_try(q, form, dtype, original).passed);
}

static void describe_trigger(dg_inquiry *q, const char *original, dg_text *text) {
  const dg_input_spec *spec = &q->failed->spec;
  dg_form_kind form = q->failed->form;
  int clauses = 0;
  for (size_t i = 0; i < q->words.count; i++) {
    if (!is_condition(q, i)) continue;
    add_clause(text, &clauses);
    describe_word(q, i, text);
  }
  if (form != DG_FORM_OWN && !has_key(q, "out") &&
      passes_as(q, DG_FORM_OWN, spec->dtype, original)) {
    add_clause(text, &clauses);
    dg_text_add(text, form == DG_FORM_OUT ? "out= is given" : "the op works in place");
    DG_PUSH(&q->arena, &q->trigger, form == DG_FORM_OUT ? "form=out" : "form=in_place");
  }
  if (clauses == 0) dg_text_add(text, "also on plain dense inputs");
  if (clauses == 0) DG_PUSH(&q->arena, &q->trigger, "dense");
  if (spec->dtype != DG_FLOAT32 && (spec->row->dtypes & DG_DTYPE_BIT(DG_FLOAT32)) &&
      passes_as(q, form, DG_FLOAT32, original)) {
    dg_text_add(text, "; float32 passes");
    DG_PUSH(&q->arena, &q->trigger,
            dg_arena_printf(&q->arena, "dtype=%s", dg_dtype_table[spec->dtype].name));
  }
  if (q->other.reason)
    dg_text_printf(text, "\na simpler call fails in another way: %s", q->other.reason);
}

/* A word stays only where it makes the tensors smaller: an option may set the size itself. */
static void shrink(dg_inquiry *q) {
  const dg_row *row = q->failed->spec.row;
  if (has_key(q, "dims") || has_key(q, "total")) return;
  for (size_t i = 0; i < dg_row_dim_count(row); i++) {
    const dg_dim *dim = dg_row_dim(row, i);
    dg_input_spec spec = dg_inquiry_spec(q, SIZE_MAX, NULL);
    int64_t size = dim->least > SHRUNK ? dim->least : SHRUNK;
    if (has_key(q, dim->name) || dg_input_spec_size(&spec, i) <= size) continue;
    double before = q->footprint;
    size_t index = q->words.count;
    DG_PUSH(&q->arena, &q->words, "");
    dg_inquiry_replace(q, index, dg_arena_printf(&q->arena, "%s=%" PRId64, dim->name, size));
    if (q->footprint < before) continue;
    q->words.items[index] = "";
    q->footprint = before;
  }
}

void dg_diagnose(dg_judge *judge, const dg_scenario *failed, const char *text,
                 const dg_strings *rerun_options, dg_observation *seen) {
  const dg_input_spec *spec = &failed->spec;
  if (failed->must_raise || spec->gigantic) return;
  dg_inquiry q = dg_inquiry_open(judge, failed, text, seen);
  drop_words(&q);
  if (seen->detail.length) dg_text_add(&seen->detail, "\n");
  describe_trigger(&q, text, &seen->detail);
  for (size_t i = 0; i < q.trigger.count; i++)
    dg_text_printf(&seen->evidence[DG_TRIGGER], "%s%s", i ? "," : "", q.trigger.items[i]);
  judge->device->publish(seen);
  shrink(&q);
  dg_text_add(&seen->detail, "\nsmallest: ");
  dg_command_begin(&seen->detail, "repro", judge->device->profile->name, rerun_options);
  dg_command_add_check(&seen->detail, DG_FAILED,
                       seen->facts.exception == DG_CALL_OK ? seen->facts.symptom : DG_EXCEPTION);
  dg_text_add(&seen->detail, " ");
  dg_text_printf(&seen->evidence[DG_SMALLEST], "core/%s/%s/%s",
                 spec->row->forms[failed->form]->name, dg_dtype_table[spec->dtype].name,
                 text_of(&q));
  dg_text_add_shell_word(&seen->detail, seen->evidence[DG_SMALLEST].data);
  dg_arena_free(&q.arena);
}
