/* What became of one case. */
#ifndef DG_MODEL_RECORD_H
#define DG_MODEL_RECORD_H

#include "model/case.h"
#include "model/evidence.h"

/* What a pass owes to the profile: without it, the case would have failed. */
enum {
  DG_NEEDED_RULE = 1,      /* a rule's rtol or atol */
  DG_NEEDED_PRECISION = 2, /* `precision`: a narrowed dtype, or TF32 */
};

/* Absent strings are NULL. */
typedef struct dg_record {
  const char *id, *suite, *op;
  dg_dtype dtype;
  const char *backend;
  dg_verdict status;
  const char *reason, *detail;
  const char *rule;           /* "file:line" of the rule that decided */
  const char *link, *expires; /* that rule's */
  const char *node;           /* pytest's node id, which reruns an upstream test */
  bool lenient;               /* that rule says `strict: false`, so an xpass is not unexpected */
  bool redirected;            /* an upstream test whose code was written for another device */
  bool restricted;            /* one that is closed to this device, where that was set aside */
  /* Of an xfail, the status that it would have with no rule; DG_PASS when that is not known. */
  dg_verdict failure;
  unsigned needed; /* of a passing case: DG_NEEDED_ flags */
  uint32_t checks;
  double seconds;
  dg_rule_tolerance measured;
  dg_failure_evidence evidence; /* of a failure, expected or not */
} dg_record;

bool dg_record_is_unexpected(const dg_record *record, bool allow_fallback);
/* A copy whose strings are in `arena`. */
dg_record dg_record_copy(const dg_record *record, dg_arena *arena);

#endif
