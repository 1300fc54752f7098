#include "harness/plan/context.h"

#include <string.h>

#include "harness/supervise/process.h"

dg_status dg_context_open_registry(dg_context *context, const dg_strings *layers,
                                   const char *device, dg_error *error) {
  DG_TRY(dg_registry_load(layers, &context->registry, error));
  return device ? dg_registry_profile(context->registry, device, &context->profile, error) : DG_OK;
}

dg_status dg_cache_fill(const char *part, dg_arena *arena, const char **folder, dg_error *error) {
  dg_strings words = {0};
  DG_PUSH(arena, &words, part);
  dg_launch launch = {.command = dg_python_command(arena, "devgauge._cache", &words)};
  dg_text output = {0};
  int ending = 0;
  dg_status status = dg_process_run(launch, false, 0, &output, &ending, error);
  if (status == DG_OK && ending == 0 && output.length > 1) {
    /* The last line, since a site's start-up files may print too. */
    output.data[output.length - 1] = '\0';
    const char *newline = strrchr(output.data, '\n');
    *folder = dg_arena_strdup(arena, newline ? newline + 1 : output.data);
  } else if (status == DG_OK) {
    status = DG_FAIL(error, DG_UNAVAILABLE,
                     "torch is not usable from %s; `devgauge doctor` checks the set-up",
                     launch.command[0]);
  }
  dg_text_free(&output);
  return status;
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
