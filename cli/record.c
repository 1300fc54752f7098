/* `devgauge record`: captures a program's calls. Intercepting them is Python's feature. */
#include "cli/python.h"

static dg_status record(const dg_arguments *arguments, dg_error *error) {
  const char *path = NULL;
  DG_TRY(dg_argument_required(arguments, "-o", &path, error));
  return dg_hand_over("devgauge._record", arguments, error);
}

static const dg_option options[] = {
    {"-o", "FILE", "where to write the trace", false},
    {0},
};

DG_COMMAND(.name = "record", .usage = "-o FILE SCRIPT [ARGUMENT...]",
           .summary = "Capture the ops that a Python program calls, without its data",
           .examples =
               "devgauge record -o model.trace train.py --steps 2\n"
               "devgauge run --device hpu --trace model.trace",
           .options = options, .min_positional = 1, .max_positional = -1, .passes_on = true,
           .run = record)
