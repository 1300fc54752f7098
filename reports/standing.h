/* How a case stood in a run: what baselines keep of it, and what changes are measured from. */
#ifndef DG_REPORTS_STANDING_H
#define DG_REPORTS_STANDING_H

#include "base/error.h"
#include "model/record.h"

/* As in dg_record. */
typedef struct dg_standing {
  dg_verdict status, failure;
} dg_standing;

/* One number below DG_STANDING_COUNT for each standing. */
enum { DG_STANDING_COUNT = 2 * DG_VERDICT_COUNT };
int dg_standing_code(dg_standing standing);
dg_standing dg_standing_from_code(int code);
dg_standing dg_standing_of(const dg_record *record);
/* "fail", "xfail" or "xfail:crash". */
const char *dg_standing_name(dg_standing standing, dg_arena *arena);
/* Changes `name`. */
DG_MUST_CHECK dg_status dg_standing_parse(char *name, dg_location at, dg_standing *standing,
                                          dg_error *error);

#endif
