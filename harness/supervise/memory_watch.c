#include "harness/supervise/memory_watch.h"

#include "harness/worker/loop.h"

/* torch, a vendor's runtime and any case that is too small to claim its memory. */
static const int64_t WORKER_BYTES = (int64_t)1 << 30;
static const int64_t MOST_GROWTH = (int64_t)2 << 30;
/* A worker that has taken less than this part of the reserve is not why memory is short. */
enum { INNOCENT_PART = 4 };
static const double LOOK_SECONDS = 0.04;

int dg_memory_workers(dg_memory memory) {
  int64_t workers = (memory.free - memory.reserve) / WORKER_BYTES;
  return workers < 1 ? 1 : workers > DG_MOST_WORKERS ? DG_MOST_WORKERS : (int)workers;
}

int64_t dg_memory_most_growth(dg_memory memory, int workers) {
  int64_t share = memory.total / 2 / workers;
  return share < MOST_GROWTH ? share : MOST_GROWTH;
}

static bool is_alive(const dg_slot *slot) {
  return slot->state != DG_SLOT_EMPTY && !slot->child.ended;
}

static bool is_working(const dg_slot *slot) {
  return is_alive(slot) && slot->state == DG_SLOT_BUSY && !slot->killed;
}

static int64_t taken_by_case(const dg_slot *slot) {
  return is_alive(slot) ? slot->memory.held - slot->memory.before_case : 0;
}

static void measure(dg_pool *pool) {
  pid_t groups[DG_MOST_WORKERS] = {0};
  int64_t bytes[DG_MOST_WORKERS];
  for (int i = 0; i < pool->queues_used; i++) {
    dg_slot *slot = &pool->queues[i].slot;
    if (!is_alive(slot)) continue;
    groups[i] = slot->child.pid;
    uint64_t number = dg_slot_case_number(slot);
    if (number != slot->memory.case_number) slot->memory.before_case = slot->memory.held;
    slot->memory.case_number = number;
  }
  dg_memory_of_groups(groups, bytes, (size_t)pool->queues_used);
  pool->memory = dg_memory_read();
  pool->measured_at = dg_now();
  for (int i = 0; i < pool->queues_used; i++) {
    dg_slot *slot = &pool->queues[i].slot;
    dg_slot_memory *use = &slot->memory;
    if (!is_alive(slot)) continue;
    bool starts = slot->state == DG_SLOT_STARTING || slot->state == DG_SLOT_STANDING_BY;
    if (starts || !use->held || bytes[i] < use->before_case) use->before_case = bytes[i];
    use->held = bytes[i];
    if (!use->settled && pool->queues[i].previous != DG_NO_CASE) use->settled = bytes[i];
  }
}

/* The one that has waited longest, so that smaller claims cannot starve a large one. */
static dg_slot *first_claimant(dg_pool *pool) {
  dg_slot *first = NULL;
  for (int i = 0; i < pool->queues_used; i++) {
    dg_slot *slot = &pool->queues[i].slot;
    if (!is_working(slot) || slot->channel->claim != DG_CLAIM_ASKED) continue;
    if (slot->memory.asked_at == 0) slot->memory.asked_at = dg_now();
    if (!first || slot->memory.asked_at < first->memory.asked_at) first = slot;
  }
  return first;
}

/* Memory that another case has been granted, and has not touched yet, only looks free. A claim that
 * does not fit waits for whatever is about to be given back, and is refused only after that. */
static bool answer(dg_pool *pool, dg_slot *claimant) {
  int64_t room = pool->memory.free - pool->memory.reserve + taken_by_case(claimant);
  bool may_grow = false;
  for (int i = 0; i < pool->queues_used; i++) {
    const dg_slot *other = &pool->queues[i].slot;
    if (other == claimant || !is_alive(other)) continue;
    bool granted = other->channel->claim == DG_CLAIM_GRANTED;
    int64_t claimed = other->channel->claimed;
    may_grow |= granted || other->killed || other->state == DG_SLOT_LEAVING;
    if (!granted || claimed <= taken_by_case(other)) continue;
    room -= (claimed < pool->memory.total ? claimed : pool->memory.total) - taken_by_case(other);
  }
  bool fits = claimant->channel->claimed <= room;
  if (!fits && may_grow) return false;
  claimant->channel->claim = fits ? DG_CLAIM_GRANTED : DG_CLAIM_REFUSED;
  claimant->memory.asked_at = 0;
  if (claimant->wakeup) dg_wake_up(claimant->wakeup);
  return true;
}

/* A worker watches its own growth. This also sees that of its ranks and compilers. */
static void retire_leakers(dg_pool *pool) {
  for (int i = 0; i < pool->queues_used; i++) {
    dg_slot *slot = &pool->queues[i].slot;
    if (is_working(slot) && slot->memory.settled &&
        slot->memory.held - slot->memory.settled > pool->memory.reserve / INNOCENT_PART) {
      slot->channel->retire = true;
    }
  }
}

/* One that is already dying still counts as the largest, so that no bystander follows it. */
static void kill_runaways(dg_pool *pool) {
  int64_t most = 0;
  for (int i = 0; i < pool->queues_used; i++) {
    int64_t taken = taken_by_case(&pool->queues[i].slot);
    if (taken > most) most = taken;
  }
  for (int i = 0; i < pool->queues_used; i++) {
    dg_slot *slot = &pool->queues[i].slot;
    int64_t taken = taken_by_case(slot);
    if (!is_working(slot) || taken < most / 2 || taken <= pool->memory.reserve / INNOCENT_PART)
      continue;
    slot->memory.ran_away = taken;
    dg_slot_kill(slot);
  }
}

void dg_pool_share_memory(dg_pool *pool) {
  if (pool->memory.free < 2 * pool->memory.reserve) retire_leakers(pool);
  if (pool->memory.free < pool->memory.reserve) kill_runaways(pool);
  dg_slot *claimant = first_claimant(pool);
  while (claimant && answer(pool, claimant)) claimant = first_claimant(pool);
}

void dg_pool_watch_memory(dg_pool *pool) {
  if (dg_now() - pool->measured_at < LOOK_SECONDS && !first_claimant(pool)) return;
  measure(pool);
  dg_pool_share_memory(pool);
}
