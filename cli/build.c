/* `devgauge build`: fills the whole cache ahead of time. */
#include "cli/python.h"

static dg_status run(const dg_arguments *arguments, dg_error *error) {
  dg_strings parts = {0};
  DG_PUSH(arguments->arena, &parts, "everything");
  return dg_hand_over_words("devgauge._cache", &parts, error);
}

DG_COMMAND(.name = "build", .usage = "",
           .summary = "Fill the cache for the installed torch, so that runs need no compiler",
           .examples = "DEVGAUGE_CACHE=/opt/devgauge-cache devgauge build", .run = run)
