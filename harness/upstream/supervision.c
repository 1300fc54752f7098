/* Hands pytest's tests to the supervisor. The worker that collects them goes on to run them. */
#include <math.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "harness/plan/order.h"
#include "harness/supervise/resume.h"
#include "harness/supervise/supervisor.h"
#include "harness/upstream/session.h"

/* Every test goes to a worker, which alone can read its decorators. */
static const dg_disposition UNKNOWN_YET = {.action = DG_RUN};
/* The frames of pytest itself would fill a stack. */
static const char *const NOISE[] = {
    "/_pytest/",           "/pluggy/", "/_upstream/", "<frozen runpy>", "/devgauge/_worker.py",
    "Extension modules: ", NULL};
static const int SIGNALS[] = {SIGINT, SIGTERM, SIGHUP};
static const double MOST_BYTES = 1e18;

static volatile sig_atomic_t interrupted;

static void note_interruption(int number) { interrupted = number; }

/* Python's handlers cannot run while C has control. The reply names any signal, for Python to raise
 * again. */
static dg_status interruptibly(dg_upstream_verb *verb, dg_upstream *self, const json_t *request,
                               json_t *reply) {
  struct sigaction earlier[DG_COUNT(SIGNALS)];
  struct sigaction ours = {.sa_handler = note_interruption, .sa_flags = SA_RESTART};
  interrupted = 0;
  for (size_t i = 0; i < DG_COUNT(SIGNALS); i++) {
    sigaction(SIGNALS[i], NULL, &earlier[i]);
    if (earlier[i].sa_handler != SIG_IGN) sigaction(SIGNALS[i], &ours, NULL);
  }
  const dg_pool *pool = self->pool;
  dg_status status = verb(self, request, reply);
  if (status == DG_UNEXPECTED && pool->out_of_time)
    json_object_set_new(reply, "out_of_time", json_string(self->error.message));
  for (size_t i = 0; i < DG_COUNT(SIGNALS); i++) sigaction(SIGNALS[i], &earlier[i], NULL);
  json_object_set_new(reply, "signal", json_integer(interrupted));
  return status == DG_UNEXPECTED ? DG_OK : status;
}

static void echo(const char *bytes, size_t length) {
  fwrite(bytes, 1, length, stdout);
  fflush(stdout);
}

static double number(const json_t *request, const char *key) {
  return json_number_value(json_object_get(request, key));
}

static const char *state_folder(dg_upstream *self) {
  return dg_arena_printf(&self->arena, "%s/" DG_STATE_FOLDER, self->folder);
}

dg_status dg_upstream_open_pool(dg_upstream *self, const json_t *request, json_t *reply) {
  (void)reply;
  /* Apart from the channels that a killed run has left, which are read only once there is a plan.
   */
  self->collection_folder = dg_arena_printf(&self->arena, "%s/collection", state_folder(self));
  dg_pool *pool = self->pool = DG_NEW(&self->arena, dg_pool, 1);
  pool->state_folder = self->collection_folder;
  pool->jobs = (int)number(request, "jobs");
  pool->timeout = number(request, "timeout");
  pool->most_growth = (int64_t)fmax(1, fmin(number(request, "memory"), MOST_BYTES));
  if (number(request, "budget") > 0) pool->budget_ends = self->began + number(request, "budget");
  pool->death_seconds = number(request, "death_seconds");
  pool->stepwise = pool->recovers_after_any_loss = true;
  pool->interrupted = &interrupted;
  pool->echo = dg_upstream_flag(request, "echo") ? echo : NULL;
  DG_TRY(dg_folder_make(pool->state_folder, &self->error));
  dg_worker_program program = {
      .python = dg_arena_strdup(&self->arena, dg_upstream_string(request, "python")),
      .module = "devgauge._upstream.worker",
      .words = dg_upstream_strings(request, "words", &self->arena),
      .noise = NOISE};
  return dg_device_set_open(&pool->device_set, self->profile, program, &self->error);
}

/* One worker sees every device, as plain pytest does. */
static dg_placement usual_placement(const dg_upstream *self) {
  return self->pool->jobs > 1 ? DG_ONE_DEVICE : DG_ALL_DEVICES;
}

static void note_loss(void *user, dg_result *result, uint32_t previous) {
  (void)previous;
  const dg_observation *seen = &result->seen;
  if (!(seen->facts.saw & (DG_SAW_DEATH | DG_SAW_HANG | DG_SAW_HARNESS_FAIL))) return;
  json_t *description = result->description ? json_loads(result->description, 0, NULL) : NULL;
  json_object_set_new(
      user, "lost",
      json_pack("{sO? ss ss}", "file", json_object_get(description, "file"), "reason",
                dg_text_string(&seen->reason), "detail", dg_text_string(&seen->detail)));
  json_decref(description);
}

static dg_status collect(dg_upstream *self, const json_t *request, json_t *reply) {
  (void)request;
  static const uint32_t only = 0;
  static dg_planned job = {.id = "collect", .disposition = &UNKNOWN_YET, .cost = 1};
  static const dg_plan plan = {.cases = &job, .count = 1};
  dg_pool *pool = self->pool;
  dg_assignment assignment = {.cases = &only,
                              .count = 1,
                              .placement = usual_placement(self),
                              .alone = true,
                              .keeps_workers = true,
                              .deliver = note_loss,
                              .user = reply};
  pool->plan = &plan;
  double began = dg_now();
  DG_TRY(dg_pool_run(pool, &assignment, &self->error));
  pool->load_seconds = dg_now() - began - pool->start_seconds;
  return DG_OK;
}

dg_status dg_upstream_collect(dg_upstream *self, const json_t *request, json_t *reply) {
  return interruptibly(collect, self, request, reply);
}

/* Each test is [id, op, node, joined, exclusive]. */
static void read_plan(dg_upstream *self, const json_t *tests) {
  dg_plan *plan = &self->plan;
  plan->count = json_array_size(tests);
  plan->cases = DG_NEW(&self->arena, dg_planned, plan->count);
  self->nodes = DG_NEW(&self->arena, const char *, plan->count);
  for (size_t i = 0; i < plan->count; i++) {
    const json_t *test = json_array_get(tests, i);
    self->nodes[i] = json_string_value(json_array_get(test, 2));
    plan->cases[i] = (dg_planned){
        .id = json_string_value(json_array_get(test, 0)),
        .suite = DG_UPSTREAM_SUITE,
        .op = json_string_value(json_array_get(test, 1)),
        .disposition = &UNKNOWN_YET,
        .cost = 1,
        .joined = json_is_true(json_array_get(test, 3)),
        .placement = json_is_true(json_array_get(test, 4)) ? DG_EXCLUSIVE : usual_placement(self)};
  }
}

/* The listener answers whether the run is to go on. */
static void tell(dg_upstream *self, const char *kind, json_t *event) {
  json_object_set_new(event, "event", json_string(kind));
  if (!dg_upstream_tell(self, event)) self->pool->stops = true;
}

static dg_status prepare_pool(const dg_supervision *supervision, dg_error *error) {
  (void)error;
  dg_pool_move_channels(supervision->pool);
  return DG_OK;
}

static void add_pair_command(const dg_supervision *supervision, const dg_run *run, uint32_t first,
                             uint32_t second, dg_text *command) {
  const dg_upstream *self = supervision->user;
  dg_run_rerun_command(run, &(dg_record){.node = self->nodes[first]}, command);
  dg_text_add(command, " ");
  dg_text_add_shell_word(command, self->nodes[second]);
}

static dg_record conclude(const dg_supervision *supervision, dg_result *result, dg_arena *arena) {
  dg_upstream *self = supervision->user;
  json_t *verdict = json_object();
  dg_record record = dg_upstream_conclude(self, result, arena, verdict);
  if (record.status != DG_NOT_RUN) tell(self, "result", json_incref(verdict));
  json_decref(verdict);
  /* A worker gives not_run when it has found that the run cannot go on. */
  self->pool->stops |= record.status == DG_NOT_RUN;
  return record;
}

static void show_start(void *user, uint32_t index) {
  dg_upstream *self = user;
  tell(self, "start", json_pack("{ss}", "id", self->plan.cases[index].id));
}

static void show(dg_upstream *self, const char *kind, const dg_record *record) {
  json_t *verdict = json_object();
  dg_upstream_verdict(self, record, verdict);
  tell(self, kind, verdict);
}

static void show_kept(void *user, const dg_record *record) { show(user, "kept", record); }

static void show_amended(void *user, const dg_record *record) { show(user, "amended", record); }

static dg_status supervise(dg_upstream *self, const json_t *request, json_t *reply) {
  (void)reply;
  read_plan(self, json_object_get(request, "tests"));
  dg_context context = {.profile = self->profile};
  static const dg_case_hooks hooks = {prepare_pool, conclude, add_pair_command};
  dg_supervision supervision = {
      .hooks = &hooks,
      .context = &context,
      .plan = &self->plan,
      .order = dg_order_as_given(&self->plan, (dg_strings){0}, &self->arena),
      .folder = self->folder,
      .journal = self->journal,
      .resume = self->resumes,
      .baseline = self->has_baseline ? &self->baseline : NULL,
      .pool = self->pool,
      .show_start = show_start,
      .show_kept = show_kept,
      .show_amended = show_amended,
      .user = self};
  self->run.seconds = dg_now() - self->began;
  dg_status status = dg_supervise(&supervision, &self->run, &self->error);
  self->pool = NULL;
  self->was_supervised = true;
  self->is_refused = status == DG_BAD_INPUT || status == DG_SYSTEM;
  return status;
}

dg_status dg_upstream_supervise(dg_upstream *self, const json_t *request, json_t *reply) {
  return interruptibly(supervise, self, request, reply);
}

void dg_upstream_close_pool(dg_upstream *self) {
  if (self->pool) {
    dg_error ignored;
    self->pool->stops = true;
    /* Lets a worker that has only collected leave by itself. */
    dg_status stopped = dg_pool_run(self->pool, &(dg_assignment){0}, &ignored);
    (void)stopped;
    dg_pool_close(self->pool);
    self->pool = NULL;
  }
  if (!self->collection_folder) return;
  rmdir(self->collection_folder);
  rmdir(state_folder(self));
}
