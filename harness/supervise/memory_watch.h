/* The part of a pool that keeps its workers within the machine's memory. */
#ifndef DG_HARNESS_SUPERVISE_MEMORY_WATCH_H
#define DG_HARNESS_SUPERVISE_MEMORY_WATCH_H

#include "harness/supervise/pool.h"

/* How many workers the memory that is free now can hold; at least 1. */
int dg_memory_workers(dg_memory memory);
/* By how many bytes one of that many workers may grow before it is replaced. */
int64_t dg_memory_most_growth(dg_memory memory, int workers);
/* Measures the workers if that is due, and then calls dg_pool_share_memory. */
void dg_pool_watch_memory(dg_pool *pool);
/* Acts on the last measures: answers a claim, retires workers that leak, kills one that runs away.
 */
void dg_pool_share_memory(dg_pool *pool);

#endif
