#include "harness/supervise/spawn.h"

#include <poll.h>

#include "harness/supervise/memory_watch.h"
#include "harness/supervise/recovery.h"
#include "harness/supervise/scheduler.h"

enum { MOST_RESTARTS = 3, MOST_THREADS = 8, RESTART_PAUSE_MILLISECONDS = 500 };
/* Another import is worth it for this much estimated work, or once the cases have taken
 * as long as the first start did. */
static const uint64_t WORTHWHILE_COST = 3000000;

static bool needs_every_device(const dg_pool *pool) {
  return pool->assignment.placement == DG_ALL_DEVICES || pool->assignment.placement == DG_EXCLUSIVE;
}

int dg_pool_size(const dg_pool *pool) {
  if (pool->assignment.alone || needs_every_device(pool)) return 1;
  long room = dg_device_set_device_count(&pool->device_set);
  if (pool->assignment.placement == DG_ONE_DEVICE)
    room *= pool->device_set.profile->workers_per_device;
  int wanted = pool->jobs ? pool->jobs : pool->cores;
  if (wanted > pool->most_workers) wanted = pool->most_workers;
  return room < wanted ? (int)room : wanted;
}

static int number_of(const dg_pool *pool, const dg_queue *queue) {
  return (int)(queue - pool->queues);
}

int dg_pool_device_of(const dg_pool *pool, const dg_queue *queue) {
  if (needs_every_device(pool)) return DG_EVERY_DEVICE;
  return number_of(pool, queue) % dg_pool_size(pool) %
         dg_device_set_device_count(&pool->device_set);
}

bool dg_pool_needs_worker(const dg_pool *pool, const dg_queue *queue) {
  int number = number_of(pool, queue);
  if (!pool->has_started) return number == 0;
  if (queue->next < queue->end) return true;
  if (!dg_pool_has_spare_work(pool) || number >= dg_pool_size(pool)) return false;
  return number == 0 || pool->jobs || pool->cost_left > WORTHWHILE_COST ||
         dg_device_set_is_warm(&pool->device_set, queue->device) || dg_now() > pool->patience_ends;
}

dg_status dg_pool_start_worker(dg_pool *pool, dg_queue *queue, bool spare, dg_error *error) {
  if (queue->failed_starts) poll(NULL, 0, RESTART_PAUSE_MILLISECONDS);
  queue->lost_to_hang = false;
  int threads = pool->cores / dg_pool_size(pool);
  dg_worker_options options = {
      .threads = threads < 1              ? 1
                 : threads > MOST_THREADS ? MOST_THREADS
                                          : threads,
      .most_growth = pool->most_growth ? pool->most_growth
                                       : dg_memory_most_growth(pool->memory, dg_pool_size(pool)),
      .exclusive = pool->assignment.placement == DG_EXCLUSIVE,
      .rerun = pool->assignment.rerun,
      .spare = spare};
  dg_fork_server *server = NULL;
  DG_TRY(
      dg_device_set_server(&pool->device_set, queue->device, queue->slot.number, &server, error));
  queue->previous = DG_NO_CASE;
  queue->placement = pool->assignment.placement;
  return dg_slot_start(&queue->slot, server, options, error);
}

static dg_status welcome(dg_pool *pool, dg_queue *queue, const json_t *greeting, dg_error *error) {
  if (!queue->slot.was_spare) pool->start_seconds = dg_now() - queue->slot.since;
  queue->failed_starts = 0;
  queue->has_worked = true;
  dg_slot_enter(&queue->slot, DG_SLOT_IDLE);
  if (pool->has_started) return DG_OK;
  pool->has_started = true;
  pool->patience_ends = dg_now() + pool->start_seconds;
  dg_device_set *device_set = &pool->device_set;
  dg_device_set_learn(device_set, (int)json_integer_value(json_object_get(greeting, "count")));
  /* A runtime may hold every card that it sees, which would keep the other workers out. */
  if (device_set->first_sees_all && device_set->profile->workers_per_device == 1 &&
      dg_pool_size(pool) > 1) {
    device_set->first_sees_all = false;
    dg_slot_dismiss(&queue->slot);
  }
  return pool->greeted ? pool->greeted(pool->user, greeting, error) : DG_OK;
}

static void explain_silence(const dg_pool *pool, const dg_slot *slot, dg_text *reason) {
  if (slot->child.ended) {
    dg_text_add(reason, "its worker ");
    dg_ending_describe(slot->child.ending, reason);
    dg_text_add(reason, " during start-up");
  } else {
    dg_text_printf(reason, "no worker was ready within the profile's startup_timeout of %g s",
                   pool->device_set.profile->startup_timeout);
  }
}

static dg_status give_up(dg_pool *pool, dg_queue *queue, const json_t *greeting, dg_error *error) {
  dg_slot *slot = &queue->slot;
  const char *name = pool->device_set.profile->name;
  bool absent = !pool->has_started && json_is_true(json_object_get(greeting, "absent"));
  dg_text text = {0};
  if (queue->has_worked) {
    dg_text_printf(&text, "%s did not come back (%s): ", name, dg_text_string(&pool->recovery));
  } else if (pool->has_started) {
    dg_text_printf(&text, "%s does not start for worker %d (is workers_per_device right?): ", name,
                   number_of(pool, queue) + 1);
  } else {
    dg_text_printf(&text, "%s %s: ", name, absent ? "is absent" : "does not start");
  }
  if (greeting) {
    dg_text_add(&text, json_string_value(json_object_get(greeting, "reason")));
  } else {
    explain_silence(pool, slot, &text);
  }
  dg_tail_read(&slot->server->output, pool->echo);
  dg_tail_read(&slot->output, pool->echo);
  if (!absent) dg_tail_describe(slot->output.length ? &slot->output : &slot->server->output, &text);
  dg_error_set(error, "%s", dg_text_string(&text));
  dg_text_free(&text);
  return DG_UNAVAILABLE;
}

static dg_status turn_away(dg_pool *pool, dg_queue *queue, const json_t *greeting,
                           dg_error *error) {
  pool->start_has_failed = true;
  /* A spare starts beside other workers, so its failure says nothing of the device. */
  bool is_spare = queue->slot.state == DG_SLOT_STANDING_BY || queue->slot.was_spare;
  if (!is_spare) {
    if (!pool->has_started || ++queue->failed_starts == MOST_RESTARTS)
      return give_up(pool, queue, greeting, error);
    if (queue->has_worked && queue->failed_starts == 1) dg_pool_ask_recovery(pool, queue);
  }
  dg_slot_enter(&queue->slot, DG_SLOT_LEAVING);
  if (!is_spare || queue->slot.child.pid) dg_slot_kill(&queue->slot);
  return DG_OK;
}

dg_status dg_pool_receive(dg_pool *pool, dg_queue *queue, dg_error *error) {
  dg_slot *slot = &queue->slot;
  /* The work ran out while its fork server was still importing, which opens no device. */
  if (!slot->server->is_worker && !slot->server->has_forked && !dg_pool_needs_worker(pool, queue)) {
    dg_slot_enter(slot, DG_SLOT_LEAVING);
    dg_slot_kill(slot);
    return DG_OK;
  }
  dg_text text = {0};
  json_t *greeting = NULL;
  if (dg_channel_get_greeting(slot->channel, slot->nonce, &text)) {
    greeting = json_loads(dg_text_string(&text), 0, NULL);
  }
  dg_text_free(&text);
  dg_status status = DG_OK;
  bool is_late = slot->state == DG_SLOT_STARTING &&
                 dg_now() - slot->since > pool->device_set.profile->startup_timeout;
  if (greeting && !json_is_string(json_object_get(greeting, "reason"))) {
    status = welcome(pool, queue, greeting, error);
  } else if (greeting || slot->child.ended || is_late) {
    status = turn_away(pool, queue, greeting, error);
  }
  json_decref(greeting);
  return status;
}
