/* Failures grouped by op and cause. */
#ifndef DG_REPORTS_GROUPS_H
#define DG_REPORTS_GROUPS_H

#include "base/map.h"
#include "reports/run.h"

typedef struct dg_group {
  dg_record first;
  uint64_t count;
  dg_dtypes dtypes;
} dg_group;

/* Zero-initialise to use. Memory is bounded: cases past the limit of groups are only counted. */
typedef struct dg_groups {
  DG_LIST_OF(dg_group *) list;
  uint64_t cases;
  dg_map by_key;
  dg_text key;
  dg_arena arena;
} dg_groups;

/* Appends the record's reason, less what varies from case to case: numbers, the dtype, "aten::"
 * names. */
void dg_record_cause(const dg_record *record, dg_text *cause);

void dg_groups_add(dg_groups *groups, const dg_record *record);
/* Larger for a status that calls for attention sooner. */
int dg_verdict_gravity(dg_verdict verdict);
/* The gravest status first, then the largest group. */
void dg_groups_sort(dg_groups *groups);
/* Sorts, and appends a paragraph for each of the first `most` groups, with a rerun command. */
void dg_groups_describe(dg_groups *groups, const dg_run *run, size_t most, dg_text *text);
void dg_groups_free(dg_groups *groups);

#endif
