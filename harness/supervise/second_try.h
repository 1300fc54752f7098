/* A worker that ends while the CPU computes a reference may have been damaged by the device in an
 * earlier case. The case is tried in a new worker, which tells whose fault the end was.
 *
 * A case that ends its worker in one of its parts is tried again too, so that the other parts run.
 */
#ifndef DG_HARNESS_SUPERVISE_SECOND_TRY_H
#define DG_HARNESS_SUPERVISE_SECOND_TRY_H

#include "harness/worker/channel.h"

/* Zero-initialise to use. */
typedef struct dg_second_try {
  dg_observation first; /* has no facts unless a second try is due */
  uint32_t previous;    /* the case that the first worker ran before it */
  int parts;            /* that have ended a worker */
} dg_second_try;

/* Whether the worker's end calls for one. If so, it takes `end` over. */
bool dg_second_try_begin(dg_second_try *self, dg_observation *end, uint32_t previous);
/* Adds the first try, if there was one, to what the second saw. When the first worker's end is what
 * stands, `previous` becomes that worker's, so that reruns search the right cases. */
void dg_second_try_end(dg_second_try *self, const dg_profile *profile, dg_observation *seen,
                       uint32_t *previous);
void dg_second_try_drop(dg_second_try *self);

#endif
