/* The host memory that judging a call takes. It is claimed before it is used. */
#ifndef DG_HARNESS_OPS_FOOTPRINT_H
#define DG_HARNESS_OPS_FOOTPRINT_H

#include "harness/ops/execute.h"

/* In bytes, for a call whose operands and results have that many elements in all. A gigantic one
 * has no float64 reference. */
double dg_footprint(double elements, dg_dtype dtype, bool gigantic);
/* Before any tensor is made: each drawn operand, and a result as large as the largest. */
double dg_footprint_expected(const dg_input_spec *spec);
/* From the operands themselves, and the CPU's results in their own dtype. */
double dg_footprint_measured(dg_workspace *space, const dg_input_spec *spec,
                             const dg_inputs *inputs);
/* Unless the memory is granted, fails the workspace with DG_CALL_NO_MEMORY. */
bool dg_footprint_claim(dg_workspace *space, const dg_device *device, double bytes);

#endif
