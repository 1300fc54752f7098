/* The cases that the op table's rules keep out of a plan. */
#ifndef DG_HARNESS_OPS_EXCLUDED_H
#define DG_HARNESS_OPS_EXCLUDED_H

#include "harness/source.h"
#include "opinfo/table.h"

typedef struct dg_excluded_case {
  const char *id, *reason;
  dg_location at; /* of the rule */
  bool cpu_wrong;
} dg_excluded_case;
typedef DG_LIST_OF(dg_excluded_case) dg_excluded_cases;

/* Appends those that the selection would otherwise hold, in all shards. A level has none. */
DG_MUST_CHECK dg_status dg_excluded_cases_find(const dg_environment *environment, dg_arena *arena,
                                               dg_excluded_cases *cases, dg_error *error);
/* How many of them are left out because the CPU is wrong. */
uint64_t dg_count_cpu_wrong(const dg_table *table, const dg_selection *selection);
/* DG_EMPTY, with the reason if a rule has left the selection empty. */
DG_MUST_CHECK dg_status dg_fail_empty_selection(const dg_environment *environment, dg_error *error);

#endif
