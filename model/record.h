/* What became of one case. */
#ifndef DG_MODEL_RECORD_H
#define DG_MODEL_RECORD_H

#include "model/case.h"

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
  uint32_t checks;
  double seconds;
  dg_rule_tolerance measured;
} dg_record;

bool dg_record_is_unexpected(const dg_record *record, bool allow_fallback);
/* A copy whose strings are in `arena`. */
dg_record dg_record_copy(const dg_record *record, dg_arena *arena);

#endif
