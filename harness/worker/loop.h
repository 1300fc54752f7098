/* Runs the batches that arrive on a board. */
#ifndef DG_HARNESS_WORKER_LOOP_H
#define DG_HARNESS_WORKER_LOOP_H

#include "harness/worker/board.h"

typedef struct dg_bench {
  dg_board *board;
  uint64_t nonce;
  dg_orders orders;
  const dg_bridge *torch; /* NULL when the device is not opened */
  const dg_profile *profile;
  void *states[DG_MOST_SOURCES];
} dg_bench;

/* A byte on `bell` says only "look at the board", in either direction. */
void dg_bell_ring(int bell);
void dg_bench_serve(const dg_bench *bench, int bell);
/* Has the worker replaced once its present case is over. */
void dg_bench_retire(void);

#endif
