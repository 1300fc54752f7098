/* The part of a pool that starts workers. */
#ifndef DG_HARNESS_SUPERVISE_SPAWN_H
#define DG_HARNESS_SUPERVISE_SPAWN_H

#include "harness/supervise/pool.h"

/* How many workers the assignment may have, as far as the devices are known. */
int dg_pool_size(const dg_pool *pool);
/* The device that the queue's next worker gets. */
int dg_pool_device_of(const dg_pool *pool, const dg_queue *queue);
/* Whether the queue has work, or could get some that is worth the wait for a new worker. */
bool dg_pool_needs_worker(const dg_pool *pool, const dg_queue *queue);
/* In an empty queue. */
DG_MUST_CHECK dg_status dg_pool_start_worker(dg_pool *pool, dg_queue *queue, bool spare,
                                             dg_error *error);
/* Moves a starting worker on, once it has greeted, ended or run out of time. */
DG_MUST_CHECK dg_status dg_pool_receive(dg_pool *pool, dg_queue *queue, dg_error *error);

#endif
