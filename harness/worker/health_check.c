#include "harness/worker/health_check.h"

#include <string.h>

#include "base/arena.h"
#include "decorators/cause.h"

static struct {
  const dg_bridge *torch;
  dg_bridge observed;
  dg_scope *scope;
  bool copies, copies_exactly; /* at the start; a fault there is for the copy cases to report */
  bool saw_error;
} health;

static dg_call noted(dg_call call) {
  health.saw_error |= call != DG_CALL_OK;
  return call;
}

static dg_call call(dg_scope *scope, const char *op, const dg_value *arguments, int count,
                    dg_value *results, dg_error *error) {
  return noted(health.torch->call(scope, op, arguments, count, results, error));
}

static dg_call call_any(dg_scope *scope, const char *op, const dg_value *arguments,
                        const char *const *names, int count, dg_value *results, dg_error *error) {
  return noted(health.torch->call_any(scope, op, arguments, names, count, results, error));
}

static dg_call download(dg_scope *scope, const dg_tensor *tensor, dg_tensor **host,
                        dg_error *error) {
  return noted(health.torch->download(scope, tensor, host, error));
}

static dg_call synchronize(dg_error *error) { return noted(health.torch->synchronize(error)); }

static dg_call round_trip(bool *exact, dg_error *error) {
  static const float values[] = {1, -2, 3, -4, 5, -6, 7, -8};
  const dg_bridge *torch = health.torch;
  dg_tensor *host = NULL;
  dg_tensor *placed = NULL;
  dg_tensor_info info;
  torch->scope_clear(health.scope);
  dg_call result =
      torch->empty(health.scope, DG_FLOAT32, 1, &(int64_t){DG_COUNT(values)}, &host, error);
  if (result != DG_CALL_OK) return result;
  torch->describe(host, &info);
  memcpy(info.array.data, values, sizeof values);
  result = torch->upload(health.scope, host, &placed, error);
  if (result == DG_CALL_OK) result = torch->synchronize(error);
  if (result == DG_CALL_OK) result = torch->download(health.scope, placed, &host, error);
  if (result != DG_CALL_OK) return result;
  torch->describe(host, &info);
  *exact = info.array.dtype == DG_FLOAT32 && dg_array_count(&info.array) == DG_COUNT(values);
  for (size_t i = 0; *exact && i < DG_COUNT(values); i++) {
    *exact = ((const float *)info.array.data)[i] == values[i];
  }
  torch->scope_clear(health.scope);
  return DG_CALL_OK;
}

dg_status dg_health_start(const dg_bridge *torch, const dg_bridge **observed, dg_error *error) {
  health.torch = torch;
  health.scope = torch->scope_new();
  health.observed = *torch;
  health.observed.call = call;
  health.observed.call_any = call_any;
  health.observed.download = download;
  health.observed.synchronize = synchronize;
  *observed = &health.observed;
  dg_error cause;
  dg_call result = round_trip(&health.copies_exactly, &cause);
  health.copies = result == DG_CALL_OK;
  if (health.copies || dg_cause_is_missing(dg_cause_of(result, cause.message, NULL))) return DG_OK;
  return DG_FAIL(error, DG_UNAVAILABLE, "a copy to it and back raised: %s", cause.message);
}

bool dg_health_saw_error(void) {
  bool saw = health.saw_error;
  health.saw_error = false;
  return saw;
}

bool dg_health_check(dg_error *error) {
  if (!health.copies) return true;
  bool exact = false;
  if (round_trip(&exact, error) != DG_CALL_OK) return false;
  if (exact || !health.copies_exactly) return true;
  dg_error_set(error, "a copy to it and back now gives other values");
  return false;
}
