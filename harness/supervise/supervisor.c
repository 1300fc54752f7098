#include "harness/supervise/supervisor.h"

#include <math.h>

#include "harness/supervise/estimate.h"
#include "harness/supervise/recorder.h"
#include "harness/supervise/resume.h"

/* A case that was in flight this often when the whole run died is not run again. */
enum { MOST_DEATHS = 2 };
/* For each core: more work than can have been lost when the machine fell. */
static const double CAREFUL_SECONDS = 1.5;
/* Reruns may take this long, or this share of the run if that is more. */
static const double RERUN_SECONDS = 8, RERUN_SHARE = 0.1;

typedef struct supervisor {
  const dg_supervision *supervision;
  dg_run *run;
  dg_recorder recorder;
  dg_resume_state resumed;
  dg_estimate estimate;
  double running_since;
  dg_pool *pool;
  uint32_t *cases; /* room for any assignment's */
} supervisor;

static dg_status greeted(void *user, const json_t *greeting, dg_error *error) {
  supervisor *self = user;
  dg_run *run = self->run;
  dg_run before = *run;
  const char *hardware = json_string_value(json_object_get(greeting, "hardware"));
  if (hardware) run->hardware = dg_arena_strdup(&run->arena, hardware);
  const json_t *versions = json_object_get(greeting, "vendor_versions");
  run->vendor_versions = (dg_strings){0};
  for (size_t i = 0; i < json_array_size(versions); i++) {
    DG_PUSH(&run->arena, &run->vendor_versions,
            dg_arena_strdup(&run->arena, json_string_value(json_array_get(versions, i))));
  }
  dg_error difference;
  if (dg_run_check_same(&before, run, true, &difference) != DG_OK) {
    run->hardware = before.hardware;
    run->vendor_versions = before.vendor_versions;
    return DG_FAIL(error, DG_BAD_INPUT, "cannot resume the run in %s: %s",
                   self->supervision->folder, difference.message);
  }
  self->recorder.progress.stage = DG_RUNNING;
  self->running_since = dg_now();
  return dg_run_write(run, self->supervision->folder, error);
}

static dg_status checkpoint(void *user, bool durable, dg_error *error) {
  supervisor *self = user;
  const dg_supervision *supervision = self->supervision;
  DG_TRY(dg_journal_flush(supervision->journal, durable, error));
  if (!supervision->show_progress) return DG_OK;
  dg_progress *progress = &self->recorder.progress;
  progress->seconds_left = dg_estimate_left(&self->estimate, dg_now() - self->running_since);
  supervision->show_progress(supervision->user, progress);
  return DG_OK;
}

static void deliver(void *user, dg_result *result, uint32_t previous) {
  supervisor *self = user;
  dg_estimate_note(&self->estimate, result->index, result->seconds);
  dg_recorder_enter(&self->recorder, result, previous);
}

static void announce(void *user, uint32_t index) {
  const dg_supervision *supervision = ((const supervisor *)user)->supervision;
  if (supervision->show_start) supervision->show_start(supervision->user, index);
}

static void adopt(void *user, dg_result *result) {
  dg_recorder *recorder = user;
  dg_recorder_enter(recorder, result, recorder->previous[result->index]);
}

static int deaths_in(const supervisor *self, uint32_t index) {
  const dg_ids *suspects = &self->resumed.suspects;
  if (suspects->count == 0) return 0;
  int deaths = dg_ids_get(suspects, dg_id_hash(self->supervision->plan->cases[index].id));
  return deaths < 0 ? 0 : deaths;
}

static void convict(supervisor *self) {
  for (uint32_t i = 0; i < self->supervision->plan->count; i++) {
    if (deaths_in(self, i) < MOST_DEATHS) continue;
    dg_result result = {.index = i};
    dg_observe(&result.seen, DG_SAW_DEATH,
               "the whole run died twice while this case was running, so it was not run again");
    dg_recorder_enter(&self->recorder, &result, DG_NO_CASE);
    dg_observation_free(&result.seen);
  }
}

static bool is_due(const supervisor *self, uint32_t index) {
  return !self->recorder.done[index] &&
         dg_disposition_runs(self->supervision->plan->cases[index].disposition);
}

/* Adds them to the first `count` of an assignment's cases, and gives the new count. */
static size_t add_due_cases(supervisor *self, size_t count, dg_placement placement, bool suspects) {
  const dg_plan *plan = self->supervision->plan;
  for (size_t at = 0; at < plan->count; at++) {
    uint32_t i = self->supervision->order[at];
    if (!is_due(self, i) || plan->cases[i].placement != placement) continue;
    if (!suspects || deaths_in(self, i)) self->cases[count++] = i;
  }
  return count;
}

/* A worker that has its device to itself can go straight on to the cases that need that, and so
 * keeps the kernels that it has loaded or compiled. */
static bool goes_on_alone(const supervisor *self) {
  const dg_plan *plan = self->supervision->plan;
  if (self->pool->jobs != 1 && self->pool->device_set.profile->workers_per_device != 1)
    return false;
  for (uint32_t i = 0; i < plan->count; i++) {
    const dg_planned *test = &plan->cases[i];
    bool between = test->placement == DG_ALL_DEVICES || test->placement == DG_EXCLUSIVE;
    if (is_due(self, i) && (between || test->disposition->dangerous)) return false;
  }
  return true;
}

/* Suspects run first and alone, so that a second death can have no other cause. */
static dg_status run_assignment(supervisor *self, dg_placement placement, bool suspects,
                                dg_error *error) {
  dg_assignment assignment = {.cases = self->cases,
                              .count = add_due_cases(self, 0, placement, suspects),
                              .placement = placement,
                              .alone = suspects,
                              .announce = announce,
                              .deliver = deliver,
                              .user = self};
  if (placement == DG_ONE_DEVICE && !suspects && goes_on_alone(self))
    assignment.count = add_due_cases(self, assignment.count, DG_ALONE_ON_DEVICE, false);
  if (self->resumed.machine_fell) assignment.careful_seconds = CAREFUL_SECONDS * dg_core_count();
  if (suspects) assignment.careful_seconds = INFINITY;
  return assignment.count ? dg_pool_run(self->pool, &assignment, error) : DG_OK;
}

/* Once each case has its result, the end of the budget is only one more limit on reruns. */
static dg_status excuse_budget(const supervisor *self, dg_status status, dg_error *error) {
  const dg_progress *progress = &self->recorder.progress;
  if (status != DG_UNEXPECTED || !self->pool->out_of_time || progress->done < progress->total)
    return status;
  error->message[0] = '\0';
  return DG_OK;
}

static void drop_convicts(supervisor *self) {
  dg_reruns *reruns = &self->recorder.reruns;
  size_t kept = 0;
  for (size_t i = 0; i < reruns->held.count; i++) {
    const dg_record *record = &reruns->held.items[i];
    if (dg_ids_get(&self->resumed.suspects, dg_id_hash(record->id)) >= MOST_DEATHS) continue;
    reruns->held.items[kept++] = *record;
  }
  reruns->held.count = kept;
}

static dg_status run_reruns(supervisor *self, double elapsed, dg_error *error) {
  const dg_supervision *supervision = self->supervision;
  dg_reruns *reruns = &self->recorder.reruns;
  drop_convicts(self);
  if (reruns->held.count == 0) return DG_OK;
  if (dg_ids_get(&self->resumed.suspects, DG_RERUNS_HASH) >= MOST_DEATHS) return DG_OK;
  DG_TRY(dg_journal_flush(supervision->journal, true, error));
  self->recorder.progress.stage = DG_RETRYING;
  const double seconds = fmax(RERUN_SECONDS, RERUN_SHARE * elapsed), ends = dg_now() + seconds;
  dg_reorder *reorder = &reruns->reorder;
  dg_status status = dg_reorder_sample(reorder, self->pool, seconds / 2, error);
  if (status == DG_OK) {
    status = dg_reruns_run(reruns, supervision, self->recorder.previous, self->run,
                           fmax(ends - dg_now(), seconds / 2), error);
  }
  if (status == DG_OK) status = dg_reorder_follow_up(reorder, self->pool, 2 * seconds, error);
  DG_TRY(excuse_budget(self, status, error));
  for (size_t i = 0; supervision->show_amended && i < reruns->amended.count; i++) {
    supervision->show_amended(supervision->user, &reruns->amended.items[i]);
  }
  /* Of two records of a case, the later holds. */
  for (size_t i = 0; i < reruns->amended.count; i++)
    DG_PUSH(&reorder->arena, &reorder->amended, reruns->amended.items[i]);
  return dg_journal_amend(supervision->journal, reorder->amended.items, reorder->amended.count,
                          error);
}

static bool starts_with_exclusive_case(const supervisor *self) {
  const dg_plan *plan = self->supervision->plan;
  int first = DG_PLACEMENT_COUNT;
  for (uint32_t i = 0; i < plan->count; i++) {
    if (is_due(self, i) && plan->cases[i].placement < first) first = plan->cases[i].placement;
  }
  return first == DG_EXCLUSIVE;
}

static void open_estimate(supervisor *self) {
  const dg_supervision *supervision = self->supervision;
  size_t count = 0;
  for (size_t at = 0; at < supervision->plan->count; at++) {
    if (is_due(self, supervision->order[at])) self->cases[count++] = supervision->order[at];
  }
  dg_estimate_open(&self->estimate, supervision->plan, self->cases, count, &self->recorder.arena);
}

static dg_status run_cases(supervisor *self, dg_error *error) {
  double began = dg_now();
  DG_TRY(self->supervision->hooks->prepare_pool(self->supervision, error));
  open_estimate(self);
  /* Even with nothing to run, an absent device is what the user must hear of. And only a
   * worker that opens the device can name the hardware. */
  const dg_progress *progress = &self->recorder.progress;
  if (progress->done == progress->total || starts_with_exclusive_case(self))
    DG_TRY(dg_pool_run(self->pool, &(dg_assignment){0}, error));
  for (int suspects = 1; suspects >= 0; suspects--) {
    for (int placement = 0; placement < DG_PLACEMENT_COUNT; placement++) {
      dg_status status = run_assignment(self, (dg_placement)placement, suspects, error);
      DG_TRY(excuse_budget(self, status, error));
    }
  }
  DG_TRY(dg_recorder_fill(&self->recorder, NULL, error));
  return run_reruns(self, dg_now() - began, error);
}

static dg_status open_folder(supervisor *self, dg_error *error) {
  const dg_supervision *supervision = self->supervision;
  const char *state = self->pool->state_folder;
  if (!supervision->resume || !dg_journal_earlier(supervision->journal)) dg_state_remove(state);
  DG_TRY(dg_recorder_open(&self->recorder, supervision, self->run, error));
  DG_TRY(dg_other_cases_write(supervision->folder, &supervision->plan->elsewhere,
                              self->run->selection.shards > 1, error));
  DG_TRY(dg_state_recover(state, supervision->plan, adopt, &self->recorder, &self->resumed, error));
  for (size_t i = 0; i < supervision->plan->count; i++) self->run->kept += self->recorder.done[i];
  convict(self);
  DG_TRY(dg_journal_flush(supervision->journal, true, error));
  return dg_state_begin(state, error);
}

static dg_status close_folder(supervisor *self, dg_status outcome, dg_error *error) {
  const dg_supervision *supervision = self->supervision;
  const dg_pool *pool = self->pool;
  /* For a device that never started there is nothing to say of each case. */
  if (outcome != DG_OK &&
      (pool->has_started || pool->out_of_time || self->recorder.progress.done)) {
    const char *reason = *pool->interrupted  ? "the run was interrupted"
                         : pool->out_of_time ? "the budget ran out"
                                             : "the run stopped";
    DG_TRY(dg_recorder_fill(&self->recorder, reason, error));
  }
  self->run->complete = outcome == DG_OK;
  DG_TRY(dg_journal_finish(supervision->journal, self->run, error));
  if (outcome == DG_OK || self->resumed.suspects.count == 0) {
    dg_state_remove(self->pool->state_folder);
  } else {
    dg_state_pause(self->pool->state_folder);
  }
  return DG_OK;
}

static dg_status supervise(supervisor *self, dg_error *error) {
  double began = dg_now();
  dg_status outcome = open_folder(self, error);
  bool opened = outcome == DG_OK;
  if (opened) outcome = run_cases(self, error);
  dg_pool_close(self->pool);
  /* After DG_SYSTEM the channels keep what the disk would not take. */
  if (!opened || outcome == DG_SYSTEM) return outcome;
  self->run->seconds += dg_now() - began;
  DG_TRY(close_folder(self, outcome, error));
  return outcome;
}

dg_status dg_supervise(const dg_supervision *supervision, dg_run *run, dg_error *error) {
  dg_arena arena = {0};
  supervisor *self = DG_NEW(&arena, supervisor, 1);
  self->supervision = supervision;
  self->run = run;
  self->cases = DG_NEW(&arena, uint32_t, supervision->plan->count);
  dg_pool *pool = self->pool = supervision->pool;
  pool->plan = supervision->plan;
  pool->state_folder = dg_arena_printf(&arena, "%s/" DG_STATE_FOLDER, supervision->folder);
  pool->greeted = greeted;
  pool->checkpoint = checkpoint;
  pool->user = self;
  dg_status status = supervise(self, error);
  dg_ids_free(&self->resumed.suspects);
  dg_recorder_free(&self->recorder);
  dg_arena_free(&arena);
  return status;
}
