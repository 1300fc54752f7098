#include "harness/supervise/supervisor.h"

#include <math.h>
#include <time.h>
#include <unistd.h>

#include "harness/cache.h"
#include "harness/device/verdict.h"
#include "harness/supervise/ledger.h"
#include "harness/supervise/salvage.h"

/* A case that was in flight this often when the whole run died is not run again. */
enum { MOST_DEATHS = 2 };
/* For each core: more work than can have been lost when the machine fell. */
static const double CAREFUL_SECONDS = 1.5;
/* Retrials may take this long, or this share of the run if that is more. */
static const double RETRIAL_SECONDS = 8, RETRIAL_SHARE = 0.1;

typedef struct supervisor {
  const dg_supervision *supervision;
  dg_run *run;
  dg_ledger ledger;
  dg_salvage salvage;
  dg_crew crew;
  uint32_t *cases; /* room for any shift's */
  dg_arena *arena;
} supervisor;

void dg_run_describe(dg_run *run, const dg_context *context, const dg_plan *plan) {
  const dg_profile *profile = context->profile;
  run->device = profile->name;
  run->profile = dg_profile_json(profile);
  run->torch_version = context->schemas->torch_version;
  run->devgauge_version = DG_VERSION;
  run->fallback_detection = dg_fallback_detection(profile);
  run->selection = context->selection;
  run->started = time(NULL);
  run->planned = plan->count;
  run->plan_digest = plan->digest;
}

static dg_strings worker_words(const dg_supervision *supervision, dg_arena *arena) {
  const dg_environment *environment = &supervision->context->environment;
  dg_strings words = {0};
  DG_PUSH(arena, &words, dg_arena_printf(arena, "folder=%s", supervision->folder));
  DG_PUSH(arena, &words, dg_arena_printf(arena, "cache=%s", environment->cache));
  const dg_strings *layers = dg_registry_layers(environment->registry);
  for (size_t i = 0; i < layers->count; i++) {
    DG_PUSH(arena, &words, dg_arena_printf(arena, "registry=%s", layers->items[i]));
  }
  for (size_t i = 0; i < environment->test_libraries.count; i++) {
    DG_PUSH(arena, &words,
            dg_arena_printf(arena, "tests=%s", environment->test_libraries.items[i]));
  }
  bool wanted[DG_MOST_SOURCES] = {0};
  for (size_t i = 0; i < supervision->plan->count; i++) {
    wanted[supervision->plan->cases[i].source] = true;
  }
  for (int i = 0; i < DG_MOST_SOURCES; i++) {
    if (wanted[i]) DG_PUSH(arena, &words, dg_arena_printf(arena, "source=%d", i));
  }
  return words;
}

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
  if (self->ledger.progress.stage == DG_STARTING) self->ledger.progress.stage = DG_RUNNING;
  return dg_run_write(run, self->supervision->folder, error);
}

static dg_status checkpoint(void *user, bool durable, dg_error *error) {
  const supervisor *self = user;
  const dg_supervision *supervision = self->supervision;
  DG_TRY(dg_journal_flush(supervision->journal, durable, error));
  supervision->show_progress(supervision->user, &self->ledger.progress);
  return DG_OK;
}

static void deliver(void *user, dg_result *result, uint32_t previous) {
  dg_ledger_enter(user, result, previous);
}

static void adopt(void *user, dg_result *result) {
  dg_ledger *ledger = user;
  dg_ledger_enter(ledger, result, ledger->previous[result->index]);
}

static int deaths_in(const supervisor *self, uint32_t index) {
  const dg_ids *suspects = &self->salvage.suspects;
  if (suspects->count == 0) return 0;
  int deaths = dg_ids_get(suspects, dg_id_hash(self->supervision->plan->cases[index].id));
  return deaths < 0 ? 0 : deaths;
}

static void convict(supervisor *self) {
  for (uint32_t i = 0; i < self->supervision->plan->count; i++) {
    if (deaths_in(self, i) < MOST_DEATHS) continue;
    dg_result result = {.index = i, .outcome.verdict = DG_CRASH};
    dg_text_add(&result.outcome.reason,
                "the whole run died twice while this case was running, so it was not run again");
    dg_ledger_enter(&self->ledger, &result, DG_NO_CASE);
    dg_outcome_free(&result.outcome);
  }
}

/* Suspects run first and alone, so that a second death can have no other cause. */
static dg_status run_shift(supervisor *self, dg_placement placement, bool suspects,
                           dg_error *error) {
  const dg_plan *plan = self->supervision->plan;
  dg_shift shift = {.cases = self->cases,
                    .placement = placement,
                    .alone = suspects,
                    .deliver = deliver,
                    .user = &self->ledger};
  for (uint32_t i = 0; i < plan->count; i++) {
    const dg_planned *test = &plan->cases[i];
    if (self->ledger.done[i] || test->placement != placement || !dg_fate_runs(test->fate)) continue;
    if (!suspects || deaths_in(self, i)) self->cases[shift.count++] = i;
  }
  if (self->salvage.machine_fell) shift.careful_seconds = CAREFUL_SECONDS * dg_core_count();
  if (suspects) shift.careful_seconds = INFINITY;
  return shift.count ? dg_crew_run(&self->crew, &shift, error) : DG_OK;
}

static void drop_convicts(supervisor *self) {
  dg_retrials *retrials = &self->ledger.retrials;
  size_t kept = 0;
  for (size_t i = 0; i < retrials->held.count; i++) {
    const dg_record *record = &retrials->held.items[i];
    if (dg_ids_get(&self->salvage.suspects, dg_id_hash(record->id)) >= MOST_DEATHS) continue;
    retrials->held.items[kept++] = *record;
  }
  retrials->held.count = kept;
}

static dg_status run_retrials(supervisor *self, double elapsed, dg_error *error) {
  const dg_supervision *supervision = self->supervision;
  dg_retrials *retrials = &self->ledger.retrials;
  drop_convicts(self);
  if (retrials->held.count == 0) return DG_OK;
  if (dg_ids_get(&self->salvage.suspects, DG_RETRIALS_HASH) >= MOST_DEATHS) return DG_OK;
  DG_TRY(dg_journal_flush(supervision->journal, true, error));
  self->ledger.progress.stage = DG_RETRYING;
  DG_TRY(dg_retrials_run(retrials, &self->crew, self->ledger.previous, self->run,
                         fmax(RETRIAL_SECONDS, RETRIAL_SHARE * elapsed), error));
  for (size_t i = 0; i < retrials->amended.count; i++) {
    supervision->show_failure(supervision->user, &retrials->amended.items[i]);
  }
  return dg_journal_amend(supervision->journal, retrials->amended.items, retrials->amended.count,
                          error);
}

static dg_status run_cases(supervisor *self, dg_error *error) {
  const dg_supervision *supervision = self->supervision;
  const char *cache = supervision->context->environment.cache;
  double began = dg_now();
  /* Here and not in a worker, so that compiling is seen and counts against no time limit. */
  if (access(dg_arena_printf(self->arena, "%s/bridge.so", cache), R_OK) != 0) {
    DG_TRY(dg_cache_fill("bridge", self->arena, &cache, error));
  }
  DG_TRY(dg_fleet_open(&self->crew.fleet, supervision->context->profile,
                       worker_words(supervision, self->arena), error));
  /* Even with nothing to run, an absent device is what the user must hear of. */
  if (self->ledger.progress.total == 0) DG_TRY(dg_crew_run(&self->crew, &(dg_shift){0}, error));
  for (int suspects = 1; suspects >= 0; suspects--) {
    for (int placement = 0; placement < DG_PLACEMENT_COUNT; placement++) {
      DG_TRY(run_shift(self, (dg_placement)placement, suspects, error));
    }
  }
  DG_TRY(dg_ledger_fill(&self->ledger, NULL, error));
  return run_retrials(self, dg_now() - began, error);
}

static dg_status open_folder(supervisor *self, dg_error *error) {
  const dg_supervision *supervision = self->supervision;
  const char *state = self->crew.state_folder;
  if (!supervision->resume || !dg_journal_earlier(supervision->journal)) dg_state_remove(state);
  DG_TRY(dg_ledger_open(&self->ledger, supervision, self->run, error));
  DG_TRY(dg_other_cases_write(supervision->folder, &supervision->plan->elsewhere,
                              self->run->selection.shards > 1, error));
  DG_TRY(dg_state_salvage(state, supervision->plan, adopt, &self->ledger, &self->salvage, error));
  convict(self);
  DG_TRY(dg_journal_flush(supervision->journal, true, error));
  return dg_state_begin(state, error);
}

static dg_status close_folder(supervisor *self, dg_status outcome, dg_error *error) {
  const dg_supervision *supervision = self->supervision;
  /* For a device that never started there is nothing to say of each case. */
  if (outcome != DG_OK && (self->crew.has_started || self->ledger.progress.done)) {
    const char *reason = *supervision->interrupted ? "the run was interrupted" : "the run stopped";
    DG_TRY(dg_ledger_fill(&self->ledger, reason, error));
  }
  self->run->complete = outcome == DG_OK;
  DG_TRY(dg_journal_finish(supervision->journal, self->run, error));
  if (outcome == DG_OK || self->salvage.suspects.count == 0) {
    dg_state_remove(self->crew.state_folder);
  } else {
    dg_state_pause(self->crew.state_folder);
  }
  return DG_OK;
}

static dg_status supervise(supervisor *self, dg_error *error) {
  double began = dg_now();
  DG_TRY(open_folder(self, error));
  dg_status outcome = run_cases(self, error);
  dg_crew_close(&self->crew);
  if (outcome == DG_SYSTEM) return outcome; /* the boards keep what the disk would not take */
  self->run->seconds += dg_now() - began;
  DG_TRY(close_folder(self, outcome, error));
  return outcome;
}

dg_status dg_supervise(const dg_supervision *supervision, dg_run *run, dg_error *error) {
  dg_arena arena = {0};
  supervisor *self = DG_NEW(&arena, supervisor, 1);
  self->supervision = supervision;
  self->run = run;
  self->arena = &arena;
  self->cases = DG_NEW(&arena, uint32_t, supervision->plan->count);
  dg_crew *crew = &self->crew;
  crew->plan = supervision->plan;
  crew->state_folder = dg_arena_printf(&arena, "%s/" DG_STATE_FOLDER, supervision->folder);
  crew->jobs = supervision->jobs;
  crew->timeout = supervision->timeout;
  crew->interrupted = supervision->interrupted;
  crew->echo = supervision->echo;
  crew->greeted = greeted;
  crew->checkpoint = checkpoint;
  crew->user = self;
  dg_status status = supervise(self, error);
  dg_ids_free(&self->salvage.suspects);
  dg_ledger_free(&self->ledger);
  dg_arena_free(&arena);
  return status;
}
