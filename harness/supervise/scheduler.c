#include "harness/supervise/scheduler.h"

#include <math.h>

#include "harness/supervise/spawn.h"

/* Long enough that waiting for the next batch costs nothing. */
enum { BATCH_COST = 50000 };

static const dg_planned *case_at(const dg_pool *pool, size_t position) {
  return &pool->plan->cases[pool->assignment.cases[position]];
}

/* The queue with most cases that it has not sent, among those that have lost a worker. */
static int most_burdened(const dg_pool *pool) {
  int found = -1;
  size_t most = 1;
  /* A stepwise worker has been promised its next case. */
  for (int i = 0; i < pool->queues_used && !pool->stepwise; i++) {
    const dg_queue *queue = &pool->queues[i];
    if (!queue->singly || queue->end - queue->next <= most) continue;
    most = queue->end - queue->next;
    found = i;
  }
  return found;
}

bool dg_pool_has_spare_work(const dg_pool *pool) {
  return pool->given < pool->assignment.count || most_burdened(pool) >= 0;
}

/* An op that hangs does so in many adjacent cases, whose time limits should pass side by side. */
static void relieve(dg_pool *pool, dg_queue *queue) {
  int number = most_burdened(pool);
  if (number < 0) return;
  dg_queue *other = &pool->queues[number];
  queue->end = other->end;
  queue->next = other->end -= (other->end - other->next) / 2;
  queue->singly = true;
}

/* On a slow device a whole batch would keep the first cases waiting for one worker, while the
 * others ran less important ones. */
static uint64_t largest_share(const dg_pool *pool) {
  if (pool->stepwise || dg_pool_size(pool) == 1) return BATCH_COST;
  double speed = pool->seconds_done > 0 ? 1e-6 * pool->cost_done / pool->seconds_done : 0;
  return (uint64_t)(BATCH_COST * fmin(speed, 1));
}

/* Shares shrink towards the end, so that the workers finish together. */
void dg_pool_schedule(dg_pool *pool, dg_queue *queue) {
  if (pool->given == pool->assignment.count) {
    relieve(pool, queue);
    return;
  }
  queue->singly = false;
  uint64_t fair = pool->cost_left / (4 * (uint64_t)dg_pool_size(pool));
  uint64_t largest = largest_share(pool);
  uint64_t budget = fair < largest ? fair : largest;
  /* No fixture lasts from one share to the next. */
  if (pool->stepwise && dg_pool_size(pool) == 1) budget = pool->cost_left;
  uint64_t cost = 0;
  queue->next = pool->given;
  while (pool->given < pool->assignment.count &&
         (cost <= budget || case_at(pool, pool->given)->joined)) {
    cost += case_at(pool, pool->given++)->cost;
  }
  queue->end = pool->given;
  pool->cost_left -= cost;
}

void dg_pool_send(dg_pool *pool, dg_queue *queue) {
  size_t end = queue->singly || pool->stepwise ? queue->next + 1 : queue->end;
  dg_slot_open_batch(&queue->slot);
  for (size_t at = queue->next; at < end; at++) {
    const dg_planned *test = case_at(pool, at);
    dg_job_message message = {
        .index = pool->assignment.cases[at],
        .source = test->source,
        .job = {.id = test->id,
                .following = pool->stepwise && end < queue->end ? case_at(pool, end)->id : NULL,
                .tolerance = test->disposition->tolerance,
                .backend = test->backend ? *test->backend : (dg_backend){0},
                .timeout = pool->timeout,
                .diagnose = test->disposition->action == DG_RUN && !pool->assignment.rerun}};
    if (!dg_slot_add(&queue->slot, &message)) break;
    if (pool->assignment.announce) pool->assignment.announce(pool->assignment.user, message.index);
  }
  dg_slot_send(&queue->slot, pool->assignment.careful_seconds > 0);
}
