#include <stdlib.h>

#include "base/memory.h"
#include "harness/ops/footprint.h"
#include "harness/ops/judge.h"
#include "harness/ops/op_case.h"
#include "harness/trace/trace_set.h"

typedef struct trace_source {
  const dg_selection *selection;
  dg_trace_set traces;
  dg_table table;
} trace_source;

static void close_source(void *state) {
  trace_source *source = state;
  dg_table_free(&source->table);
  dg_trace_set_free(&source->traces);
  free(source);
}

static dg_status load(const dg_environment *environment, trace_source *source, dg_error *error) {
  const dg_selection *selection = source->selection = environment->selection;
  source->traces.schemas = environment->schemas;
  if (!selection->trace && !dg_selection_has_suite(selection, "models")) return DG_OK;
  if (selection->trace)
    DG_TRY(dg_trace_load(selection->trace, environment->schemas, &source->traces.own, error));
  return dg_op_table_open(environment->registry, environment->schemas, &source->table, error);
}

static dg_status open_source(const dg_environment *environment, void **state, dg_error *error) {
  trace_source *source = dg_allocated(calloc(1, sizeof *source));
  dg_status status = load(environment, source, error);
  if (status != DG_OK) close_source(source);
  *state = status == DG_OK ? source : NULL;
  return status;
}

static dg_status list_calls(const dg_trace *trace, const char *suite, dg_case_sink sink, void *user,
                            dg_error *error) {
  for (size_t i = 0; i < trace->calls.count; i++) {
    const dg_traced_call *call = trace->calls.items[i];
    dg_case test = {
        .id = call->id,
        .suite = suite,
        .op = call->op,
        .dtype = call->dtype,
        /* Every device takes indices and masks, whatever its dictionary says of the op. */
        .other_dtypes = call->dtypes & ~(DG_DTYPE_BIT(call->dtype) | DG_DTYPE_BIT(DG_INT64) |
                                         DG_DTYPE_BIT(DG_BOOL)),
        .backward = call->gradient != NULL,
        .shape = call->shape,
        .signature = call->signature,
        .cost = dg_op_case_cost(call->elements < INT32_MAX ? call->elements : INT32_MAX)};
    DG_TRY(sink(user, &test, error));
  }
  return DG_OK;
}

static dg_status list_cases(void *state, dg_case_sink sink, void *user, dg_error *error) {
  trace_source *source = state;
  DG_TRY(list_calls(&source->traces.own, "trace", sink, user, error));
  if (!dg_selection_has_suite(source->selection, "models")) return DG_OK;
  const dg_corpus *corpus = dg_corpus_get();
  for (size_t i = 0; i < corpus->models.count; i++) {
    const dg_corpus_model *model = &corpus->models.items[i];
    const char *prefix = dg_arena_printf(&source->table.arena, "models/%s/", model->name);
    if (!dg_selection_may_have(source->selection, prefix)) continue;
    const dg_trace *trace = NULL;
    DG_TRY(dg_trace_set_model(&source->traces, model, &trace, error));
    DG_TRY(list_calls(trace, "models", sink, user, error));
  }
  return DG_OK;
}

/* A device with an autograd kernel of its own for the forward op need never call the backward op.
 * Its program would ask for the forward op's gradient, which reaches whatever that kernel calls. */
static void prefer_own_gradient(const trace_source *source, const dg_trace *trace,
                                const dg_traced_call *call, dg_workspace *space,
                                dg_scenario *scenario) {
  const dg_traced_call *forward = dg_traced_forward(trace, call);
  if (!forward) return;
  dg_value own = DG_CALL(space, "devgauge::has_own_gradient",
                         {.kind = DG_VALUE_STRING, .string = forward->schema->name},
                         {.kind = DG_VALUE_DEVICE, .integer = 1});
  space->status = DG_CALL_OK;
  dg_scenario gradient;
  dg_error unfit;
  if (own.integer &&
      dg_traced_scenario(forward, &source->table, source->selection->seed, space, &gradient,
                         &unfit) == DG_OK &&
      dg_traced_gradient(call, space, &gradient))
    *scenario = gradient;
}

/* A trace tells how large a call's results are, so all of its memory is claimed before any is used.
 */
static dg_status prepare(const trace_source *source, const dg_trace *trace,
                         const dg_traced_call *call, const dg_device *device, dg_workspace *space,
                         dg_scenario *scenario, dg_error *error) {
  DG_TRY(dg_traced_scenario(call, &source->table, source->selection->seed, space, scenario, error));
  prefer_own_gradient(source, trace, call, space, scenario);
  double bytes = dg_footprint((double)call->elements, call->dtype, scenario->spec.gigantic);
  if (dg_footprint_claim(space, device, bytes)) return DG_OK;
  return DG_FAIL(error, DG_BAD_INPUT, "the host has too little memory for the reference: %.200s",
                 space->error.message);
}

static void run_case(void *state, const dg_device *device, const dg_job *job,
                     dg_observation *seen) {
  trace_source *source = state;
  const dg_trace *trace = NULL;
  const dg_traced_call *call = NULL;
  dg_judge judge = {.device = device, .tolerance = job->tolerance};
  dg_workspace space = {0};
  dg_scenario scenario;
  dg_error error;
  *device->phase = DG_PHASE_HOST;
  dg_workspace_reset(&space, device->torch);
  if (dg_trace_set_find(&source->traces, job->id, &trace, &call, &error) != DG_OK) {
    dg_observe(seen, DG_SAW_HARNESS_FAIL, "the trace changed while it was being replayed: %s",
               error.message);
  } else if (prepare(source, trace, call, device, &space, &scenario, &error) != DG_OK) {
    dg_observe(seen, DG_SAW_NO_REFERENCE, "cannot be replayed: %s", error.message);
  } else {
    dg_judge_scenario(&judge, &scenario, seen);
    if (scenario.spec.backward && !call->gradient)
      dg_observe_detail(seen, "replayed as the gradient of %s, which the device takes its own way",
                        scenario.spec.row->schema->name);
    /* The program's own data is not in the trace, and some ops accept nothing else. */
    seen->facts.saw |= DG_SAW_SYNTHETIC_INPUTS;
    if (seen->facts.saw & DG_SAW_REFERENCE_FAIL)
      dg_text_add(&seen->reason, " (on synthetic values)");
    if (job->diagnose) dg_blame_inner_ops(&judge, &scenario, seen);
  }
  dg_judge_free(&judge);
  dg_workspace_free(&space);
}

const dg_source dg_trace_source = {open_source, list_cases, run_case, close_source};
