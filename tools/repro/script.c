/* A script's outline. All of the CPU's work comes before the vendor's code is loaded, so nothing
 * that the vendor patches or switches on can reach the reference. */
#include "tools/repro/script.h"

#include <string.h>

#include "decorators/decide.h"
#include "tools/repro/writer.h"

/* One call's lines: those before the device starts, and those after. */
typedef struct parts {
  dg_text host, trial;
} parts;

static void parts_free(parts *call) {
  dg_text_free(&call->host);
  dg_text_free(&call->trial);
}

void dg_script_indent(dg_text *text, const dg_text *lines) {
  for (const char *line = dg_text_string(lines); *line;) {
    size_t length = strcspn(line, "\n");
    dg_text_add(text, length ? "    " : "");
    dg_text_add_bytes(text, line, length);
    dg_text_add(text, "\n");
    line += length + (line[length] != '\0');
  }
}

/* A call with variables of its own: a generator that pauses until the device has started. */
static void add_nested(parts *whole, const char *name, const parts *call) {
  dg_text_printf(&whole->host, "\ndef %s():\n", name);
  dg_script_indent(&whole->host, &call->host);
  dg_text_add(&whole->host, "    yield  # until the device has started\n");
  dg_script_indent(&whole->host, &call->trial);
  dg_text_printf(&whole->host, "\nnext(%s := %s())\n", name, name);
}

/* Prepares the judge's reference, and runs the mirror. */
static dg_writer writer_for(dg_judge *judge, const dg_scenario *scenario, dg_text *text) {
  dg_writer w = {.judge = judge,
                 .profile = judge->device->profile,
                 .reference = &judge->reference,
                 .space = &judge->space,
                 .scenario = scenario,
                 .row = scenario->spec.row,
                 .text = text};
  dg_workspace_reset(w.space, judge->device->torch);
  dg_reference_prepare(w.reference, judge->device, scenario);
  if (!w.reference->problem)
    w.mirror = dg_execute(w.space, judge->device, scenario, &w.reference->inputs, DG_ON_MIRROR);
  return w;
}

static const char *watched_call(const dg_writer *w) {
  return dg_profile_is_reference(w->profile) ? "on_device()" : "without_fallback(on_device)";
}

/* As dg_plain_call. False when the CPU has no such call either. */
static bool write_plain_call(dg_judge *judge, const dg_scenario *scenario, parts *whole) {
  const dg_input_spec *spec = &scenario->spec;
  dg_scenario plain[] = {dg_scenario_plain(spec->row, scenario->form, spec->dtype, DG_DEFAULT_SEED),
                         dg_scenario_plain(spec->row, DG_FORM_OWN, spec->dtype, DG_DEFAULT_SEED)};
  plain[0].spec.backward = spec->backward;
  for (size_t i = 0; i < DG_COUNT(plain); i++) {
    parts call = {0};
    dg_writer w = writer_for(judge, &plain[i], &call.host);
    if (w.reference->problem || w.reference->cpu.status != DG_CALL_OK ||
        w.mirror.status != DG_CALL_OK)
      continue;
    w.unchecked = true;
    dg_script_operands(&w);
    dg_script_on_device(&w);
    dg_text_printf(&call.trial, "%s\n", watched_call(&w));
    dg_text_add(&whole->host,
                "\n# A refusal shows something only where the op takes plain inputs.");
    add_nested(whole, "plain_call", &call);
    parts_free(&call);
    return true;
  }
  return false;
}

static void write_checks(dg_writer *w, parts *call, bool sound) {
  dg_text checks = {0};
  w->text = &checks;
  dg_script_checks(w);
  w->text = &call->host;
  dg_script_reference(w, dg_text_string(&checks));
  w->text = &call->trial;
  dg_script_draws(w);
  if (!sound) SAY(w, "status[0] = 125  # the CPU itself gets this call wrong\n");
  if (has_vendor(w->profile)) {
    SAY(w, "with torch._C.DisableTorchFunction(), torch._C._DisableTorchDispatch():\n");
    dg_script_indent(w->text, &checks);
  } else {
    dg_text_add(w->text, dg_text_string(&checks));
  }
  dg_text_free(&checks);
}

/* `facts` are those of the CPU's own turn as the device. */
static void write_call(dg_judge *judge, const dg_scenario *scenario, const dg_facts *facts,
                       bool later, parts *call) {
  bool sound = facts->expected == DG_EXPECT_ERROR || dg_cpu_is_sound(judge, scenario);
  if (later && !sound) return;
  bool has_plain = facts->expected != DG_EXPECT_RESULT && write_plain_call(judge, scenario, call);
  const char *plain = has_plain ? "next(plain_call, None)" : "pass";
  dg_writer w = writer_for(judge, scenario, &call->host);
  w.expected = facts->expected;
  w.invalid_dtype = facts->saw & DG_SAW_INVALID_DTYPE;
  w.later = later;
  SAY(&w, "\n");
  dg_script_operands(&w);
  dg_script_on_device(&w);
  w.text = &call->trial;
  if (w.expected == DG_EXPECT_ERROR) {
    if (has_plain) SAY(&w, "%s\n", plain);
    SAY(&w, "assert %s is None, \"no error was raised, though the CPU raises one\"\n",
        watched_call(&w));
  } else if (w.expected == DG_EXPECT_RESULT) {
    SAY(&w, "returned, after = %s\n", watched_call(&w));
    write_checks(&w, call, sound);
  } else {
    SAY(&w, "if (seen := %s) is None:\n    %s\nelse:\n    returned, after = seen\n",
        watched_call(&w), plain);
    parts accepted = {.host = call->host};
    write_checks(&w, &accepted, sound);
    call->host = accepted.host;
    dg_script_indent(&call->trial, &accepted.trial);
    dg_text_free(&accepted.trial);
  }
}

/* The judge tells what it expects of a call by judging the CPU. A call that it never makes has no
 * script. */
static dg_status write_step(dg_judge *judge, const dg_scenario *scenario, bool later, parts *call,
                            dg_error *error) {
  dg_scenario alone = *scenario;
  alone.history = alone.stream = alone.freed = false;
  dg_observation seen = {0};
  dg_judge_scenario(judge, &alone, &seen);
  dg_status status = DG_OK;
  if (seen.facts.checks) {
    write_call(judge, scenario, &seen.facts, later, call);
  } else {
    status =
        DG_FAIL(error, DG_BAD_INPUT, "the case cannot be judged: %s", dg_text_string(&seen.reason));
  }
  dg_observation_free(&seen);
  return status;
}

static dg_status write_history(dg_judge *judge, const dg_scenario *first, parts *whole,
                               dg_error *error) {
  dg_status status = DG_OK;
  for (size_t i = 0; i < DG_HISTORY_STEPS && status == DG_OK; i++) {
    dg_scenario step;
    const char *change = NULL;
    parts call = {0};
    if (!dg_history_step(first, i, &step, &change)) continue;
    dg_status written = write_step(judge, &step, i > 0, &call, error);
    if (i == 0) status = written;
    if (call.trial.length) {
      const char *name = dg_arena_printf(&judge->space.arena, "call%zu", i);
      if (change) dg_text_printf(&whole->host, "\n# Again, with %s.", change);
      add_nested(whole, name, &call);
      dg_text_printf(&whole->trial, "next(%s, None)\n", name);
    }
    parts_free(&call);
  }
  return status;
}

dg_status dg_script_write(dg_judge *judge, const char *id, const dg_scenario *scenario,
                          dg_text *script, dg_error *error) {
  const dg_profile *profile = judge->device->profile;
  const char *needs = scenario->stream ? "streams" : scenario->strides ? "strides" : NULL;
  if (needs && !dg_profile_has(profile, needs)) {
    return DG_FAIL(error, DG_BAD_INPUT,
                   "the case cannot be judged: the profile lacks the capability %s", needs);
  }
  parts whole = {0};
  dg_status status = scenario->history ? write_history(judge, scenario, &whole, error)
                                       : write_step(judge, scenario, false, &whole, error);
  if (status == DG_OK) {
    dg_script_frame(profile, id, scenario, dg_text_string(&whole.host),
                    dg_text_string(&whole.trial), script);
  }
  parts_free(&whole);
  return status;
}
