/* Holds a program's call to the reference of its own inputs, as an op case is held to its. */
#include <math.h>
#include <string.h>

#include "decorators/cause.h"
#include "opinfo/scenario_list.h"
#include "tools/live/pieces.h"

#define NO_KERNEL "it has no CPU kernel, and no table gives it a reference"

/* A vendor's kernel that is registered for every device may hand host memory to its own. */
static bool may_call_on_host(const dg_row *row) {
  return row->at.file || row->schema->cpu_kernel || !strstr(row->schema->name, "::");
}

static dg_value arguments_of(dg_made_call *call) {
  return (dg_value){.kind = DG_VALUE_LIST,
                    .count = (int)call->scenario.spec.row->schema->parameters.count,
                    .items = call->inputs.arguments};
}

static bool has_reference(const dg_reference *reference) {
  return !reference->problem && reference->cpu.status == DG_CALL_OK &&
         reference->narrow.kind == DG_VALUE_LIST;
}

static dg_value in_float32(dg_workspace *space, dg_value value) {
  if (value.kind == DG_VALUE_LIST) {
    dg_value list = dg_workspace_list(space, value.count);
    for (int i = 0; i < value.count; i++) list.items[i] = in_float32(space, value.items[i]);
    return list;
  }
  const dg_value single = dg_dtype_value(DG_FLOAT32);
  if (value.kind == DG_VALUE_DTYPE) return DG_HALVES & DG_DTYPE_BIT(value.dtype) ? single : value;
  const dg_dtype dtype = dg_workspace_info(space, value).array.dtype;
  return DG_HALVES & DG_DTYPE_BIT(dtype) ? DG_CALL(space, "to.dtype", value, single) : value;
}

/* Autocast gives an accelerator mixtures of dtypes that the CPU refuses. */
static void widen_reduced_types(dg_made_call *call) {
  dg_input_spec *spec = &call->scenario.spec;
  const dg_value widened = in_float32(&call->space, arguments_of(call));
  for (int i = 0; i < widened.count; i++) call->inputs.arguments[i] = widened.items[i];
  const int flag = dg_parameter_index(spec->row->schema, "half_to_float");
  if (flag >= 0) call->inputs.arguments[flag] = dg_boolean(false);
  spec->dtype = call->traced->dtypes & DG_DTYPE_BIT(DG_BFLOAT16) ? DG_BFLOAT16 : DG_FLOAT16;
  spec->derived |= DG_CAST_BACK;
  call->scenario.out_dtype = DG_NO_DTYPE;
}

static bool prepare_for(dg_made_call *call, const dg_inputs *inputs) {
  dg_judge *judge = &call->judge;
  dg_workspace_reset(&judge->space, judge->device->torch);
  dg_reference_of_inputs(&judge->reference, judge->device, &call->scenario.spec, inputs);
  return has_reference(&judge->reference);
}

static bool prepare(dg_made_call *call) { return prepare_for(call, &call->inputs); }

static void lacks_reference(const dg_reference *reference, dg_observation *seen) {
  const dg_call kind = reference->problem ? reference->problem_kind : reference->cpu.status;
  const char *message = reference->problem ? reference->problem : reference->cpu.message;
  const dg_cause cause = dg_cause_of(kind, message, NULL);
  if (cause == DG_CAUSE_NO_KERNEL) {
    dg_observe(seen, DG_SAW_NO_REFERENCE, NO_KERNEL);
  } else if (cause == DG_CAUSE_BAD_CALL && reference->spec.row->reference) {
    dg_observe(seen, DG_SAW_REFERENCE_FAIL, "the reference failed: %s", message);
  } else if (cause == DG_CAUSE_NO_MEMORY) {
    dg_observe(seen, DG_SAW_NO_REFERENCE, "the host has too little memory for the reference: %s",
               message);
  } else {
    dg_observe(seen, DG_SAW_NO_REFERENCE, "the CPU rejects the call: %s", message);
  }
}

/* `test` is "isnan" or "isinf". A sum is far quicker, and finite when every value is. */
static bool holds(dg_workspace *space, dg_value values, const char *test) {
  const dg_value flat = dg_flattened(space, values);
  bool found = false;
  for (int i = 0; i < flat.count && !found; i++) {
    const dg_value value = flat.items[i];
    if (value.kind == DG_VALUE_FLOAT && dg_equal(test, "isnan")) found = isnan(dg_real(value));
    if (!dg_dtype_is_inexact(dg_workspace_info(space, value).array.dtype)) continue;
    const dg_value sum = DG_CALL(space, "_local_scalar_dense", DG_CALL(space, "sum", value));
    space->status = DG_CALL_OK;
    if (dg_is_number(sum) && isfinite(sum.number[0] + sum.number[1])) continue;
    const dg_value any = DG_CALL(space, "any", DG_CALL(space, test, value));
    found = dg_real(DG_CALL(space, "_local_scalar_dense", any)) != 0;
    space->status = DG_CALL_OK;
  }
  return found;
}

static bool is_finite(dg_workspace *space, dg_value values) {
  return !holds(space, values, "isnan") && !holds(space, values, "isinf");
}

static bool leaves_spreading_open(dg_made_call *call) {
  const dg_input_spec *spec = &call->scenario.spec;
  const bool open = spec->row->spreads ||
                    dg_row_excludes(spec->row, DG_FORM_OWN, spec->dtype, "all=inf") ||
                    dg_row_excludes(spec->row, DG_FORM_OWN, spec->dtype, "all=nan");
  return open && !is_finite(&call->space, arguments_of(call)) &&
         !is_finite(&call->space, call->judge.reference.narrow);
}

/* Adds to `needed` what the agreement rests on, unless that is NULL. */
static bool agrees(dg_made_call *call, const dg_execution *done, unsigned *needed) {
  dg_observation seen = {0};
  const bool right = done->status == DG_CALL_OK &&
                     dg_inspect(&call->judge, &call->scenario, done, &seen) == DG_AGREES;
  if (right && needed) *needed |= seen.facts.needed;
  dg_observation_free(&seen);
  return right;
}

/* A random op is not called again: that would seed the program's generators. */
static bool cpu_is_sound(dg_made_call *call) {
  dg_judge *judge = &call->judge;
  if (call->scenario.spec.row->oracle == DG_ORACLE_RANDOM)
    return agrees(call, &judge->reference.cpu, NULL);
  return judge->unwritten || dg_cpu_is_sound(judge, &call->scenario);
}

static bool was_given_own_values(dg_made_call *call) {
  const dg_input_spec *spec = &call->scenario.spec;
  const dg_dtype dtype = spec->row->dtypes & DG_DTYPE_BIT(spec->dtype) ? spec->dtype : DG_FLOAT32;
  dg_scenario plain = dg_scenario_plain(spec->row, DG_FORM_OWN, dtype, 0);
  return dg_saved_find(&call->space, call->judge.device, &plain).results.kind == DG_VALUE_LIST;
}

/* A graph compiler may compute an operand anew for each reader, or keep it wider than its dtype. */
static bool was_given_other_values(dg_made_call *call) {
  dg_judge *judge = &call->judge;
  if (!dg_computes_views(judge->device->profile) || call->traced->random || call->done.damage)
    return false;
  const dg_execution alone = dg_execute(&judge->space, judge->device, &call->scenario,
                                        &judge->reference.inputs, DG_ON_DEVICE);
  return agrees(call, &alone, NULL);
}

/* Why a result that differs may be no fault of the op's, or NULL. */
static const char *doubt_about(dg_made_call *call) {
  if (leaves_spreading_open(call)) return "the op leaves open how far NaN and infinity spread";
  if (!cpu_is_sound(call)) return "the CPU fails the same call";
  if (was_given_own_values(call)) return "the device's forward op saves values of its own";
  if (was_given_other_values(call)) return "the call is right when it is not part of a graph";
  return NULL;
}

static void judge_exception(dg_made_call *call, dg_observation *seen) {
  const dg_reference *reference = &call->judge.reference;
  const bool answered = prepare(call);
  const dg_cause cause = dg_cause_of(reference->cpu.status, reference->cpu.message, NULL);
  if (cause == DG_CAUSE_OTHER) {
    seen->facts.expected = DG_EXPECT_ERROR;
  } else if (!answered) {
    lacks_reference(reference, seen);
  } else if (json_is_true(json_object_get(call->line, "mixes_devices"))) {
    dg_observe(seen, DG_SAW_NO_REFERENCE, "it raised, but its operands are on several devices");
  }
}

/* A result that is as near to the CPU's own as the tolerance demands needs no float64 reference. */
static bool is_like_the_cpu(dg_made_call *call, dg_observation *seen) {
  return agrees(call, &call->done, &seen->facts.needed);
}

/* The ways to a piece's reference, cheapest first. A kernel may take its numbers in float32. */
typedef enum way { AS_GIVEN, NUMBERS_ROUNDED, IN_FLOAT64 } way;

static bool piece_agrees(dg_made_call *call, way how, dg_inputs inputs, const dg_execution *done,
                         unsigned *needed) {
  dg_input_spec *spec = &call->scenario.spec;
  if (how == NUMBERS_ROUNDED && spec->dtype != DG_FLOAT32) return false;
  for (size_t i = 0; how == NUMBERS_ROUNDED && i < spec->row->schema->parameters.count; i++) {
    dg_value *value = &inputs.arguments[i];
    if (value->kind == DG_VALUE_FLOAT) value->number[0] = (float)value->number[0];
  }
  spec->gigantic = how != IN_FLOAT64;
  return prepare_for(call, &inputs) && agrees(call, done, needed);
}

/* Only the pieces that need it are computed in float64. The whole call explains a fault. */
static bool is_right_in_pieces(dg_made_call *call, dg_observation *seen) {
  dg_pieces pieces = {.call = call};
  dg_inputs inputs;
  dg_execution done;
  unsigned needed = 0;
  bool right = dg_has_pieces(call);
  while (right && dg_next_piece(&pieces, &inputs, &done)) {
    way how = AS_GIVEN;
    while (how <= IN_FLOAT64 && !piece_agrees(call, how, inputs, &done, &needed)) how++;
    right = how <= IN_FLOAT64 && !holds(&pieces.space, done.results, "isnan");
  }
  dg_workspace_reset(&call->judge.reference.space, call->space.torch);
  dg_workspace_free(&pieces.space);
  call->scenario.spec.gigantic = true;
  call->has_no_nan = right;
  if (right) seen->facts.needed |= needed;
  return right;
}

static bool is_all_in(dg_workspace *space, dg_value values, dg_dtype dtype) {
  const dg_value flat = dg_flattened(space, values);
  for (int i = 0; i < flat.count; i++) {
    const dg_value value = flat.items[i];
    if (value.kind == DG_VALUE_TENSOR && dg_workspace_info(space, value).array.dtype != dtype)
      return false;
  }
  return true;
}

/* Most CPUs take tens of times longer over a product in a reduced type than in float32. */
static bool is_like_float32(dg_made_call *call, dg_observation *seen) {
  const dg_scenario scenario = call->scenario;
  const dg_inputs inputs = call->inputs;
  const dg_dtypes dtypes = call->traced->dtypes;
  if (!scenario.spec.row->mixes || scenario.spec.row->oracle != DG_ORACLE_FLOAT64 ||
      dtypes != (DG_HALVES & DG_DTYPE_BIT(scenario.spec.dtype)) || !dtypes ||
      !is_all_in(&call->space, call->done.results, scenario.spec.dtype))
    return false;
  widen_reduced_types(call);
  if (prepare(call) && is_like_the_cpu(call, seen)) return true;
  call->scenario = scenario;
  call->inputs = inputs;
  return false;
}

static void judge_results(dg_made_call *call, dg_observation *seen) {
  const dg_agreement agreement = dg_inspect(&call->judge, &call->scenario, &call->done, seen);
  if (agreement == DG_AGREES) return;
  const char *doubt = agreement == DG_DIFFERS ? doubt_about(call)
                      : agreement == DG_UNSOUND
                          ? "the CPU overflows, or in this dtype is too far from float64"
                          : "the dtype cannot be compared";
  if (doubt) {
    dg_observe(seen, DG_SAW_NO_REFERENCE, "no sound reference: %s: %s", doubt,
               dg_text_string(&seen->reason));
  } else {
    seen->facts.saw |= DG_SAW_MISMATCH;
  }
}

void dg_made_call_judge(dg_made_call *call, dg_observation *seen) {
  dg_input_spec *spec = &call->scenario.spec;
  seen->facts.checks++;
  if (!may_call_on_host(spec->row)) {
    dg_observe(seen, DG_SAW_NO_REFERENCE, NO_KERNEL);
    return;
  }
  spec->gigantic = true;
  if (seen->facts.exception != DG_CALL_OK) {
    judge_exception(call, seen);
    return;
  }
  if (call->traced->random && spec->row->oracle < DG_ORACLE_RANDOM) {
    dg_observe(seen, DG_SAW_NO_REFERENCE, "it draws random numbers");
    return;
  }
  if (is_right_in_pieces(call, seen) || is_like_float32(call, seen)) return;
  bool answered = prepare(call);
  if (!answered && !call->judge.reference.problem && (call->traced->dtypes & DG_HALVES)) {
    widen_reduced_types(call);
    answered = prepare(call);
  }
  if (answered && is_like_the_cpu(call, seen)) return;
  spec->gigantic = false;
  if (answered && prepare(call)) {
    judge_results(call, seen);
  } else {
    lacks_reference(&call->judge.reference, seen);
  }
}

dg_nan_source dg_made_call_nan(dg_made_call *call) {
  dg_workspace *space = &call->space;
  const dg_reference *reference = &call->judge.reference;
  const dg_input_spec *spec = &call->scenario.spec;
  if (call->has_no_nan || call->done.results.count == 0 || spec->row->oracle == DG_ORACLE_METADATA)
    return DG_NAN_NONE;
  /* Results that are not compared may hold anything. */
  const dg_value results = spec->row->compare && has_reference(reference)
                               ? dg_comparable(space, spec, &call->inputs, call->done.results)
                           : has_reference(reference) ? call->done.results
                                                      : call->done.results.items[0];
  space->status = DG_CALL_OK;
  if (!holds(space, results, "isnan")) return DG_NAN_NONE;
  const bool judged = has_reference(reference);
  if (judged && !holds(space, reference->narrow, "isnan")) return DG_NAN_DEVICE_ONLY;
  if (holds(space, arguments_of(call), "isnan")) return DG_NAN_CARRIED;
  return judged ? DG_NAN_CPU_TOO : DG_NAN_UNJUDGED;
}
