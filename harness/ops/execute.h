/* One call of an op: operands placed, the op run, and everything read back to the CPU. */
#ifndef DG_HARNESS_OPS_EXECUTE_H
#define DG_HARNESS_OPS_EXECUTE_H

#include "harness/ops/operand.h"
#include "harness/source.h"
#include "opinfo/scenario.h"

/* Dense CPU values. */
typedef struct dg_inputs {
  dg_value arguments[DG_MAX_PARAMETERS];
  /* For a backward call, a gradient or None for each tensor among the results. The first call
   * draws them, from `key`. */
  dg_value incoming;
  uint64_t key;
  int64_t elements;      /* the spec's, once a call has needed them; else 0 */
  dg_parameters on_host; /* operands that stay there, besides the row's */
  dg_value results;      /* the reference's, which give out= tensors their shapes; or None */
} dg_inputs;

typedef enum dg_target {
  DG_ON_REFERENCE, /* the CPU, in the row's own form, on dense operands */
  DG_ON_MIRROR,    /* the CPU, exactly as the device is called */
  DG_ON_DEVICE,
} dg_target;

typedef struct dg_execution {
  dg_call status;
  const char *message;   /* of a failure */
  dg_step step;          /* the last one begun */
  const char *attempted; /* the view or transfer that failed, in a step other than the call */
  /* A list of the schema's results and then the other operands written, or of the gradients. */
  dg_value results;
  dg_strings names;                    /* one for each of `results` */
  DG_LIST_OF(dg_tensor_info) returned; /* the tensors that the op returned, before any copy */
  DG_LIST_OF(dg_operand) operands;
  int64_t lead;       /* the rows of zeros that a giant operand starts with on the device, or 0 */
  const char *damage; /* an input changed, a guard band written, a wrong device; or NULL */
  dg_symptom damage_kind;
  dg_fallback_report fallback; /* during the call */
  dg_fallback_report aside;    /* the first one before or after it */
  dg_step aside_step;
} dg_execution;

/* Without storage a view is a computation, which may fail or fall back as any op may. A write
 * through one is replayed on its base, within the op that wrote or at the next read. */
bool dg_computes_views(const dg_profile *profile);
/* Whether the call and its reads go to side streams. */
bool dg_uses_streams(const dg_scenario *scenario, const dg_profile *profile);

/* Everything made belongs to `space`, whose own status is left clear. */
dg_execution dg_execute(dg_workspace *space, const dg_device *device, const dg_scenario *scenario,
                        dg_inputs *inputs, dg_target target);
/* A list of the values within nested lists. */
dg_value dg_flattened(dg_workspace *space, dg_value value);
/* Of a CPU tensor, or those in a list. */
bool dg_all_finite(dg_workspace *space, dg_value value);

#endif
