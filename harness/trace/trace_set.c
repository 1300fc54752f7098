#include "harness/trace/trace_set.h"

#include "base/file.h"
#include "model/id.h"

bool dg_id_is_traced(const char *id) {
  dg_span suite = dg_id_parse(id).suite;
  return dg_span_is(suite, "trace") || dg_span_is(suite, "models");
}

static dg_status load_model(const dg_corpus_model *model, const dg_schemas *schemas,
                            dg_trace *trace, dg_error *error) {
  const char *path =
      dg_arena_printf(&trace->arena, "%s/models/%s.trace", dg_data_folder(), model->name);
  trace->prefix = dg_arena_printf(&trace->arena, "models/%s", model->name);
  DG_TRY(dg_trace_load(path, schemas, trace, error));
  if (trace->calls.count == model->calls) return DG_OK;
  return DG_FAIL(error, DG_BAD_INPUT, "%s has %zu calls, and this devgauge was built for %zu", path,
                 trace->calls.count, model->calls);
}

dg_status dg_trace_set_model(dg_trace_set *set, const dg_corpus_model *model,
                             const dg_trace **trace, dg_error *error) {
  const dg_corpus *corpus = dg_corpus_get();
  if (!set->models) set->models = DG_NEW(&set->own.arena, dg_trace, corpus->models.count);
  dg_trace *kept = &set->models[model - corpus->models.items];
  *trace = kept;
  if (kept->lines) return DG_OK;
  dg_status status = load_model(model, set->schemas, kept, error);
  if (status == DG_OK) return DG_OK;
  dg_trace_free(kept);
  *kept = (dg_trace){0};
  return status;
}

dg_status dg_trace_set_find(dg_trace_set *set, const char *id, const dg_trace **trace,
                            const dg_traced_call **call, dg_error *error) {
  const dg_id parts = dg_id_parse(id);
  const dg_corpus *corpus = dg_corpus_get();
  *trace = &set->own;
  for (size_t i = 0; i < corpus->models.count; i++) {
    if (dg_span_is(parts.model, corpus->models.items[i].name))
      DG_TRY(dg_trace_set_model(set, &corpus->models.items[i], trace, error));
  }
  *call = dg_map_get(&(*trace)->by_id, id);
  if (*call) return DG_OK;
  return DG_FAIL(error, DG_BAD_INPUT, "%s no case '%s'",
                 dg_span_is(parts.suite, "models") ? "the models have" : "the trace has", id);
}

void dg_trace_set_free(dg_trace_set *set) {
  for (size_t i = 0; set->models && i < dg_corpus_get()->models.count; i++)
    dg_trace_free(&set->models[i]);
  dg_trace_free(&set->own);
}
