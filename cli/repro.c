/* `devgauge repro`: checks its arguments without torch, then has a Python process write the script.
 */
#include "cli/options.h"
#include "cli/python.h"
#include "harness/cache.h"
#include "harness/ops/op_case.h"
#include "harness/trace/trace_set.h"
#include "reports/run.h"
#include "tools/repro/script.h"

static dg_status check_model_id(const char *id, const dg_schemas *schemas, dg_error *error) {
  dg_trace_set traces = {.schemas = schemas};
  const dg_trace *trace = NULL;
  const dg_traced_call *call = NULL;
  dg_status status = dg_trace_set_find(&traces, id, &trace, &call, error);
  dg_trace_set_free(&traces);
  return status;
}

static dg_status check_id(const dg_arguments *arguments, const dg_context *context,
                          dg_error *error) {
  const char *id = arguments->positional.items[0];
  if (dg_starts_with(id, "trace/")) {
    if (context->selection.trace) return DG_OK;
    return DG_FAIL(error, DG_BAD_INPUT, "a traced case needs --trace FILE");
  }
  if (dg_id_is_traced(id)) return check_model_id(id, context->schemas, error);
  dg_table table = {0};
  dg_scenario scenario;
  const char *words = NULL;
  dg_status status = dg_op_table_open(context->registry, context->schemas, &table, error);
  if (status == DG_OK) status = dg_op_case_parse(&table, id, 0, &scenario, &words, error);
  dg_table_free(&table);
  if (status == DG_OK) return DG_OK;
  dg_text command = {0};
  dg_run run = {.device = context->profile->name,
                .rerun_options = dg_options_to_repeat(arguments, context->registry)};
  dg_run_rerun_command(&run, &(dg_record){.id = id}, &command);
  dg_error_set(error, "%s. Scripts are written for op cases and traced calls; to run any other: %s",
               error->message, command.data);
  dg_text_free(&command);
  return status;
}

static dg_status repro(const dg_arguments *arguments, dg_error *error) {
  const char *device = NULL, *cache = NULL;
  dg_context context = {0};
  dg_check check = DG_CHECK_USUAL;
  DG_TRY(dg_check_parse(dg_argument(arguments, "--check"), &check, error));
  DG_TRY(dg_argument_required(arguments, "--device", &device, error));
  dg_status status = dg_options_context(arguments, &context, error);
  if (status == DG_OK) status = check_id(arguments, &context, error);
  dg_context_close(&context);
  DG_TRY(status);
  DG_TRY(dg_cache_fill("bridge", arguments->arena, &cache, error));
  return dg_hand_over("devgauge._repro", arguments, error);
}

static const dg_option options[] = {
    {"--device", "NAME", "the profile; its hardware is not needed", false},
    {"--seed", "N", "the run's seed", false},
    {"--check", "WHAT", "only that check: values, operands, call, error or fallback; or all",
     false},
    {"--trace", "FILE", "the trace, for one of its cases", false},
    {"--table", "FILE", "the op table, for one of its cases", true},
    {0},
};

DG_COMMAND(.name = "repro", .usage = "ID --device NAME [OPTION...]",
           .summary = "Print a stand-alone Python script for one case",
           .examples = "devgauge repro 'core/add.out/float16/out=transposed' --device hpu > bug.py",
           .options = options, .groups = DG_REGISTRY_OPTIONS, .min_positional = 1,
           .max_positional = 1, .run = repro)
