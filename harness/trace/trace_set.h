/* The traces whose calls are cases: the user's own, and those of the shipped models. */
#ifndef DG_HARNESS_TRACE_TRACE_SET_H
#define DG_HARNESS_TRACE_TRACE_SET_H

#include "harness/trace/trace.h"
#include "opinfo/corpus.h"

/* Set `schemas`, and zero the rest. */
typedef struct dg_trace_set {
  const dg_schemas *schemas;
  dg_trace own;     /* empty unless loaded into */
  dg_trace *models; /* by place in the corpus; each is read when it is first asked for */
} dg_trace_set;

/* Whether the id, or pattern, is of the suite `trace` or `models`. */
bool dg_id_is_traced(const char *id);
DG_MUST_CHECK dg_status dg_trace_set_model(dg_trace_set *set, const dg_corpus_model *model,
                                           const dg_trace **trace, dg_error *error);
/* The call with that id, and the trace that holds it. */
DG_MUST_CHECK dg_status dg_trace_set_find(dg_trace_set *set, const char *id, const dg_trace **trace,
                                          const dg_traced_call **call, dg_error *error);
void dg_trace_set_free(dg_trace_set *set);

#endif
