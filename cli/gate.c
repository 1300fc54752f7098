/* `devgauge gate`: the verdict on a stored run. */
#include "reports/gate.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/command.h"
#include "reports/results.h"
#include "reports/summary.h"

/* A suite of the user's own may have a level's name. */
static dg_status read_scope(const char *name, const dg_run *run, dg_minimum *minimum,
                            dg_error *error) {
  if (!dg_tally_suite(&run->tally, name) && dg_level_parse(name, &minimum->level)) return DG_OK;
  minimum->suite = name;
  if (minimum->measure != DG_OPS_SCORE) return DG_OK;
  return DG_FAIL(
      error, DG_BAD_INPUT,
      "--min-ops is for the whole run, or the level bringup, inference or training, not '%s'",
      name);
}

static dg_status read_minimums(const dg_arguments *arguments, int measure, const dg_run *run,
                               dg_minimums *minimums, dg_error *error) {
  const char *option = dg_arena_printf(arguments->arena, "--min-%s", dg_minimum_name(measure));
  dg_strings values = dg_argument_all(arguments, option);
  for (size_t i = 0; i < values.count; i++) {
    const char *value = values.items[i];
    const char *equals = strchr(value, '=');
    const char *number = equals ? equals + 1 : value;
    char *end = NULL;
    dg_minimum minimum = {.measure = measure, .percent = strtod(number, &end)};
    if (end == number || (*end && !dg_equal(end, "%")) ||
        !(minimum.percent >= 0 && minimum.percent <= 100)) {
      return DG_FAIL(
          error, DG_BAD_INPUT,
          "%s takes a percentage from 0 to 100, such as 99.5 or inference=99.5, not '%s'", option,
          value);
    }
    if (equals) {
      const char *name = dg_arena_strndup(arguments->arena, value, (size_t)(equals - value));
      DG_TRY(read_scope(name, run, &minimum, error));
    }
    DG_PUSH(arguments->arena, minimums, minimum);
  }
  return DG_OK;
}

static dg_status judge(const dg_arguments *arguments, dg_run *run, dg_baseline *baseline,
                       dg_text *report, dg_error *error) {
  dg_gate gate = {.use_profile = true, .all = dg_argument(arguments, "--all")};
  const char *folder = arguments->positional.items[0];
  DG_TRY(dg_run_load(folder, run, error));
  for (int measure = 0; measure < DG_MINIMUM_KINDS; measure++)
    DG_TRY(read_minimums(arguments, measure, run, &gate.minimums, error));
  const char *path = dg_argument(arguments, "--baseline");
  if (path) {
    DG_TRY(dg_baseline_read(path, baseline, error));
    gate.baseline = baseline;
  }
  dg_text_printf(report, "%s: ", run->device);
  dg_run_summarise(run, report);
  return dg_gate_judge(&gate, run, folder, report, error);
}

static dg_status gate(const dg_arguments *arguments, dg_error *error) {
  dg_run run = {0};
  dg_baseline baseline = {0};
  dg_text report = {0};
  dg_status status = judge(arguments, &run, &baseline, &report, error);
  fputs(dg_text_string(&report), stdout);
  dg_text_free(&report);
  dg_baseline_free(&baseline);
  dg_run_free(&run);
  return status;
}

static const dg_option options[] = {
    {"--min-pass", "PCT", "the least pass_percent; NAME=PCT for one suite, or a whole level", true},
    {"--min-coverage", "PCT", "the least coverage_percent; NAME=PCT likewise", true},
    {"--min-score", "PCT", "the least score_percent; NAME=PCT likewise", true},
    {"--min-ops", "PCT", "the least share of ops whose cases all pass; LEVEL=PCT for a level",
     true},
    {"--baseline", "FILE", "allow the failures that this baseline knows, and no regression", false},
    {"--all", NULL, "name every cause and case, not only the first of each kind", false},
    {0},
};

DG_COMMAND(.name = "gate", .usage = "DIR [--min-pass PCT] [--min-coverage PCT] [--baseline FILE]",
           .summary = "Decide whether a run is good enough; by default, nothing may be unexpected",
           .examples =
               "devgauge gate out\n"
               "devgauge gate out --min-pass 99.5 --min-coverage 80 --min-pass dynamo=90\n"
               "devgauge gate out --min-score inference=95\n"
               "devgauge gate out --baseline acme.baseline",
           .options = options, .min_positional = 1, .max_positional = 1, .run = gate)
