/* Which ops a device runs itself, through other ops, on the CPU, or not at all. */
#ifndef DG_TOOLS_PROBE_CENSUS_H
#define DG_TOOLS_PROBE_CENSUS_H

#include "harness/plan/context.h"
#include "tools/probe/trial.h"

/* The named sets of ops. */
extern const dg_strings dg_op_sets;

/* Adds the table of sets; or with a `set`, a line for each of its overloads. It covers the ops of
 * the context's selection, and `narrowing` holds the words that made that. */
DG_MUST_CHECK dg_status dg_census(dg_trial *trial, const dg_context *context,
                                  const dg_strings *narrowing, const char *set, dg_text *text,
                                  dg_error *error);

#endif
