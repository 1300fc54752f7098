/* From what a case did and what was expected of it to its recorded status. */
#include "decorators/disposition.h"

/* How each failure that an expectation covers is named in the detail. */
static const char *const covered[DG_VERDICT_COUNT] = {
    [DG_FAILED] = "fail", [DG_CRASH] = "crash", [DG_TIMEOUT] = "timeout", [DG_MISSING] = "missing"};

static void settle(dg_outcome *outcome, dg_verdict verdict, const char *reason) {
  outcome->verdict = verdict;
  dg_text_clear(&outcome->reason);
  dg_text_add(&outcome->reason, reason ? reason : "");
}

static bool says(const dg_outcome *outcome, const char *message) {
  dg_text pattern = {0};
  dg_text_printf(&pattern, "*%s*", message);
  bool found = dg_glob_matches(dg_text_string(&pattern), dg_text_string(&outcome->reason)) ||
               dg_glob_matches(dg_text_string(&pattern), dg_text_string(&outcome->detail));
  dg_text_free(&pattern);
  return found;
}

static void accept_failure(const dg_disposition *disposition, const char *kind,
                           dg_outcome *outcome) {
  if (disposition->error && !says(outcome, disposition->error)) {
    dg_text_printf(&outcome->detail, "%sa rule expects another failure here, one that says: %s",
                   outcome->detail.length ? "\n" : "", disposition->error);
    return;
  }
  dg_text detail = {0};
  dg_text_printf(&detail, "%s: %s%s", kind, dg_text_string(&outcome->reason),
                 outcome->detail.length ? "\n" : "");
  dg_text_add_bytes(&detail, dg_text_string(&outcome->detail), outcome->detail.length);
  dg_text_free(&outcome->detail);
  outcome->detail = detail;
  settle(outcome, DG_XFAIL, disposition->reason);
}

void dg_conclude(const dg_disposition *disposition, dg_outcome *outcome) {
  if (disposition->action == DG_DO_SKIP || disposition->action == DG_DO_UNSUPPORTED) {
    settle(outcome, disposition->action == DG_DO_SKIP ? DG_SKIP : DG_UNSUPPORTED,
           disposition->reason);
    return;
  }
  if (outcome->verdict == DG_PASS && outcome->checks == 0) {
    settle(outcome, DG_ERROR, "the case ended without comparing anything");
  }
  if (disposition->action != DG_RUN_XFAIL) return;
  if (covered[outcome->verdict]) {
    accept_failure(disposition, covered[outcome->verdict], outcome);
  } else if (outcome->verdict == DG_FLAKY && !disposition->strict) {
    accept_failure(disposition, "flaky", outcome);
  } else if (outcome->verdict == DG_PASS && disposition->strict) {
    settle(outcome, DG_XPASS, "passed, though expected to fail: ");
    dg_text_add(&outcome->reason, disposition->reason ? disposition->reason : "");
  }
}
