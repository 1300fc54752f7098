/* What python/devgauge/_repro.py calls, once torch and the bridge are loaded. */
#include "decorators/disposition.h"
#include "harness/ops/op_case.h"
#include "harness/plan/context.h"
#include "harness/trace/trace_set.h"
#include "harness/worker/worker.h"
#include "model/id.h"
#include "tools/repro/script.h"

/* One for the life of the process. */
static struct {
  dg_context context;
  dg_table table;
  dg_trace_set traces;
  dg_policy *policy;
  dg_text answer; /* the last script, or the reason for a failure */
} session;

static dg_status answered(dg_status status, const dg_error *error) {
  if (status == DG_OK) return DG_OK;
  dg_text_clear(&session.answer);
  dg_text_add(&session.answer, error->message);
  return status;
}

static dg_status open_session(const char *cache, const dg_strings *layers, const char *device,
                              const char *trace, const dg_strings *tables, dg_error *error) {
  dg_context *context = &session.context;
  DG_TRY(dg_context_open_registry(context, layers, device, error));
  context->environment.cache = dg_arena_strdup(&session.table.arena, cache);
  context->environment.tables = *tables;
  DG_TRY(dg_context_open_schemas(context, error));
  session.policy = dg_policy_new(context->profile, context->schemas->torch_version);
  dg_policy_allow_dangerous(session.policy);
  session.traces.schemas = context->schemas;
  if (trace) DG_TRY(dg_trace_load(trace, context->schemas, &session.traces.own, error));
  return dg_op_table_open(context->registry, context->schemas, &session.table, error);
}

static dg_status find_case(uint64_t seed, dg_workspace *space, dg_scripted_case *test,
                           dg_error *error) {
  const char *words = NULL;
  if (!dg_id_is_traced(test->id))
    return dg_op_case_parse(&session.table, test->id, seed, &test->scenario, &words, error);
  const dg_trace *trace = NULL;
  const dg_traced_call *call = NULL;
  DG_TRY(dg_trace_set_find(&session.traces, test->id, &trace, &call, error));
  const dg_traced_call *forward = dg_traced_forward(trace, call);
  if (!forward ||
      dg_traced_scenario(forward, &session.table, seed, space, &test->gradient, error) != DG_OK ||
      !dg_traced_gradient(call, space, &test->gradient))
    test->gradient.spec.row = NULL;
  return dg_traced_scenario(call, &session.table, seed, space, &test->scenario, error);
}

static dg_rule_tolerance ruled_tolerance(const char *id, const dg_scenario *scenario) {
  dg_case test = {.id = id,
                  .suite = dg_span_copy(dg_id_parse(id).suite, &session.table.arena),
                  .op = scenario->spec.row->schema->base,
                  .dtype = scenario->spec.dtype,
                  .backward = scenario->spec.backward};
  return dg_disposition_of(session.policy, &test).tolerance;
}

/* Call it once, first. `trace` may be NULL. */
DG_API dg_status dg_repro_open(const char *cache, const char **layers, int layer_count,
                               const char *device, const char *trace, const char **tables,
                               int table_count) {
  dg_error error;
  const dg_strings names = {layers, (size_t)layer_count, 0};
  const dg_strings paths = {tables, (size_t)table_count, 0};
  return answered(open_session(cache, &names, device, trace, &paths, &error), &error);
}

DG_API dg_status dg_repro_write(const char *id, uint64_t seed, const char *check) {
  dg_phase phase = DG_PHASE_HOST;
  dg_device device = {.torch = dg_worker_bridge(),
                      .profile = session.context.profile,
                      .is_stand_in = true,
                      .phase = &phase};
  dg_judge judge = {.device = &device};
  dg_workspace space = {0};
  dg_scripted_case test = {.id = id};
  dg_error error;
  dg_text_clear(&session.answer);
  dg_workspace_reset(&space, device.torch);
  dg_status status = dg_check_parse(check, &test.check, &error);
  if (status == DG_OK) status = find_case(seed, &space, &test, &error);
  if (status == DG_OK) {
    judge.tolerance = ruled_tolerance(id, &test.scenario);
    status = dg_script_write(&judge, &test, &session.answer, &error);
  }
  dg_judge_free(&judge);
  dg_workspace_free(&space);
  return answered(status, &error);
}

/* The last script, or the reason for the last failure. */
DG_API const char *dg_repro_answer(void) { return dg_text_string(&session.answer); }
