/* The order in which a plan's cases run. Each function gives every index of the plan once. */
#ifndef DG_HARNESS_PLAN_ORDER_H
#define DG_HARNESS_PLAN_ORDER_H

#include "harness/plan/plan.h"

/* Breadth first, in rounds: one case of every op, and then twice as many of each op in each round,
 * its plainest first. Within a round, foundations and the ops that most models use come first.
 * A group stays together, except that the first case of an op's plainest groups goes ahead. */
uint32_t *dg_order_by_importance(const dg_plan *plan, dg_arena *arena);
/* By the first of the patterns that a case's id matches, and otherwise as listed. */
uint32_t *dg_order_as_given(const dg_plan *plan, dg_strings patterns, dg_arena *arena);

#endif
