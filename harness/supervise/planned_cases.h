/* How the supervisor runs the cases that the planner lists. */
#ifndef DG_HARNESS_SUPERVISE_PLANNED_CASES_H
#define DG_HARNESS_SUPERVISE_PLANNED_CASES_H

#include "harness/supervise/supervisor.h"

extern const dg_case_hooks dg_planned_cases;

/* Describes the run, all but its labels and rerun options, into a zeroed `run`. */
void dg_run_describe(dg_run *run, const dg_context *context, const dg_plan *plan);

#endif
