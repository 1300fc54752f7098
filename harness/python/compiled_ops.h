/* The op table under torch.compile, one op at a time. The core suite's judge draws the operands and
 * checks the results; Python supplies an op that stands in for the real one and compiles it. */
#ifndef DG_HARNESS_PYTHON_COMPILED_OPS_H
#define DG_HARNESS_PYTHON_COMPILED_OPS_H

#include "harness/ops/judge.h"
#include "opinfo/table.h"

/* Zero-initialise, then set `environment`. The table is loaded when it is first needed. */
typedef struct dg_compiled_ops {
  const dg_environment *environment;
  dg_table table;
  dg_judge judge;
} dg_compiled_ops;

/* Gives "dynamo/FORM/DTYPE/table,SCENARIO" for some of the cases "core/FORM/DTYPE/SCENARIO". */
DG_MUST_CHECK dg_status dg_compiled_ops_list(dg_compiled_ops *ops, dg_case_sink sink, void *user,
                                             dg_error *error);
/* Runs the core case `id`, calling `substitute` on the device in place of its op unless that is
 * NULL. `seen` arrives empty. */
void dg_compiled_ops_judge(dg_compiled_ops *ops, const dg_device *device, const dg_job *job,
                           const char *id, const char *substitute, const dg_strings *diverted,
                           dg_observation *seen);
/* For a case "table,varied" whose plain call has been judged: a line for each core case that gives
 * the op another dtype, option or rank, and that the profile claims. */
void dg_compiled_ops_variations(const dg_compiled_ops *ops, const dg_profile *profile,
                                const char *id, dg_text *ids);
void dg_compiled_ops_free(dg_compiled_ops *ops);

#endif
