#include "harness/supervise/pool.h"

#include <math.h>
#include <poll.h>
#include <stdio.h>
#include <sys/wait.h>

#include "harness/supervise/memory_watch.h"
#include "harness/supervise/recovery.h"
#include "harness/supervise/scheduler.h"
#include "harness/supervise/spares.h"
#include "harness/supervise/spawn.h"

enum {
  TICK_MILLISECONDS = 50,
  SIGNAL_GRACE_MILLISECONDS = 200,
};
static const double EXIT_SECONDS = 10, DEATH_SECONDS = 60, MOST_CAREFUL_CREDIT = 0.1;
static const double STOPPING_SECONDS = 0.3, SLOW_CASE_SECONDS = 2;

static void deliver(dg_pool *pool, dg_queue *queue) {
  dg_result *result = &pool->result;
  pool->assignment.careful_seconds -= fmin(result->seconds, MOST_CAREFUL_CREDIT);
  pool->cost_done += pool->plan->cases[result->index].cost;
  pool->seconds_done += result->seconds;
  uint32_t previous = queue->previous;
  if (pool->stepwise) {
    dg_slot *slot = &queue->slot;
    dg_tail_read(&slot->output, pool->echo); /* a case's output comes before its result */
    result->description =
        dg_channel_get_description(slot->channel, slot->results, &pool->description);
  }
  dg_second_try_end(&queue->second_try, pool->device_set.profile, &result->seen, &previous);
  pool->assignment.deliver(pool->assignment.user, result, previous);
  queue->previous = pool->assignment.cases[queue->next++];
  queue->slot.taken++;
}

static void take_results(dg_pool *pool, dg_queue *queue) {
  dg_slot *slot = &queue->slot;
  const dg_result *result = &pool->result;
  while (slot->state == DG_SLOT_BUSY && slot->taken < slot->posted &&
         dg_channel_get_result(slot->channel, &slot->results, &pool->result) &&
         result->index == pool->assignment.cases[queue->next]) {
    deliver(pool, queue);
    if (result->retires || (result->ends_batch && slot->killed)) {
      dg_slot_dismiss(slot);
      if (!(result->seen.facts.saw & DG_SAW_DEVICE_LOST)) return;
      dg_slot_kill(slot);
      queue->losses++;
      if (pool->recovers_after_any_loss) dg_pool_ask_recovery(pool, queue);
    } else if (result->ends_batch) {
      dg_slot_enter(slot, DG_SLOT_IDLE);
    }
  }
}

/* A scheduler that ends the whole job may reach a worker first; that is not the case's fault. */
static bool ended_with_the_job(const dg_pool *pool, const dg_slot *slot) {
  int ending = slot->child.ending;
  int number = !slot->killed && WIFSIGNALED(ending) ? WTERMSIG(ending) : 0;
  if (number == SIGTERM || number == SIGKILL || number == SIGINT || number == SIGHUP) {
    poll(NULL, 0, *pool->interrupted ? 0 : SIGNAL_GRACE_MILLISECONDS);
  }
  return *pool->interrupted;
}

static void account_for_end(dg_pool *pool, dg_queue *queue) {
  dg_slot *slot = &queue->slot;
  queue->lost_to_hang = slot->overran > 0;
  if (slot->state == DG_SLOT_BUSY && !ended_with_the_job(pool, slot)) {
    if (dg_slot_was_in_case(slot)) {
      dg_slot_explain_end(slot, pool->assignment.cases[queue->next], &pool->result);
      bool stands = pool->assignment.rerun || slot->memory.ran_away;
      if (stands || !dg_second_try_begin(&queue->second_try, &pool->result.seen, queue->previous))
        deliver(pool, queue);
    }
    queue->singly = true;
    queue->losses++;
  }
  if (pool->recovers_after_any_loss) dg_pool_ask_recovery(pool, queue);
  dg_slot_enter(slot, DG_SLOT_LEAVING);
}

static double death_seconds(const dg_pool *pool) {
  return pool->death_seconds > 0 ? pool->death_seconds : DEATH_SECONDS;
}

/* A reset may free a process that is stuck in the driver, so that is tried first. */
static dg_status handle_survivor(dg_pool *pool, dg_queue *queue, dg_error *error) {
  if (!queue->stuck) {
    if (queue->slot.state != DG_SLOT_LEAVING) account_for_end(pool, queue);
    queue->stuck = true;
    dg_pool_ask_recovery(pool, queue);
  }
  if (queue->awaits_recovery) return DG_OK;
  return DG_FAIL(error, DG_UNAVAILABLE, "%s is stuck: its worker (process %d) survives SIGKILL",
                 pool->device_set.profile->name, (int)queue->slot.child.pid);
}

static dg_status observe(dg_pool *pool, dg_queue *queue, dg_error *error) {
  dg_slot *slot = &queue->slot;
  if (slot->state == DG_SLOT_EMPTY) return DG_OK;
  dg_slot_listen(slot, pool->echo);
  if (slot->state == DG_SLOT_STARTING || slot->state == DG_SLOT_STANDING_BY)
    return dg_pool_receive(pool, queue, error);
  bool finished = slot->channel->finished == slot->batch;
  take_results(pool, queue);
  if (slot->child.ended) {
    if (slot->state != DG_SLOT_LEAVING) account_for_end(pool, queue);
  } else if (slot->killed && dg_now() - slot->since > death_seconds(pool)) {
    return handle_survivor(pool, queue, error);
  } else if (slot->state == DG_SLOT_BUSY && !finished) {
    dg_slot_watch_clock(slot, pool->timeout);
  } else if (slot->state == DG_SLOT_BUSY ||
             (slot->state == DG_SLOT_LEAVING && dg_now() - slot->since > EXIT_SECONDS)) {
    dg_slot_kill(slot); /* a finished batch that lacks results has been written over */
  }
  return DG_OK;
}

static dg_status direct(dg_pool *pool, dg_queue *queue, dg_error *error) {
  dg_slot *slot = &queue->slot;
  if (slot->state == DG_SLOT_EMPTY) queue->device = dg_pool_device_of(pool, queue);
  if (queue - pool->queues >= dg_pool_size(pool)) {
    DG_TRY(dg_pool_keep_spare(pool, queue, error));
  } else {
    dg_pool_call_spare(pool, queue);
  }
  bool held_back = pool->stops || dg_pool_awaits_recovery(pool, queue);
  if (slot->state == DG_SLOT_EMPTY && !held_back && dg_pool_needs_worker(pool, queue))
    return dg_pool_start_worker(pool, queue, false, error);
  if (slot->state != DG_SLOT_IDLE) return DG_OK;
  bool serves = !held_back && queue->placement == pool->assignment.placement;
  if (serves && queue->next == queue->end) dg_pool_schedule(pool, queue);
  if (serves && queue->next < queue->end) {
    dg_pool_send(pool, queue);
  } else if (!serves || !pool->assignment.keeps_workers) {
    dg_slot_dismiss(slot);
  }
  return DG_OK;
}

static void clear_ended(dg_pool *pool) {
  for (int i = 0; i < pool->queues_used; i++) {
    dg_queue *queue = &pool->queues[i];
    if (queue->slot.state != DG_SLOT_LEAVING || !queue->slot.child.ended) continue;
    dg_slot_clear(&queue->slot, false);
    queue->stuck = false;
  }
}

static void await_news(dg_pool *pool) {
  struct pollfd watched[4 * DG_MOST_WORKERS + 2];
  dg_fork_server *servers = pool->device_set.servers;
  nfds_t count = 0;
  int wait = TICK_MILLISECONDS;
  for (int i = 0; i < pool->queues_used; i++) {
    const dg_slot *slot = &pool->queues[i].slot;
    if (slot->wakeup) watched[count++] = (struct pollfd){slot->wakeup, POLLIN, 0};
    if (slot->output.pipe) watched[count++] = (struct pollfd){slot->output.pipe, POLLIN, 0};
    if (slot->state != DG_SLOT_EMPTY && !slot->wakeup) wait = 5; /* its end is near */
  }
  for (size_t i = 0; i < DG_COUNT(pool->device_set.servers); i++) {
    if (servers[i].control) watched[count++] = (struct pollfd){servers[i].control, POLLIN, 0};
    if (servers[i].output.pipe)
      watched[count++] = (struct pollfd){servers[i].output.pipe, POLLIN, 0};
  }
  poll(watched, count, wait);
  for (size_t i = 0; i < DG_COUNT(pool->device_set.servers); i++) {
    dg_fork_server_listen(&servers[i]);
    dg_tail_read(&servers[i].output, pool->echo);
  }
}

/* Those that are kept do not count. */
static bool has_worker(const dg_pool *pool) {
  for (int i = 0; i < pool->queues_used; i++) {
    dg_slot_state state = pool->queues[i].slot.state;
    if (state != DG_SLOT_EMPTY && !(state == DG_SLOT_IDLE && pool->assignment.keeps_workers))
      return true;
  }
  return false;
}

static const char *channel_path(dg_pool *pool, int number) {
  return dg_arena_printf(&pool->device_set.arena, "%s/channel-%d", pool->state_folder, number);
}

void dg_pool_move_channels(dg_pool *pool) {
  for (int i = 0; i < pool->queues_used; i++) {
    dg_slot *slot = &pool->queues[i].slot;
    const char *path = channel_path(pool, slot->number);
    if (slot->state == DG_SLOT_EMPTY || rename(slot->channel_path, path) == 0)
      slot->channel_path = path;
  }
}

static void open_queues(dg_pool *pool) {
  int wanted = (1 + DG_MOST_SPARES) * dg_pool_size(pool);
  for (; pool->queues_used < wanted && pool->queues_used < DG_MOST_WORKERS; pool->queues_used++) {
    dg_slot *slot = &pool->queues[pool->queues_used].slot;
    slot->number = pool->queues_used;
    slot->channel_path = channel_path(pool, slot->number);
  }
}

static dg_status checkpoint(const dg_pool *pool, bool durable, dg_error *error) {
  return pool->checkpoint ? pool->checkpoint(pool->user, durable, error) : DG_OK;
}

/* The same budget would never get past a case that has taken most of it, so that one is named. */
static dg_status stop_for_budget(dg_pool *pool, dg_error *error) {
  pool->out_of_time = true;
  for (int i = 0; i < pool->queues_used; i++) {
    const dg_queue *queue = &pool->queues[i];
    double seconds = dg_now() - queue->slot.since;
    if (queue->slot.state != DG_SLOT_BUSY || seconds < SLOW_CASE_SECONDS) continue;
    return DG_FAIL(error, DG_UNEXPECTED,
                   "the budget ran out %.0f s into %s, whose time limit is %g s", seconds,
                   pool->plan->cases[pool->assignment.cases[queue->next]].id, pool->timeout);
  }
  return DG_FAIL(error, DG_UNEXPECTED, "the budget ran out%s",
                 pool->has_started ? "" : " before the device had started");
}

static dg_status work(dg_pool *pool, dg_error *error) {
  while (pool->assignment.deadline == 0 || dg_now() < pool->assignment.deadline) {
    DG_TRY(checkpoint(pool, pool->assignment.careful_seconds > 0, error));
    if (*pool->interrupted) return DG_FAIL(error, DG_UNEXPECTED, "interrupted");
    if (pool->budget_ends > 0 && dg_now() > pool->budget_ends - STOPPING_SECONDS)
      return stop_for_budget(pool, error);
    open_queues(pool);
    clear_ended(pool);
    dg_pool_recover(pool);
    for (int i = 0; i < pool->queues_used; i++) DG_TRY(direct(pool, &pool->queues[i], error));
    if (!has_worker(pool)) break;
    await_news(pool);
    for (int i = 0; i < pool->queues_used; i++) DG_TRY(observe(pool, &pool->queues[i], error));
    dg_pool_watch_memory(pool);
  }
  return pool->stops ? DG_FAIL(error, DG_UNEXPECTED, "stopped") : DG_OK;
}

/* Ends whatever workers remain, and keeps what they had finished. */
static void disband(dg_pool *pool) {
  double deadline = dg_now() + fmin(EXIT_SECONDS, death_seconds(pool));
  for (int i = 0; i < pool->queues_used; i++) {
    if (pool->queues[i].slot.state != DG_SLOT_EMPTY) dg_slot_kill(&pool->queues[i].slot);
  }
  for (int i = 0; i < pool->queues_used; i++) {
    dg_slot *slot = &pool->queues[i].slot;
    if (slot->state == DG_SLOT_EMPTY) continue;
    while (!slot->child.ended && dg_now() < deadline) {
      dg_slot_listen(slot, pool->echo);
      await_news(pool);
    }
    take_results(pool, &pool->queues[i]);
  }
  dg_error ignored;
  bool saved = checkpoint(pool, false, &ignored) == DG_OK;
  for (int i = 0; i < pool->queues_used; i++) {
    if (pool->queues[i].slot.state != DG_SLOT_EMPTY) dg_slot_clear(&pool->queues[i].slot, !saved);
  }
}

dg_status dg_pool_run(dg_pool *pool, const dg_assignment *assignment, dg_error *error) {
  if (!pool->cores) pool->cores = dg_core_count();
  pool->memory = dg_memory_read();
  pool->most_workers = dg_memory_workers(pool->memory);
  pool->assignment = *assignment;
  pool->given = 0;
  pool->cost_left = 0;
  pool->has_dangerous_case = false;
  for (size_t i = 0; i < assignment->count; i++) {
    const dg_planned *test = &pool->plan->cases[assignment->cases[i]];
    pool->cost_left += test->cost;
    pool->has_dangerous_case |= test->disposition->dangerous;
  }
  for (int i = 0; i < pool->queues_used; i++) {
    dg_queue *queue = &pool->queues[i];
    queue->next = queue->end = 0;
    queue->losses = 0;
    queue->previous = DG_NO_CASE;
  }
  dg_status status = work(pool, error);
  if (has_worker(pool)) disband(pool);
  for (int i = 0; i < pool->queues_used; i++) dg_second_try_drop(&pool->queues[i].second_try);
  return status;
}

void dg_pool_close(dg_pool *pool) {
  pool->assignment.keeps_workers = false;
  if (has_worker(pool)) disband(pool);
  dg_pool_recover(pool);
  dg_device_set_close(&pool->device_set);
  dg_text_free(&pool->recovery);
  dg_text_free(&pool->description);
  dg_observation_free(&pool->result.seen);
}
