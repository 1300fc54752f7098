/* pytest as a worker's source of cases. The listener runs each job, and tells of it in the requests
 * below. The supervisor learns the case from its description: {"case": CASE}, or {"file": NODE}
 * while that is being imported. */
#include <math.h>
#include <stdlib.h>

#include "harness/upstream/session.h"
#include "harness/worker/loop.h"
#include "harness/worker/worker.h"

static void end_collection(const dg_device *device) {
  if (*device->phase != DG_PHASE_COLLECTING) return;
  dg_serving_restart_clock();
  dg_serving_accept_growth();
  *device->phase = DG_PHASE_DEVICE;
  *device->extra_seconds = 0;
}

static void run_job(void *state, const dg_device *device, const dg_job *job, dg_observation *seen) {
  dg_upstream *self = state;
  self->serving = (dg_upstream_serving){device, job, seen, false};
  dg_upstream_tell(self, json_pack("{ss ss? sb}", "id", job->id, "following", job->following,
                                   "again", !job->diagnose));
  /* ctypes prints a callback's exception and returns as if all were well. */
  if (!self->serving.has_reported) dg_observe(seen, DG_SAW_HARNESS_FAIL, "pytest reported nothing");
  end_collection(device);
  self->serving = (dg_upstream_serving){0};
}

dg_status dg_upstream_become_source(dg_upstream *self, const json_t *request, json_t *reply) {
  (void)request, (void)reply;
  static const dg_source source = {.run = run_job};
  dg_worker_adopt(self->profile, &source, self);
  return DG_OK;
}

/* A second attempt leaves the first one's description, since it is the first one's result that
 * stands. */
static dg_status describe(dg_upstream *self, const json_t *request, const char *key) {
  if (!self->serving.job->diagnose) return DG_OK;
  json_t *description = json_pack("{sO?}", key, json_object_get(request, key));
  char *text = json_dumps(description, JSON_COMPACT);
  bool fits = text && dg_serving_describe(text);
  free(text);
  json_decref(description);
  if (fits) return DG_OK;
  return DG_FAIL(&self->error, DG_BAD_INPUT, "the name and decorators of %.200s are too long",
                 self->serving.job->id);
}

/* Each file may take as long as a test, or as the device's start if that is longer. */
dg_status dg_upstream_collecting(dg_upstream *self, const json_t *request, json_t *reply) {
  (void)reply;
  const dg_device *device = self->serving.device;
  *device->phase = DG_PHASE_COLLECTING;
  *device->extra_seconds = fmax(0, self->profile->startup_timeout - self->serving.job->timeout);
  dg_serving_restart_clock();
  return describe(self, request, "file");
}

dg_status dg_upstream_started(dg_upstream *self, const json_t *request, json_t *reply) {
  (void)reply;
  end_collection(self->serving.device);
  return describe(self, request, "case");
}

/* The case may have gained restrictions while it ran. */
dg_status dg_upstream_finished(dg_upstream *self, const json_t *request, json_t *reply) {
  (void)reply;
  dg_case test;
  dg_disposition disposition;
  DG_TRY(dg_upstream_disposition(self, json_object_get(request, "case"), &test, &disposition));
  DG_TRY(describe(self, request, "case"));
  dg_observation *seen = self->serving.seen;
  dg_observation_free(seen);
  *seen = dg_upstream_observation(json_object_get(request, "seen"), &disposition);
  if (disposition.action != DG_RUN || (seen->facts.saw & DG_SAW_XFAIL_MARK))
    dg_serving_expect_failure();
  self->serving.has_reported = true;
  return DG_OK;
}
