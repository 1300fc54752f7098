#include "harness/ops/reference.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "harness/ops/footprint.h"
#include "opinfo/sample.h"

enum { SENSITIVITY_TRIALS = 4 };

dg_sampler dg_sampler_on_results(dg_workspace *space, const dg_input_spec *spec,
                                 const dg_inputs *inputs, dg_value results) {
  const dg_schema *schema = spec->row->schema;
  dg_sampler sampler = {.space = space, .spec = spec};
  DG_PUSH(&space->arena, &sampler.known, (dg_named_value){"out", results});
  for (size_t i = 0; i < schema->parameters.count; i++) {
    if (inputs->arguments[i].kind == DG_VALUE_DEFAULT) continue;
    DG_PUSH(&space->arena, &sampler.known,
            (dg_named_value){schema->parameters.items[i].name, inputs->arguments[i]});
  }
  return sampler;
}

dg_value dg_evaluate_on_results(dg_workspace *space, const dg_input_spec *spec, const dg_expr *expr,
                                const dg_inputs *inputs, dg_value results) {
  dg_sampler sampler = dg_sampler_on_results(space, spec, inputs, results);
  return dg_evaluate(&sampler, expr, NULL);
}

static dg_value as_tensor(dg_workspace *space, dg_value value) {
  static const dg_dtype DTYPES[] = {[DG_VALUE_BOOL] = DG_BOOL,
                                    [DG_VALUE_INT] = DG_INT64,
                                    [DG_VALUE_FLOAT] = DG_FLOAT64,
                                    [DG_VALUE_COMPLEX] = DG_COMPLEX128};
  if (dg_is_number(value))
    return DG_CALL(space, "scalar_tensor", value, dg_dtype_value(DTYPES[value.kind]));
  return value.kind == DG_VALUE_TENSOR ? dg_workspace_dense(space, value) : dg_none();
}

dg_value dg_comparable(dg_workspace *space, const dg_input_spec *spec, const dg_inputs *inputs,
                       dg_value results) {
  const dg_expr *compare = spec->row->compare;
  if (compare && !spec->backward)
    results = dg_evaluate_on_results(space, spec, compare, inputs, results);
  dg_value flat = dg_flattened(space, results);
  for (int i = 0; i < flat.count; i++) flat.items[i] = as_tensor(space, flat.items[i]);
  return flat;
}

static dg_dtype wide_dtype(dg_dtype dtype) {
  return dg_dtype_table[dtype].kind == DG_KIND_COMPLEX ? DG_COMPLEX128 : DG_FLOAT64;
}

static int64_t numbers_in(const dg_array *array) {
  return dg_array_count(array) * (array->dtype == DG_COMPLEX128 ? 2 : 1);
}

/* `is_data` widens integers too, for an op that turns them into floating-point results. */
static dg_value widened(dg_workspace *space, dg_value value, bool is_data, bool *changed) {
  if (value.kind == DG_VALUE_DTYPE && dg_dtype_is_inexact(value.dtype)) {
    *changed |= value.dtype != wide_dtype(value.dtype);
    return dg_dtype_value(wide_dtype(value.dtype));
  }
  if (value.kind == DG_VALUE_LIST) {
    dg_value list = dg_workspace_list(space, value.count);
    for (int i = 0; i < value.count; i++)
      list.items[i] = widened(space, value.items[i], is_data, changed);
    return list;
  }
  dg_tensor_info info = dg_workspace_info(space, value);
  dg_dtype dtype = info.array.dtype, wide = wide_dtype(dtype);
  if (value.kind != DG_VALUE_TENSOR || !(is_data || dg_dtype_is_inexact(dtype)) || dtype == wide)
    return value;
  *changed = true;
  if (!dtype || !dg_is_plain(&info)) return DG_CALL(space, "to.dtype", value, dg_dtype_value(wide));
  dg_value copy = dg_workspace_empty(space, wide, &info.array);
  dg_array to = dg_workspace_info(space, copy).array;
  if (to.data) dg_numbers_read(dtype, info.array.data, 0, numbers_in(&to), to.data);
  return copy;
}

static bool needs_wide(const dg_reference *reference) {
  const dg_input_spec *spec = &reference->spec;
  dg_oracle oracle = spec->row->oracle;
  bool wanted = oracle == DG_ORACLE_FLOAT64 || (oracle == DG_ORACLE_EXACT && spec->backward);
  bool inexact = false;
  for (int i = 0; i < reference->narrow.count; i++) {
    inexact |= dg_dtype_is_inexact(
        dg_workspace_info(&reference->space, reference->narrow.items[i]).array.dtype);
  }
  return wanted && inexact && !spec->gigantic;
}

dg_value dg_reference_answer(dg_workspace *space, const dg_reference *reference,
                             const dg_device *device, dg_inputs *inputs) {
  if (space->status != DG_CALL_OK) return dg_none();
  dg_scenario scenario = {.spec = reference->spec};
  dg_execution done = dg_execute(space, device, &scenario, inputs, DG_ON_REFERENCE);
  if (done.status != DG_CALL_OK) return dg_workspace_fail(space, "in float64: %s", done.message);
  dg_value flat = dg_comparable(space, &reference->spec, inputs, done.results);
  return flat.count == reference->narrow.count
             ? flat
             : dg_workspace_fail(space, "float64 gives other results");
}

static void compute_wide(dg_reference *reference, const dg_device *device) {
  dg_workspace *space = &reference->space;
  const dg_input_spec *spec = &reference->spec;
  dg_inputs *wide = &reference->wide_inputs;
  bool changed = false;
  for (int i = 0; i < (int)spec->row->schema->parameters.count; i++) {
    dg_value value = reference->inputs.arguments[i];
    bool kept = spec->row->unwidened & DG_PARAMETER_BIT(i);
    wide->arguments[i] =
        kept ? value : widened(space, value, dg_input_spec_has_case_dtype(spec, i), &changed);
  }
  wide->incoming = widened(space, reference->inputs.incoming, false, &changed);
  reference->widened = true;
  if (!changed) return; /* it would be the same call again */
  if (space->status == DG_CALL_OK)
    reference->wide = dg_reference_answer(space, reference, device, wide);
  for (int i = 0; i < reference->narrow.count && space->status == DG_CALL_OK; i++) {
    dg_array narrow = dg_workspace_info(space, reference->narrow.items[i]).array;
    dg_array wider = dg_workspace_info(space, reference->wide.items[i]).array;
    if (!dg_dtype_is_inexact(narrow.dtype)) {
      reference->wide.items[i] = reference->narrow.items[i];
    } else if (dg_dtype_table[narrow.dtype].kind != dg_dtype_table[wider.dtype].kind ||
               !dg_array_same_shape(&narrow, &wider)) {
      dg_workspace_fail(space, "float64 gives results of another shape or kind");
    }
  }
}

static int64_t most_elements(dg_workspace *space, dg_value list, int64_t *longest_dim) {
  int64_t most = 1;
  dg_value flat = dg_flattened(space, list);
  for (int i = 0; i < flat.count; i++) {
    dg_array array = dg_workspace_info(space, flat.items[i]).array;
    if (dg_array_count(&array) > most) most = dg_array_count(&array);
    for (int dim = 0; dim < array.rank; dim++) {
      if (array.sizes[dim] > *longest_dim) *longest_dim = array.sizes[dim];
    }
  }
  return most;
}

/* Where the row does not say, a sum is taken to run over a whole dimension, or over all that the
 * results lose. A gradient may be summed over everything that its input was broadcast to. */
static double sum_length(dg_reference *reference, dg_sampler *sampler) {
  dg_workspace *space = &reference->space;
  const dg_input_spec *spec = &reference->spec;
  if (spec->row->length && !spec->backward)
    return dg_real(dg_evaluate(sampler, spec->row->length, NULL));
  if (!spec->row->mixes && !spec->backward) return 0;
  dg_value arguments = {.kind = DG_VALUE_LIST,
                        .count = (int)spec->row->schema->parameters.count,
                        .items = reference->inputs.arguments};
  int64_t longest = 1, ignored = 0;
  int64_t in = most_elements(space, arguments, &longest), fewest = in;
  for (int i = 0; i < reference->narrow.count; i++) {
    int64_t out = most_elements(space, reference->narrow.items[i], &ignored);
    if (out < fewest && reference->narrow.items[i].kind == DG_VALUE_TENSOR) fewest = out;
  }
  return fmax((double)in / (double)fewest, spec->row->mixes ? (double)longest : 0);
}

static void answer_inputs(dg_reference *reference, const dg_device *device, dg_sampler *sampler) {
  dg_workspace *space = &reference->space;
  const dg_input_spec *spec = &reference->spec;
  dg_scenario scenario = {.spec = *spec};
  reference->cpu = dg_execute(space, device, &scenario, &reference->inputs, DG_ON_REFERENCE);
  if (reference->cpu.status != DG_CALL_OK) return;
  reference->inputs.results = reference->cpu.results;
  reference->footprint = dg_footprint_measured(space, spec, &reference->inputs);
  if (!dg_footprint_claim(space, device, reference->footprint)) return;
  reference->wide = reference->narrow =
      dg_comparable(space, spec, &reference->inputs, reference->cpu.results);
  reference->length = sum_length(reference, sampler);
  if (space->status == DG_CALL_OK && needs_wide(reference)) compute_wide(reference, device);
}

static void compute(dg_reference *reference, const dg_device *device) {
  dg_workspace *space = &reference->space;
  const dg_input_spec *spec = &reference->spec;
  dg_sampler sampler = {.space = space, .spec = spec};
  if (!dg_footprint_claim(space, device, dg_footprint_expected(spec))) return;
  dg_sample_arguments(&sampler, reference->inputs.arguments);
  reference->inputs.key = dg_sampler_key(&sampler, -1);
  if (spec->row->oracle == DG_ORACLE_RANDOM && space->status == DG_CALL_OK) {
    space->status = space->torch->seed(reference->inputs.key >> 33U, &space->error);
  }
  if (space->status == DG_CALL_OK) answer_inputs(reference, device, &sampler);
}

static void restart(dg_reference *reference, const dg_device *device, const dg_input_spec *spec) {
  dg_workspace_reset(&reference->space, device->torch);
  size_t kept = offsetof(dg_reference, spec);
  memset((char *)reference + kept, 0, sizeof *reference - kept);
  reference->spec = *spec;
}

static void note_problem(dg_reference *reference) {
  reference->problem_kind = reference->space.status;
  if (reference->space.status != DG_CALL_OK) reference->problem = reference->space.error.message;
}

void dg_reference_prepare(dg_reference *reference, const dg_device *device,
                          const dg_scenario *scenario) {
  /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison,cert-exp42-c,cert-flp37-c): no padding */
  bool same = memcmp(&reference->spec, &scenario->spec, sizeof scenario->spec) == 0;
  if (same && reference->problem_kind != DG_CALL_NO_MEMORY) {
    if (reference->problem || dg_footprint_claim(&reference->space, device, reference->footprint))
      return;
  } else {
    restart(reference, device, &scenario->spec);
    compute(reference, device);
  }
  note_problem(reference);
}

void dg_reference_of_inputs(dg_reference *reference, const dg_device *device,
                            const dg_input_spec *spec, const dg_inputs *inputs) {
  restart(reference, device, spec);
  reference->inputs = *inputs;
  answer_inputs(reference, device, &(dg_sampler){.space = &reference->space, .spec = spec});
  note_problem(reference);
}

static dg_value perturbed(dg_workspace *space, dg_value value, double epsilon, uint64_t *key) {
  if (value.kind == DG_VALUE_LIST) {
    dg_value list = dg_workspace_list(space, value.count);
    for (int i = 0; i < value.count; i++)
      list.items[i] = perturbed(space, value.items[i], epsilon, key);
    return list;
  }
  if (dg_dtype_table[dg_workspace_info(space, value).array.dtype].real != DG_FLOAT64) return value;
  dg_value copy = dg_workspace_download(space, value);
  dg_array array = dg_workspace_info(space, copy).array;
  double *numbers = array.data;
  *key = dg_hash(*key, "", 1);
  for (int64_t i = 0, count = numbers ? numbers_in(&array) : 0; i < count; i++) {
    numbers[i] *= 1 + epsilon * (2 * dg_values_unit(*key, (uint64_t)i) - 1);
  }
  return copy;
}

/* A program's numbers are such as 0.999, which a kernel that takes them in float32 has rounded. */
static dg_value perturbed_number(dg_value value, double epsilon, int trial, size_t place) {
  const bool up = (((unsigned)trial >> (place % 2)) & 1U) != 0;
  if (value.kind == DG_VALUE_FLOAT && (float)value.number[0] != value.number[0])
    value.number[0] *= 1 + fmin(epsilon, FLT_EPSILON) / (up ? 2 : -2);
  return value;
}

static void keep_largest_change(const dg_array *largest, const dg_array *wide,
                                const dg_array *moved) {
  if (moved->dtype != wide->dtype || dg_dtype_table[wide->dtype].real != DG_FLOAT64 ||
      !dg_array_same_shape(wide, moved))
    return;
  double *kept = largest->data;
  const double *a = wide->data, *b = moved->data;
  unsigned halving = wide->dtype == DG_COMPLEX128;
  for (size_t i = 0, count = (size_t)numbers_in(wide); i < count; i++) {
    double change = fabs(a[i] - b[i]);
    if (isfinite(change) && change > kept[i >> halving]) kept[i >> halving] = change;
  }
}

/* Where values are mixed, one that barely moves may still be the difference of two that do. */
static void share_sensitivity(const dg_array *sensitivity) {
  double *values = sensitivity->data, squares = 0;
  int64_t count = values ? dg_array_count(sensitivity) : 0;
  for (int64_t i = 0; i < count; i++) squares += values[i] * values[i];
  double shared = isfinite(squares) && count ? sqrt(squares / (double)count) : 0;
  for (int64_t i = 0; i < count; i++) values[i] = fmax(values[i], shared);
}

void dg_reference_find_sensitivity(dg_reference *reference, const dg_device *device,
                                   double epsilon) {
  dg_workspace *space = &reference->space, scratch = {0};
  if (reference->sensitivity.kind == DG_VALUE_LIST) return;
  dg_value largest = dg_workspace_list(space, reference->wide.count);
  for (int i = 0; i < largest.count; i++) {
    dg_array wide = dg_workspace_info(space, reference->wide.items[i]).array;
    largest.items[i] = DG_CALL(space, "zero_", dg_workspace_empty(space, DG_FLOAT64, &wide));
  }
  uint64_t key = reference->inputs.key;
  /* An exact op selects among its operands, so moving them would excuse a wrong selection. */
  double nudge = reference->spec.row->oracle == DG_ORACLE_EXACT ? 0 : epsilon;
  for (int trial = 0; trial < SENSITIVITY_TRIALS && space->status == DG_CALL_OK; trial++) {
    dg_workspace_reset(&scratch, device->torch);
    dg_inputs inputs = {.incoming =
                            perturbed(&scratch, reference->wide_inputs.incoming, epsilon, &key)};
    for (size_t i = 0; i < reference->spec.row->schema->parameters.count; i++) {
      inputs.arguments[i] = perturbed(&scratch, reference->wide_inputs.arguments[i], nudge, &key);
      if (reference->spec.derived & DG_FROM_PROGRAM)
        inputs.arguments[i] = perturbed_number(inputs.arguments[i], nudge, trial, i);
    }
    /* A trial that leaves the op's domain raises, and tells nothing. */
    dg_value moved = dg_reference_answer(&scratch, reference, device, &inputs);
    for (int i = 0; i < largest.count && moved.kind == DG_VALUE_LIST; i++) {
      dg_array kept = dg_workspace_info(space, largest.items[i]).array;
      dg_array wide = dg_workspace_info(space, reference->wide.items[i]).array;
      dg_array other = dg_workspace_info(space, moved.items[i]).array;
      keep_largest_change(&kept, &wide, &other);
    }
  }
  dg_workspace_free(&scratch);
  for (int i = 0; i < largest.count && reference->spec.row->mixes; i++) {
    dg_array kept = dg_workspace_info(space, largest.items[i]).array;
    share_sensitivity(&kept);
  }
  if (space->status == DG_CALL_OK) reference->sensitivity = largest;
  space->status = DG_CALL_OK;
}

void dg_reference_free(dg_reference *reference) { dg_workspace_free(&reference->space); }
