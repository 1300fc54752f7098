/* The part of a pool that starts workers ahead of need. Once a queue has lost a worker, spares open
 * its device and wait, in the queues past the pool's size. They run no case until they are called.
 */
#ifndef DG_HARNESS_SUPERVISE_SPARES_H
#define DG_HARNESS_SUPERVISE_SPARES_H

#include "harness/supervise/pool.h"

enum { DG_MOST_SPARES = 3 }; /* for each queue */

/* For a queue past the pool's size: starts its spare, or ends one that has no use. */
DG_MUST_CHECK dg_status dg_pool_keep_spare(dg_pool *pool, dg_queue *queue, dg_error *error);
/* Gives a queue that needs a worker a spare, if there is one. Any worker that it has, which is
 * dying, takes the spare's place. */
void dg_pool_call_spare(dg_pool *pool, dg_queue *queue);

#endif
