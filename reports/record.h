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
  const char *rule;           /* "file:line" of the rule that decided */
  const char *link, *expires; /* that rule's */
  const char *node;           /* pytest's node id, which reruns an upstream test */
  bool lenient;               /* that rule says `strict: false`, so an xpass is not unexpected */
  uint32_t checks;
  double seconds;
  dg_tolerance measured;
} dg_record;

const char *dg_verdict_name(dg_verdict verdict);
bool dg_verdict_parse(const char *name, dg_verdict *verdict);
/* The status whose name is spelled most like `name`. */
const char *dg_verdict_nearest(const char *name);
bool dg_verdict_is_attempted(dg_verdict verdict);
bool dg_verdict_is_passing(dg_verdict verdict);
bool dg_verdict_is_unexpected(dg_verdict verdict, bool allow_fallback);
bool dg_record_is_unexpected(const dg_record *record, bool allow_fallback);
/* A copy whose strings are in `arena`. */
dg_record dg_record_copy(const dg_record *record, dg_arena *arena);

/* Longer strings are cut, so that no line passes the reader's limit. */
#define DG_RECORD_STRING_LIMIT ((size_t)64 << 10)
#define DG_RECORD_LINE_LIMIT ((size_t)4 << 20)

/* Appends the record and a newline. Any bytes may be in its strings. */
void dg_record_format(const dg_record *record, dg_text *line);
/* Its strings go into `arena`. Errors are reported at `at`. */
DG_MUST_CHECK dg_status dg_record_parse(const char *line, size_t length, dg_location at,
                                        dg_arena *arena, dg_record *record, dg_error *error);

#endif
