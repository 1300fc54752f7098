/* A trace: the distinct calls that a program made, one JSON object a line. See docs/tracing.md. */
#ifndef DG_HARNESS_TRACE_TRACE_H
#define DG_HARNESS_TRACE_TRACE_H

#include <jansson.h>

#include "opinfo/scenario.h"
#include "opinfo/table.h"
#include "opinfo/workspace.h"

typedef struct dg_traced_call {
  const char *id, *op;
  const dg_schema *schema; /* NULL when this torch has no such ATen op */
  dg_dtype dtype;
  dg_dtypes dtypes;          /* all that it uses */
  int64_t elements;          /* that its operands span, and its results hold */
  const char *obstacle;      /* why it cannot be replayed, or NULL */
  uint64_t shape, signature; /* as in dg_case */
  bool random;
  const json_t *arguments; /* by name */
  const json_t *gradient;  /* the incoming one, when the case is the call's gradient; or NULL */
} dg_traced_call;

/* Zero-initialise to use. */
typedef struct dg_trace {
  dg_arena arena;
  const char *prefix; /* of its ids, if set before loading; otherwise "trace" */
  json_t *lines;
  DG_LIST_OF(const dg_traced_call *) calls;
  dg_map by_id;
} dg_trace;

/* Checks every line. Free the trace whatever the status. */
DG_MUST_CHECK dg_status dg_trace_load(const char *path, const dg_schemas *schemas, dg_trace *trace,
                                      dg_error *error);
/* As dg_trace_load, for contents that `name` stands for in messages. */
DG_MUST_CHECK dg_status dg_trace_parse(const dg_text *contents, const char *name,
                                       const dg_schemas *schemas, dg_trace *trace, dg_error *error);
/* Adds one call to a trace that no file holds, and takes the reference to `line`. */
DG_MUST_CHECK dg_status dg_trace_add(dg_trace *trace, json_t *line, const dg_schemas *schemas,
                                     const dg_traced_call **call, dg_error *error);
void dg_trace_free(dg_trace *trace);
/* The dtype and sizes of a checked tensor argument, and its strides as recorded. */
dg_array dg_traced_tensor(const json_t *tensor);

/* replay.c: the call as a scenario of a row made for it in `space`, with synthetic values. The op's
 * own row, where it has one, gives the oracle, the domain and the operands computed from others. */
DG_MUST_CHECK dg_status dg_traced_scenario(const dg_traced_call *call, const dg_table *table,
                                           uint64_t seed, dg_workspace *space,
                                           dg_scenario *scenario, dg_error *error);
/* The same without those values, for a caller that has the real ones. */
DG_MUST_CHECK dg_status dg_traced_layout(const dg_traced_call *call, const dg_table *table,
                                         dg_workspace *space, dg_scenario *scenario,
                                         dg_error *error);
/* What the call gives a parameter of its scenario's row, or NULL. */
const json_t *dg_traced_argument(const dg_traced_call *call, const dg_row *row, size_t index);
/* The call of the trace whose gradient a backward op's call takes, or NULL. */
const dg_traced_call *dg_traced_forward(const dg_trace *trace, const dg_traced_call *call);
/* Turns that forward call's scenario into its gradient, by autograd. False if its row has none. */
bool dg_traced_gradient(const dg_traced_call *backward, dg_workspace *space, dg_scenario *scenario);

#endif
