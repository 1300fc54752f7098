#include "harness/supervise/rerun.h"

#include <string.h>

#include "decorators/decide.h"

enum {
  MOST_HELD = 512,
  MOST_HELD_FOR_AN_OP = 8,
  LONGEST_HISTORY = 20000,
  SEARCH_STEPS = 20, /* a bisection of the longest history, and the checks round it */
};

typedef struct trial {
  const dg_supervision *supervision;
  dg_pool *pool;
  uint32_t *cases; /* the history, then the case on trial */
  size_t history;
  uint32_t index;
  double deadline;
  dg_verdict verdict; /* of the last replay; not_run when it was cut short */
} trial;

static bool is_failure(dg_verdict verdict) {
  return verdict == DG_FAILED || verdict == DG_CRASH || verdict == DG_TIMEOUT;
}

static bool are_alike(const dg_record *a, const dg_record *b) {
  return a->status == b->status && dg_equal(a->op, b->op) && dg_equal(a->backend, b->backend);
}

void dg_reruns_consider(dg_reruns *reruns, const dg_record *record) {
  if (!is_failure(record->status) && record->status != DG_FLAKY) return;
  dg_reorder_consider(&reruns->reorder, record);
  if (reruns->held.count == MOST_HELD || !record->reason) return;
  int alike = 0;
  for (size_t i = reruns->held.count; i-- > 0;) {
    alike += are_alike(&reruns->held.items[i], record);
    if (alike == MOST_HELD_FOR_AN_OP) return;
  }
  DG_PUSH(&reruns->arena, &reruns->held, dg_record_copy(record, &reruns->arena));
}

static void note_verdict(void *user, dg_result *result, uint32_t previous) {
  trial *self = user;
  /* The case has passed alone, so its reference is sound. */
  if (previous != DG_NO_CASE) result->seen.facts.saw &= ~(unsigned)DG_SAW_END_IN_REFERENCE;
  if (result->index == self->index)
    self->verdict = dg_verdict_of(&result->seen, self->pool->device_set.profile);
}

static dg_status replay(trial *self, const uint32_t *cases, size_t count, dg_error *error) {
  self->verdict = DG_NOT_RUN;
  dg_assignment assignment = {.cases = cases,
                              .count = count,
                              .placement = self->pool->plan->cases[self->index].placement,
                              .alone = true,
                              .rerun = true,
                              .deadline = self->deadline,
                              .deliver = note_verdict,
                              .user = self};
  return dg_pool_run(self->pool, &assignment, error);
}

/* Runs the case after the last `length` of its history. */
static dg_status replay_after(trial *self, size_t length, dg_error *error) {
  return replay(self, self->cases + self->history - length, length + 1, error);
}

/* The fewest last cases after which it fails, or 0. A flaky case could fake the search, so the
 * answer must repeat, and the case must pass alone again. */
static dg_status find_trigger(trial *self, size_t *length, dg_error *error) {
  *length = 0;
  if (self->history == 0) return DG_OK;
  size_t passes = 0;
  size_t fails = 1;
  DG_TRY(replay_after(self, fails, error));
  if (!is_failure(self->verdict) && self->history > 1) {
    passes = 1;
    fails = self->history;
    DG_TRY(replay_after(self, fails, error));
  }
  if (!is_failure(self->verdict)) return DG_OK;
  while (fails - passes > 1 && self->verdict != DG_NOT_RUN) {
    size_t middle = passes + (fails - passes) / 2;
    DG_TRY(replay_after(self, middle, error));
    *(is_failure(self->verdict) ? &fails : &passes) = middle;
  }
  for (int i = 0; i < 2; i++) {
    DG_TRY(replay_after(self, fails, error));
    if (!is_failure(self->verdict)) return DG_OK;
    DG_TRY(replay_after(self, 0, error));
    if (self->verdict != DG_PASS) return DG_OK;
  }
  *length = fails;
  return DG_OK;
}

static dg_status blame_history(trial *self, size_t length, const dg_run *run, dg_arena *arena,
                               dg_record *record, dg_error *error) {
  uint32_t first = self->cases[self->history - length];
  const char *id = self->pool->plan->cases[first].id;
  if (length > 1) DG_TRY(replay(self, (uint32_t[]){first, self->index}, 2, error));
  dg_text detail = {0};
  if (record->detail) dg_text_printf(&detail, "%s\n", record->detail);
  dg_text_add(&detail, "it passes alone in a new worker");
  if (length == 1 || is_failure(self->verdict)) {
    dg_decide_after_rerun(record, dg_arena_printf(arena, "%s has", id), arena);
    dg_text_add(&detail, "; to run both: ");
    self->supervision->hooks->add_pair_command(self->supervision, run, first, self->index, &detail);
  } else {
    dg_decide_after_rerun(
        record, dg_arena_printf(arena, "the %zu cases from %s on have", length, id), arena);
  }
  record->detail = dg_arena_strdup(arena, dg_text_string(&detail));
  dg_text_free(&detail);
  return DG_OK;
}

static dg_status try_case(dg_reruns *reruns, trial *self, dg_record record, const dg_run *run,
                          dg_error *error) {
  /* It has already failed as the first case of a new worker. A crash or a hang there has had no
   * second attempt, which is worth a worker unless that has to load the case as well. */
  bool ended = record.status == DG_CRASH || record.status == DG_TIMEOUT;
  if (self->history == 0 && (!ended || self->pool->load_seconds > 0)) return DG_OK;
  DG_TRY(replay_after(self, 0, error));
  if (self->verdict != DG_PASS) return DG_OK;
  size_t length = 0;
  DG_TRY(find_trigger(self, &length, error));
  if (length) {
    DG_TRY(blame_history(self, length, run, &reruns->arena, &record, error));
  } else if (self->verdict == DG_NOT_RUN) {
    record.detail = dg_arena_printf(
        &reruns->arena,
        "%s%sit passes alone in a new worker; the search for a cause ran out of time",
        record.detail ? record.detail : "", record.detail ? "\n" : "");
  } else if (record.status != DG_FLAKY) {
    dg_decide_after_rerun(&record, NULL, &reruns->arena);
  } else {
    return DG_OK;
  }
  DG_PUSH(&reruns->arena, &reruns->amended, record);
  return DG_OK;
}

static void recall_history(trial *self, const uint32_t *previous, uint32_t *room) {
  size_t at = LONGEST_HISTORY;
  room[at] = self->index;
  for (; at > 0 && previous[room[at]] != DG_NO_CASE; at--) room[at - 1] = previous[room[at]];
  self->cases = room + at;
  self->history = LONGEST_HISTORY - at;
}

static bool has_alike(const dg_record *records, size_t count, const dg_record *record) {
  for (size_t i = 0; i < count; i++) {
    if (are_alike(&records[i], record)) return true;
  }
  return false;
}

/* First one failure of each op; then the others of the ops whose first did not simply fail again.
 */
static bool is_due(const dg_reruns *reruns, size_t position, int round) {
  const dg_record *record = &reruns->held.items[position];
  if (!has_alike(reruns->held.items, position, record)) return round == 0;
  for (size_t i = 0; round == 1 && i < reruns->amended.count; i++) {
    if (dg_equal(reruns->amended.items[i].op, record->op)) return true;
  }
  return false;
}

static uint32_t index_of(const dg_plan *plan, const char *id) {
  for (size_t i = 0; i < plan->count; i++) {
    if (dg_equal(plan->cases[i].id, id)) return (uint32_t)i;
  }
  return DG_NO_CASE;
}

dg_status dg_reruns_run(dg_reruns *reruns, const dg_supervision *supervision,
                        const uint32_t *previous, const dg_run *run, double seconds,
                        dg_error *error) {
  dg_pool *pool = supervision->pool;
  uint32_t *room = DG_NEW(&reruns->arena, uint32_t, LONGEST_HISTORY + 1);
  double last_start = dg_now() + seconds;
  for (int round = 0; round < 2; round++) {
    for (size_t i = 0; i < reruns->held.count; i++) {
      dg_record record = reruns->held.items[i];
      if (dg_now() + record.seconds > last_start || !is_due(reruns, i, round)) continue;
      trial self = {.supervision = supervision,
                    .pool = pool,
                    .index = index_of(pool->plan, record.id),
                    .deadline = last_start + seconds +
                                SEARCH_STEPS * (pool->start_seconds + pool->load_seconds)};
      if (self.index == DG_NO_CASE) continue;
      recall_history(&self, previous, room);
      DG_TRY(try_case(reruns, &self, record, run, error));
    }
  }
  return DG_OK;
}
