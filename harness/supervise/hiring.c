#include "harness/supervise/hiring.h"

#include <poll.h>

#include "harness/supervise/shares.h"

enum { MOST_RESTARTS = 3, MOST_THREADS = 8, RESTART_PAUSE_MILLISECONDS = 500 };
/* Another import of torch is worth it for this much estimated work, or once the cases have taken
 * as long as the first start did. */
static const uint64_t WORTHWHILE_COST = 3000000;

int dg_crew_size(const dg_crew *crew) {
  if (crew->shift.alone || crew->shift.placement != DG_ONE_DEVICE) return 1;
  long room = (long)dg_fleet_device_count(&crew->fleet) * crew->fleet.profile->workers_per_device;
  int wanted = crew->jobs ? crew->jobs : crew->cores;
  if (wanted > DG_MOST_WORKERS) wanted = DG_MOST_WORKERS;
  return room < wanted ? (int)room : wanted;
}

static int device_of(const dg_crew *crew, const dg_post *post) {
  if (crew->shift.placement != DG_ONE_DEVICE) return DG_EVERY_DEVICE;
  return post->slot.number % dg_fleet_device_count(&crew->fleet);
}

static bool is_needed(const dg_crew *crew, const dg_post *post) {
  if (!crew->has_started) return post->slot.number == 0;
  if (post->next < post->end) return true;
  if (!dg_crew_has_spare_work(crew) || post->slot.number >= dg_crew_size(crew)) return false;
  return post->slot.number == 0 || crew->jobs || crew->cost_left > WORTHWHILE_COST ||
         dg_fleet_is_warm(&crew->fleet, device_of(crew, post)) || dg_now() > crew->patience_ends;
}

static bool has_device_to_itself(const dg_crew *crew, const dg_post *post) {
  for (int i = 0; i < crew->posts_used; i++) {
    const dg_post *other = &crew->posts[i];
    bool alive = other->slot.state != DG_SLOT_EMPTY;
    if (alive && device_of(crew, other) == device_of(crew, post)) return false;
  }
  return true;
}

/* A reset would break the device's other workers, so with those alive it waits for a failed start.
 */
static void recover(dg_crew *crew, dg_post *post) {
  bool refused = post->has_worked && post->failed_starts == 1;
  if (refused || (post->lost_to_hang && has_device_to_itself(crew, post))) {
    dg_text_clear(&crew->recovery);
    dg_fleet_recover(&crew->fleet, device_of(crew, post), &crew->recovery);
  } else if (post->failed_starts) {
    poll(NULL, 0, RESTART_PAUSE_MILLISECONDS);
  }
  post->lost_to_hang = false;
}

void dg_crew_tidy(dg_crew *crew) {
  for (int i = 0; i < crew->posts_used; i++) {
    if (crew->posts[i].lost_to_hang && !*crew->interrupted) recover(crew, &crew->posts[i]);
  }
}

dg_status dg_crew_hire(dg_crew *crew, dg_post *post, dg_error *error) {
  if (!is_needed(crew, post)) return DG_OK;
  recover(crew, post);
  int threads = crew->cores / dg_crew_size(crew);
  dg_orders orders = {.threads = threads < 1              ? 1
                                 : threads > MOST_THREADS ? MOST_THREADS
                                                          : threads,
                      .exclusive = crew->shift.placement == DG_EXCLUSIVE,
                      .retrial = crew->shift.retrial};
  dg_host *host = NULL;
  DG_TRY(dg_fleet_host(&crew->fleet, device_of(crew, post), post->slot.number, &host, error));
  post->previous = DG_NO_CASE;
  return dg_slot_start(&post->slot, host, orders, error);
}

static dg_status welcome(dg_crew *crew, dg_post *post, const json_t *greeting, dg_error *error) {
  crew->start_seconds = dg_now() - post->slot.since;
  post->failed_starts = 0;
  post->has_worked = true;
  dg_slot_enter(&post->slot, DG_SLOT_IDLE);
  if (crew->has_started) return DG_OK;
  crew->has_started = true;
  crew->patience_ends = dg_now() + crew->start_seconds;
  dg_fleet *fleet = &crew->fleet;
  dg_fleet_learn(fleet, (int)json_integer_value(json_object_get(greeting, "count")));
  /* A runtime may hold every card that it sees, which would keep the other workers out. */
  if (fleet->first_sees_all && fleet->profile->workers_per_device == 1 && dg_crew_size(crew) > 1) {
    fleet->first_sees_all = false;
    dg_slot_dismiss(&post->slot);
  }
  return crew->greeted(crew->user, greeting, error);
}

static void explain_silence(const dg_crew *crew, const dg_slot *slot, dg_text *reason) {
  if (slot->child.ended) {
    dg_text_add(reason, "its worker ");
    dg_ending_describe(slot->child.ending, reason);
    dg_text_add(reason, " during start-up");
  } else {
    dg_text_printf(reason, "no worker was ready within the profile's startup_timeout of %g s",
                   crew->fleet.profile->startup_timeout);
  }
}

static dg_status give_up(dg_crew *crew, dg_post *post, const json_t *greeting, dg_error *error) {
  dg_slot *slot = &post->slot;
  const char *name = crew->fleet.profile->name;
  bool absent = !crew->has_started && json_is_true(json_object_get(greeting, "absent"));
  dg_text text = {0};
  if (post->has_worked) {
    dg_text_printf(&text, "%s did not come back (%s): ", name, dg_text_string(&crew->recovery));
  } else if (crew->has_started) {
    dg_text_printf(&text, "%s does not start for worker %d (is workers_per_device right?): ", name,
                   slot->number + 1);
  } else {
    dg_text_printf(&text, "%s %s: ", name, absent ? "is absent" : "does not start");
  }
  if (greeting) {
    dg_text_add(&text, json_string_value(json_object_get(greeting, "reason")));
  } else {
    explain_silence(crew, slot, &text);
  }
  dg_tail_read(&slot->host->output, crew->echo);
  dg_tail_read(&slot->output, crew->echo);
  if (!absent) dg_tail_describe(slot->output.length ? &slot->output : &slot->host->output, &text);
  dg_error_set(error, "%s", dg_text_string(&text));
  dg_text_free(&text);
  return DG_UNAVAILABLE;
}

static dg_status turn_away(dg_crew *crew, dg_post *post, const json_t *greeting, dg_error *error) {
  if (!crew->has_started || ++post->failed_starts == MOST_RESTARTS) {
    return give_up(crew, post, greeting, error);
  }
  dg_slot_enter(&post->slot, DG_SLOT_LEAVING);
  dg_slot_kill(&post->slot);
  return DG_OK;
}

dg_status dg_crew_receive(dg_crew *crew, dg_post *post, dg_error *error) {
  dg_slot *slot = &post->slot;
  /* The work ran out while its fork server was still importing, which opens no device. */
  if (slot->host->forks && !slot->host->has_forked && !is_needed(crew, post)) {
    dg_slot_enter(slot, DG_SLOT_LEAVING);
    dg_slot_kill(slot);
    return DG_OK;
  }
  dg_text text = {0};
  json_t *greeting = NULL;
  if (dg_board_get_greeting(slot->board, slot->nonce, &text)) {
    greeting = json_loads(dg_text_string(&text), 0, NULL);
  }
  dg_text_free(&text);
  dg_status status = DG_OK;
  if (greeting && !json_is_string(json_object_get(greeting, "reason"))) {
    status = welcome(crew, post, greeting, error);
  } else if (greeting || slot->child.ended ||
             dg_now() - slot->since > crew->fleet.profile->startup_timeout) {
    status = turn_away(crew, post, greeting, error);
  }
  json_decref(greeting);
  return status;
}
