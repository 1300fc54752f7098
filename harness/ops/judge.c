#include "harness/ops/judge.h"

#include <string.h>

#include "harness/device/verdict.h"
#include "opinfo/scenario_list.h"

/* `message` may be the outcome's own reason. */
static void conclude(dg_outcome *outcome, dg_verdict verdict, const char *lead,
                     const char *message) {
  dg_text reason = {0};
  dg_text_printf(&reason, "%s%.*s", lead, (int)strcspn(message, "\n"), message);
  dg_text_free(&outcome->reason);
  outcome->reason = reason;
  outcome->verdict = verdict;
}

static void lacks_reference(dg_outcome *outcome, dg_call kind, const char *message) {
  if (kind == DG_CALL_NO_MEMORY) {
    conclude(outcome, DG_SKIP, "the host has too little memory for the reference: ", message);
  } else if (dg_call_is_missing(kind)) {
    conclude(outcome, DG_SKIP,
             "no reference, because this torch's CPU has no such kernel: ", message);
  } else {
    conclude(outcome, DG_ERROR, "the reference failed: ", message);
  }
}

static dg_execution execute(dg_judge *judge, const dg_scenario *scenario, dg_target target) {
  return dg_execute(&judge->space, judge->device, scenario, &judge->reference.inputs, target);
}

static void device_raised(const dg_execution *done, dg_outcome *outcome) {
  dg_outcome_of_call(outcome, done->status, done->message);
  if (done->stage == DG_PLACING)
    dg_text_add(&outcome->reason, " (while its operands were put on the device)");
  if (done->stage == DG_READING_BACK)
    dg_text_add(&outcome->reason, " (while its results were read back)");
}

bool dg_is_refusal(const dg_scenario *scenario, dg_call call) {
  return call == DG_CALL_RAISED ||
         (call == DG_CALL_NO_DTYPE && dg_scenario_has_foreign_dtype(scenario));
}

static bool refused(const dg_scenario *scenario, const dg_execution *done) {
  return dg_is_refusal(scenario, done->status) && done->stage != DG_PLACING;
}

/* The CPU raises, so the device must too; one that defers its work may do so when it is read. */
static void expect_error(dg_judge *judge, const dg_scenario *scenario, const dg_execution *cpu,
                         dg_outcome *outcome) {
  if (cpu->status != DG_CALL_RAISED || cpu->stage != DG_CALLING) {
    lacks_reference(outcome, cpu->status, cpu->message);
    return;
  }
  dg_execution done = execute(judge, scenario, DG_ON_DEVICE);
  outcome->checks++;
  if (done.status == DG_CALL_OK) {
    conclude(outcome, DG_FAILED, "no error was raised, though the CPU raises one: ", cpu->message);
  } else if (!refused(scenario, &done)) {
    device_raised(&done, outcome);
  }
  dg_outcome_apply_fallback(outcome, &done.fallback);
}

static dg_agreement inspect(dg_judge *judge, const dg_scenario *scenario, const dg_execution *done,
                            dg_target target, dg_outcome *outcome) {
  dg_agreement agreement = dg_inspect(judge, scenario, done, outcome);
  if (agreement != DG_AGREES || scenario->spec.row->oracle != DG_ORACLE_RANDOM) return agreement;
  return dg_inspect_random(judge, scenario, target, outcome);
}

/* Whether values survive the trip that the op's operands and results took. */
static bool copies_are_sound(dg_judge *judge, const dg_execution *done) {
  dg_workspace *space = &judge->space;
  const dg_dtype *computed_as = judge->device->profile->computed_as;
  bool sound = true;
  for (size_t i = 0; i < done->operands.count && sound; i++) {
    dg_operand operand = done->operands.items[i];
    operand.written = false;
    dg_operand_place(space, &operand, true);
    dg_operand_read_back(space, &operand, computed_as, &sound);
  }
  dg_value expected = dg_flattened(space, judge->reference.cpu.results);
  for (size_t i = 0; i < done->returned.count && (int)i < expected.count && sound; i++) {
    const dg_tensor_info *info = &done->returned.items[i];
    dg_array shape = dg_workspace_info(space, expected.items[i]).array;
    if (expected.items[i].kind != DG_VALUE_TENSOR || !dg_array_same_shape(&shape, &info->array))
      continue;
    dg_geometry geometry = {.offset = info->offset};
    memcpy(geometry.strides, info->array.strides, sizeof geometry.strides);
    if (info->offset || !dg_array_is_dense(&info->array)) dg_geometry_fit(&geometry, &shape);
    dg_operand operand = {.values = expected.items[i], .exact_geometry = &geometry};
    dg_operand_place(space, &operand, true);
    dg_value back = dg_workspace_download(space, operand.tensor);
    sound = space->status != DG_CALL_OK || dg_same_values(space, back, operand.values, computed_as);
  }
  space->status = DG_CALL_OK;
  return sound;
}

/* Before the device is blamed, the CPU must get the very same call right, unless the device has
 * lost a write that the CPU at least makes. */
static bool cpu_succeeds(dg_judge *judge, const dg_scenario *scenario, dg_outcome *outcome) {
  bool lost = judge->unwritten;
  dg_execution mirror = execute(judge, scenario, DG_ON_MIRROR);
  dg_outcome own = {0};
  bool succeeds = false;
  if (mirror.status != DG_CALL_OK) {
    conclude(outcome, DG_SKIP,
             "no sound reference: the CPU rejects this form or layout: ", mirror.message);
  } else if (inspect(judge, scenario, &mirror, DG_ON_MIRROR, &own) == DG_DIFFERS &&
             (!lost || judge->unwritten)) {
    conclude(outcome, DG_SKIP,
             "no sound reference: the CPU disagrees with itself: ", dg_text_string(&own.reason));
  } else {
    succeeds = true;
  }
  dg_text_free(&own.reason);
  dg_text_free(&own.detail);
  return succeeds;
}

/* Vectorised and scalar kernels often part ways at special values, so the CPU's other path must
 * agree with the reference too. */
static bool cpu_is_consistent(dg_judge *judge, const dg_scenario *scenario, dg_outcome *outcome) {
  const dg_input_spec *spec = &scenario->spec;
  dg_scenario other = {.spec = *spec};
  dg_error error;
  if (!dg_input_spec_has_special_values(spec)) return true;
  if (dg_row_excludes(spec->row, DG_FORM_OWN, spec->dtype, "all=sliced") ||
      dg_row_excludes(spec->row, DG_FORM_OWN, spec->dtype, "all=transposed") ||
      dg_scenario_apply(&other, "all=sliced", &error) != DG_OK) {
    return true;
  }
  return execute(judge, &other, DG_ON_MIRROR).status != DG_CALL_OK ||
         cpu_succeeds(judge, &other, outcome);
}

static void check_strides(dg_judge *judge, const dg_scenario *scenario, const dg_execution *done,
                          dg_outcome *outcome) {
  dg_execution mirror = execute(judge, scenario, DG_ON_MIRROR);
  for (size_t i = 0; i < mirror.returned.count && i < done->returned.count; i++) {
    const dg_array *got = &done->returned.items[i].array,
                   *expected = &mirror.returned.items[i].array;
    for (int dim = 0; dim < expected->rank && dg_array_count(expected); dim++) {
      if (expected->sizes[dim] == 1 || got->strides[dim] == expected->strides[dim]) continue;
      outcome->verdict = DG_FAILED;
      dg_text_printf(&outcome->reason,
                     "the result has the wrong strides: %lld in dimension %d, not %lld",
                     (long long)got->strides[dim], dim, (long long)expected->strides[dim]);
      return;
    }
  }
}

static void expect_results(dg_judge *judge, const dg_scenario *scenario, dg_outcome *outcome) {
  dg_execution done = execute(judge, scenario, DG_ON_DEVICE);
  outcome->checks++;
  judge->unwritten = false;
  if (scenario->may_refuse && refused(scenario, &done)) {
    outcome->verdict = DG_PASS;
  } else if (done.status != DG_CALL_OK) {
    device_raised(&done, outcome);
  } else {
    dg_agreement agreement = inspect(judge, scenario, &done, DG_ON_DEVICE, outcome);
    if (agreement == DG_DIFFERS) outcome->verdict = DG_FAILED;
    if (agreement == DG_UNSOUND) {
      conclude(outcome, DG_SKIP,
               "no sound reference: in this dtype the CPU is itself too far from float64: ",
               dg_text_string(&outcome->reason));
    }
  }
  if (outcome->verdict == DG_FAILED && cpu_succeeds(judge, scenario, outcome) &&
      done.status == DG_CALL_OK && cpu_is_consistent(judge, scenario, outcome) &&
      !copies_are_sound(judge, &done)) {
    conclude(outcome, DG_FAILED,
             "copies to or from the device change values, so the op cannot be judged: ",
             dg_text_string(&outcome->reason));
  }
  if (outcome->verdict == DG_PASS && scenario->strides)
    check_strides(judge, scenario, &done, outcome);
  dg_outcome_apply_fallback(outcome, &done.fallback);
}

static void judge_call(dg_judge *judge, const dg_scenario *scenario, dg_outcome *outcome) {
  const dg_reference *reference = &judge->reference;
  dg_workspace_reset(&judge->space, judge->device->torch);
  dg_reference_prepare(&judge->reference, judge->device, scenario);
  dg_execution cpu = reference->cpu;
  bool may_raise = scenario->may_raise || scenario->must_raise;
  if (!reference->problem && may_raise && scenario->form != DG_FORM_OWN) {
    dg_execution mirror = execute(judge, scenario, DG_ON_MIRROR);
    if (mirror.status == DG_CALL_OK && cpu.status != DG_CALL_OK) {
      conclude(outcome, DG_SKIP,
               "no sound reference: only the CPU's functional form raises: ", cpu.message);
      return;
    }
    if (mirror.status != DG_CALL_OK) cpu = mirror;
  }
  if (reference->problem) {
    lacks_reference(outcome, reference->problem_kind, reference->problem);
  } else if (cpu.status != DG_CALL_OK && may_raise) {
    expect_error(judge, scenario, &cpu, outcome);
  } else if (cpu.status != DG_CALL_OK) {
    lacks_reference(outcome, cpu.status, cpu.message);
  } else if (scenario->must_raise) {
    conclude(outcome, DG_SKIP, "no sound reference: this torch's CPU accepts the mistake", "");
  } else {
    expect_results(judge, scenario, outcome);
  }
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

static void judge_history(dg_judge *judge, const dg_scenario *first, dg_outcome *outcome) {
  for (size_t i = 0; i < DG_HISTORY_STEPS && outcome->verdict == DG_PASS; i++) {
    dg_scenario step;
    const char *change = NULL;
    if (dg_history_step(first, i, &step, &change)) judge_call(judge, &step, outcome);
    /* A step that the op does not admit leaves the others standing. */
    if (change && (outcome->verdict == DG_SKIP || outcome->verdict == DG_ERROR)) {
      outcome->verdict = DG_PASS;
      dg_text_clear(&outcome->reason);
      dg_text_clear(&outcome->detail);
    }
    if (change && outcome->verdict == DG_FAILED)
      dg_text_printf(&outcome->reason, ", when called again with %s", change);
  }
}

static bool needs_whole_range(const dg_input_spec *spec, const dg_dtype *computed_as) {
  for (int i = 0; i < DG_MAX_PARAMETERS && computed_as[spec->dtype] != spec->dtype; i++) {
    dg_value_set set = spec->operand_specs[i].set;
    if (set == DG_ALL_DENORMAL || (set >= DG_WITH_FAR && set <= DG_ALL_WIDE)) return true;
  }
  return false;
}

void dg_judge_scenario(dg_judge *judge, const dg_scenario *scenario, dg_outcome *outcome) {
  if (needs_whole_range(&scenario->spec, judge->device->profile->computed_as)) {
    conclude(outcome, DG_UNSUPPORTED,
             "the profile narrows this dtype, and the case needs its whole range", "");
  } else if (scenario->history) {
    judge_history(judge, scenario, outcome);
  } else {
    judge_call(judge, scenario, outcome);
  }
}

void dg_judge_free(dg_judge *judge) {
  dg_reference_free(&judge->reference);
  dg_workspace_free(&judge->space);
}
