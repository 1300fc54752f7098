/* Splits a plan into shards of equal cost. */
#ifndef DG_HARNESS_PLAN_SHARD_H
#define DG_HARNESS_PLAN_SHARD_H

#include "harness/plan/plan.h"

/* Keeps the cases of one shard, in order, and moves the others' ids to `elsewhere`. Groups stay
 * whole. The split ignores dispositions, so a new rule moves no case to another shard. */
void dg_plan_keep_shard(dg_plan *plan, int shard, int shards);

#endif
