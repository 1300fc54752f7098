#include "harness/ops/saved.h"

#include <math.h>
#include <string.h>

#include "opinfo/sample.h"

/* Values further apart than this, and than a few roundings, mean something else. */
static const double SAME_MEANING = 1e-3, ROUNDINGS = 4;

static int taker(const dg_row *row, size_t result) {
  return dg_parameter_index(row->schema, row->saved.items[result]);
}

static bool same_kind(const dg_workspace *space, dg_value a, dg_value b) {
  dg_array first = dg_workspace_info(space, a).array, second = dg_workspace_info(space, b).array;
  return first.dtype == second.dtype && dg_array_same_shape(&first, &second);
}

static bool same_bytes(const dg_workspace *space, dg_value a, dg_value b) {
  dg_tensor_info first = dg_workspace_info(space, a), second = dg_workspace_info(space, b);
  size_t bytes = (size_t)dg_array_count(&first.array) * dg_dtype_table[first.array.dtype].size;
  return first.array.dtype && dg_is_plain(&first) && dg_is_plain(&second) &&
         memcmp(first.array.data, second.array.data, bytes) == 0;
}

double dg_saved_nearness(const dg_profile *profile, dg_dtype dtype) {
  const double epsilon = dg_dtype_table[profile->computed_as[dtype]].epsilon;
  return dg_dtype_is_inexact(dtype) ? fmax(SAME_MEANING, ROUNDINGS * epsilon) : 0;
}

bool dg_saved_means_same(dg_workspace *space, const dg_profile *profile, dg_value a, dg_value b) {
  if (!same_kind(space, a, b)) return false;
  if (a.kind != DG_VALUE_TENSOR || same_bytes(space, a, b)) return true;
  dg_value near = dg_number(dg_saved_nearness(profile, dg_workspace_info(space, a).array.dtype));
  return dg_real(DG_CALL(space, "allclose", a, b, near, near, dg_boolean(true))) != 0;
}

/* Runs the forward op on both sides. False when what they save means the same, or one raises. */
static bool differs(dg_workspace *space, const dg_device *device, const dg_input_spec *spec,
                    dg_saved *saved) {
  const dg_row *row = spec->row;
  dg_sampler sampler = {.space = space, .spec = spec};
  dg_value cpu = dg_sample_forward(&sampler, false);
  dg_phase outer = *device->phase;
  if (outer != DG_PHASE_DIAGNOSIS) *device->phase = DG_PHASE_PLACING;
  *saved = (dg_saved){.results = dg_sample_forward(&sampler, true), .alike = true};
  dg_workspace_synchronize(space);
  bool same = true;
  for (size_t i = 0; i < row->saved.count && space->status == DG_CALL_OK; i++) {
    dg_value *own = &saved->results.items[i];
    if (taker(row, i) < 0) continue;
    if (dg_workspace_info(space, *own).on_host) saved->on_host |= DG_PARAMETER_BIT(taker(row, i));
    *own = dg_workspace_dense(space, *own);
    saved->alike &= same_kind(space, *own, cpu.items[i]);
    same = same && dg_saved_means_same(space, device->profile, *own, cpu.items[i]);
  }
  *device->phase = outer;
  bool ran = space->status == DG_CALL_OK;
  space->status = DG_CALL_OK;
  if (!ran) *saved = (dg_saved){0};
  return ran && !same;
}

void dg_saved_adapt(dg_workspace *space, dg_scenario *scenario, bool alike) {
  const dg_row *row = scenario->spec.row;
  const dg_geometry **geometries = DG_NEW(&space->arena, const dg_geometry *, DG_OPERAND_COUNT);
  for (int i = 0; i < DG_OPERAND_COUNT && scenario->geometries; i++)
    geometries[i] = scenario->geometries[i];
  scenario->geometries = geometries;
  scenario->spec.derived |= DG_FROM_FORWARD;
  for (size_t i = 0; i < row->saved.count; i++) {
    int parameter = taker(row, i);
    if (parameter < 0) continue;
    if (!alike || scenario->spec.operand_specs[parameter].repeat)
      scenario->layouts[parameter] = DG_DENSE;
    if (!alike) geometries[parameter] = NULL;
    scenario->spec.operand_specs[parameter] = (dg_operand_spec){0};
  }
}

dg_saved dg_saved_find(dg_workspace *space, const dg_device *device, dg_scenario *scenario) {
  dg_saved saved = {0};
  if (!scenario->spec.row->forward || scenario->must_raise || scenario->spec.gigantic) return saved;
  /* At special values, two forward ops that mean the same may part ways. */
  dg_input_spec ordinary = scenario->spec;
  for (int i = 0; i < DG_OPERAND_COUNT; i++) ordinary.operand_specs[i].set = DG_ORDINARY;
  if (!differs(space, device, &ordinary, &saved)) return (dg_saved){0};
  const dg_operand_spec *asked = scenario->spec.operand_specs;
  if (memcmp(ordinary.operand_specs, asked, sizeof ordinary.operand_specs) != 0)
    differs(space, device, &scenario->spec, &saved);
  if (saved.results.kind == DG_VALUE_LIST) dg_saved_adapt(space, scenario, saved.alike);
  return saved;
}

dg_inputs dg_saved_given(const dg_saved *saved, const dg_row *row, const dg_inputs *inputs) {
  dg_inputs given = *inputs;
  given.on_host = saved->on_host;
  for (size_t i = 0; i < row->saved.count; i++) {
    if (taker(row, i) >= 0) given.arguments[taker(row, i)] = saved->results.items[i];
  }
  return given;
}
