/* `devgauge compare`: judges a program's calls as it runs. Intercepting them is Python's feature.
 */
#include <stdlib.h>

#include "cli/options.h"
#include "cli/python.h"

static dg_status compare(const dg_arguments *arguments, dg_error *error) {
  const char *device = NULL;
  uint64_t times = 0;
  DG_TRY(dg_argument_required(arguments, "--device", &device, error));
  DG_TRY(dg_argument_whole(arguments, "--per-signature", 1, INT32_MAX, &times, error));
  /* In an arena of its own, autograd's thread would get fresh pages for every large tensor. */
  setenv("MALLOC_ARENA_MAX", "1", 0);
  return dg_hand_over("devgauge._live", arguments, error);
}

static const dg_option options[] = {
    {"--device", "NAME", "the profile", false},
    {"--out", "DIR", "where to write the results, and repros that hold the program's data", false},
    {"--per-signature", "N", "judge each op N times for each set of shapes (default: always)",
     false},
    {"--steps", "RANGES", "judge only these optimiser steps, from 1: 1-3,100,500-", false},
    {"--module", "GLOB", "judge only inside these modules: 'encoder.layer.3', '*.attn'", true},
    {"--on-cpu", "OPS", "have the CPU compute these ops, to confirm a suspect", true},
    {"--table", "FILE", "op rows of your own, whose `reference` judges those ops", true},
    {"--as-default", NULL, "make the device torch's default, for a program that names none", false},
    {"--no-repro", NULL, "save none of the program's tensors", false},
    {0},
};

DG_COMMAND(.name = "compare", .usage = "--device NAME [OPTION...] SCRIPT [ARGUMENT...]",
           .summary = "Run a Python program, and judge each call on its real inputs",
           .examples =
               "devgauge compare --device acme --out out train.py --epochs 1\n"
               "devgauge compare --device acme --per-signature 1 train.py\n"
               "devgauge compare --device acme --steps 812 --on-cpu elu_backward train.py",
           .options = options, .groups = DG_REGISTRY_OPTIONS, .min_positional = 1,
           .max_positional = -1, .passes_on = true, .prepare = dg_options_supersede, .run = compare)
