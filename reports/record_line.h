/* A record as one line of results.jsonl. */
#ifndef DG_REPORTS_RECORD_LINE_H
#define DG_REPORTS_RECORD_LINE_H

#include "base/error.h"
#include "model/record.h"

/* Longer strings are cut, so that no line passes the reader's limit. */
#define DG_RECORD_STRING_LIMIT ((size_t)64 << 10)
#define DG_RECORD_LINE_LIMIT ((size_t)4 << 20)

/* Appends the record and a newline. Any bytes may be in its strings. */
void dg_record_format(const dg_record *record, dg_text *line);
/* Its strings go into `arena`. Errors are reported at `at`. */
DG_MUST_CHECK dg_status dg_record_parse(const char *line, size_t length, dg_location at,
                                        dg_arena *arena, dg_record *record, dg_error *error);

#endif
