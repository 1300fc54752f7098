/* The parts of a live call's script that are the judge's and the profile's. */
#include "tools/live/made_call.h"
#include "tools/repro/script.h"
#include "tools/repro/writer.h"

static dg_value allowed_for(dg_workspace *space, dg_dtype dtype,
                            const dg_expectation *expectation) {
  dg_tolerance tolerance = dg_tolerance_for(dtype, expectation);
  tolerance.widening = dg_compare_widened(dtype, expectation).widening;
  const dg_value allowed = dg_workspace_empty(space, DG_FLOAT64, expectation->wide);
  double *values = dg_workspace_info(space, allowed).array.data;
  for (int64_t i = 0, count = values ? dg_array_count(expectation->wide) : 0; i < count; i++)
    values[i] = dg_script_allowed(&tolerance, expectation, i);
  return allowed;
}

/* NULL when the compared value is computed from the results, and is not one of them. */
static const json_t *origin_of(dg_made_call *call, dg_value compared) {
  const dg_value results = dg_flattened(&call->space, call->done.results);
  const void *identity = dg_workspace_info(&call->space, compared).identity;
  for (int i = 0; identity && i < results.count; i++) {
    if (dg_workspace_info(&call->space, results.items[i]).identity == identity)
      return call->origins[i];
  }
  return NULL;
}

/* Gives the place of the first result whose values are wrong, or NULL. */
static json_t *hand_over_expectation(dg_made_call *call) {
  dg_judge *judge = &call->judge;
  dg_workspace *space = &call->space;
  const dg_value wide = judge->reference.wide;
  const dg_value got =
      dg_comparable(space, &call->scenario.spec, &call->inputs, call->done.results);
  for (int i = 0; i < got.count && i < wide.count; i++) {
    const json_t *origin = origin_of(call, got.items[i]);
    const dg_array values = dg_workspace_info(space, got.items[i]).array;
    const dg_array reference = dg_workspace_info(space, wide.items[i]).array;
    if (!origin || !reference.dtype || !dg_array_same_shape(&values, &reference)) continue;
    const dg_expectation expectation =
        dg_widest_expectation(judge, &call->scenario, i, values.dtype);
    dg_mismatch mismatch;
    if (dg_compare(&values, &expectation, &mismatch) != DG_DIFFERS) continue;
    dg_value pair[] = {wide.items[i], allowed_for(space, values.dtype, &expectation)};
    DG_CALL(space, "devgauge::hold_tensors", {.kind = DG_VALUE_LIST, .count = 2, .items = pair});
    return space->status == DG_CALL_OK ? json_object_get(origin, "after") : NULL;
  }
  return NULL;
}

json_t *dg_made_call_repro(dg_made_call *call, const dg_observation *seen) {
  const dg_profile *profile = call->judge.device->profile;
  const dg_row *row = call->scenario.spec.row;
  const bool has_values = seen->facts.extent.wrong > 0 && row->oracle < DG_ORACLE_RANDOM;
  dg_text environment = {0}, start = {0};
  dg_script_environment(profile, &environment);
  dg_script_table(row, &start);
  dg_script_load(profile, row, false, &start);
  json_t *parts =
      json_pack("{ss ss sO?}", "environment", dg_text_string(&environment), "start",
                dg_text_string(&start), "result", has_values ? hand_over_expectation(call) : NULL);
  dg_text_free(&environment);
  dg_text_free(&start);
  return parts;
}
