/* The part of a pool that divides the cases among the workers. */
#ifndef DG_HARNESS_SUPERVISE_SCHEDULER_H
#define DG_HARNESS_SUPERVISE_SCHEDULER_H

#include "harness/supervise/pool.h"

/* Whether dg_pool_schedule would find any case. */
bool dg_pool_has_spare_work(const dg_pool *pool);
/* Gives a queue that has no case some more, if any are left. */
void dg_pool_schedule(dg_pool *pool, dg_queue *queue);
/* Sends the queue's next cases to its idle worker. */
void dg_pool_send(dg_pool *pool, dg_queue *queue);

#endif
