/* Tells a case's own faults from those of the ops that it dispatches: a gradient's formula, a
 * composite's parts, a module's kernels. Those are at fault whose replacement by the CPU's makes
 * the case pass. */
#ifndef DG_HARNESS_OPS_INNER_OPS_H
#define DG_HARNESS_OPS_INNER_OPS_H

#include "harness/source.h"

/* A case that can be run again. */
typedef struct dg_repeatable {
  const dg_device *device;
  const char *subject; /* what is not at fault if something else is: "the op" */
  /* With the CPU standing in for `diverted`, as python/devgauge/_inner_ops.py has it. */
  void (*run)(void *user, const dg_strings *diverted, dg_observation *seen);
  bool (*is_own)(void *user, const char *op); /* may be NULL */
  void *user;
} dg_repeatable;

/* Whether the case has failed, or lacks a kernel that its message does not name, and nothing is
 * blamed yet. */
bool dg_blame_is_open(const dg_observation *seen, const dg_profile *profile);
/* Says so in the reason and the evidence, if something else is at fault; that never changes the
 * verdict. It publishes the observation, and leaves the case in DG_PHASE_DIAGNOSIS. */
void dg_blame_dispatched(const dg_repeatable *failed, dg_observation *seen);

#endif
