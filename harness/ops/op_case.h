/* The op table's cases, whose ids are "core/FORM/DTYPE/SCENARIO". */
#ifndef DG_HARNESS_OPS_OP_CASE_H
#define DG_HARNESS_OPS_OP_CASE_H

#include "harness/source.h"
#include "opinfo/scenario.h"
#include "opinfo/table.h"

/* Loads the shipped table, and those in `schemas`. `table` must be zeroed, and is freed by the
 * caller also on failure. */
DG_MUST_CHECK dg_status dg_op_table_open(const dg_registry *registry, const dg_schemas *schemas,
                                         dg_table *table, dg_error *error);
/* False when the selection has none of the row's cases. */
bool dg_selection_may_have_row(const dg_selection *selection, const dg_row *row, dg_arena *arena);
/* A rough time in microseconds, for a case whose largest operand has that many elements. */
uint32_t dg_op_case_cost(int64_t elements);
/* Sets `*text` to the id's last part. */
DG_MUST_CHECK dg_status dg_op_case_parse(const dg_table *table, const char *id, uint64_t seed,
                                         dg_scenario *scenario, const char **text, dg_error *error);

#endif
