/* What a script does with one call, in each of the ways that the judge may expect it to end. */
#include <inttypes.h>

#include "tools/repro/writer.h"

static dg_status write_call(dg_judge *judge, const dg_scenario *scenario, dg_role role,
                            dg_parts *call, dg_error *error);

dg_writer dg_script_writer(dg_judge *judge, const dg_scenario *scenario, dg_text *text) {
  dg_writer w = {.judge = judge,
                 .profile = judge->device->profile,
                 .reference = &judge->reference,
                 .space = &judge->space,
                 .scenario = scenario,
                 .row = scenario->spec.row,
                 .text = text,
                 .device = "device"};
  dg_workspace_reset(w.space, judge->device->torch);
  dg_reference_prepare(w.reference, judge->device, scenario);
  if (!w.reference->problem)
    w.mirror = dg_execute(w.space, judge->device, scenario, &w.reference->inputs, DG_ON_MIRROR);
  return w;
}

static const char *watched_call(const dg_writer *w) {
  bool watched = !dg_profile_is_reference(w->profile) && w->role != DG_ASIDE;
  return watched ? "without_fallback(on_device)" : "on_device()";
}

/* As dg_plain_call. False when the CPU has no such call either. */
static bool write_plain_call(dg_judge *judge, const dg_scenario *scenario, dg_parts *whole) {
  const dg_input_spec *spec = &scenario->spec;
  dg_scenario plain[] = {dg_scenario_plain(spec->row, scenario->form, spec->dtype, DG_DEFAULT_SEED),
                         dg_scenario_plain(spec->row, DG_FORM_OWN, spec->dtype, DG_DEFAULT_SEED)};
  plain[0].spec.backward = spec->backward;
  for (size_t i = 0; i < DG_COUNT(plain); i++) {
    dg_parts call = {0};
    dg_writer w = dg_script_writer(judge, &plain[i], &call.host);
    if (w.reference->problem || w.reference->cpu.status != DG_CALL_OK ||
        w.mirror.status != DG_CALL_OK)
      continue;
    w.role = DG_PLAIN;
    dg_script_operands(&w);
    dg_script_on_device(&w);
    dg_text_printf(&call.trial, "%s\n", watched_call(&w));
    dg_text_add(&whole->host,
                "\n# A refusal shows something only where the op takes plain inputs.");
    dg_parts_nest(whole, "plain_call", &call);
    dg_parts_free(&call);
    return true;
  }
  return false;
}

static void write_checks(dg_writer *w, dg_parts *call, bool sound) {
  dg_text checks = {0};
  w->text = &checks;
  dg_script_checks(w);
  w->text = &call->host;
  dg_script_reference(w, dg_text_string(&checks));
  w->text = &call->trial;
  dg_script_draws(w);
  if (!sound) SAY(w, "status[0] = 125  # the CPU itself gets this call wrong\n");
  if (has_vendor(w->profile)) {
    SAY(w, DG_UNMODED);
    dg_script_indent(w->text, &checks);
  } else {
    dg_text_add(w->text, dg_text_string(&checks));
  }
  dg_text_free(&checks);
}

/* The op's `saved` case, which tells whether the device saves values of its own. */
static void write_saved_case(dg_judge *judge, const dg_input_spec *spec, dg_parts *whole) {
  dg_scenario plain = dg_scenario_plain(spec->row, DG_FORM_OWN, spec->dtype, spec->seed);
  plain.saved = true;
  dg_parts call = {0};
  dg_error unfit;
  bool written = write_call(judge, &plain, DG_ASIDE, &call, &unfit) == DG_OK && call.trial.length;
  if (written) dg_parts_nest(whole, "saved_case", &call);
  dg_text_printf(&whole->trial, "saves_its_own = %s\n", written ? "is_wrong(saved_case)" : "False");
  dg_parts_free(&call);
}

/* Whether a dtype that the CPU refuses has a right answer: that for the usual dtype. Then `usual`
 * holds its reference. */
static bool has_usual_answer(dg_judge *usual, const dg_scenario *cast) {
  if (!dg_scenario_may_take_dtype(cast)) return false;
  dg_workspace_reset(&usual->space, usual->device->torch);
  dg_reference_prepare(&usual->reference, usual->device, cast);
  return !usual->reference.problem && usual->reference.cpu.status == DG_CALL_OK;
}

static void write_either(dg_writer *w, dg_parts *call, bool has_plain, bool sound) {
  dg_text_printf(&call->trial, "if (seen := %s) is None:\n    %s\nelse:\n", watched_call(w),
                 has_plain ? "next(plain_call, None)" : "pass");
  dg_parts accepted = {.host = call->host};
  dg_text_add(&accepted.trial, "returned, after = seen\n");
  write_checks(w, &accepted, sound);
  call->host = accepted.host;
  dg_script_indent(&call->trial, &accepted.trial);
  dg_text_free(&accepted.trial);
}

/* As dg_judge_over_time. The threads of a script all have the same values. */
static void write_result(dg_writer *w, dg_parts *call, bool sound) {
  const dg_scenario *scenario = w->scenario;
  if (scenario->deterministic) dg_text_add(&call->trial, "end_if_refused(on_device)\n");
  if (!scenario->calls && !scenario->threads) {
    dg_text_printf(&call->trial, "returned, after = %s\n", watched_call(w));
    write_checks(w, call, sound);
    return;
  }
  dg_text_printf(&call->trial, "%s\nfirst = []\nfor returned, after in %s:\n", watched_call(w),
                 scenario->threads
                     ? "in_threads(on_device)"
                     : SPELL(w, "repeatedly(on_device, %" PRId64 ")", scenario->calls));
  dg_parts each = {.host = call->host};
  write_checks(w, &each, sound);
  if (scenario->deterministic && w->row->oracle < DG_ORACLE_RANDOM)
    dg_text_add(&each.trial, "check_same_bits(got, first := first or got)\n");
  call->host = each.host;
  dg_script_indent(&call->trial, &each.trial);
  dg_text_free(&each.trial);
}

/* `facts` are those of the CPU's own turn as the device. */
static void write_judged(dg_judge *judge, const dg_scenario *scenario, const dg_facts *facts,
                         dg_role role, dg_parts *call) {
  const dg_input_spec *spec = &scenario->spec;
  const bool raises = facts->expected == DG_EXPECT_ERROR;
  const bool sound = raises || dg_cpu_is_sound(judge, scenario);
  if (role != DG_JUDGED && !sound) return;
  dg_judge usual = {.device = judge->device, .tolerance = judge->tolerance};
  dg_scenario cast = *scenario;
  cast.spec.derived |= DG_CAST_BACK;
  const bool may_accept = raises && has_usual_answer(&usual, &cast);
  if (spec->row->saves && !spec->backward && !scenario->saved && (!raises || may_accept))
    write_saved_case(judge, spec, call);
  bool has_plain = facts->expected != DG_EXPECT_RESULT && write_plain_call(judge, scenario, call);
  dg_writer w = dg_script_writer(judge, scenario, &call->host);
  w.expected = may_accept ? DG_EXPECT_EITHER : facts->expected;
  w.invalid_dtype = facts->saw & DG_SAW_INVALID_DTYPE;
  w.role = role;
  SAY(&w, "\n");
  dg_script_operands(&w);
  if (spec->derived & DG_FROM_FORWARD) dg_script_pass_own_saved(&w);
  dg_script_on_device(&w);
  if (may_accept) {
    w.judge = &usual;
    w.reference = &usual.reference;
    w.scenario = &cast;
    SAY(&w, "\n# The CPU refuses that dtype. A device that takes it must be right for these.\n");
    dg_script_values(&w);
  }
  if (w.expected == DG_EXPECT_ERROR) {
    dg_text_printf(&call->trial, "%sassert %s is None, \"%s\"\n",
                   has_plain ? "next(plain_call, None)\n" : "", watched_call(&w),
                   "no error was raised, though the CPU raises one");
  } else if (w.expected == DG_EXPECT_RESULT) {
    write_result(&w, call, sound);
  } else {
    write_either(&w, call, has_plain, sound);
  }
  dg_judge_free(&usual);
}

/* The judge tells what it expects of a call by judging the CPU. */
static dg_status write_call(dg_judge *judge, const dg_scenario *scenario, dg_role role,
                            dg_parts *call, dg_error *error) {
  dg_scenario alone = *scenario;
  alone.history = alone.stream = alone.freed = alone.deterministic = false;
  dg_observation seen = {0};
  dg_judge_scenario(judge, &alone, &seen);
  dg_status status = DG_OK;
  if (seen.facts.checks) {
    write_judged(judge, scenario, &seen.facts, role, call);
  } else {
    status =
        DG_FAIL(error, DG_BAD_INPUT, "the case cannot be judged: %s", dg_text_string(&seen.reason));
  }
  dg_observation_free(&seen);
  return status;
}

/* As dg_saved_find, a backward kernel gets what the device's own forward op saves. */
dg_status dg_script_call(dg_judge *judge, const dg_scenario *scenario, dg_role role,
                         dg_parts *whole, dg_error *error) {
  const dg_input_spec *spec = &scenario->spec;
  if (!spec->row->forward || scenario->must_raise || spec->gigantic)
    return write_call(judge, scenario, role, whole, error);
  dg_workspace space = {0};
  dg_scenario adapted = *scenario;
  dg_saved_adapt(&space, &adapted, false);
  dg_parts usual = {0}, own = {0};
  dg_error unfit;
  dg_status status = write_call(judge, scenario, role, &usual, error);
  if (status == DG_OK && write_call(judge, &adapted, role, &own, &unfit) != DG_OK)
    dg_text_add(&own.trial,
                role == DG_JUDGED ? "status[0] = 125\nraise SystemExit(\"no reference\")\n" : "");
  if (status == DG_OK) {
    dg_script_own_saved(judge, spec, whole);
    dg_parts_nest(whole, "with_cpu_saved", &usual);
    dg_parts_nest(whole, "with_own_saved", &own);
    dg_text_add(&whole->trial, "next(with_own_saved if own else with_cpu_saved, None)\n");
  }
  dg_parts_free(&usual);
  dg_parts_free(&own);
  dg_workspace_free(&space);
  return status;
}
