#include "harness/supervise/spares.h"

#include "harness/supervise/spawn.h"

/* A device that may need a reset, or that a case may take down, must have no bystander. */
static bool admits_spares(const dg_pool *pool) {
  dg_placement placement = pool->assignment.placement;
  return (placement == DG_ONE_DEVICE || placement == DG_ALONE_ON_DEVICE) &&
         !pool->assignment.alone && !pool->stepwise && !pool->has_dangerous_case &&
         !pool->device_set.profile->recover_command && !pool->start_has_failed;
}

static bool has_room(const dg_pool *pool, const dg_queue *queue) {
  int processes = 0;
  for (const dg_queue *other = pool->queues; other <= queue; other++)
    processes += dg_pool_device_of(pool, other) == dg_pool_device_of(pool, queue);
  return processes <= pool->device_set.profile->workers_per_device &&
         queue - pool->queues < pool->most_workers;
}

dg_status dg_pool_keep_spare(dg_pool *pool, dg_queue *queue, dg_error *error) {
  dg_slot *slot = &queue->slot;
  int number = (int)(queue - pool->queues);
  const dg_queue *owner = &pool->queues[number % dg_pool_size(pool)];
  int nth = number / dg_pool_size(pool);
  bool wanted = nth <= owner->losses && nth <= DG_MOST_SPARES && admits_spares(pool) &&
                (owner->next < owner->end || pool->given < pool->assignment.count) &&
                has_room(pool, queue);
  /* Only beside a worker, so that on a card that admits one process it is the spare that fails. */
  if (wanted && slot->state == DG_SLOT_EMPTY && owner->slot.state == DG_SLOT_BUSY)
    return dg_pool_start_worker(pool, queue, true, error);
  /* Until it has a process, a kill would go to the fork server. */
  if (!wanted && slot->state == DG_SLOT_STANDING_BY && slot->child.pid) {
    dg_slot_enter(slot, DG_SLOT_LEAVING);
    dg_slot_kill(slot);
  }
  return DG_OK;
}

void dg_pool_call_spare(dg_pool *pool, dg_queue *queue) {
  dg_slot *slot = &queue->slot;
  bool is_dying = slot->state == DG_SLOT_LEAVING && slot->killed && !queue->stuck;
  if (!(slot->state == DG_SLOT_EMPTY || is_dying) || !admits_spares(pool)) return;
  dg_slot *oldest = NULL;
  for (int i = 0; i < pool->queues_used; i++) {
    dg_queue *other = &pool->queues[i];
    if (other->slot.state != DG_SLOT_STANDING_BY || other->device != queue->device) continue;
    if (!oldest || other->slot.since < oldest->since) oldest = &other->slot;
  }
  if (!oldest || !dg_pool_needs_worker(pool, queue)) return;
  dg_slot_swap(slot, oldest);
  dg_slot_call(slot);
  queue->previous = DG_NO_CASE;
  queue->lost_to_hang = false;
}
