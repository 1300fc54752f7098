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
  const dg_source *sources[DG_MOST_SOURCES]; /* those that it has opened */
  void *states[DG_MOST_SOURCES];
} dg_worker_state;

/* A byte on `wakeup` says only "look at the channel", in either direction. */
void dg_wake_up(int wakeup);
/* False when the supervisor needs no more of this worker. */
bool dg_await_wake_up(int wakeup);
void dg_serve_batches(const dg_worker_state *worker, int wakeup);
/* Has the worker replaced once its present case is over. */
void dg_stop_serving(void);

/* For a source, about the case in flight. */
/* As dg_channel_put_description. */
bool dg_serving_describe(const char *text);
/* The case's time, and its limit, start again. */
void dg_serving_restart_clock(void);
/* What the worker has grown by so far is no leak. */
void dg_serving_accept_growth(void);
/* Its failure is expected, so it gets no second attempt. */
void dg_serving_expect_failure(void);

#endif
