/* `devgauge check`: mistakes in the registry, and rules that have had their day. */
#include <stdio.h>
#include <string.h>

#include "cli/options.h"
#include "tools/check/audit.h"

static void print_finding(const dg_finding *finding) {
  static const char *const names[] = {
      [DG_WARNING] = "warning", [DG_OUTDATED] = "outdated", [DG_MISTAKE] = "error"};
  dg_text line = {0};
  dg_error place;
  dg_error_at(&place, finding->at, "%s: ", names[finding->severity]);
  dg_text_add(&line, place.message);
  dg_text_add_clean(&line, finding->message, strlen(finding->message));
  (void)fprintf(stderr, "%s\n", dg_text_string(&line));
  dg_text_free(&line);
}

static dg_status print_audit(const dg_audit *audit, dg_error *error) {
  size_t counts[DG_SEVERITY_COUNT] = {0};
  for (size_t i = 0; i < audit->findings.count; i++) {
    print_finding(&audit->findings.items[i]);
    counts[audit->findings.items[i].severity]++;
  }
  for (size_t i = 0; i < audit->suggestions.count; i++) puts(audit->suggestions.items[i]);
  if (audit->unchecked) {
    printf("patterns not checked, for want of a whole run of their suite (--against): %zu\n",
           audit->unchecked);
  }
  printf("profiles: %zu, rules: %zu, errors: %zu, outdated: %zu, warnings: %zu\n", audit->profiles,
         audit->rules, counts[DG_MISTAKE], counts[DG_OUTDATED], counts[DG_WARNING]);
  error->message[0] = '\0';
  if (counts[DG_MISTAKE]) return DG_BAD_INPUT;
  return counts[DG_OUTDATED] ? DG_UNEXPECTED : DG_OK;
}

static dg_status check_registry(const dg_arguments *arguments, dg_context *context, dg_audit *audit,
                                dg_error *error) {
  DG_TRY(dg_options_context(arguments, context, error));
  dg_audit_request request = {.environment = &context->environment,
                              .profile = context->profile,
                              .runs = dg_argument_all(arguments, "--against")};
  DG_TRY(dg_audit_registry(&request, audit, error));
  return print_audit(audit, error);
}

static dg_status check(const dg_arguments *arguments, dg_error *error) {
  dg_context context = {0};
  dg_audit audit = {0};
  dg_status status = check_registry(arguments, &context, &audit, error);
  dg_audit_free(&audit);
  dg_context_close(&context);
  return status;
}

static const dg_option options[] = {
    {"--device", "NAME", "check this profile alone", false},
    {"--against", "DIR", "also check the rules against a run, and suggest tolerances", true},
    {"--tests", "LIBRARY", "a shared library of your own DG_TESTs, which rules may name", true},
    {"--table", "FILE", "an op table to check, whose ops rules may name", true},
    {0},
};

DG_COMMAND(.name = "check", .usage = "[OPTION...]",
           .summary = "Validate the registry, and find rules that are dead or expired",
           .examples =
               "devgauge check --registry acme.yaml\n"
               "devgauge check --registry acme.yaml --against out/",
           .options = options, .groups = DG_REGISTRY_OPTIONS, .run = check)
