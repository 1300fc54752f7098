/* Runs the batches that arrive on a channel. */
#ifndef DG_HARNESS_WORKER_LOOP_H
#define DG_HARNESS_WORKER_LOOP_H

#include "harness/worker/channel.h"

typedef struct dg_worker_state {
  dg_channel *channel;
  uint64_t nonce;
  dg_worker_options options;
  const dg_bridge *torch; /* NULL when the device is not opened */
  const dg_profile *profile;
  void *states[DG_MOST_SOURCES];
} dg_worker_state;

/* A byte on `wakeup` says only "look at the channel", in either direction. */
void dg_wake_up(int wakeup);
void dg_serve_batches(const dg_worker_state *worker, int wakeup);
/* Has the worker replaced once its present case is over. */
void dg_stop_serving(void);

#endif
