#include "model/observation.h"

#include <string.h>

void dg_observe(dg_observation *seen, unsigned facts, const char *format, ...) {
  dg_text reason = {0};
  va_list arguments;
  va_start(arguments, format);
  dg_text_vprintf(&reason, format, arguments);
  va_end(arguments);
  dg_text_truncate(&reason, strcspn(dg_text_string(&reason), "\n"));
  dg_text_free(&seen->reason);
  seen->reason = reason;
  seen->facts.saw |= facts;
}

void dg_observe_exception(dg_observation *seen, dg_call exception, const char *message) {
  seen->facts.exception = exception;
  dg_text_clear(&seen->message);
  dg_text_add(&seen->message, message);
}

void dg_observe_evidence(dg_observation *seen, dg_evidence_text key, const char *text) {
  dg_text_clear(&seen->evidence[key]);
  if (text) dg_text_add(&seen->evidence[key], text);
}

void dg_observe_blame(dg_observation *seen, dg_blame blame, const char *culprit) {
  seen->facts.blame = blame;
  dg_observe_evidence(seen, DG_CULPRIT, culprit);
}

void dg_observe_renaming(dg_observation *seen, const char *words, const char *former) {
  dg_text_clear(&seen->renaming);
  if (!dg_equal(words, former)) dg_text_printf(&seen->renaming, "%s\n%s", words, former);
}

void dg_observe_fallback(dg_observation *seen, const dg_fallback_report *report) {
  dg_fallback_report *known = &seen->facts.fallback;
  if (!known->fell_back && (report->fell_back || report->counter_failed)) *known = *report;
}

void dg_observe_detail(dg_observation *seen, const char *format, ...) {
  if (seen->detail.length) dg_text_add(&seen->detail, "\n");
  va_list arguments;
  va_start(arguments, format);
  dg_text_vprintf(&seen->detail, format, arguments);
  va_end(arguments);
}

dg_fact dg_fact_named(const char *name) {
  static const struct {
    const char *name;
    dg_fact fact;
  } facts[] = {
      {"mismatch", DG_SAW_MISMATCH},
      {"absence", DG_SAW_ABSENCE},
      {"unmet_need", DG_SAW_UNMET_NEED},
      {"test_decline", DG_SAW_TEST_DECLINE},
      {"no_reference", DG_SAW_NO_REFERENCE},
      {"reference_fail", DG_SAW_REFERENCE_FAIL},
      {"death", DG_SAW_DEATH},
      {"hang", DG_SAW_HANG},
      {"device_lost", DG_SAW_DEVICE_LOST},
      {"run_stop", DG_SAW_RUN_STOP},
      {"rerun_pass", DG_SAW_RERUN_PASS},
      {"xfail_mark", DG_SAW_XFAIL_MARK},
  };
  for (size_t i = 0; i < DG_COUNT(facts); i++) {
    if (dg_equal(facts[i].name, name)) return facts[i].fact;
  }
  return DG_SAW_HARNESS_FAIL;
}

void dg_observation_clear(dg_observation *seen) {
  seen->facts = (dg_facts){0};
  dg_text_clear(&seen->message);
  dg_text_clear(&seen->reason);
  dg_text_clear(&seen->detail);
  dg_text_clear(&seen->renaming);
  for (int i = 0; i < DG_EVIDENCE_TEXTS; i++) dg_text_clear(&seen->evidence[i]);
}

void dg_observation_free(dg_observation *seen) {
  dg_text_free(&seen->message);
  dg_text_free(&seen->reason);
  dg_text_free(&seen->detail);
  dg_text_free(&seen->renaming);
  for (int i = 0; i < DG_EVIDENCE_TEXTS; i++) dg_text_free(&seen->evidence[i]);
}
