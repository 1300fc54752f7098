#include "harness/supervise/recovery.h"

static bool share_a_device(const dg_queue *a, const dg_queue *b) {
  return a->device == b->device || a->device == DG_EVERY_DEVICE || b->device == DG_EVERY_DEVICE;
}

static void run_command(dg_pool *pool, const dg_queue *queue) {
  dg_text_clear(&pool->recovery);
  dg_device_set_recover(&pool->device_set, queue->device, pool->interrupted, &pool->recovery);
}

void dg_pool_ask_recovery(dg_pool *pool, dg_queue *queue) {
  if (pool->device_set.profile->recover_command) {
    queue->awaits_recovery = true;
  } else {
    run_command(pool, queue); /* which only says that there is none */
  }
}

bool dg_pool_awaits_recovery(const dg_pool *pool, const dg_queue *queue) {
  for (int i = 0; i < pool->queues_used; i++) {
    const dg_queue *other = &pool->queues[i];
    if (other->awaits_recovery && share_a_device(other, queue)) return true;
  }
  return false;
}

static bool is_in_use(const dg_pool *pool, const dg_queue *queue) {
  for (int i = 0; i < pool->queues_used; i++) {
    const dg_queue *other = &pool->queues[i];
    if (other->slot.state != DG_SLOT_EMPTY && !other->stuck && share_a_device(other, queue))
      return true;
  }
  return false;
}

void dg_pool_recover(dg_pool *pool) {
  for (int i = 0; i < pool->queues_used && !*pool->interrupted; i++) {
    const dg_queue *queue = &pool->queues[i];
    if (!(queue->awaits_recovery || queue->lost_to_hang) || is_in_use(pool, queue)) continue;
    run_command(pool, queue);
    for (int j = 0; j < pool->queues_used; j++) {
      dg_queue *other = &pool->queues[j];
      if (!share_a_device(other, queue)) continue;
      other->awaits_recovery = other->lost_to_hang = false;
      if (other->stuck) other->slot.since = dg_now(); /* it gets as long again to die */
    }
  }
}
