/* Suggests tolerances from the error that a run measured. */
#ifndef DG_TOOLS_CHECK_TOLERANCES_H
#define DG_TOOLS_CHECK_TOLERANCES_H

#include "base/map.h"
#include "model/record.h"

/* Zero-initialise to use. */
typedef struct dg_tolerances {
  const char *device;
  dg_arena arena;
  dg_map by_key;
  DG_LIST_OF(struct dg_op_error *) all;
} dg_tolerances;

void dg_tolerances_add(dg_tolerances *tolerances, const dg_record *record);
/* Appends a rule for each op and dtype whose failures a small tolerance would pass, and a comment
 * for each whose error is too large to be rounding. */
void dg_tolerances_suggest(const dg_tolerances *tolerances, dg_arena *arena, dg_strings *lines);
void dg_tolerances_free(dg_tolerances *tolerances);

#endif
