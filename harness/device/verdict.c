#include "harness/device/verdict.h"

#include <string.h>

#include "bridge/classify.h"

enum { LONGEST_REASON = 240 };

dg_call dg_call_of_message(const char *message) { return dg_classify(message); }

bool dg_call_is_missing(dg_call call) {
  return call == DG_CALL_NO_KERNEL || call == DG_CALL_NO_STUB || call == DG_CALL_NO_DTYPE;
}

static const char *cause_of(dg_call call) {
  switch (call) {
    case DG_CALL_NO_KERNEL: return "no kernel";
    case DG_CALL_NO_STUB: return "no kernel behind a DispatchStub";
    case DG_CALL_NO_DTYPE: return "no kernel for the dtype";
    case DG_CALL_NO_MEMORY: return "out of memory";
    case DG_CALL_BAD_ARGUMENT: return "bad call";
    default: return "raised";
  }
}

/* The first line, cut before the middle of a UTF-8 character if it is long. */
static size_t summary_length(const char *message) {
  size_t length = strcspn(message, "\n");
  if (length <= LONGEST_REASON) return length;
  length = LONGEST_REASON;
  while (length > 0 && ((unsigned char)message[length] & 0xC0U) == 0x80U) length--;
  return length;
}

void dg_outcome_of_call(dg_outcome *outcome, dg_call call, const char *message) {
  outcome->verdict = call == DG_CALL_BAD_ARGUMENT ? DG_ERROR : DG_FAILED;
  if (dg_call_is_missing(call)) outcome->verdict = DG_MISSING;
  message += strspn(message, " \n");
  /* The dispatcher goes on with pages of advice and every other backend's registration. */
  const char *advice = call == DG_CALL_NO_KERNEL ? strstr(message, " This could be because") : NULL;
  size_t length = advice ? (size_t)(advice - message) : summary_length(message);
  dg_text_clear(&outcome->reason);
  dg_text_printf(&outcome->reason, "%s: %.*s", cause_of(call), (int)length, message);
  const char *rest = message[length] == '\n' ? message + length : message;
  rest += strspn(rest, " \n");
  if (advice || !message[length] || !*rest) return;
  dg_text_printf(&outcome->detail, "%s%s", outcome->detail.length ? "\n" : "", rest);
}

void dg_outcome_apply_fallback(dg_outcome *outcome, const dg_fallback_report *fallback) {
  if (outcome->verdict != DG_PASS || !(fallback->fell_back || fallback->counter_failed)) return;
  outcome->verdict = fallback->fell_back ? DG_FALLBACK : DG_ERROR;
  dg_text_clear(&outcome->reason);
  if (!fallback->fell_back) {
    dg_text_add(&outcome->reason, "the profile's fallback_counter raised");
  } else if (fallback->fallback_op[0]) {
    dg_text_printf(&outcome->reason, "%s ran on the CPU", fallback->fallback_op);
  } else {
    dg_text_add(&outcome->reason, "the profile's fallback_counter grew");
  }
}

const char *dg_fallback_detection(const dg_profile *profile) {
  if (dg_profile_is_reference(profile))
    return profile->fallback_counter ? "the profile's counter" : "none: the device is the CPU";
  return profile->fallback_counter ? "host copies, and the profile's counter" : "host copies";
}
