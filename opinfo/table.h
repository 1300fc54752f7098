/* The op table: the YAML files in opinfo/ops/ and the users' own, joined with their ops' schemas.
 */
#ifndef DG_OPINFO_TABLE_H
#define DG_OPINFO_TABLE_H

#include "base/map.h"
#include "opinfo/row.h"

typedef DG_LIST_OF(const dg_row *) dg_rows;

typedef struct dg_table {
  dg_arena arena;
  dg_rows rows;   /* in the files' order; an overload that this torch lacks has none */
  dg_map by_form; /* an overload's name to its dg_rows: the plain row, then its variants */
} dg_table;

/* `table` must be zeroed, and is freed by the caller also on failure. */
DG_MUST_CHECK dg_status dg_table_load(const char *folder, const dg_registry *registry,
                                      const dg_schemas *schemas, dg_table *table, dg_error *error);
void dg_table_free(dg_table *table);
/* The row for any form's name, and that form. `scenario` picks among variants; it may be "". */
const dg_row *dg_table_find(const dg_table *table, const char *name, const char *scenario,
                            dg_form_kind *form);

#endif
