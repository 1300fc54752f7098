#include "harness/plan/context.h"

#include "harness/cache.h"

dg_status dg_context_open_registry(dg_context *context, const dg_strings *layers,
                                   const char *device, dg_error *error) {
  DG_TRY(dg_registry_load(layers, &context->registry, error));
  return device ? dg_registry_profile(context->registry, device, &context->profile, error) : DG_OK;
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
  return DG_OK;
}

void dg_context_close(dg_context *context) {
  if (context->schemas) dg_schemas_free(context->schemas);
  if (context->registry) dg_registry_free(context->registry);
  dg_arena_free(&context->arena);
  *context = (dg_context){0};
}
