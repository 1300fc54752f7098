/* devgauge lint */
#include "cli/options.h"
#include "cli/python.h"

static void add_word(dg_arena *arena, dg_strings *words, const char *option, const char *value) {
  DG_PUSH(arena, words, dg_arena_printf(arena, "%s=%s", option, value));
}

/* The linter knows no device itself: it looks for those of the registry. */
static dg_status add_names(const dg_registry *registry, dg_arena *arena, dg_strings *words,
                           dg_error *error) {
  const dg_strings *names = dg_registry_names(registry);
  for (size_t i = 0; i < names->count; i++) {
    const dg_profile *profile = NULL;
    DG_TRY(dg_registry_profile(registry, names->items[i], &profile, error));
    add_word(arena, words, "--profile", profile->name);
    add_word(arena, words, "--device-type", profile->device_type);
    for (size_t j = 0; j < profile->distributed_backends.count; j++) {
      add_word(arena, words, "--backend", profile->distributed_backends.items[j].name);
    }
  }
  return DG_OK;
}

static dg_status run(const dg_arguments *arguments, dg_error *error) {
  dg_arena *arena = arguments->arena;
  dg_registry *registry = NULL;
  dg_strings words = {0};
  DG_TRY(dg_options_registry(arguments, &registry, error));
  dg_status status = add_names(registry, arena, &words, error);
  dg_registry_free(registry);
  DG_TRY(status);
  if (dg_argument(arguments, "--fix")) DG_PUSH(arena, &words, "--fix");
  DG_PUSH(arena, &words, "--");
  for (size_t i = 0; i < arguments->positional.count; i++) {
    DG_PUSH(arena, &words, arguments->positional.items[i]);
  }
  return dg_hand_over_words("devgauge._lint", &words, error);
}

static const dg_option options[] = {
    {.name = "--fix", .help = "rewrite the mechanical findings in place"},
    {0},
};

DG_COMMAND(.name = "lint", .usage = "PATH... [--fix]",
           .summary = "Find test code that is tied to one device",
           .examples = "devgauge lint test/\ndevgauge lint --fix test/test_pooling.py",
           .options = options, .groups = DG_REGISTRY_OPTIONS, .min_positional = 1,
           .max_positional = -1, .run = run)
