/* Everything that planning and running need, opened alike by the command and by its workers. */
#ifndef DG_HARNESS_PLAN_CONTEXT_H
#define DG_HARNESS_PLAN_CONTEXT_H

#include "harness/source.h"

/* Zero-initialise to use. It points into itself, so it must not be moved. */
typedef struct dg_context {
  dg_arena arena;
  dg_registry *registry;
  const dg_profile *profile; /* NULL when no device is named */
  dg_schemas *schemas;
  dg_selection selection;
  dg_environment environment;
} dg_context;

/* Loads the registry from `layers`, and the profile of `device` unless that is NULL. */
DG_MUST_CHECK dg_status dg_context_open_registry(dg_context *context, const dg_strings *layers,
                                                 const char *device, dg_error *error);
/* Loads the schemas and the users' tables, and completes `environment`. Fills this torch's cache
 * first, unless `environment.cache` is set. DG_UNAVAILABLE when there is no torch. */
DG_MUST_CHECK dg_status dg_context_open_schemas(dg_context *context, dg_error *error);
/* Of the users' tables that bear on the selection: none does on a level. */
dg_strings dg_context_table_identities(const dg_context *context, dg_arena *arena);
void dg_context_close(dg_context *context);

#endif
