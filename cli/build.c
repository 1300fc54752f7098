#include "cli/python.h"

static dg_status run(const dg_arguments *arguments, dg_error *error) {
  return dg_hand_over("devgauge._build", arguments, error);
}

DG_COMMAND(.name = "build", .usage = "",
           .summary = "Fill the cache for the installed torch, so that runs need no compiler",
           .examples = "DEVGAUGE_CACHE=/opt/devgauge-cache devgauge build", .run = run)
