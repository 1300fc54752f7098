/* Operands that are valid only if they fit the others, such as the offsets of bags. A trace has
 * none of their values, and values drawn at random would be refused or, worse, taken. */
#ifndef DG_HARNESS_TRACE_FITTED_INPUT_H
#define DG_HARNESS_TRACE_FITTED_INPUT_H

#include "harness/trace/trace.h"

/* The expression for one of the call's tensors, in which `$` stands for its sizes before any
 * expansion; or NULL when it can be drawn. */
const char *dg_fitted_input(const dg_traced_call *call, const json_t *tensor, dg_arena *arena);

#endif
