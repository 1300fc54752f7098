#include "harness/ops/plain_call.h"

/* False when the CPU rejects the call too, as it does some forms in some dtypes. */
static bool observe(const dg_device *device, const dg_scenario *plain, dg_observation *seen) {
  dg_reference reference = {0};
  dg_workspace space = {0};
  dg_workspace_reset(&space, device->torch);
  dg_reference_prepare(&reference, device, plain);
  bool valid = !reference.problem && reference.cpu.status == DG_CALL_OK;
  if (valid) {
    dg_execution done = dg_execute(&space, device, plain, &reference.inputs, DG_ON_DEVICE);
    valid = done.status == DG_CALL_OK ||
            dg_execute(&space, device, plain, &reference.inputs, DG_ON_MIRROR).status == DG_CALL_OK;
    if (valid && done.status != DG_CALL_OK) dg_observe_exception(seen, done.status, done.message);
    if (valid) seen->facts.step = done.step;
    dg_observe_fallback(seen, &done.fallback);
  }
  dg_workspace_free(&space);
  dg_reference_free(&reference);
  return valid;
}

const dg_observation *dg_plain_call(dg_plain_calls *calls, const dg_device *device,
                                    const dg_scenario *scenario) {
  const dg_input_spec *spec = &scenario->spec;
  if (calls->row != spec->row || calls->dtype != spec->dtype) {
    dg_plain_calls_free(calls);
    *calls = (dg_plain_calls){.row = spec->row, .dtype = spec->dtype};
  }
  const bool gradient = spec->backward;
  dg_observation *seen = &calls->seen[scenario->form][gradient];
  if (calls->made[scenario->form][gradient]) return seen;
  calls->made[scenario->form][gradient] = true;
  /* The seed is fixed, so that what is kept does not depend on which case asked first. */
  dg_scenario plain = dg_scenario_plain(spec->row, scenario->form, spec->dtype, DG_DEFAULT_SEED);
  plain.spec.backward = gradient;
  if (observe(device, &plain, seen) || (plain.form == DG_FORM_OWN && !spec->backward)) return seen;
  plain = dg_scenario_plain(spec->row, DG_FORM_OWN, spec->dtype, DG_DEFAULT_SEED);
  observe(device, &plain, seen);
  return seen;
}

void dg_plain_calls_free(dg_plain_calls *calls) {
  for (int form = 0; form < DG_FORM_COUNT; form++) {
    for (int backward = 0; backward < 2; backward++)
      dg_observation_free(&calls->seen[form][backward]);
  }
}
