/* Finds the values of a reference that are wrong because a step on the way left the dtype's range,
 * as exp(-x) does in 1 / (1 + exp(-x)). The inputs are brought towards 1, by halves. A result
 * that truly overflows comes back from infinity as a huge number, and one that is undefined stays
 * NaN. Any other was lost on the way. */
#include <math.h>

#include "harness/ops/reference.h"

/* Ordinary values reach this far. */
static const double LOWEST_RUNG = 4;

enum { SOUND, LOST, UNSETTLED };

static int64_t numbers_in(const dg_array *array) {
  if (!array->data || !dg_dtype_is_inexact(array->dtype)) return 0;
  return dg_array_count(array) * (dg_dtype_table[array->dtype].kind == DG_KIND_COMPLEX ? 2 : 1);
}

static double number_at(const dg_array *array, int64_t index) {
  double number = 0;
  dg_numbers_read(array->dtype, array->data, index, 1, &number);
  return number;
}

/* A copy with magnitudes from 1 / rung to about rung. Signs, fractions and parity stay, since they
 * decide what is defined. `*reach` grows to the least rung that would have changed nothing. */
static dg_value tamed(dg_workspace *space, dg_value value, double rung, double *reach) {
  if (value.kind == DG_VALUE_LIST) {
    dg_value list = dg_workspace_list(space, value.count);
    for (int i = 0; i < value.count; i++) list.items[i] = tamed(space, value.items[i], rung, reach);
    return list;
  }
  if (!dg_dtype_is_inexact(dg_workspace_info(space, value).array.dtype)) return value;
  dg_value copy = dg_workspace_download(space, value);
  dg_array array = dg_workspace_info(space, copy).array;
  for (int64_t i = 0, count = numbers_in(&array); i < count; i++) {
    double number = number_at(&array, i), size = fabs(number);
    if (size == 0 || !isfinite(size)) continue;
    *reach = fmax(*reach, fmax(size, fmin(1 / size, dg_dtype_table[DG_FLOAT64].highest)));
    size = size > rung ? 2 * floor(rung / 2) + fmod(size, 2) : fmax(size, 1 / rung);
    number = copysign(size, number);
    dg_numbers_write(array.dtype, array.data, i, 1, &number);
  }
  return copy;
}

static dg_inputs tamed_inputs(dg_workspace *space, const dg_reference *reference, double rung,
                              double *reach) {
  const dg_inputs *own = reference->widened ? &reference->wide_inputs : &reference->inputs;
  dg_inputs inputs = {.incoming = tamed(space, own->incoming, rung, reach)};
  for (size_t i = 0; i < reference->spec.row->schema->parameters.count; i++)
    inputs.arguments[i] = tamed(space, own->arguments[i], rung, reach);
  return inputs;
}

/* `states` has one for each real number. Returns whether any is still unsettled. */
static bool settle_all(uint8_t *states, const dg_array *wide, const dg_array *now) {
  if (now->dtype != wide->dtype || !dg_array_same_shape(wide, now)) return true;
  /* One rung down takes at most the fourth root of a result that grows as exp(x * x). */
  double huge = pow(dg_dtype_table[wide->dtype].highest, 1.0 / 8);
  bool unsettled = false;
  for (int64_t i = 0, count = numbers_in(wide); i < count; i++) {
    double back = number_at(now, i);
    if (states[i] == UNSETTLED && isfinite(back))
      states[i] = isnan(number_at(wide, i)) || fabs(back) < huge ? LOST : SOUND;
    unsettled |= states[i] == UNSETTLED;
  }
  return unsettled;
}

static bool has_extreme_values(const dg_input_spec *spec) {
  for (int i = 0; i < DG_OPERAND_COUNT; i++) {
    dg_value_set set = spec->operand_specs[i].set;
    if (set >= DG_ALL_DENORMAL && set <= DG_WITH_LARGE) return true;
  }
  return false;
}

const bool *dg_reference_find_lost(dg_reference *reference, const dg_device *device, int index) {
  dg_workspace *space = &reference->space, scratch = {0};
  dg_array wide = dg_workspace_info(space, reference->wide.items[index]).array;
  int64_t count = numbers_in(&wide);
  if (!count || !has_extreme_values(&reference->spec) ||
      reference->spec.row->oracle == DG_ORACLE_EXACT)
    return NULL;
  uint8_t *states = DG_NEW(&space->arena, uint8_t, (size_t)count);
  bool unsettled = false;
  for (int64_t i = 0; i < count; i++) {
    states[i] = isfinite(number_at(&wide, i)) ? SOUND : UNSETTLED;
    unsettled |= states[i] == UNSETTLED;
  }
  if (!unsettled) return NULL;
  double rung = 0, ignored = 0;
  dg_workspace_reset(&scratch, device->torch);
  tamed_inputs(&scratch, reference, INFINITY, &rung);
  while (unsettled && rung >= 2 * LOWEST_RUNG) {
    rung /= 2;
    dg_workspace_reset(&scratch, device->torch);
    dg_inputs inputs = tamed_inputs(&scratch, reference, rung, &ignored);
    /* A rung that leaves the op's domain raises, and tells nothing. */
    dg_value answer = dg_reference_answer(&scratch, reference, device, &inputs);
    if (answer.kind != DG_VALUE_LIST) continue;
    dg_array now = dg_workspace_info(&scratch, answer.items[index]).array;
    unsettled = settle_all(states, &wide, &now);
  }
  dg_workspace_free(&scratch);
  int64_t parts = count / dg_array_count(&wide);
  bool *lost = DG_NEW(&space->arena, bool, (size_t)(count / parts)), any = false;
  for (int64_t i = 0; i < count; i++) {
    if (states[i] == LOST) any = lost[i / parts] = true;
  }
  return any ? lost : NULL;
}
