#include "harness/kernels/check.h"

#include <stdlib.h>

#include "harness/kernels/trials.h"

static void take_settings(dg_trials *trials, const json_t *request, const dg_upstream *session) {
  const json_t *tolerance = json_object_get(request, "tolerance");
  trials->tolerance.rtol = json_number_value(json_object_get(tolerance, "rtol"));
  trials->tolerance.atol = json_number_value(json_object_get(tolerance, "atol"));
  for (int dtype = 0; dtype < DG_DTYPE_COUNT; dtype++)
    trials->profile.computed_as[dtype] = (dg_dtype)dtype;
  if (session) trials->profile = *session->profile;
  trials->profile.tf32 |= dg_upstream_flag(request, "tf32");
  if (!session || !session->serving.job) return;
  trials->losses = dg_kernel_losses_open(dg_upstream_string(request, "losses"),
                                         session->serving.device, &trials->arena);
}

static dg_status run_cases(dg_trials *trials, const json_t *request, dg_error *error) {
  DG_TRY(dg_kernel_example_read(request, &trials->arena, &trials->example, error));
  const char *only = dg_upstream_string(request, "only");
  if (!only) {
    dg_trials_run_all(trials);
  } else if (!dg_trials_run(trials, only)) {
    return DG_FAIL(error, DG_BAD_INPUT, "this example of %s has no case '%s'", trials->example.name,
                   only);
  }
  return DG_OK;
}

void dg_kernel_check(const char *request, const dg_upstream *session, dg_kernel_runner run,
                     void (*take)(const char *reply)) {
  json_t *json = json_loads(request, 0, NULL), *reply = NULL;
  dg_trials trials = {.run = run};
  dg_error error;
  take_settings(&trials, json, session);
  if (run_cases(&trials, json, &error) != DG_OK) {
    reply = json_pack("{ss}", "error", error.message);
  } else if (!trials.abandoned) {
    reply = dg_trials_report(&trials, dg_upstream_string(json, "command"));
  }
  char *text = json_dumps(reply, JSON_COMPACT);
  if (text) take(text);
  free(text);
  json_decref(reply);
  json_decref(json);
  dg_kernel_losses_close(&trials.losses);
  dg_arena_free(&trials.arena);
}
