#include "model/status.h"

#include <string.h>

#include "base/text.h"

enum { ATTEMPTED = 1, PASSING = 2, UNEXPECTED = 4 };

static const struct {
  const char *name;
  unsigned traits;
} verdicts[DG_VERDICT_COUNT] = {
    [DG_PASS] = {"pass", ATTEMPTED | PASSING},
    [DG_XPASS] = {"xpass", ATTEMPTED | PASSING | UNEXPECTED},
    [DG_XFAIL] = {"xfail", ATTEMPTED},
    [DG_FAILED] = {"fail", ATTEMPTED | UNEXPECTED},
    [DG_CRASH] = {"crash", ATTEMPTED | UNEXPECTED},
    [DG_TIMEOUT] = {"timeout", ATTEMPTED | UNEXPECTED},
    [DG_MISSING] = {"missing", ATTEMPTED | UNEXPECTED},
    [DG_FALLBACK] = {"fallback", ATTEMPTED | UNEXPECTED},
    [DG_FLAKY] = {"flaky", ATTEMPTED | UNEXPECTED},
    [DG_SKIP] = {"skip", 0},
    [DG_UNSUPPORTED] = {"unsupported", 0},
    [DG_ERROR] = {"error", UNEXPECTED},
    [DG_NOT_RUN] = {"not_run", UNEXPECTED},
};

const char *dg_verdict_name(dg_verdict verdict) { return verdicts[verdict].name; }

bool dg_verdict_parse(const char *name, dg_verdict *verdict) {
  for (int i = 0; i < DG_VERDICT_COUNT; i++) {
    if (strcmp(name, verdicts[i].name) != 0) continue;
    *verdict = (dg_verdict)i;
    return true;
  }
  return false;
}

const char *dg_verdict_nearest(const char *name) {
  const char *names[DG_VERDICT_COUNT];
  for (int i = 0; i < DG_VERDICT_COUNT; i++) names[i] = verdicts[i].name;
  return dg_nearest_spelling(name, names, DG_VERDICT_COUNT);
}

bool dg_verdict_is_attempted(dg_verdict verdict) { return verdicts[verdict].traits & ATTEMPTED; }

bool dg_verdict_is_passing(dg_verdict verdict) { return verdicts[verdict].traits & PASSING; }

bool dg_verdict_is_failure(dg_verdict verdict) {
  return verdicts[verdict].traits == (ATTEMPTED | UNEXPECTED);
}

bool dg_verdict_is_unexpected(dg_verdict verdict, bool allow_fallback) {
  if (verdict == DG_FALLBACK && allow_fallback) return false;
  return verdicts[verdict].traits & UNEXPECTED;
}
