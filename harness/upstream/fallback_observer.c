/* The fallback observer round one pytest test. A worker that leaves the device to a test's ranks
 * has nothing to observe. */
#include <string.h>

#include "harness/upstream/session.h"
#include "harness/worker/health_check.h"
#include "harness/worker/worker.h"

dg_status dg_upstream_observe_begin(dg_upstream *self, const json_t *request, json_t *reply) {
  (void)self, (void)request, (void)reply;
  if (!dg_worker_is_exclusive()) dg_worker_bridge()->observe_begin();
  return DG_OK;
}

dg_status dg_upstream_observe_end(dg_upstream *self, const json_t *request, json_t *reply) {
  (void)request;
  if (dg_worker_is_exclusive()) {
    json_object_set_new(reply, "device_ops", json_integer(0));
    return DG_OK;
  }
  const dg_bridge *torch = dg_worker_bridge();
  if (torch->synchronize(&self->error) != DG_CALL_OK) {
    dg_text message = {0};
    dg_text_add_clean(&message, self->error.message, strlen(self->error.message));
    json_object_set_new(reply, "deferred", json_string(dg_text_string(&message)));
    dg_text_free(&message);
  }
  dg_fallback_report fallback;
  torch->observe_end(&fallback);
  json_object_set_new(reply, "device_ops", json_integer(fallback.device_ops));
  json_object_set_new(reply, "fell_back", json_boolean(fallback.fell_back));
  json_object_set_new(reply, "counter_failed", json_boolean(fallback.counter_failed));
  json_object_set_new(reply, "fallback_op", json_string(fallback.fallback_op));
  json_object_set_new(reply, "poisoned", json_boolean(!dg_health_check(&self->error)));
  return DG_OK;
}
