/* The cases of one check that have ended a worker. They are kept in a file, so that the next worker
 * to be given the test passes over them. */
#ifndef DG_HARNESS_KERNELS_LOSSES_H
#define DG_HARNESS_KERNELS_LOSSES_H

#include "harness/source.h"

/* Zero-initialised, it is that of a process with no supervisor. */
typedef struct dg_kernel_losses {
  const dg_device *worker;
  int file;
  int64_t length; /* of the file, between calls */
  dg_strings cases;
  bool hung; /* the last of them did */
} dg_kernel_losses;

dg_kernel_losses dg_kernel_losses_open(const char *path, const dg_device *worker, dg_arena *arena);
/* Whether no more workers are to be risked. */
bool dg_kernel_losses_are_enough(const dg_kernel_losses *losses);
/* The case counts as lost until the next call, whose `scenario` is NULL. Each call restarts the
 * test's clock. */
void dg_kernel_losses_risk(dg_kernel_losses *losses, const char *scenario);
void dg_kernel_losses_close(dg_kernel_losses *losses);

#endif
