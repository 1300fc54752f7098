/* `devgauge list`: the plan, without the hardware. */
#include <stdio.h>

#include "cli/options.h"
#include "harness/ops/excluded.h"
#include "harness/plan/plan.h"

static void describe(const char *verdict, const char *reason, dg_location place, dg_text *line) {
  dg_text_printf(line, "\t%s", verdict);
  if (reason || place.file) dg_text_add(line, "\t");
  for (const char *at = reason; at && *at; at++) {
    dg_text_add_bytes(line, (unsigned char)*at < ' ' ? " " : at, 1);
  }
  if (place.file) dg_text_printf(line, "\t%s:%d", place.file, place.line);
}

static void print_cases(const dg_plan *plan, bool why) {
  static const char *const actions[] = {[DG_RUN] = "run",
                                        [DG_RUN_XFAIL] = "xfail",
                                        [DG_DO_SKIP] = "skip",
                                        [DG_DO_UNSUPPORTED] = "unsupported"};
  dg_text line = {0};
  for (size_t i = 0; i < plan->count; i++) {
    dg_text_clear(&line);
    dg_text_add(&line, plan->cases[i].id);
    const dg_disposition *disposition = plan->cases[i].disposition;
    if (why) describe(actions[disposition->action], disposition->reason, disposition->at, &line);
    puts(dg_text_string(&line));
  }
  dg_text_free(&line);
}

static dg_status print_excluded(dg_context *context, dg_error *error) {
  dg_excluded_cases cases = {0};
  DG_TRY(dg_excluded_cases_find(&context->environment, &context->arena, &cases, error));
  dg_text line = {0};
  for (const dg_excluded_case *one = cases.items; one < cases.items + cases.count; one++) {
    dg_text_clear(&line);
    dg_text_add(&line, one->id);
    describe(one->cpu_wrong ? "cpu_wrong" : "excluded", one->reason, one->at, &line);
    puts(dg_text_string(&line));
  }
  dg_text_free(&line);
  return DG_OK;
}

typedef struct cost {
  const dg_plan *plan;
  size_t to_run;
  dg_ids shapes, signatures;
} cost;

static dg_status add_cost(void *user, const dg_case *test, dg_error *error) {
  (void)error;
  cost *total = user;
  if (dg_ids_get(&total->plan->elsewhere, dg_id_hash(test->id)) >= 0) return DG_OK;
  dg_disposition disposition = dg_plan_disposition(total->plan, test);
  if (!dg_disposition_runs(&disposition)) return DG_OK;
  total->to_run++;
  if (test->shape) dg_ids_put(&total->shapes, test->shape, 0);
  for (int i = 0; test->signature && i <= test->later_signatures; i++)
    dg_ids_put(&total->signatures, test->signature + i, 0);
  return DG_OK;
}

static dg_status print_cost(const dg_context *context, const dg_plan *plan, dg_error *error) {
  cost total = {.plan = plan};
  dg_status status = dg_plan_walk(&context->environment, plan->policy, add_cost, &total, error);
  if (status == DG_OK) {
    printf("cases: %zu\ncases that run: %zu\ndistinct shapes: %zu\ndistinct signatures: %zu\n",
           plan->count, total.to_run, total.shapes.count, total.signatures.count);
  }
  dg_ids_free(&total.shapes);
  dg_ids_free(&total.signatures);
  return status;
}

static dg_status list_plan(const dg_arguments *arguments, dg_context *context, dg_plan *plan,
                           dg_error *error) {
  DG_TRY(dg_options_plan(arguments, context, plan, error));
  if (dg_argument(arguments, "--excluded")) return print_excluded(context, error);
  if (plan->count == 0) return dg_fail_empty_selection(&context->environment, error);
  bool why = dg_argument(arguments, "--why");
  bool with_cost = dg_argument(arguments, "--cost");
  if (why || !with_cost) print_cases(plan, why);
  return with_cost ? print_cost(context, plan, error) : DG_OK;
}

static dg_status list(const dg_arguments *arguments, dg_error *error) {
  dg_context context = {0};
  dg_plan plan = {0};
  dg_status status = list_plan(arguments, &context, &plan, error);
  dg_plan_free(&plan);
  dg_context_close(&context);
  return status;
}

static const dg_option options[] = {
    {"--device", "NAME", "the profile", false},
    {"--why", NULL, "add each case's disposition, its reason, and the rule's file and line", false},
    {"--cost", NULL, "count the cases, and the shapes and signatures of those that run", false},
    {"--excluded", NULL, "print instead the cases that the op table leaves out, and why", false},
    {0},
};

DG_COMMAND(.name = "list", .usage = "--device NAME [OPTION...]",
           .summary = "Print the selected cases, without the hardware",
           .examples =
               "devgauge list --device hpu --op sort --why\n"
               "devgauge list --device hpu --depth smoke --cost",
           .options = options, .groups = DG_REGISTRY_OPTIONS | DG_SELECTION_OPTIONS, .run = list)
