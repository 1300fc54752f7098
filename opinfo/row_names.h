/* Finds misspelt names in a user's table. A family may name what only some of its ops have, so such
 * a name is a mistake only if it fits no row. */
#ifndef DG_OPINFO_ROW_NAMES_H
#define DG_OPINFO_ROW_NAMES_H

#include "model/id_set.h"
#include "opinfo/row.h"

typedef struct dg_misfit {
  const dg_yaml *node;
  const char *message;
} dg_misfit;

/* Zero-initialise to use. */
typedef struct dg_name_check {
  dg_arena arena;
  dg_ids fits; /* by node: whether it has fitted any row */
  DG_LIST_OF(dg_misfit) misfits;
} dg_name_check;

/* Fails on an expression that cannot be evaluated. Notes the other names of the row's own file. */
DG_MUST_CHECK dg_status dg_name_check_row(dg_name_check *check, const dg_row *row,
                                          const dg_row_layers *layers, const dg_schemas *schemas,
                                          dg_error *error);
/* Fails on the first name that has fitted no row. */
DG_MUST_CHECK dg_status dg_name_check_end(const dg_name_check *check, dg_error *error);
void dg_name_check_free(dg_name_check *check);

#endif
