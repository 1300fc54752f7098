/* The part of a pool that runs the profile's recover_command. A reset would break the device's
 * other workers, so it never runs while one of them is alive. */
#ifndef DG_HARNESS_SUPERVISE_RECOVERY_H
#define DG_HARNESS_SUPERVISE_RECOVERY_H

#include "harness/supervise/pool.h"

/* Makes the workers of the queue's device leave, once they have finished the cases in hand. */
void dg_pool_ask_recovery(dg_pool *pool, dg_queue *queue);
/* Whether that has been asked for the queue's device. */
bool dg_pool_awaits_recovery(const dg_pool *pool, const dg_queue *queue);
/* Recovers each device that has no worker, if that has been asked for or a case hung on it. */
void dg_pool_recover(dg_pool *pool);

#endif
