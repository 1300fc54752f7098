/* The statuses of results.jsonl, and what each counts towards. */
#ifndef DG_MODEL_STATUS_H
#define DG_MODEL_STATUS_H

#include <stdbool.h>

typedef enum dg_verdict {
  DG_PASS,
  DG_XPASS,
  DG_XFAIL,
  DG_FAILED,
  DG_CRASH,
  DG_TIMEOUT,
  DG_MISSING,
  DG_FALLBACK,
  DG_FLAKY,
  DG_SKIP,
  DG_UNSUPPORTED,
  DG_ERROR,
  DG_NOT_RUN,
  DG_VERDICT_COUNT,
} dg_verdict;

const char *dg_verdict_name(dg_verdict verdict);
bool dg_verdict_parse(const char *name, dg_verdict *verdict);
/* The status whose name is spelled most like `name`. */
const char *dg_verdict_nearest(const char *name);
bool dg_verdict_is_attempted(dg_verdict verdict);
bool dg_verdict_is_passing(dg_verdict verdict);
/* Whether it is a way in which a device fails a case, and so a kind of xfail. */
bool dg_verdict_is_failure(dg_verdict verdict);
bool dg_verdict_is_unexpected(dg_verdict verdict, bool allow_fallback);

#endif
