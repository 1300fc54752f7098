/* An op's call on plain dense inputs. Only where that works does a refusal of others mean anything.
 */
#ifndef DG_HARNESS_OPS_PLAIN_CALL_H
#define DG_HARNESS_OPS_PLAIN_CALL_H

#include "harness/ops/reference.h"

/* Zero-initialise to use. It keeps the calls of one row and dtype, by form and by direction. */
typedef struct dg_plain_calls {
  const dg_row *row;
  dg_dtype dtype;
  bool made[DG_FORM_COUNT][2];
  dg_observation seen[DG_FORM_COUNT][2];
} dg_plain_calls;

/* The exception and the fallback of the plain call in the scenario's form, dtype and direction. */
const dg_observation *dg_plain_call(dg_plain_calls *calls, const dg_device *device,
                                    const dg_scenario *scenario);
void dg_plain_calls_free(dg_plain_calls *calls);

#endif
