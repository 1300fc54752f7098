/* `devgauge probe`: a draft profile for an unknown device, or the drift from a known one's. */
#include <stdio.h>

#include "cli/options.h"
#include "cli/trial.h"
#include "tools/probe/findings.h"

static json_t *start_keys(const dg_arguments *arguments, const dg_profile *profile) {
  json_t *start = profile ? dg_start_keys(profile) : json_object();
  const char *type = dg_argument(arguments, "--device-type");
  if (type) json_object_set_new(start, "device_type", json_string(type));
  dg_strings imports = dg_argument_all(arguments, "--import");
  if (imports.count) json_object_set_new(start, "import", json_array());
  for (size_t i = 0; i < imports.count; i++)
    json_array_append_new(json_object_get(start, "import"), json_string(imports.items[i]));
  return start;
}

static dg_status conclude(const dg_arguments *arguments, const dg_findings *findings,
                          const dg_profile *profile, json_t *start) {
  dg_text text = {0};
  size_t differences = 0;
  if (profile && dg_argument(arguments, "--check")) {
    differences = dg_describe_drift(findings, profile, &text);
    dg_text_printf(&text, "%s: %zu difference%s from the profile, in %zu ops tried\n",
                   profile->name, differences, differences == 1 ? "" : "s",
                   findings->evidence.ops.count);
  } else {
    const char *type = json_string_value(json_object_get(start, "device_type"));
    dg_draft_profile(findings, profile ? profile->name : type, start, &text);
  }
  fputs(dg_text_string(&text), stdout);
  dg_text_free(&text);
  return differences ? DG_UNEXPECTED : DG_OK;
}

static dg_status probe(const dg_arguments *arguments, const dg_context *context, dg_error *error) {
  dg_trial trial;
  dg_strings narrowing = {0};
  dg_findings findings = {0};
  dg_status status =
      dg_options_trial(arguments, context->registry, start_keys(arguments, context->profile),
                       &trial, &narrowing, error);
  if (status == DG_OK) status = dg_probe(&trial, context->registry, &narrowing, &findings, error);
  if (status == DG_OK) {
    error->message[0] = '\0';
    status = conclude(arguments, &findings, context->profile, trial.start);
  }
  dg_findings_free(&findings);
  dg_trial_close(&trial);
  return status;
}

static dg_status run(const dg_arguments *arguments, dg_error *error) {
  bool known = dg_argument(arguments, "--device");
  if (dg_argument(arguments, "--check") && !known)
    return DG_FAIL(error, DG_BAD_INPUT, "--check needs the profile to check: --device NAME");
  if (!known && !dg_argument(arguments, "--import") && !dg_argument(arguments, "--device-type"))
    return DG_FAIL(error, DG_BAD_INPUT, "probe needs --import MODULE, --device-type or --device");
  dg_context context = {0};
  dg_status status = dg_options_context(arguments, &context, error);
  if (status == DG_OK) status = probe(arguments, &context, error);
  dg_context_close(&context);
  return status;
}

static const dg_option options[] = {
    {"--import", "MODULE", "the Python module that loads the backend", true},
    {"--device-type", "TYPE", "where the import does not tell it", false},
    {"--device", "NAME", "start the device as this profile does", false},
    {"--check", NULL, "print how the device differs from the profile, and exit 1 if it does",
     false},
    DG_TRIAL_OPTIONS,
    {0},
};

DG_COMMAND(.name = "probe", .usage = "--import MODULE | --device NAME [--check]",
           .summary = "Try a backend and print a profile for it",
           .examples =
               "devgauge probe --import torch_acme > acme.yaml\n"
               "devgauge probe --check --device acme --registry acme.yaml",
           .options = options, .groups = DG_REGISTRY_OPTIONS, .run = run)
