#include "tools/repro/short.h"

#include <string.h>

/* Whether there is more to the case than one call and a look at what it did. */
static bool has_further_steps(const dg_scripted_case *test) {
  const dg_scenario *scenario = &test->scenario;
  return test->gradient.spec.row || scenario->history || scenario->stream || scenario->freed ||
         scenario->spec.scribble || (scenario->spec.backward && scenario->spec.row->reference) ||
         dg_scenario_is_huge(scenario) || scenario->spec.backward > 1 || scenario->deterministic ||
         scenario->calls || scenario->threads;
}

static bool is_plain_tensor(const dg_writer *w, dg_value value) {
  return value.kind == DG_VALUE_NONE ||
         (value.kind == DG_VALUE_TENSOR && dg_workspace_info(w->space, value).array.dtype);
}

static bool has_plain_results(const dg_writer *w) {
  dg_value results = dg_flattened(w->space, w->mirror.results);
  bool plain = w->mirror.status == DG_CALL_OK && !w->row->read_with;
  for (int i = 0; i < results.count; i++) plain &= is_plain_tensor(w, results.items[i]);
  for (size_t i = 0; i < w->mirror.returned.count; i++)
    plain &= w->mirror.returned.items[i].strided;
  return plain;
}

/* Whether each operand is a buffer, or ordinary views of one, that the device holds bit for bit. */
static bool has_plain_operands(const dg_writer *w) {
  for (size_t i = 0; i < w->mirror.operands.count; i++) {
    const dg_operand *operand = &w->mirror.operands.items[i];
    dg_array shape = dg_workspace_info(w->space, operand->values).array;
    dg_array after = dg_workspace_info(w->space, operand->tensor).array;
    dg_views views;
    if (w->profile->computed_as[shape.dtype] != shape.dtype) return false;
    if (operand->written && operand->lazy_bit) return false;
    if (!operand->geometry.extent) continue;
    /* A kernel may leave a destination's conjugation to its lazy bit, which the buffer lacks. */
    bool may_conjugate = w->row->mixes && dg_dtype_table[shape.dtype].kind == DG_KIND_COMPLEX;
    if (operand->written && (may_conjugate || !dg_array_same_shape(&shape, &after))) return false;
    if (!dg_views_of(&operand->geometry, &shape, &views)) return false;
  }
  return true;
}

/* Ops whose work is to move values, which the usual sign of a fallback would accuse. */
static bool moves_values(const dg_row *row) {
  return strstr(row->schema->base, "copy") || dg_equal(row->schema->base, "to");
}

static bool has_plain_oracle(const dg_writer *w) {
  const dg_row *row = w->row;
  const dg_scenario *scenario = w->scenario;
  return row->oracle < DG_ORACLE_RANDOM && !scenario->spec.spreads && !scenario->strides &&
         (scenario->spec.backward || (!row->compare && !row->holds));
}

static bool fits(dg_short_script *s, dg_expected expected) {
  const dg_writer *w = &s->w;
  if (!has_plain_operands(w)) return false;
  if (s->check == DG_CHECK_ERROR) return expected == DG_EXPECT_ERROR && !w->scenario->spec.backward;
  if (expected != DG_EXPECT_RESULT || !has_plain_results(w)) return false;
  if (s->check != DG_CHECK_USUAL && s->check != DG_CHECK_VALUES) return true;
  bool is_private = w->row->forward || (w->row->saves && !w->scenario->spec.backward);
  if (s->check == DG_CHECK_USUAL && (is_private || moves_values(w->row))) return false;
  return has_plain_oracle(w) && dg_short_can_compare(s);
}

static void say_block(dg_short_script *s, const char *opening, void (*say)(dg_short_script *)) {
  dg_text block = {0}, *outer = s->w.text;
  SAY(&s->w, "%s\n", opening);
  s->w.text = &block;
  say(s);
  s->w.text = outer;
  dg_script_indent(outer, &block);
  dg_text_free(&block);
}

static void say_call_and_wait(dg_short_script *s) {
  dg_short_device_call(s);
  dg_script_wait(s->w.profile, s->w.text);
}

static void say_call_and_read(dg_short_script *s) {
  say_call_and_wait(s);
  SAY(&s->w, "print(");
  for (size_t i = 0, said = 0; i < s->read.count; i++) {
    if (s->read.items[i]) SAY(&s->w, "%s%s", said++ ? ", " : "", s->read.items[i]);
  }
  SAY(&s->w, ")\n");
}

static void say_refusal(dg_short_script *s) {
  dg_writer *w = &s->w;
  say_block(s, "try:", say_call_and_read);
  SAY(w, "except Exception as error:\n    print(\"refused:\", error)\nelse:\n");
  SAY(w, "    raise AssertionError(\"no error was raised, though the CPU raises one\")\n");
}

static void say_watched_call(dg_short_script *s) {
  dg_writer *w = &s->w;
  const char *counter = w->profile->fallback_counter;
  if (counter) {
    counter = dg_script_callable(w->profile, counter, &w->space->arena);
    SAY(w, "fallbacks = %s()\n", counter);
  }
  say_block(s, "with torch.autograd.profiler.profile() as profile:", say_call_and_wait);
  SAY(w, "assert \"aten::_to_cpu\" not in [e.name for e in profile.function_events]");
  /* Further results may be bookkeeping that a backend keeps on the host. */
  if (s->returned.count && s->returned.items[0]) SAY(w, " and not %s.is_cpu", s->returned.items[0]);
  if (counter) SAY(w, " and %s() == fallbacks", counter);
  SAY(w, ", \"it ran on the CPU\"\n");
}

static void say_fallback_check(dg_short_script *s) {
  dg_writer *w = &s->w;
  if (w->profile->fallback_counter) {
    SAY(w, "fallback_count = %s\n",
        dg_script_callable(w->profile, w->profile->fallback_counter, &w->space->arena));
  }
  say_block(s, "def call():", say_call_and_read);
  SAY(w, "without_fallback(call)\n");
}

static void say_checks(dg_short_script *s, const dg_strings *expected) {
  dg_writer *w = &s->w;
  dg_text checks = {0}, *outer = w->text;
  w->text = &checks;
  if (s->check != DG_CHECK_OPERANDS) dg_short_check_values(s, expected);
  if (s->check != DG_CHECK_VALUES) dg_short_check_operands(s);
  w->text = outer;
  /* It is a vendor's set-up that switches modes on. */
  if (w->profile->setup && checks.length) {
    SAY(w, DG_UNMODED);
    dg_script_indent(outer, &checks);
  } else {
    dg_text_add(outer, dg_text_string(&checks));
  }
  dg_text_free(&checks);
}

static void say_body(dg_short_script *s) {
  dg_writer *w = &s->w;
  dg_strings expected = {0};
  dg_short_operands(s);
  if (s->check == DG_CHECK_USUAL || s->check == DG_CHECK_VALUES) expected = dg_short_reference(s);
  SAY(w, "\n");
  dg_script_load(w->profile, w->row, true, w->text);
  dg_short_upload(s);
  dg_script_wait(w->profile, w->text);
  switch (s->check) {
    case DG_CHECK_ERROR: say_refusal(s); return;
    case DG_CHECK_CALL: say_call_and_read(s); return;
    case DG_CHECK_FALLBACK: say_fallback_check(s); return;
    default: break;
  }
  bool watched = s->check == DG_CHECK_USUAL && !dg_profile_is_reference(w->profile);
  (watched ? say_watched_call : say_call_and_wait)(s);
  say_checks(s, &expected);
}

static void add_frame(const dg_short_script *s, const char *id, const char *body, dg_text *script) {
  const dg_profile *profile = s->w.profile;
  const bool usual = s->check == DG_CHECK_USUAL, sets = profile->env.count || profile->device_env;
  dg_text_printf(script, "# %s\nimport %s%s%s", id, usual || sets ? "os, " : "",
                 strstr(body, "pkgutil.") ? "pkgutil, " : "", usual ? "signal, " : "");
  if (profile->env.count) {
    dg_text_truncate(script, script->length - strlen(", "));
    dg_text_add(script, "\n");
    dg_script_environment(profile, script);
    dg_text_add(script, "import ");
  }
  dg_text_add(script, "torch\n");
  if (usual) {
    dg_text_printf(script,
                   "if os.fork() or signal.alarm(%.0f): raise SystemExit(os.wait()[1] != 0)  "
                   "# so that a crash or a hang exits 1\n",
                   profile->timeout < 1 ? 1 : profile->timeout);
  }
  dg_script_table(s->w.row, script);
  if (dg_script_helpers(body, script)) dg_text_add(script, "\n");
  dg_text_add(script, body);
}

bool dg_short_script_write(dg_judge *judge, const dg_scripted_case *test, dg_text *script) {
  const dg_scenario *scenario = &test->scenario;
  if (test->check == DG_CHECK_ALL || has_further_steps(test)) return false;
  dg_observation seen = {0};
  dg_judge_scenario(judge, scenario, &seen);
  const dg_facts facts = seen.facts;
  dg_observation_free(&seen);
  if (!facts.checks || (facts.expected != DG_EXPECT_ERROR && !dg_cpu_is_sound(judge, scenario)))
    return false;
  dg_text body = {0};
  dg_short_script s = {.w = dg_script_writer(judge, scenario, &body), .check = test->check};
  s.w.device = SPELL(&s.w, "\"%s\"", s.w.profile->device_type);
  s.w.may_sample = test->check != DG_CHECK_USUAL;
  if (!fits(&s, facts.expected)) return false;
  say_body(&s);
  bool checks = s.check == DG_CHECK_CALL || s.check == DG_CHECK_ERROR ||
                s.check == DG_CHECK_FALLBACK || strstr(body.data, "assert");
  if (checks) add_frame(&s, test->id, body.data, script);
  dg_text_free(&body);
  return checks;
}
