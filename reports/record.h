/* One line of results.jsonl. */
#ifndef DG_REPORTS_RECORD_H
#define DG_REPORTS_RECORD_H

#include "base/error.h"
#include "decorators/case.h"

/* Absent strings are NULL. */
typedef struct dg_record {
  const char *id, *suite, *op;
  dg_dtype dtype;
  const char *backend;
  dg_verdict status;
  const char *reason, *detail;
  const char *rule; /* "file:line" of the rule that decided */
  uint32_t checks;
  double seconds;
  dg_tolerance measured;
} dg_record;

const char *dg_verdict_name(dg_verdict verdict);
bool dg_verdict_parse(const char *name, dg_verdict *verdict);
bool dg_verdict_is_attempted(dg_verdict verdict);
bool dg_verdict_is_passing(dg_verdict verdict);
bool dg_verdict_is_unexpected(dg_verdict verdict, bool allow_fallback);

/* Appends the record and a newline. Any bytes may be in its strings. */
void dg_record_format(const dg_record *record, dg_text *line);
/* Its strings go into `arena`. Errors are reported at `at`. */
DG_MUST_CHECK dg_status dg_record_parse(const char *line, size_t length, dg_location at,
                                        dg_arena *arena, dg_record *record, dg_error *error);

#endif
