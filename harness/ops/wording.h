/* Names what was compared in a user's words. */
#ifndef DG_HARNESS_OPS_WORDING_H
#define DG_HARNESS_OPS_WORDING_H

#include "harness/ops/judge.h"

/* Whether the op keeps the `index`th compared value only for its backward op. */
bool dg_scenario_saves(const dg_scenario *scenario, int index);
/* The `index`th compared value: "the saved mean", "indices", "Q @ R". Where release 0.1.0 had other
 * words for it, those are kept in `seen` for rules to match. */
const char *dg_name_compared(dg_judge *judge, const dg_scenario *scenario, const dg_execution *done,
                             int index, dg_observation *seen);
/* Likewise, that the `index`th of the row's `holds` does not. */
const char *dg_name_broken_property(dg_judge *judge, const dg_scenario *scenario,
                                    const dg_execution *done, int index, dg_observation *seen);

#endif
