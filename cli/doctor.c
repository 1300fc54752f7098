/* `devgauge doctor`: hands the profiles to python/devgauge/_doctor. */
#include <stdlib.h>

#include "cli/options.h"
#include "cli/python.h"
#include "tools/probe/trial.h"

static void add_profile(dg_arena *arena, dg_strings *words, const char *option, const char *name,
                        json_t *profile) {
  json_object_set_new(profile, "name", json_string(name));
  char *text = json_dumps(profile, JSON_ENSURE_ASCII);
  DG_PUSH(arena, words, dg_arena_printf(arena, "%s=%s", option, text));
  free(text);
  json_decref(profile);
}

static dg_status add_profiles(const dg_arguments *arguments, const dg_registry *registry,
                              dg_strings *words, dg_error *error) {
  const dg_profile *profile = NULL;
  const dg_strings *names = dg_registry_names(registry);
  for (size_t i = 0; i < names->count; i++) {
    DG_TRY(dg_registry_profile(registry, names->items[i], &profile, error));
    add_profile(arguments->arena, words, "--profile", profile->name, dg_start_keys(profile));
  }
  const char *device = dg_argument(arguments, "--device");
  const char *module = dg_argument(arguments, "--import");
  if (device && module) return DG_FAIL(error, DG_BAD_INPUT, "give --device or --import, not both");
  if (module)
    add_profile(arguments->arena, words, "--chosen", module, json_pack("{s[s]}", "import", module));
  if (!device) return DG_OK;
  DG_TRY(dg_registry_profile(registry, device, &profile, error));
  add_profile(arguments->arena, words, "--chosen", device, dg_start_keys(profile));
  return DG_OK;
}

static dg_status run(const dg_arguments *arguments, dg_error *error) {
  dg_registry *registry = NULL;
  dg_strings words = {0};
  DG_TRY(dg_options_registry(arguments, &registry, error));
  dg_status status = add_profiles(arguments, registry, &words, error);
  dg_registry_free(registry);
  DG_TRY(status);
  return dg_hand_over_words("devgauge._doctor", &words, error);
}

static const dg_option options[] = {
    {"--device", "NAME", "also start this profile's device", false},
    {"--import", "MODULE", "also import this backend, which has no profile yet", false},
    {0},
};

DG_COMMAND(.name = "doctor", .usage = "[--device NAME | --import MODULE]",
           .summary = "Diagnose the set-up, and say how to fix it",
           .examples = "devgauge doctor\ndevgauge doctor --device hpu", .options = options,
           .groups = DG_REGISTRY_OPTIONS, .run = run)
