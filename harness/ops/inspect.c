/* Whether a finished call agrees with its reference: in kind, shape, values and properties. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "harness/ops/judge.h"
#include "harness/ops/wording.h"

static const double TF32_EPSILON = 0x1p-10;
static const double LONG_SUM = 4096;

static bool promotes_dtypes(const dg_input_spec *spec) {
  for (int i = 0; i < (int)spec->row->schema->parameters.count; i++) {
    if (spec->operand_specs[i].dtype && !dg_input_spec_foreign_dtype(spec, i)) return true;
  }
  return false;
}

static dg_dtype as_computed(const dg_profile *profile, dg_dtype dtype) {
  return profile ? profile->computed_as[dtype] : dtype;
}

/* With no profile, each dtype has its full precision. */
static dg_expectation expectation_under(const dg_profile *profile, const dg_judge *judge,
                                        const dg_scenario *scenario, int index, dg_dtype dtype) {
  const dg_reference *reference = &judge->reference;
  const dg_input_spec *spec = &scenario->spec;
  const dg_row *row = spec->row;
  dg_dtype computed =
      dg_workspace_info(&reference->space, reference->narrow.items[index]).array.dtype;
  /* Operands of mixed dtypes are promoted first, so only the result's precision counts. */
  dg_dtype given = promotes_dtypes(spec) ? computed : spec->dtype;
  double epsilon = fmax(dg_dtype_table[as_computed(profile, computed)].epsilon,
                        dg_dtype_table[as_computed(profile, given)].epsilon);
  if (profile && profile->tf32 && row->mixes && dg_dtype_table[given].real == DG_FLOAT32)
    epsilon = fmax(epsilon, TF32_EPSILON);
  bool rounded = as_computed(profile, dtype) != dtype ||
                 (dg_dtype_is_inexact(dtype) && dtype != computed && dg_dtype_is_inexact(computed));
  bool ordinary = !dg_input_spec_has_special_values(spec) && !(spec->derived & DG_FROM_PROGRAM);
  return (dg_expectation){
      .exact = row->oracle == DG_ORACLE_EXACT && !spec->backward && !rounded,
      .mixes = row->mixes || spec->backward,
      .saturates = spec->backward || (!row->mixes && ordinary),
      .denormals = dg_input_spec_has_values(spec, DG_ALL_DENORMAL),
      .may_overflow = (dg_input_spec_has_values(spec, DG_WITH_LARGE) ||
                       dg_input_spec_has_values(spec, DG_WITH_HUGE)) &&
                      row->oracle != DG_ORACLE_EXACT && dg_dtype_table[given].real == DG_FLOAT64,
      .signed_zero = row->signed_zero && dg_input_spec_has_values(spec, DG_WITH_ZEROS),
      .length = reference->length,
      .steps = fmax(row->steps, 1) * (1 + spec->backward),
      .epsilon = epsilon,
      .tolerance = judge->tolerance,
  };
}

static dg_expectation expectation_for(const dg_judge *judge, const dg_scenario *scenario, int index,
                                      dg_dtype dtype) {
  return expectation_under(judge->device->profile, judge, scenario, index, dtype);
}

static void add_sizes(dg_text *text, const int64_t *sizes, int rank) {
  dg_text_add(text, "[");
  for (int dim = 0; dim < rank; dim++)
    dg_text_printf(text, "%s%" PRId64, dim ? ", " : "", sizes[dim]);
  dg_text_add(text, "]");
}

/* What the `index`th compared value held before the call, if it is a destination; or None. */
static dg_value held_before(dg_judge *judge, const dg_scenario *scenario, const dg_execution *done,
                            int index, bool *is_item) {
  const char *name = NULL;
  for (int i = 0; i < done->results.count && !name && !scenario->spec.row->compare; i++) {
    const int count = dg_flattened(&judge->space, done->results.items[i]).count;
    *is_item = count > 1;
    if (index < count) {
      name = done->names.items[i];
    } else {
      index -= count;
    }
  }
  for (size_t i = 0; i < done->operands.count; i++) {
    const dg_operand *operand = &done->operands.items[i];
    if (operand->written && dg_equal(operand->name, name) && index-- == 0) return operand->values;
  }
  return dg_none();
}

/* As when a kernel leaves out the tail. */
static bool is_left_as_before(const dg_array *got, const dg_array *before,
                              const dg_mismatch *mismatch) {
  if (got->dtype != before->dtype || !dg_array_same_shape(got, before)) return false;
  const int64_t places[] = {mismatch->first, mismatch->worst, mismatch->last};
  const size_t size = dg_dtype_table[got->dtype].size;
  for (size_t i = 0; i < DG_COUNT(places); i++) {
    size_t at = (size_t)places[i] * size;
    if (memcmp((const char *)got->data + at, (const char *)before->data + at, size) != 0)
      return false;
  }
  return true;
}

typedef struct attempt {
  dg_unaided unaided;
  dg_agreement agreement;
  dg_mismatch mismatch;
  unsigned needed;
} attempt;

static bool agrees_unaided(const dg_array *got, const dg_expectation *expectation, attempt *last) {
  last->agreement = dg_compare(got, expectation, &last->mismatch);
  last->needed =
      last->agreement == DG_AGREES ? dg_compare_needs(got, expectation, last->unaided) : 0;
  return last->agreement == DG_AGREES && !last->needed;
}

static bool can_widen(const dg_reference *reference, const dg_array *narrow) {
  return reference->widened && dg_dtype_is_inexact(narrow->dtype);
}

/* False when conditioning excuses nothing. Of an exact op, only a gradient that gathers very many
 * terms can be ill-conditioned. */
static bool find_sensitivity(dg_judge *judge, int index, double epsilon, dg_array *sensitivity) {
  dg_reference *reference = &judge->reference;
  const dg_input_spec *spec = &reference->spec;
  if (spec->row->oracle == DG_ORACLE_EXACT && !(spec->backward && reference->length > LONG_SUM))
    return false;
  dg_reference_find_sensitivity(reference, judge->device, epsilon);
  if (reference->sensitivity.kind != DG_VALUE_LIST) return false;
  *sensitivity = dg_workspace_info(&judge->space, reference->sensitivity.items[index]).array;
  return true;
}

dg_expectation dg_widest_expectation(dg_judge *judge, const dg_scenario *scenario, int index,
                                     dg_dtype dtype) {
  dg_expectation expectation = expectation_for(judge, scenario, index, dtype);
  dg_array *arrays = DG_NEW(&judge->space.arena, dg_array, 3);
  arrays[0] = dg_workspace_info(&judge->space, judge->reference.wide.items[index]).array;
  arrays[1] = dg_workspace_info(&judge->space, judge->reference.narrow.items[index]).array;
  expectation.wide = &arrays[0];
  expectation.lost = dg_reference_find_lost(&judge->reference, judge->device, index);
  if (!can_widen(&judge->reference, &arrays[1])) return expectation;
  expectation.narrow = &arrays[1];
  if (find_sensitivity(judge, index, expectation.epsilon, &arrays[2]))
    expectation.sensitivity = &arrays[2];
  return expectation;
}

/* Tries the cheapest tolerance first: most results need no more. */
static dg_agreement compare_values(dg_judge *judge, const dg_scenario *scenario,
                                   const dg_execution *done, int index, dg_value value,
                                   dg_observation *seen) {
  dg_reference *reference = &judge->reference;
  const dg_workspace *space = &judge->space;
  dg_array got = dg_workspace_info(space, value).array, sensitivity;
  dg_array wide = dg_workspace_info(space, reference->wide.items[index]).array;
  dg_array narrow = dg_workspace_info(space, reference->narrow.items[index]).array;
  dg_expectation expectation = expectation_for(judge, scenario, index, got.dtype);
  expectation.wide = &wide;
  dg_expectation full = expectation_under(NULL, judge, scenario, index, got.dtype);
  attempt last = {.unaided = {.exact = full.exact, .epsilon = full.epsilon}};
  bool settled = agrees_unaided(&got, &expectation, &last);
  if (!settled && can_widen(reference, &narrow)) {
    expectation.narrow = &narrow;
    if (!agrees_unaided(&got, &expectation, &last) &&
        find_sensitivity(judge, index, expectation.epsilon, &sensitivity)) {
      expectation.sensitivity = &sensitivity;
      agrees_unaided(&got, &expectation, &last);
    }
  }
  if (last.agreement == DG_DIFFERS) {
    expectation.lost = dg_reference_find_lost(reference, judge->device, index);
    if (expectation.lost) agrees_unaided(&got, &expectation, &last);
  }
  seen->facts.needed |= last.needed;
  if (last.agreement == DG_AGREES) return DG_AGREES;
  const char *name = dg_name_compared(judge, scenario, done, index, seen);
  if (last.agreement == DG_INCOMPARABLE) {
    dg_observe(seen, 0, "%s has a dtype that devgauge cannot compare", name);
    return DG_INCOMPARABLE;
  }
  bool is_item = false;
  dg_value before = held_before(judge, scenario, done, index, &is_item);
  dg_array old = dg_workspace_info(space, before).array;
  const bool untouched = before.kind == DG_VALUE_TENSOR &&
                         dg_same_values(space, value, before, judge->device->profile->computed_as);
  /* Rules match the reason, which says of a list's item that it is wrong. */
  judge->unwritten = untouched && !is_item;
  dg_text_clear(&seen->reason);
  dg_text_clear(&seen->detail);
  dg_text_printf(&seen->reason, "%s %s: %" PRId64 " of %" PRId64 " values differ", name,
                 judge->unwritten ? "was not written" : "is wrong", last.mismatch.wrong,
                 last.mismatch.total);
  dg_mismatch_describe(&last.mismatch, &got, &expectation, &seen->detail);
  seen->facts.measured = last.mismatch.measured;
  if (last.agreement == DG_UNSOUND) return DG_UNSOUND;
  seen->facts.extent = dg_mismatch_extent(&last.mismatch, &got, &expectation);
  /* Elsewhere, the NaN that a destination starts with may have come from an input's guard band. */
  const dg_pattern pattern = seen->facts.extent.pattern;
  const bool left_out = (pattern == DG_ONLY_TAIL || pattern == DG_ONLY_LAST) &&
                        got.dtype != DG_BOOL && is_left_as_before(&got, &old, &last.mismatch);
  seen->facts.symptom = untouched || left_out ? DG_NOT_WRITTEN : last.mismatch.symptom;
  return last.agreement;
}

/* A destination keeps its own dtype. */
dg_dtype dg_expected_dtype(const dg_judge *judge, const dg_scenario *scenario, int index,
                           dg_dtype computed) {
  if (scenario->spec.row->compare) return computed;
  if (scenario->out_dtype) return scenario->out_dtype;
  dg_value self = judge->reference.inputs.arguments[0];
  if (scenario->form != DG_FORM_IN_PLACE) return computed;
  if (self.kind == DG_VALUE_LIST && index < self.count)
    return dg_workspace_info(&judge->space, self.items[index]).array.dtype;
  return index == 0 ? dg_workspace_info(&judge->space, self).array.dtype : computed;
}

static bool has_right_kind(dg_judge *judge, const dg_scenario *scenario, const dg_execution *done,
                           int index, dg_value value, dg_observation *seen) {
  dg_text *reason = &seen->reason;
  dg_array got = dg_workspace_info(&judge->space, value).array;
  dg_array expected = dg_workspace_info(&judge->space, judge->reference.narrow.items[index]).array;
  dg_dtype dtype = dg_expected_dtype(judge, scenario, index, expected.dtype);
  if (value.kind == DG_VALUE_TENSOR && got.dtype == dtype && dg_array_same_shape(&got, &expected))
    return true;
  seen->facts.symptom =
      value.kind == DG_VALUE_TENSOR && got.dtype != dtype ? DG_WRONG_DTYPE : DG_WRONG_SHAPE;
  dg_text_clear(reason);
  dg_text_add(reason, dg_name_compared(judge, scenario, done, index, seen));
  if (value.kind != DG_VALUE_TENSOR) {
    dg_text_add(reason, " is missing");
  } else if (got.dtype != dtype) {
    dg_text_printf(reason, " has the wrong dtype: %s, not %s",
                   got.dtype ? dg_dtype_table[got.dtype].name : "unknown",
                   dg_dtype_table[dtype].name);
  } else {
    dg_text_add(reason, " has the wrong shape: ");
    add_sizes(reason, got.sizes, got.rank);
    dg_text_add(reason, ", not ");
    add_sizes(reason, expected.sizes, expected.rank);
  }
  return false;
}

/* Where the CPU has no answer of its own, nothing says which real or complex dtype is right. */
static dg_value in_usual_dtype(dg_judge *judge, const dg_scenario *scenario, int index,
                               dg_value value) {
  dg_workspace *space = &judge->space;
  dg_dtype got = dg_workspace_info(space, value).array.dtype;
  dg_dtype usual =
      dg_expected_dtype(judge, scenario, index,
                        dg_workspace_info(space, judge->reference.narrow.items[index]).array.dtype);
  if (!got || !dg_dtype_is_inexact(usual) || dg_dtype_table[got].kind > dg_dtype_table[usual].kind)
    return value;
  return DG_CALL(space, "to.dtype", value, dg_dtype_value(usual));
}

static dg_agreement inspect_value(dg_judge *judge, const dg_scenario *scenario,
                                  const dg_execution *done, int index, dg_value value,
                                  dg_observation *seen) {
  if (scenario->spec.derived & DG_CAST_BACK) value = in_usual_dtype(judge, scenario, index, value);
  if (!has_right_kind(judge, scenario, done, index, value, seen)) return DG_DIFFERS;
  if (scenario->spec.row->oracle >= DG_ORACLE_RANDOM || scenario->spec.spreads) return DG_AGREES;
  return compare_values(judge, scenario, done, index, value, seen);
}

/* Whether the device saves something of its own there, which the op's `saved` case reports. */
static bool is_private(dg_judge *judge, const dg_scenario *scenario, const dg_execution *done,
                       int index, dg_value value) {
  if (scenario->saved || !dg_scenario_saves(scenario, index)) return false;
  const dg_input_spec *spec = &scenario->spec;
  dg_observation seen = {0};
  bool differs = inspect_value(judge, scenario, done, index, value, &seen) == DG_DIFFERS &&
                 !dg_saved_means_same(&judge->space, judge->device->profile, value,
                                      judge->reference.narrow.items[index]);
  dg_observation_clear(&seen);
  judge->unwritten = false;
  if (differs) {
    dg_judge other = {.device = judge->device, .tolerance = judge->tolerance};
    dg_scenario plain = dg_scenario_plain(spec->row, DG_FORM_OWN, spec->dtype, spec->seed);
    plain.saved = true;
    dg_judge_scenario(&other, &plain, &seen);
    dg_judge_free(&other);
  }
  bool reported = seen.facts.saw & DG_SAW_MISMATCH;
  dg_observation_free(&seen);
  return reported;
}

static bool properties_hold(dg_judge *judge, const dg_scenario *scenario, const dg_execution *done,
                            dg_observation *seen) {
  dg_workspace *space = &judge->space;
  dg_text *reason = &seen->reason;
  const dg_input_spec *spec = &scenario->spec;
  if (!spec->row->holds || spec->backward || spec->scribble) return true;
  dg_value truths =
      dg_flattened(space, dg_evaluate_on_results(space, spec, spec->row->holds,
                                                 &judge->reference.inputs, done->results));
  for (int i = 0; i < truths.count; i++) {
    dg_value truth = truths.items[i];
    if (truth.kind == DG_VALUE_TENSOR)
      truth = DG_CALL(space, "_local_scalar_dense", DG_CALL(space, "all", truth));
    if (dg_is_number(truth) && dg_real(truth) != 0) continue;
    dg_text_clear(reason);
    dg_text_add(reason, dg_name_broken_property(judge, scenario, done, i, seen));
    if (space->status != DG_CALL_OK) dg_text_printf(reason, ": %.200s", space->error.message);
    space->status = DG_CALL_OK;
    return false;
  }
  return true;
}

dg_agreement dg_inspect(dg_judge *judge, const dg_scenario *scenario, const dg_execution *done,
                        dg_observation *seen) {
  dg_workspace *space = &judge->space;
  const dg_reference *reference = &judge->reference;
  judge->unwritten = false;
  dg_value got = dg_comparable(space, &scenario->spec, &reference->inputs, done->results);
  if (space->status != DG_CALL_OK || got.count != reference->narrow.count) {
    dg_text_printf(&seen->reason, "the results are malformed: %.200s",
                   space->status != DG_CALL_OK ? space->error.message : "too many or too few");
    /* A wrong index raises where the row's `compare` follows it. */
    const bool astray =
        space->status != DG_CALL_OK && strstr(space->error.message, "out of bounds");
    space->status = DG_CALL_OK;
    seen->facts.symptom = astray ? DG_WRONG_VALUES : DG_WRONG_SHAPE;
    return DG_DIFFERS;
  }
  dg_agreement worst = DG_AGREES;
  for (int i = 0; i < got.count; i++) {
    if (reference->narrow.items[i].kind != DG_VALUE_TENSOR) continue;
    if (scenario->saved && !dg_scenario_saves(scenario, i)) continue;
    if (is_private(judge, scenario, done, i, got.items[i])) continue;
    dg_agreement agreement = inspect_value(judge, scenario, done, i, got.items[i], seen);
    if (agreement == DG_DIFFERS || agreement == DG_INCOMPARABLE) return agreement;
    if (agreement == DG_UNSOUND) worst = agreement;
  }
  if (scenario->saved) return worst;
  if (scenario->spec.spreads && dg_all_finite(space, got) &&
      !dg_all_finite(space, reference->narrow)) {
    dg_text_add(&seen->reason, "every result is finite, though an operand is not");
    seen->facts.symptom = DG_NAN_LOST;
    return DG_DIFFERS;
  }
  if (!properties_hold(judge, scenario, done, seen)) {
    seen->facts.symptom = DG_WRONG_VALUES;
    return DG_DIFFERS;
  }
  if (!done->damage) return worst;
  dg_text_clear(&seen->reason);
  dg_text_add(&seen->reason, done->damage);
  seen->facts.symptom = done->damage_kind;
  return DG_DIFFERS;
}
