/* `devgauge causes`: a stored run's root causes, and what to do about them. */
#include <stdio.h>

#include "cli/command.h"
#include "reports/cause_text.h"
#include "reports/escape.h"
#include "reports/results.h"
#include "reports/wanted_text.h"
#include "tools/causes/bug_report.h"
#include "tools/causes/rules.h"

enum { USUAL_TOP = 10 };

static void add_strings(dg_text *json, const char *key, const dg_strings *strings) {
  dg_text_printf(json, ", \"%s\": [", key);
  for (size_t i = 0; i < strings->count; i++) {
    dg_text_add(json, i ? ", " : "");
    dg_add_json(json, strings->items[i]);
  }
  dg_text_add(json, "]");
}

static void add_json(const dg_run *run, const dg_causes *causes, size_t most, bool ids,
                     dg_text *json) {
  dg_text command = {0};
  dg_text_add(json, "[");
  for (size_t i = 0; i < causes->list.count && i < most; i++) {
    const dg_root_cause *cause = &causes->list.items[i];
    dg_text_printf(json, "%s\n  {\"summary\": ", i ? "," : "");
    dg_add_json(json, cause->summary);
    dg_text_printf(json, ", \"severity\": \"%s\"", dg_severity_name(cause->severity));
    add_strings(json, "ops", &cause->ops);
    dg_text_printf(json, ", \"cases\": %zu, \"example\": ", cause->ids.count);
    dg_add_json(json, cause->example.id);
    dg_text_printf(json, ", \"models\": %zu, \"command\": ", cause->models);
    dg_text_clear(&command);
    dg_cause_command(run, cause, &command);
    dg_add_json(json, command.data);
    add_strings(json, "evidence", &cause->evidence);
    if (ids) add_strings(json, "ids", &cause->ids);
    dg_text_add(json, "}");
  }
  dg_text_add(json, causes->list.count ? "\n]\n" : "]\n");
  dg_text_free(&command);
}

static void add_text(const dg_run *run, const dg_causes *causes, size_t most, dg_text *text) {
  size_t count = causes->list.count;
  if (count == 0) dg_text_add(text, "no case that ran has an unexpected result\n");
  if (count > 0) {
    dg_text_printf(text,
                   "%zu cause%s of %" PRIu64 " unexpected result%s, the most harmful first:\n\n",
                   count, count == 1 ? "" : "s", causes->cases, causes->cases == 1 ? "" : "s");
  }
  dg_causes_describe(causes, run, most, text);
  dg_wanted_describe(causes, most, text);
}

static dg_status check_options(const dg_arguments *arguments, dg_error *error) {
  bool json = dg_argument(arguments, "--json"), rules = dg_argument(arguments, "--rules"),
       bug = dg_argument(arguments, "--bug");
  if (json + rules + bug > 1)
    return DG_FAIL(error, DG_BAD_INPUT, "give only one of --json, --rules and --bug");
  if (dg_argument(arguments, "--ids") && !json)
    return DG_FAIL(error, DG_BAD_INPUT, "--ids needs --json");
  if (dg_argument(arguments, "--top") && (rules || bug))
    return DG_FAIL(error, DG_BAD_INPUT, "--top does not go with --rules or --bug");
  return DG_OK;
}

static dg_status write_causes(const dg_arguments *arguments, dg_run *run, dg_causes *causes,
                              dg_text *text, dg_error *error) {
  const char *folder = arguments->positional.items[0];
  bool json = dg_argument(arguments, "--json");
  double most = json ? INT32_MAX : USUAL_TOP, bug = 0;
  DG_TRY(check_options(arguments, error));
  DG_TRY(dg_argument_number(arguments, "--top", 1, INT32_MAX, &most, error));
  DG_TRY(dg_argument_number(arguments, "--bug", 1, INT32_MAX, &bug, error));
  DG_TRY(dg_run_load(folder, run, error));
  DG_TRY(dg_run_causes(folder, run, causes, error));
  if (!run->complete)
    (void)fprintf(stderr, "devgauge: note: %s\n", dg_run_shortfall(run, arguments->arena));
  if (dg_argument(arguments, "--rules")) {
    uint64_t uncovered = 0;
    DG_TRY(dg_causes_rules(folder, run, causes, text, &uncovered, error));
    if (uncovered)
      (void)fprintf(stderr,
                    "devgauge: note: no rule can cover %" PRIu64
                    " of the results, so the run will still fail\n",
                    uncovered);
  } else if (bug > (double)causes->list.count) {
    return DG_FAIL(error, DG_BAD_INPUT, "--bug %.0f: the run has %zu cause%s", bug,
                   causes->list.count, causes->list.count == 1 ? "" : "s");
  } else if (bug > 0) {
    dg_bug_report(run, &causes->list.items[(size_t)bug - 1], text);
  } else if (json) {
    add_json(run, causes, (size_t)most, dg_argument(arguments, "--ids"), text);
  } else {
    add_text(run, causes, (size_t)most, text);
  }
  return DG_OK;
}

static dg_status list_causes(const dg_arguments *arguments, dg_error *error) {
  dg_run run = {0};
  dg_causes causes = {0};
  dg_text text = {0};
  dg_status status = write_causes(arguments, &run, &causes, &text, error);
  if (status == DG_OK) (void)fputs(dg_text_string(&text), stdout);
  dg_text_free(&text);
  dg_causes_free(&causes);
  dg_run_free(&run);
  return status;
}

static const dg_option options[] = {
    {"--top", "N", "how many causes and kernels to show (default 10; with --json, all)", false},
    {"--json", NULL, "print them as JSON", false},
    {"--ids", NULL, "with --json, list each cause's cases", false},
    {"--bug", "N", "print a bug report in Markdown for the N-th cause", false},
    {"--rules", NULL, "print a registry layer with a narrow xfail rule for each cause", false},
    {0},
};

DG_COMMAND(.name = "causes", .usage = "DIR [OPTION...]",
           .summary = "Group a run's failures by root cause, the most harmful first",
           .examples =
               "devgauge causes out\n"
               "devgauge causes out --bug 1 > bug.md\n"
               "devgauge causes out --rules > known.yaml",
           .options = options, .min_positional = 1, .max_positional = 1, .run = list_causes)
