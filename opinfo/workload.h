/* An entry of the op table's `workloads`: conditions that choose a kernel together, such as a real
 * model's sizes, a mask and a layout. See docs/op-table.md. */
#ifndef DG_OPINFO_WORKLOAD_H
#define DG_OPINFO_WORKLOAD_H

#include "opinfo/covering_array.h"
#include "opinfo/row.h"

typedef struct dg_workload {
  dg_strings ops;
  dg_dtypes dtypes;
  const dg_yaml *options; /* or NULL */
  int ways;
  /* A case takes one alternative of each, which is some words of a scenario. */
  dg_strings factors[DG_MAX_FACTORS - 1];
  dg_location places[DG_MAX_FACTORS - 1];
  int count;
} dg_workload;

typedef struct dg_workload_case {
  dg_dtype dtype;
  const char *words;
} dg_workload_case;
typedef DG_LIST_OF(dg_workload_case) dg_workload_cases;

DG_MUST_CHECK dg_status dg_workload_read(const dg_yaml *entry, const dg_registry *registry,
                                         dg_arena *arena, dg_workload *workload, dg_error *error);
/* Gives a row the workload, which must outlive it, and its options. With `strict`, a word that does
 * not fit the row is an error; otherwise its cases are just never planned. */
DG_MUST_CHECK dg_status dg_workload_add(const dg_workload *workload, bool strict, dg_arena *arena,
                                        dg_row *row, dg_error *error);
/* Every combination of `ways` factors, of which the dtype is one, is in some case. Each op gets
 * other cases, and always the same. */
dg_workload_cases dg_workload_cases_of(const dg_workload *workload, const dg_row *row,
                                       dg_arena *arena);

#endif
