/* The bridge's watch round one pytest test. */
#include <string.h>

#include "harness/upstream/session.h"
#include "harness/worker/canary.h"
#include "harness/worker/worker.h"

dg_status dg_upstream_watch(dg_upstream *self, const json_t *request, json_t *reply) {
  (void)self, (void)request, (void)reply;
  dg_worker_bridge()->watch_begin();
  return DG_OK;
}

dg_status dg_upstream_unwatch(dg_upstream *self, const json_t *request, json_t *reply) {
  (void)request;
  const dg_bridge *torch = dg_worker_bridge();
  if (torch->synchronize(&self->error) != DG_CALL_OK) {
    dg_text message = {0};
    dg_text_add_clean(&message, self->error.message, strlen(self->error.message));
    json_object_set_new(reply, "deferred", json_string(dg_text_string(&message)));
    dg_text_free(&message);
  }
  dg_watch watch;
  torch->watch_end(&watch);
  json_object_set_new(reply, "device_ops", json_integer(watch.device_ops));
  json_object_set_new(reply, "fell_back", json_boolean(watch.fell_back));
  json_object_set_new(reply, "counter_failed", json_boolean(watch.counter_failed));
  json_object_set_new(reply, "fallback_op", json_string(watch.fallback_op));
  json_object_set_new(reply, "poisoned", json_boolean(!dg_canary_lives(&self->error)));
  return DG_OK;
}
