/* The parts of dg_judge_over_time. Each goes on from a call that has passed, as `seen` says. */
#ifndef DG_HARNESS_OPS_OVER_TIME_H
#define DG_HARNESS_OPS_OVER_TIME_H

#include "harness/growth.h"
#include "harness/ops/judge.h"
#include "harness/ops/wording.h"

/* repeats.c and new_shapes.c. `deadline` is on dg_now. */
void dg_judge_repeats(dg_judge *judge, const dg_scenario *scenario, double deadline,
                      dg_observation *seen);
void dg_judge_new_shapes(dg_judge *judge, const dg_scenario *first, double deadline,
                         dg_observation *seen);

/* Declines a verdict, for want of time or of shapes. `steps` names them, as in "calls". */
void dg_observe_undecided(const dg_growth *growth, const char *steps, dg_observation *seen);

#endif
