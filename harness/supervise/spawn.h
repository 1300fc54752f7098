/* The part of a pool that starts workers, and gets the device back after one is lost. */
#ifndef DG_HARNESS_SUPERVISE_SPAWN_H
#define DG_HARNESS_SUPERVISE_SPAWN_H

#include "harness/supervise/pool.h"

/* How many workers the assignment may have, as far as the devices are known. */
int dg_pool_size(const dg_pool *pool);
/* Starts a worker in an empty queue, if there is work that is worth the wait. */
DG_MUST_CHECK dg_status dg_pool_spawn(dg_pool *pool, dg_queue *queue, dg_error *error);
/* Does not leave to the next job a device on which a last case hung. */
void dg_pool_tidy(dg_pool *pool);
/* Moves a starting worker on, once it has greeted, ended or run out of time. */
DG_MUST_CHECK dg_status dg_pool_receive(dg_pool *pool, dg_queue *queue, dg_error *error);

#endif
