#include "harness/plan/context.h"

#include "harness/cache.h"
#include "opinfo/user_table.h"

dg_status dg_context_open_registry(dg_context *context, const dg_strings *layers,
                                   const char *device, dg_error *error) {
  DG_TRY(dg_registry_load(layers, &context->registry, error));
  return device ? dg_registry_profile(context->registry, device, &context->profile, error) : DG_OK;
}

static dg_status add_tables(dg_context *context, const dg_strings *paths, bool may_overlap,
                            dg_error *error) {
  for (size_t i = 0; i < paths->count; i++)
    DG_TRY(dg_user_table_add(context->schemas, paths->items[i], may_overlap, error));
  return DG_OK;
}

/* With no profile, any profile's rules may be in question. */
static dg_status open_tables(dg_context *context, dg_error *error) {
  if (context->profile) DG_TRY(add_tables(context, &context->profile->tables, false, error));
  DG_TRY(add_tables(context, &context->environment.tables, false, error));
  const dg_strings *names = dg_registry_names(context->registry);
  for (size_t i = 0; !context->profile && i < names->count; i++) {
    const dg_profile *profile = NULL;
    DG_TRY(dg_registry_profile(context->registry, names->items[i], &profile, error));
    DG_TRY(add_tables(context, &profile->tables, true, error));
  }
  return DG_OK;
}

dg_strings dg_context_table_identities(const dg_context *context, dg_arena *arena) {
  dg_strings identities = {0};
  for (size_t i = 0; !context->selection.level && i < context->schemas->tables.count; i++)
    DG_PUSH(arena, &identities, context->schemas->tables.items[i]->identity);
  return identities;
}

dg_status dg_context_open_schemas(dg_context *context, dg_error *error) {
  dg_environment *environment = &context->environment;
  if (!environment->cache) {
    DG_TRY(dg_cache_fill("schemas", &context->arena, &environment->cache, error));
  }
  DG_TRY(dg_schemas_load(environment->cache, &context->schemas, error));
  environment->registry = context->registry;
  environment->schemas = context->schemas;
  environment->selection = &context->selection;
  return open_tables(context, error);
}

void dg_context_close(dg_context *context) {
  if (context->schemas) dg_schemas_free(context->schemas);
  if (context->registry) dg_registry_free(context->registry);
  dg_arena_free(&context->arena);
  *context = (dg_context){0};
}
