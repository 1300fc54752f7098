/* What python/devgauge/_repro.py calls, once torch and the bridge are loaded. */
#include "harness/ops/op_case.h"
#include "harness/plan/context.h"
#include "harness/repro/script.h"
#include "harness/trace/trace.h"
#include "harness/worker/worker.h"

typedef struct session {
  dg_context context;
  dg_table table;
  dg_trace trace;
  dg_workspace space;
  dg_phase phase;
  dg_device device;
  dg_judge judge;
} session;

/* The last answer, or the reason for a failure. */
static dg_text answer;

static dg_status open_session(session *s, const char *cache, const dg_strings *layers,
                              const char *device, dg_error *error) {
  DG_TRY(dg_context_open_registry(&s->context, layers, device, error));
  s->context.environment.cache = cache;
  DG_TRY(dg_context_open_schemas(&s->context, error));
  s->device =
      (dg_device){.torch = dg_worker_bridge(), .profile = s->context.profile, .phase = &s->phase};
  s->judge.device = &s->device;
  return dg_op_table_open(s->context.registry, s->context.schemas, &s->table, error);
}

static dg_status close_session(session *s, dg_status status, const dg_error *error,
                               const char **text) {
  dg_judge_free(&s->judge);
  dg_workspace_free(&s->space);
  dg_trace_free(&s->trace);
  dg_table_free(&s->table);
  dg_context_close(&s->context);
  if (status != DG_OK) {
    dg_text_clear(&answer);
    dg_text_add(&answer, error->message);
  }
  *text = dg_text_string(&answer);
  return status;
}

static dg_status find_scenario(session *s, const char *id, uint64_t seed, const char *trace,
                               dg_scenario *scenario, dg_error *error) {
  const char *words = NULL;
  if (!trace) return dg_op_case_parse(&s->table, id, seed, scenario, &words, error);
  DG_TRY(dg_trace_load(trace, s->context.schemas, &s->trace, error));
  const dg_traced_call *call = dg_map_get(&s->trace.by_id, id);
  if (!call) return DG_FAIL(error, DG_BAD_INPUT, "%s has no case '%s'", trace, id);
  dg_workspace_reset(&s->space, s->device.torch);
  return dg_traced_scenario(call, &s->table, seed, &s->space, scenario, error);
}

/* `*text` is the script, or the reason for a failure, until the next call. `trace` may be NULL. */
DG_API dg_status dg_repro_script(const char *cache, const char **layers, int layer_count,
                                 const char *device, const char *id, uint64_t seed,
                                 const char *trace, const char **text) {
  session s = {0};
  dg_scenario scenario;
  dg_error error;
  dg_text_clear(&answer);
  dg_status status =
      open_session(&s, cache, &(dg_strings){layers, (size_t)layer_count, 0}, device, &error);
  if (status == DG_OK) status = find_scenario(&s, id, seed, trace, &scenario, &error);
  if (status == DG_OK) status = dg_script_write(&s.judge, id, &scenario, &answer, &error);
  return close_session(&s, status, &error, text);
}
