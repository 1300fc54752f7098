#include "harness/supervise/crew.h"

#include <math.h>
#include <poll.h>
#include <sys/wait.h>

#include "harness/supervise/hiring.h"
#include "harness/supervise/shares.h"

enum {
  TICK_MILLISECONDS = 50,
  SIGNAL_GRACE_MILLISECONDS = 200,
};
static const double EXIT_SECONDS = 10, DEATH_SECONDS = 60, MOST_CAREFUL_CREDIT = 0.1;

static void deliver(dg_crew *crew, dg_post *post) {
  dg_result *result = &crew->result;
  crew->shift.careful_seconds -= fmin(result->seconds, MOST_CAREFUL_CREDIT);
  crew->shift.deliver(crew->shift.user, result, post->previous);
  post->previous = crew->shift.cases[post->next++];
  post->slot.taken++;
}

static void take_results(dg_crew *crew, dg_post *post) {
  dg_slot *slot = &post->slot;
  const dg_result *result = &crew->result;
  while (slot->state == DG_SLOT_BUSY && slot->taken < slot->posted &&
         dg_board_get_result(slot->board, &slot->results, &crew->result) &&
         result->index == crew->shift.cases[post->next]) {
    deliver(crew, post);
    if (result->retires || (result->ends_batch && slot->killed)) {
      dg_slot_dismiss(slot);
      if (result->poisoned) dg_slot_kill(slot);
    } else if (result->ends_batch) {
      dg_slot_enter(slot, DG_SLOT_IDLE);
    }
  }
}

/* A scheduler that ends the whole job may reach a worker first; that is not the case's fault. */
static bool ended_with_the_job(const dg_crew *crew, const dg_slot *slot) {
  int ending = slot->child.ending;
  int number = !slot->killed && WIFSIGNALED(ending) ? WTERMSIG(ending) : 0;
  if (number == SIGTERM || number == SIGKILL || number == SIGINT || number == SIGHUP) {
    poll(NULL, 0, *crew->interrupted ? 0 : SIGNAL_GRACE_MILLISECONDS);
  }
  return *crew->interrupted;
}

static void account_for_end(dg_crew *crew, dg_post *post) {
  dg_slot *slot = &post->slot;
  post->lost_to_hang = slot->overran > 0;
  if (slot->state == DG_SLOT_BUSY && !ended_with_the_job(crew, slot)) {
    if (dg_slot_was_in_case(slot)) {
      dg_slot_explain_end(slot, crew->shift.cases[post->next], &crew->result);
      deliver(crew, post);
    }
    post->singly = true;
  }
  dg_slot_enter(slot, DG_SLOT_LEAVING);
}

static dg_status observe(dg_crew *crew, dg_post *post, dg_error *error) {
  dg_slot *slot = &post->slot;
  if (slot->state == DG_SLOT_EMPTY) return DG_OK;
  dg_slot_listen(slot, crew->echo);
  if (slot->state == DG_SLOT_STARTING) return dg_crew_receive(crew, post, error);
  bool finished = slot->board->finished == slot->batch;
  take_results(crew, post);
  if (slot->child.ended) {
    if (slot->state != DG_SLOT_LEAVING) account_for_end(crew, post);
  } else if (slot->killed && dg_now() - slot->since > DEATH_SECONDS) {
    return DG_FAIL(error, DG_UNAVAILABLE, "%s is stuck: its worker (process %d) survives SIGKILL",
                   crew->fleet.profile->name, (int)slot->child.pid);
  } else if (slot->state == DG_SLOT_BUSY && !finished) {
    dg_slot_watch_clock(slot, crew->timeout);
  } else if (slot->state == DG_SLOT_BUSY ||
             (slot->state == DG_SLOT_LEAVING && dg_now() - slot->since > EXIT_SECONDS)) {
    dg_slot_kill(slot); /* a finished batch that lacks results has been written over */
  }
  return DG_OK;
}

static dg_status direct(dg_crew *crew, dg_post *post, dg_error *error) {
  dg_slot *slot = &post->slot;
  if (slot->state == DG_SLOT_LEAVING && slot->child.ended) dg_slot_clear(slot, false);
  if (slot->state == DG_SLOT_EMPTY) return dg_crew_hire(crew, post, error);
  if (slot->state != DG_SLOT_IDLE) return DG_OK;
  if (post->next == post->end) dg_crew_share(crew, post);
  if (post->next < post->end) {
    dg_crew_send(crew, post);
  } else {
    dg_slot_dismiss(slot);
  }
  return DG_OK;
}

static void await_news(dg_crew *crew) {
  struct pollfd watched[4 * DG_MOST_WORKERS + 2];
  dg_host *hosts = crew->fleet.hosts;
  nfds_t count = 0;
  int wait = TICK_MILLISECONDS;
  for (int i = 0; i < crew->posts_used; i++) {
    const dg_slot *slot = &crew->posts[i].slot;
    if (slot->bell) watched[count++] = (struct pollfd){slot->bell, POLLIN, 0};
    if (slot->output.pipe) watched[count++] = (struct pollfd){slot->output.pipe, POLLIN, 0};
    if (slot->state != DG_SLOT_EMPTY && !slot->bell) wait = 5; /* its end is near */
  }
  for (size_t i = 0; i < DG_COUNT(crew->fleet.hosts); i++) {
    if (hosts[i].control) watched[count++] = (struct pollfd){hosts[i].control, POLLIN, 0};
    if (hosts[i].output.pipe) watched[count++] = (struct pollfd){hosts[i].output.pipe, POLLIN, 0};
  }
  poll(watched, count, wait);
  for (size_t i = 0; i < DG_COUNT(crew->fleet.hosts); i++) {
    dg_host_listen(&hosts[i]);
    dg_tail_read(&hosts[i].output, crew->echo);
  }
}

static bool has_worker(const dg_crew *crew) {
  for (int i = 0; i < crew->posts_used; i++) {
    if (crew->posts[i].slot.state != DG_SLOT_EMPTY) return true;
  }
  return false;
}

static void open_posts(dg_crew *crew) {
  for (; crew->posts_used < dg_crew_size(crew); crew->posts_used++) {
    dg_slot *slot = &crew->posts[crew->posts_used].slot;
    slot->number = crew->posts_used;
    slot->board_path =
        dg_arena_printf(&crew->fleet.arena, "%s/board-%d", crew->state_folder, slot->number);
  }
}

static dg_status work(dg_crew *crew, dg_error *error) {
  while (crew->shift.deadline == 0 || dg_now() < crew->shift.deadline) {
    DG_TRY(crew->checkpoint(crew->user, crew->shift.careful_seconds > 0, error));
    if (*crew->interrupted) return DG_FAIL(error, DG_UNEXPECTED, "interrupted");
    open_posts(crew);
    for (int i = 0; i < crew->posts_used; i++) DG_TRY(direct(crew, &crew->posts[i], error));
    if (!has_worker(crew)) break;
    await_news(crew);
    for (int i = 0; i < crew->posts_used; i++) DG_TRY(observe(crew, &crew->posts[i], error));
  }
  return DG_OK;
}

/* Ends whatever workers remain, and keeps what they had finished. */
static void disband(dg_crew *crew) {
  double deadline = dg_now() + EXIT_SECONDS;
  for (int i = 0; i < crew->posts_used; i++) {
    if (crew->posts[i].slot.state != DG_SLOT_EMPTY) dg_slot_kill(&crew->posts[i].slot);
  }
  for (int i = 0; i < crew->posts_used; i++) {
    dg_slot *slot = &crew->posts[i].slot;
    if (slot->state == DG_SLOT_EMPTY) continue;
    while (!slot->child.ended && dg_now() < deadline) {
      dg_slot_listen(slot, crew->echo);
      await_news(crew);
    }
    take_results(crew, &crew->posts[i]);
  }
  dg_error ignored;
  bool saved = crew->checkpoint(crew->user, false, &ignored) == DG_OK;
  for (int i = 0; i < crew->posts_used; i++) {
    if (crew->posts[i].slot.state != DG_SLOT_EMPTY) dg_slot_clear(&crew->posts[i].slot, !saved);
  }
}

dg_status dg_crew_run(dg_crew *crew, const dg_shift *shift, dg_error *error) {
  if (!crew->cores) crew->cores = dg_core_count();
  crew->shift = *shift;
  crew->given = 0;
  crew->cost_left = 0;
  for (size_t i = 0; i < shift->count; i++)
    crew->cost_left += crew->plan->cases[shift->cases[i]].cost;
  for (int i = 0; i < crew->posts_used; i++) {
    dg_post *post = &crew->posts[i];
    post->next = post->end = 0;
  }
  dg_status status = work(crew, error);
  if (has_worker(crew)) disband(crew);
  return status;
}

void dg_crew_close(dg_crew *crew) {
  dg_crew_tidy(crew);
  dg_fleet_close(&crew->fleet);
  dg_text_free(&crew->recovery);
  dg_outcome_free(&crew->result.outcome);
}
