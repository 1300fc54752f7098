/* `devgauge build`: fills the cache ahead of time. */
#include "cli/python.h"

static dg_status run(const dg_arguments *arguments, dg_error *error) {
  dg_strings parts = {0};
  DG_PUSH(arguments->arena, &parts, "everything");
  if (dg_argument(arguments, "--sim")) DG_PUSH(arguments->arena, &parts, "sim");
  return dg_hand_over_words("devgauge._cache", &parts, error);
}

static const dg_option options[] = {
    {"--sim", NULL, "also compile the simulated device", false},
    {0},
};

DG_COMMAND(.name = "build", .usage = "[--sim]",
           .summary = "Fill the cache for the installed torch, so that runs need no compiler",
           .examples = "DEVGAUGE_CACHE=/opt/devgauge-cache devgauge build", .options = options,
           .run = run)
