/* One call that a program has made, read from Python's description of it.
 *
 * The description is a line of a trace. Each tensor in it also gives the places, among the host
 * tensors that Python holds, of its values `before` and `after` the call, and its `span`: a place
 * in `spans`, which pairs the memory around it before and after. `returned` lists the results,
 * and `pointwise` says that the op treats each element by itself. */
#ifndef DG_TOOLS_LIVE_MADE_CALL_H
#define DG_TOOLS_LIVE_MADE_CALL_H

#include "harness/ops/judge.h"
#include "harness/trace/trace.h"

/* The caller sets `judge.device` and `judge.tolerance`, and zeroes the rest. */
typedef struct dg_made_call {
  dg_judge judge;
  dg_workspace space;
  dg_trace trace;
  const json_t *line;
  const dg_traced_call *traced;
  dg_scenario scenario;
  dg_value held;
  dg_inputs inputs;
  dg_execution done;
  const json_t **origins; /* the description of each of the flattened results */
  bool has_no_nan;        /* judging has shown that already */
} dg_made_call;

/* Takes the reference to `line`. Free the call whatever the status. */
DG_MUST_CHECK dg_status dg_made_call_read(dg_made_call *call, json_t *line,
                                          const dg_schemas *schemas, const dg_table *table,
                                          dg_error *error);
void dg_made_call_free(dg_made_call *call);

/* judge.c: adds to `seen`, which holds any exception that the call raised. */
void dg_made_call_judge(dg_made_call *call, dg_observation *seen);

/* Whether the results hold a NaN, and who else has one. */
typedef enum dg_nan_source {
  DG_NAN_NONE,
  DG_NAN_CARRIED, /* an operand */
  DG_NAN_CPU_TOO,
  DG_NAN_DEVICE_ONLY,
  DG_NAN_UNJUDGED, /* no operand, and there is no reference */
} dg_nan_source;
/* judge.c: after dg_made_call_judge. */
dg_nan_source dg_made_call_nan(dg_made_call *call);

/* repro.c: after a failure, what Python needs to write a script: the lines of its `environment`
 * and its `start`, and for wrong values the `result`, by its place among the held tensors. Then
 * Python also holds the values that are expected of it, and how far each may be off. */
json_t *dg_made_call_repro(dg_made_call *call, const dg_observation *seen);

#endif
