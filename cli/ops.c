/* `devgauge ops`: which ops are native, decomposed, fallen back or missing. */
#include <stdio.h>

#include "cli/options.h"
#include "cli/trial.h"
#include "tools/probe/census.h"

static dg_status take_census(const dg_arguments *arguments, const dg_context *context,
                             dg_error *error) {
  dg_trial trial;
  dg_strings narrowing = {0};
  dg_text text = {0};
  dg_status status = dg_options_trial(arguments, context->registry, dg_start_keys(context->profile),
                                      &trial, &narrowing, error);
  if (status == DG_OK)
    status = dg_census(&trial, context, &narrowing, dg_argument(arguments, "--list"), &text, error);
  fputs(dg_text_string(&text), stdout);
  dg_text_free(&text);
  dg_trial_close(&trial);
  return status;
}

static dg_status run(const dg_arguments *arguments, dg_error *error) {
  const char *device = NULL, *set = dg_argument(arguments, "--list");
  DG_TRY(dg_argument_required(arguments, "--device", &device, error));
  if (set && !dg_strings_contain(&dg_op_sets, set))
    return DG_FAIL_UNKNOWN(error, (dg_location){0}, "set", set, dg_op_sets.items, dg_op_sets.count);
  dg_context context = {0};
  dg_status status = dg_options_context(arguments, &context, error);
  if (status == DG_OK) status = take_census(arguments, &context, error);
  dg_context_close(&context);
  return status;
}

static const dg_option options[] = {
    {"--device", "NAME", "the profile", false},
    {"--list", "SET", "print each overload of core, inductor or all", false},
    DG_TRIAL_OPTIONS,
    {0},
};

DG_COMMAND(.name = "ops", .usage = "--device NAME [--list SET]",
           .summary = "Count the ops that are native, decomposed, fallen back or missing",
           .examples =
               "devgauge ops --device sim\n"
               "devgauge ops --device acme --list core | grep ^missing",
           .options = options, .groups = DG_REGISTRY_OPTIONS, .run = run)
