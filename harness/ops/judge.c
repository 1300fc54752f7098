#include "harness/ops/judge.h"

#include <string.h>

#include "decorators/cause.h"
#include "decorators/decide.h"
#include "harness/ops/footprint.h"
#include "opinfo/scenario_list.h"

static void lacks_reference(dg_observation *seen, dg_call exception, const char *message) {
  dg_cause cause = dg_cause_of(exception, message, NULL);
  if (cause == DG_CAUSE_NO_MEMORY) {
    dg_observe(seen, DG_SAW_NO_REFERENCE, "the host has too little memory for the reference: %s",
               message);
  } else if (dg_cause_is_missing(cause)) {
    dg_observe(seen, DG_SAW_NO_REFERENCE,
               "no reference, because this torch's CPU has no such kernel: %s", message);
  } else {
    dg_observe(seen, DG_SAW_REFERENCE_FAIL, "the reference failed: %s", message);
  }
}

static void unsound(dg_observation *seen, const char *why, const char *message) {
  dg_observe(seen, DG_SAW_NO_REFERENCE, "no sound reference: %s%s", why, message);
}

static dg_verdict verdict_of(const dg_judge *judge, const dg_observation *seen) {
  return dg_verdict_of(seen, judge->device->profile);
}

static dg_execution execute(dg_judge *judge, const dg_scenario *scenario, dg_target target) {
  dg_inputs *inputs = &judge->reference.inputs, own;
  if (target == DG_ON_DEVICE && judge->saved.results.kind == DG_VALUE_LIST) {
    own = dg_saved_given(&judge->saved, scenario->spec.row, inputs);
    inputs = &own;
  }
  return dg_execute(&judge->space, judge->device, scenario, inputs, target);
}

static dg_execution call_device(dg_judge *judge, const dg_scenario *scenario, dg_expected expected,
                                dg_observation *seen) {
  dg_execution done = execute(judge, scenario, DG_ON_DEVICE);
  judge->last = done;
  /* In that mode torch has an op raise unless it has a deterministic kernel. */
  if (scenario->deterministic && expected == DG_EXPECT_RESULT && done.status == DG_CALL_RAISED &&
      strcasestr(done.message, "deterministic"))
    expected = DG_EXPECT_EITHER;
  seen->facts.expected = expected;
  seen->facts.checks++;
  seen->facts.step = done.step;
  if (done.status != DG_CALL_OK) dg_observe_exception(seen, done.status, done.message);
  if (dg_scenario_has_foreign_dtype(scenario)) seen->facts.saw |= DG_SAW_INVALID_DTYPE;
  dg_observe_fallback(seen, &done.fallback);
  dg_observe_fallback(seen, &done.aside);
  return done;
}

/* A device that defers its work tries again, at each wait, to compute the tensors that are still
 * held. So those of a call that raised must go before the device is asked anything else. */
static void release_tensors(dg_judge *judge) {
  dg_workspace_reset(&judge->space, judge->device->torch);
  judge->saved = (dg_saved){0};
}

/* A kernel that raises at everything has checked nothing, and one that falls back has the CPU's
 * checks. */
static void question_refusal(const dg_judge *judge, const dg_observation *plain,
                             dg_observation *seen) {
  if (verdict_of(judge, seen) != DG_PASS) return;
  dg_observe_fallback(seen, &plain->facts.fallback);
  if (plain->facts.exception == DG_CALL_OK) return;
  seen->facts.saw |= DG_SAW_PLAIN_CALL_RAISE;
  seen->facts.step = plain->facts.step;
  dg_observe_exception(seen, plain->facts.exception, dg_text_string(&plain->message));
}

/* To take a dtype that the CPU refuses is no fault, if the answer is that for the same values in
 * the usual dtype. The result's own dtype is then the device's to choose. */
static bool is_right_anyway(const dg_judge *judge, const dg_scenario *scenario,
                            const dg_execution *done, dg_observation *seen) {
  if (!dg_scenario_may_take_dtype(scenario)) return false;
  dg_judge usual = {.device = judge->device, .tolerance = judge->tolerance};
  dg_scenario cast = *scenario;
  dg_observation found = {0};
  cast.spec.derived |= DG_CAST_BACK;
  dg_workspace_reset(&usual.space, judge->device->torch);
  dg_reference_prepare(&usual.reference, judge->device, &cast);
  bool answered = !usual.reference.problem && usual.reference.cpu.status == DG_CALL_OK;
  bool right = answered && dg_inspect(&usual, &cast, done, &found) == DG_AGREES;
  if (right) seen->facts.needed |= found.facts.needed;
  if (answered && !right)
    dg_observe_detail(seen, "nor is its answer right: %s", dg_text_string(&found.reason));
  dg_observation_free(&found);
  dg_judge_free(&usual);
  return right;
}

/* The CPU raises, so the device must too; one that defers its work may do so when it is read. */
static void expect_error(dg_judge *judge, const dg_scenario *scenario, const dg_execution *cpu,
                         dg_observation *seen) {
  dg_cause cause = dg_cause_of(cpu->status, cpu->message, NULL);
  if ((cause != DG_CAUSE_OTHER && cause != DG_CAUSE_UNIMPLEMENTED) || cpu->step != DG_CALLING) {
    lacks_reference(seen, cpu->status, cpu->message);
    return;
  }
  if (cause == DG_CAUSE_UNIMPLEMENTED) seen->facts.saw |= DG_SAW_INVALID_DTYPE;
  /* First, since the mistake may end the device's context. */
  const dg_observation *plain = dg_plain_call(&judge->plain, judge->device, scenario);
  dg_execution done = call_device(judge, scenario, DG_EXPECT_ERROR, seen);
  if (done.status == DG_CALL_OK && is_right_anyway(judge, scenario, &done, seen)) {
    seen->facts.expected = DG_EXPECT_EITHER;
  } else if (done.status == DG_CALL_OK) {
    dg_observe(seen, 0, "no error was raised, though the CPU raises one: %s", cpu->message);
  } else {
    question_refusal(judge, plain, seen);
    dg_blame_foundations(judge, scenario, &done, seen);
  }
}

static dg_agreement inspect(dg_judge *judge, const dg_scenario *scenario, const dg_execution *done,
                            dg_target target, dg_observation *seen) {
  dg_agreement agreement = dg_inspect(judge, scenario, done, seen);
  if (agreement != DG_AGREES || scenario->spec.row->oracle != DG_ORACLE_RANDOM) return agreement;
  return dg_inspect_random(judge, scenario, target, seen);
}

/* Before the device is blamed, the CPU must get the very same call right, unless the device has
 * lost a write that the CPU at least makes. */
static bool cpu_succeeds(dg_judge *judge, const dg_scenario *scenario, dg_observation *seen) {
  bool lost = judge->unwritten;
  dg_execution mirror = execute(judge, scenario, DG_ON_MIRROR);
  dg_observation own = {0};
  bool succeeds = false;
  if (mirror.status != DG_CALL_OK) {
    unsound(seen, "the CPU rejects this form or layout: ", mirror.message);
  } else if (inspect(judge, scenario, &mirror, DG_ON_MIRROR, &own) == DG_DIFFERS &&
             (!lost || judge->unwritten)) {
    unsound(seen, "the CPU disagrees with itself: ", dg_text_string(&own.reason));
  } else {
    succeeds = true;
  }
  dg_observation_free(&own);
  return succeeds;
}

/* Vectorised and scalar kernels often part ways at special values, so the CPU's other path must
 * agree with the reference too. */
static void check_cpu_consistency(dg_judge *judge, const dg_scenario *scenario,
                                  dg_observation *seen) {
  const dg_input_spec *spec = &scenario->spec;
  dg_scenario other = {.spec = *spec};
  dg_error error;
  if (!dg_input_spec_has_special_values(spec)) return;
  if (dg_row_excludes(spec->row, DG_FORM_OWN, spec->dtype, "all=sliced") ||
      dg_row_excludes(spec->row, DG_FORM_OWN, spec->dtype, "all=transposed") ||
      dg_scenario_apply(&other, "all=sliced", &error) != DG_OK) {
    return;
  }
  if (execute(judge, &other, DG_ON_MIRROR).status == DG_CALL_OK) cpu_succeeds(judge, &other, seen);
}

bool dg_cpu_is_sound(dg_judge *judge, const dg_scenario *scenario) {
  dg_observation seen = {0};
  judge->unwritten = false;
  if (cpu_succeeds(judge, scenario, &seen)) check_cpu_consistency(judge, scenario, &seen);
  bool sound = !(seen.facts.saw & DG_SAW_NO_REFERENCE);
  dg_observation_free(&seen);
  return sound;
}

static void check_strides(dg_judge *judge, const dg_scenario *scenario, const dg_execution *done,
                          dg_observation *seen) {
  dg_execution mirror = execute(judge, scenario, DG_ON_MIRROR);
  for (size_t i = 0; i < mirror.returned.count && i < done->returned.count; i++) {
    const dg_array *got = &done->returned.items[i].array,
                   *expected = &mirror.returned.items[i].array;
    for (int dim = 0; dim < expected->rank && dg_array_count(expected); dim++) {
      if (expected->sizes[dim] == 1 || got->strides[dim] == expected->strides[dim]) continue;
      dg_observe(seen, DG_SAW_MISMATCH,
                 "the result has the wrong strides: %lld in dimension %d, not %lld",
                 (long long)got->strides[dim], dim, (long long)expected->strides[dim]);
      seen->facts.symptom = DG_WRONG_STRIDES;
      return;
    }
  }
}

/* A backward kernel that is right with the CPU's saved values was given wrong ones. */
static void blame_forward(dg_judge *judge, const dg_scenario *scenario, dg_observation *seen) {
  const char *forward = scenario->spec.row->forward->name;
  if (verdict_of(judge, seen) != DG_FAILED || seen->facts.blame) return;
  dg_observe_detail(seen, "it was given what the device's own %s saved", forward);
  if (!judge->saved.alike || !(seen->facts.saw & DG_SAW_MISMATCH)) return;
  dg_execution done =
      dg_execute(&judge->space, judge->device, scenario, &judge->reference.inputs, DG_ON_DEVICE);
  dg_observation other = {0};
  if (done.status == DG_CALL_OK && dg_inspect(judge, scenario, &done, &other) == DG_AGREES) {
    dg_observe_blame(seen, DG_BLAME_INNER_OP, forward);
    dg_observe(seen, 0, "%s saves wrong values, so the op cannot be judged: %s", forward,
               dg_text_string(&seen->reason));
  }
  dg_observation_free(&other);
}

/* Once a vast operand is placed, the call itself needs little. */
static bool is_too_large(const dg_scenario *scenario, const dg_execution *done) {
  return done->status != DG_CALL_OK && dg_scenario_is_huge(scenario) &&
         dg_cause_of(done->status, done->message, NULL) == DG_CAUSE_NO_MEMORY &&
         (done->step == DG_PLACING || done->lead);
}

static void expect_results(dg_judge *judge, const dg_scenario *scenario, dg_observation *seen) {
  dg_execution done = call_device(judge, scenario,
                                  scenario->may_refuse ? DG_EXPECT_EITHER : DG_EXPECT_RESULT, seen);
  judge->unwritten = false;
  if (is_too_large(scenario, &done)) {
    dg_observe(seen, DG_SAW_UNMET_NEED, "the device has too little memory for the case");
    return;
  }
  if (done.status != DG_CALL_OK && verdict_of(judge, seen) == DG_PASS) {
    release_tensors(judge);
    question_refusal(judge, dg_plain_call(&judge->plain, judge->device, scenario), seen);
    return;
  }
  switch (done.status == DG_CALL_OK ? inspect(judge, scenario, &done, DG_ON_DEVICE, seen)
                                    : DG_AGREES) {
    case DG_AGREES: break;
    case DG_DIFFERS: seen->facts.saw |= DG_SAW_MISMATCH; break;
    case DG_INCOMPARABLE: seen->facts.saw |= DG_SAW_HARNESS_FAIL; break;
    case DG_UNSOUND:
      unsound(seen, "the CPU overflows, or in this dtype is too far from float64: ",
              dg_text_string(&seen->reason));
  }
  dg_verdict verdict = verdict_of(judge, seen);
  if (verdict == DG_FAILED && cpu_succeeds(judge, scenario, seen) && done.status == DG_CALL_OK)
    check_cpu_consistency(judge, scenario, seen);
  if (scenario->strides && (verdict == DG_PASS || verdict == DG_FALLBACK))
    check_strides(judge, scenario, &done, seen);
  dg_blame_foundations(judge, scenario, &done, seen);
  if (judge->saved.results.kind == DG_VALUE_LIST) blame_forward(judge, scenario, seen);
}

static void judge_call(dg_judge *judge, const dg_scenario *asked, dg_observation *seen) {
  const dg_reference *reference = &judge->reference;
  dg_scenario adapted = *asked;
  const dg_scenario *scenario = &adapted;
  release_tensors(judge);
  dg_reference_prepare(&judge->reference, judge->device, scenario);
  if (!reference->problem) judge->saved = dg_saved_find(&judge->space, judge->device, &adapted);
  if (judge->saved.results.kind == DG_VALUE_LIST) {
    dg_reference_prepare(&judge->reference, judge->device, scenario);
  } else if (scenario->spec.row->forward) {
    release_tensors(judge); /* the forward op's */
  }
  dg_execution cpu = reference->cpu;
  bool may_raise = scenario->may_raise || scenario->must_raise;
  if (!reference->problem && may_raise && scenario->form != DG_FORM_OWN) {
    dg_execution mirror = execute(judge, scenario, DG_ON_MIRROR);
    if (mirror.status == DG_CALL_OK && cpu.status != DG_CALL_OK) {
      unsound(seen, "only the CPU's functional form raises: ", cpu.message);
      return;
    }
    if (mirror.status != DG_CALL_OK) cpu = mirror;
  }
  if (reference->problem) {
    lacks_reference(seen, reference->problem_kind, reference->problem);
  } else if (cpu.status != DG_CALL_OK && may_raise) {
    expect_error(judge, scenario, &cpu, seen);
  } else if (cpu.status == DG_CALL_RAISED && scenario->spec.nudge != 0) {
    unsound(seen, "the op admits only certain values of its scalars: ", cpu.message);
  } else if (cpu.status != DG_CALL_OK) {
    lacks_reference(seen, cpu.status, cpu.message);
  } else if (scenario->must_raise) {
    unsound(seen, scenario->spec.row->reference ? "the row's reference" : "this torch's CPU",
            " accepts the mistake");
  } else {
    expect_results(judge, scenario, seen);
  }
  if (seen->facts.exception != DG_CALL_OK) release_tensors(judge);
}

bool dg_history_step(const dg_scenario *first, size_t index, dg_scenario *step,
                     const char **change) {
  static const struct {
    const char *words, *change;
    double nudge;
    uint64_t reseed;
  } STEPS[DG_HISTORY_STEPS] = {
      {"", NULL, 0, 0},
      {"", "other values", 0, 1},
      {"", "scalars that differ in the 11th digit", 3e-11, 0},
      {"", "scalars that differ in the 8th digit", 3e-8, 0},
      {"", "scalars that differ in the 6th digit", 9e-6, 0},
      {"", "scalars that differ in the 4th digit", 4e-4, 0},
      {"all=transposed", "other strides", 0, 0},
      {"all=offset", "another storage offset", 0, 0},
  };
  const char *words = STEPS[index].words;
  dg_error error;
  *step = *first;
  *change = STEPS[index].change;
  step->spec.nudge = STEPS[index].nudge;
  step->spec.seed += STEPS[index].reseed << 32U;
  if (*words && dg_row_excludes(first->spec.row, first->form, first->spec.dtype, words))
    return false;
  return dg_scenario_apply(step, words, &error) == DG_OK;
}

bool dg_passes_again(dg_judge *judge, const dg_scenario *scenario, const char *when,
                     dg_observation *seen) {
  dg_observation later = {.facts = {.checks = seen->facts.checks, .needed = seen->facts.needed}};
  judge_call(judge, scenario, &later);
  const dg_verdict verdict = verdict_of(judge, &later);
  if (verdict != DG_PASS) dg_text_add(&later.reason, when);
  dg_observation_free(verdict == DG_SKIP ? &later : seen);
  if (verdict != DG_SKIP) *seen = later;
  return verdict == DG_PASS || verdict == DG_SKIP;
}

static void judge_history(dg_judge *judge, const dg_scenario *first, dg_observation *seen) {
  dg_text when = {0};
  judge_call(judge, first, seen);
  for (size_t i = 1; i < DG_HISTORY_STEPS && verdict_of(judge, seen) == DG_PASS; i++) {
    dg_scenario step;
    const char *change = NULL;
    if (!dg_history_step(first, i, &step, &change)) continue;
    dg_text_clear(&when);
    dg_text_printf(&when, ", when called again with %s", change);
    dg_passes_again(judge, &step, dg_text_string(&when), seen);
  }
  dg_text_free(&when);
}

static bool needs_whole_range(const dg_input_spec *spec, const dg_dtype *computed_as) {
  for (int i = 0; i < DG_MAX_PARAMETERS && computed_as[spec->dtype] != spec->dtype; i++) {
    dg_value_set set = spec->operand_specs[i].set;
    if (set == DG_ALL_DENORMAL || (set >= DG_WITH_FAR && set <= DG_ALL_WIDE)) return true;
  }
  return false;
}

/* The device's memory may be the host's. */
static bool has_room(dg_judge *judge, const dg_scenario *scenario) {
  const double bytes = dg_scenario_giant_bytes(scenario);
  if (bytes > 0) release_tensors(judge);
  return dg_footprint_claim(&judge->space, judge->device, bytes);
}

void dg_judge_scenario(dg_judge *judge, const dg_scenario *scenario, dg_observation *seen) {
  if (needs_whole_range(&scenario->spec, judge->device->profile->computed_as)) {
    dg_observe(seen, DG_SAW_UNMET_NEED,
               "the profile narrows this dtype, and the case needs its whole range");
  } else if (!has_room(judge, scenario)) {
    lacks_reference(seen, judge->space.status, judge->space.error.message);
  } else if (scenario->history) {
    judge_history(judge, scenario, seen);
  } else {
    judge_call(judge, scenario, seen);
  }
}

void dg_judge_free(dg_judge *judge) {
  dg_reference_free(&judge->reference);
  dg_workspace_free(&judge->space);
  dg_plain_calls_free(&judge->plain);
}
