/* Lays the failure of a module or a program on the transfer, view or kernel that is at fault. */
#ifndef DG_HARNESS_PYTHON_BLAME_H
#define DG_HARNESS_PYTHON_BLAME_H

#include "harness/ops/inner_ops.h"

/* Only an unexpected failure's case is run again. */
void dg_python_blame(const dg_repeatable *failed, const dg_job *job, dg_observation *seen);

#endif
