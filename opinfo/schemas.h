/* The installed torch's ATen schemas, read from the cache so that planning needs no torch, and
 * those that users' tables declare. */
#ifndef DG_OPINFO_SCHEMAS_H
#define DG_OPINFO_SCHEMAS_H

#include <stdbool.h>

#include "base/arena.h"
#include "base/error.h"

typedef struct dg_parameter {
  const char *name;
  /* As native_functions.yaml spells it, without alias marks or list lengths, and with SymInt as
   * int: "Tensor", "Tensor?", "Tensor[]", "Tensor?[]", "Scalar", "int[]?", "ScalarType?". */
  const char *type;
  const char *default_text; /* as the schema spells it ("False", "None"), or NULL if required */
  bool keyword_only;
  bool written; /* Tensor(a!) */
  bool aliased; /* Tensor(a) */
  bool out;     /* an out= argument */
} dg_parameter;

typedef struct dg_schema {
  const char *name;     /* "add_.Tensor", or "abs" for the default overload; "acme::scale" */
  const char *function; /* "add_" */
  const char *base;     /* "add" */
  DG_LIST_OF(dg_parameter) parameters, results;
  bool core;              /* tagged Core ATen */
  bool generated;         /* tagged generated: made by torch from another form */
  bool cpu_kernel;        /* has a kernel under the CPU dispatch key itself */
  bool inductor_fallback; /* Inductor calls it as it is */
  const char *text;       /* as a table declares it, or NULL for ATen's */
  dg_location at;         /* of that */
} dg_schema;

typedef struct dg_user_table dg_user_table;

typedef struct dg_schemas {
  const char *torch_version;
  DG_LIST_OF(dg_schema) all; /* those of one base name are adjacent; ATen's come first, sorted */
  dg_strings bases;          /* in that order */
  DG_LIST_OF(const dg_user_table *) tables;
  struct dg_schema_index *index;
} dg_schemas;

/* Reads schemas.json in a torch build's cache folder. */
DG_MUST_CHECK dg_status dg_schemas_load(const char *cache, dg_schemas **schemas, dg_error *error);
void dg_schemas_free(dg_schemas *schemas);
/* For what must live as long as the schemas do. */
dg_arena *dg_schemas_arena(dg_schemas *schemas);
/* Copies a schema whose name is new. The others may move. */
void dg_schemas_add(dg_schemas *schemas, const dg_schema *schema);
/* schema_text.c. The schema borrows `text`. */
DG_MUST_CHECK dg_status dg_schema_parse(const char *text, dg_location at, dg_arena *arena,
                                        dg_schema *schema, dg_error *error);
/* NULL when this torch lacks the overload. */
const dg_schema *dg_schemas_find(const dg_schemas *schemas, const char *name);
/* The first of `*count` adjacent schemas with that base name; NULL and 0 when there are none. */
const dg_schema *dg_schemas_of(const dg_schemas *schemas, const char *base, size_t *count);

#endif
