/* From what pytest and the fallback observer saw of a test to its record. */
#include <string.h>

#include "harness/device/verdict.h"
#include "harness/upstream/session.h"

static const char *text_of(const json_t *object, const char *key) {
  const char *text = dg_upstream_string(object, key);
  return text ? text : "";
}

/* Tests expect "not implemented for 'Bool'" on every device, so a lacking dtype does not count. */
dg_status dg_upstream_lacks_kernel(dg_upstream *self, const json_t *request, json_t *reply) {
  (void)self;
  dg_call call = dg_call_of_message(text_of(request, "message"));
  json_object_set_new(reply, "lacks",
                      json_boolean(dg_call_is_missing(call) && call != DG_CALL_NO_DTYPE));
  return DG_OK;
}

static void judge_pass(const json_t *seen, dg_outcome *outcome) {
  dg_fallback_report fallback = {
      .device_ops = json_integer_value(json_object_get(seen, "device_ops")),
      .fell_back = json_is_true(json_object_get(seen, "fell_back")),
      .counter_failed = json_is_true(json_object_get(seen, "counter_failed")),
  };
  (void)snprintf(fallback.fallback_op, sizeof fallback.fallback_op, "%s",
                 text_of(seen, "fallback_op"));
  const char *swallowed = dg_upstream_string(seen, "swallowed");
  if (swallowed) {
    dg_outcome_of_call(outcome, dg_call_of_message(swallowed), swallowed);
    dg_text_add(&outcome->detail, outcome->detail.length ? "\n" : "");
    dg_text_add(&outcome->detail, "the test took this for the error that it expects");
  } else if (fallback.device_ops == 0 && !fallback.fell_back) {
    outcome->verdict = DG_SKIP;
    dg_text_add(&outcome->reason, "passed without running an op on the device");
  } else {
    dg_outcome_apply_fallback(outcome, &fallback);
  }
}

static void judge_failure(const char *message, dg_outcome *outcome) {
  dg_call call = dg_call_of_message(message);
  if (dg_call_is_missing(call)) {
    dg_outcome_of_call(outcome, call, message);
    dg_text_clear(&outcome->detail);
  } else {
    enum { LONGEST_REASON = 240 };
    size_t length = strcspn(message, "\n");
    dg_text_add_clean(&outcome->reason, message, length < LONGEST_REASON ? length : LONGEST_REASON);
  }
}

static dg_outcome outcome_of(const json_t *seen) {
  dg_outcome outcome = {0};
  const char *message = text_of(seen, "message");
  json_int_t ops = json_integer_value(json_object_get(seen, "device_ops"));
  outcome.checks = ops < UINT32_MAX ? (uint32_t)ops : UINT32_MAX;
  if (!dg_verdict_parse(text_of(seen, "status"), &outcome.verdict)) outcome.verdict = DG_ERROR;
  if (outcome.verdict == DG_PASS) {
    judge_pass(seen, &outcome);
  } else if (outcome.verdict == DG_FAILED) {
    judge_failure(message, &outcome);
  } else {
    dg_text_add(&outcome.reason, *message ? message : "the test gives no reason");
  }
  dg_text_add(&outcome.detail, text_of(seen, "detail"));
  return outcome;
}

static const char *string_or_null(const dg_text *text) { return text->length ? text->data : NULL; }

static void reply_with(dg_upstream *self, const dg_record *record, json_t *reply) {
  dg_text line = {0};
  dg_record_format(record, &line);
  json_object_set_new(reply, "line", json_string(dg_text_string(&line)));
  dg_text_free(&line);
  bool unexpected = dg_record_is_unexpected(record, self->profile->allow_fallback);
  json_object_set_new(reply, "unexpected", json_boolean(unexpected));
  json_object_set_new(reply, "attempted", json_boolean(dg_verdict_is_attempted(record->status)));
}

dg_status dg_upstream_conclude(dg_upstream *self, const json_t *request, json_t *reply) {
  const json_t *json = json_object_get(request, "case");
  const json_t *seen = json_object_get(request, "seen");
  dg_case test;
  dg_disposition disposition;
  DG_TRY(dg_upstream_disposition(self, json, &test, &disposition));
  dg_outcome outcome = outcome_of(seen);
  if (outcome.verdict == DG_NOT_RUN) disposition = (dg_disposition){0};
  dg_conclude(&disposition, &outcome);
  dg_record record = {
      .id = test.id,
      .suite = test.suite,
      .op = test.op,
      .dtype = test.dtype,
      .backend = test.backend,
      .status = outcome.verdict,
      .reason = string_or_null(&outcome.reason),
      .detail = string_or_null(&outcome.detail),
      .rule = disposition.at.file ? dg_arena_printf(&self->scratch, "%s:%d", disposition.at.file,
                                                    disposition.at.line)
                                  : NULL,
      .link = disposition.link,
      .expires = disposition.expires,
      .node = dg_upstream_string(request, "node"),
      .lenient =
          outcome.verdict == DG_XPASS && disposition.action == DG_RUN_XFAIL && !disposition.strict,
      .checks = outcome.checks,
      .seconds = json_number_value(json_object_get(seen, "seconds")),
  };
  reply_with(self, &record, reply);
  json_object_set_new(reply, "unlocked", json_boolean(disposition.unlocked));
  dg_text_free(&outcome.reason);
  dg_text_free(&outcome.detail);
  return DG_OK;
}
