/* From what pytest and the fallback observer saw of a test to its record. */
#include <string.h>

#include "decorators/cause.h"
#include "decorators/decide.h"
#include "harness/upstream/session.h"

static const char *text_of(const json_t *object, const char *key) {
  const char *text = dg_upstream_string(object, key);
  return text ? text : "";
}

/* An exception is {"message": TEXT, "not_implemented": BOOL}. */
static dg_call type_of(const json_t *exception) {
  return dg_upstream_flag(exception, "not_implemented") ? DG_CALL_NOT_IMPLEMENTED : DG_CALL_RAISED;
}

/* Tests expect "not implemented for 'Bool'" on every device, so a lacking dtype does not count. */
dg_status dg_upstream_lacks_kernel(dg_upstream *self, const json_t *request, json_t *reply) {
  dg_cause cause = dg_cause_of(type_of(request), text_of(request, "message"), self->profile);
  json_object_set_new(reply, "lacks",
                      json_boolean(dg_cause_is_missing(cause) && cause != DG_CAUSE_NO_DTYPE));
  return DG_OK;
}

dg_observation dg_upstream_observation(const json_t *json, const dg_disposition *disposition) {
  enum { LONGEST_REASON = 240 };
  dg_observation seen = {0};
  dg_facts *facts = &seen.facts;
  const json_t *names = json_object_get(json, "facts");
  for (size_t i = 0; i < json_array_size(names); i++)
    facts->saw |= dg_fact_named(json_string_value(json_array_get(names, i)));
  const char *reason = text_of(json, "reason");
  size_t length = strcspn(reason, "\n");
  dg_text_add_clean(
      &seen.reason, reason,
      (facts->saw & DG_SAW_MISMATCH) && length > LONGEST_REASON ? LONGEST_REASON : length);
  dg_text_add(&seen.detail, text_of(json, "detail"));

  const json_t *exception = json_object_get(json, "exception"),
               *swallowed = json_object_get(json, "swallowed");
  if (json_is_object(exception)) {
    facts->saw |= DG_SAW_TRACEBACK;
    dg_observe_exception(&seen, type_of(exception), text_of(exception, "message"));
  } else if (json_is_object(swallowed) && !(facts->saw & ~(unsigned)DG_SAW_XFAIL_MARK)) {
    dg_observe_exception(&seen, type_of(swallowed), text_of(swallowed, "message"));
    dg_observe_detail(&seen, "the test took this for the error that it expects");
  }

  if (dg_upstream_flag(json, "poisoned")) facts->saw |= DG_SAW_DEVICE_LOST;
  facts->fallback.fell_back = dg_upstream_flag(json, "fell_back");
  facts->fallback.counter_failed = dg_upstream_flag(json, "counter_failed");
  (void)snprintf(facts->fallback.fallback_op, sizeof facts->fallback.fallback_op, "%s",
                 text_of(json, "fallback_op"));
  json_int_t ops = json_integer_value(json_object_get(json, "device_ops"));
  facts->checks = ops > UINT32_MAX ? UINT32_MAX : ops ? (uint32_t)ops : facts->fallback.fell_back;
  if (facts->checks == 0) facts->saw |= DG_SAW_NO_DEVICE_OP;
  /* The test compares for itself, so a rule that widens its tolerance is taken to be needed. */
  if (disposition->tolerance.rtol > 0 || disposition->tolerance.atol > 0)
    facts->needed = DG_NEEDED_RULE;
  return seen;
}

void dg_upstream_verdict(const dg_upstream *self, const dg_record *record, json_t *verdict) {
  dg_text line = {0};
  dg_record_format(record, &line);
  json_object_set_new(verdict, "line", json_string(dg_text_string(&line)));
  dg_text_free(&line);
  bool unexpected = dg_record_is_unexpected(record, self->profile->allow_fallback);
  json_object_set_new(verdict, "unexpected", json_boolean(unexpected));
  json_object_set_new(verdict, "attempted", json_boolean(dg_verdict_is_attempted(record->status)));
}

/* A new reference. A case that no worker has described is known only by its id and op, which is too
 * little to pass it on. */
static json_t *case_of(const dg_planned *planned, dg_result *result) {
  const unsigned no_pass = DG_SAW_DEATH | DG_SAW_HANG | DG_SAW_HARNESS_FAIL | DG_SAW_RUN_STOP;
  json_t *description = result->description ? json_loads(result->description, 0, NULL) : NULL;
  json_t *json = json_incref(json_object_get(description, "case"));
  json_decref(description);
  if (json) return json;
  if (!(result->seen.facts.saw & no_pass))
    dg_observe(&result->seen, DG_SAW_HARNESS_FAIL, "the worker did not say which test it ran");
  return json_pack("{ss ss}", "id", planned->id, "op", planned->op);
}

dg_record dg_upstream_conclude(dg_upstream *self, dg_result *result, dg_arena *arena,
                               json_t *verdict) {
  dg_observation *seen = &result->seen;
  json_t *json = case_of(&self->plan.cases[result->index], result);
  dg_case test;
  dg_disposition disposition;
  dg_arena_reset(&self->scratch);
  if (dg_upstream_disposition(self, json, &test, &disposition) != DG_OK)
    dg_observe(seen, DG_SAW_HARNESS_FAIL, "%s", self->error.message);
  if (seen->facts.saw & DG_SAW_RUN_STOP) {
    dg_observe(seen, 0, "pytest stopped before this test");
    disposition = (dg_disposition){0};
  }
  dg_record record = {
      .id = test.id,
      .suite = test.suite,
      .op = test.op,
      .dtype = test.dtype,
      .backend = test.backend,
      .node = self->nodes[result->index],
      .redirected = dg_upstream_flag(json, "redirected"),
      .restricted = dg_upstream_flag(json, "restricted") || disposition.unlocked,
      .seconds = result->seconds,
  };
  dg_decide(seen, &disposition, self->profile, &self->scratch, &record);
  dg_upstream_verdict(self, &record, verdict);
  json_object_set_new(verdict, "unlocked", json_boolean(disposition.unlocked));
  record = dg_record_copy(&record, arena);
  json_decref(json);
  return record;
}
