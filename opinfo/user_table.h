/* A table from --table or from a profile's `tables`: what it declares besides its rows. */
#ifndef DG_OPINFO_USER_TABLE_H
#define DG_OPINFO_USER_TABLE_H

#include <jansson.h>

#include "base/yaml.h"
#include "opinfo/schemas.h"

struct dg_user_table {
  const char *path, *folder; /* absolute */
  const dg_yaml *root;
  /* "NAME@DIGEST". It changes with the rows, and with the references in the table's folder. */
  const char *identity;
  dg_strings imports;
  DG_LIST_OF(const dg_yaml *) references;
  bool may_overlap; /* the others are those of other profiles, and may have rows for its ops */
};

/* Reads the file, and adds it and the ops that it declares to `schemas`, unless it is there.
 * Pointers to single schemas do not survive this. */
DG_MUST_CHECK dg_status dg_user_table_add(dg_schemas *schemas, const char *path, bool may_overlap,
                                          dg_error *error);
/* A new list, for python/devgauge/_tables.py. */
json_t *dg_user_tables_json(const dg_schemas *schemas);

#endif
