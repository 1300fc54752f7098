/* What python/devgauge/_live/library.py calls. Requests and replies are JSON objects. */
#include "harness/upstream/session.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/process.h"
#include "base/system.h"
#include "decorators/decide.h"
#include "harness/ops/footprint.h"
#include "harness/ops/op_case.h"
#include "harness/plan/context.h"
#include "harness/python/job.h"
#include "harness/worker/worker.h"
#include "tools/live/cases.h"

/* The call in progress, in memory that a parent process reads if this one dies. */
typedef struct progress {
  dg_phase phase;
  dg_dtype dtype;
  uint64_t planned;
  char id[512], op[256], place[2048]; /* no id between calls */
} progress;

/* One at a time in a process. */
static struct {
  dg_context context;
  dg_table table;
  dg_run run;
  dg_live_cases cases;
  progress own, *progress;
  double began;
  int calls_in_step;
  int64_t usual_memory; /* after the first step since malloc last gave back what it kept; or 0 */
  dg_error error;
  char *reply;

  /* From "enter" to "leave". */
  dg_live_case *test;
  dg_profile profile; /* with the program's own choice of TF32 */
  dg_device device;
  dg_job job;
  dg_python_job python;
  dg_observation seen;
  dg_nan_source nan;
  double entered;
} live;

static const char *kept(const json_t *request, const char *key) {
  return dg_arena_strdup(&live.context.arena, dg_upstream_string(request, key));
}

static void *pointer_in(const json_t *request, const char *key) {
  /* NOLINTNEXTLINE(performance-no-int-to-ptr): Python knows it as a number */
  return (void *)(intptr_t)json_integer_value(json_object_get(request, key));
}

static json_t *as_number(const void *pointer) { return json_integer((intptr_t)pointer); }

static dg_status check_ops(const dg_strings *ops) {
  const dg_schemas *schemas = live.context.schemas;
  for (size_t i = 0; i < ops->count; i++) {
    const char *op = ops->items[i];
    if (strstr(op, "::") || dg_strings_contain(&schemas->bases, op)) continue;
    return DG_FAIL_UNKNOWN(&live.error, (dg_location){.file = "--on-cpu"}, "op", op,
                           schemas->bases.items, schemas->bases.count);
  }
  return DG_OK;
}

static dg_status open_session(json_t *request, json_t *reply) {
  dg_context *context = &live.context;
  const dg_strings layers = dg_upstream_strings(request, "layers", &context->arena);
  const dg_strings moved = dg_upstream_strings(request, "on_cpu", &context->arena);
  live.progress = pointer_in(request, "progress") ? pointer_in(request, "progress") : &live.own;
  if (live.progress != &live.own) dg_heap_share(); /* the process is the command's own */
  live.began = dg_now();
  DG_TRY(dg_context_open_registry(context, &layers, kept(request, "device"), &live.error));
  context->environment.cache = kept(request, "cache");
  context->environment.tables = dg_upstream_strings(request, "tables", &context->arena);
  DG_TRY(dg_context_open_schemas(context, &live.error));
  DG_TRY(check_ops(&moved));
  DG_TRY(dg_op_table_open(context->registry, context->schemas, &live.table, &live.error));
  live.cases = (dg_live_cases){
      .profile = context->profile,
      .policy = dg_policy_new(context->profile, context->schemas->torch_version),
      .run = &live.run,
      .folder = kept(request, "folder"),
  };
  dg_policy_allow_dangerous(live.cases.policy);
  json_object_set_new(reply, "profile", dg_profile_json(context->profile));
  return dg_journal_open(live.cases.folder, &live.cases.journal, &live.error);
}

/* Once the device has started. */
static dg_status begin(json_t *request, json_t *reply) {
  (void)reply;
  dg_arena *arena = &live.context.arena;
  const dg_profile *profile = live.context.profile;
  const dg_strings layers = dg_registry_given_layers(live.context.registry);
  const dg_strings words = dg_upstream_strings(request, "words", arena);
  live.run = (dg_run){
      .device = profile->name,
      .profile = dg_profile_json(profile),
      .hardware = kept(request, "hardware"),
      .torch_version = live.context.schemas->torch_version,
      .devgauge_version = DG_VERSION,
      .vendor_versions = dg_upstream_strings(request, "vendor_versions", arena),
      .tables = dg_context_table_identities(&live.context, arena),
      .fallback_detection = dg_fallback_detection(profile),
      .selection = {.depth = DG_STANDARD, .shard = 1, .shards = 1},
      .started = time(NULL),
  };
  DG_PUSH(arena, &live.run.selection.suites, DG_LIVE_SUITE);
  for (size_t i = 0; i < layers.count; i++) {
    DG_PUSH(arena, &live.run.rerun_options, "--registry");
    DG_PUSH(arena, &live.run.rerun_options, layers.items[i]);
  }
  for (size_t i = 0; i < words.count; i++) DG_PUSH(arena, &live.run.rerun_options, words.items[i]);
  live.device = (dg_device){
      .torch = dg_worker_bridge(), .profile = &live.profile, .phase = &live.progress->phase};
  return dg_journal_begin(live.cases.journal, &live.run, &live.error);
}

static dg_status enter_seen(dg_live_case *test, const char *place, const char *note,
                            json_t *reply) {
  dg_text news = {0};
  const dg_status status =
      dg_live_case_enter(&live.cases, test, &live.seen, place, note, &news, &live.error);
  dg_observation_clear(&live.seen);
  json_object_set_new(reply, "news", json_string(dg_text_string(&news)));
  json_object_set_new(reply, "closed", json_boolean(test->closed));
  dg_text_free(&news);
  return status;
}

static void find_obstacle(const dg_traced_call *call, const char *known) {
  dg_workspace space = {0};
  const double bytes = dg_footprint((double)call->elements, call->dtype, true);
  if (known || call->obstacle) {
    dg_observe(&live.seen, DG_SAW_NO_REFERENCE, "%s", known ? known : call->obstacle);
  } else if (!dg_footprint_claim(&space, &live.device, bytes)) {
    dg_observe(&live.seen, DG_SAW_NO_REFERENCE,
               "the host has too little memory for the reference: %s", space.error.message);
  }
  dg_workspace_free(&space);
}

/* An op outside ATen brings its `schema`, since no table need declare it. */
static bool know_schema(const json_t *request) {
  dg_schemas *schemas = live.context.schemas;
  dg_schema schema;
  if (!dg_upstream_string(request, "schema") ||
      dg_schemas_find(schemas, dg_upstream_string(request, "op")))
    return true;
  if (dg_schema_parse(kept(request, "schema"), (dg_location){0}, &live.context.arena, &schema,
                      &live.error) != DG_OK)
    return false;
  schema.cpu_kernel = dg_upstream_flag(request, "cpu_kernel");
  schemas->all.capacity = schemas->all.count; /* so that those that the rows point to stay put */
  dg_schemas_add(schemas, &schema);
  return true;
}

/* For a new signature, given as a line of a trace. */
static dg_status admit(json_t *request, json_t *reply) {
  dg_trace trace = {.prefix = DG_LIVE_SUITE};
  const dg_traced_call *call = NULL;
  const char *obstacle = dg_upstream_string(request, "obstacle");
  dg_observation_clear(&live.seen);
  if (!know_schema(request)) obstacle = "its schema cannot be read";
  dg_status status =
      dg_trace_add(&trace, json_incref(request), live.context.schemas, &call, &live.error);
  if (status == DG_OK) {
    dg_live_case *test = dg_live_case_add(&live.cases, call->id, call->op, call->dtype);
    if (!test->closed) find_obstacle(call, obstacle);
    test->closed |= live.seen.facts.saw != 0;
    json_object_set_new(reply, "case", as_number(test));
    json_object_set_new(reply, "closed", json_boolean(test->closed));
    if (live.seen.facts.saw)
      status = enter_seen(test, dg_upstream_string(request, "place"), NULL, reply);
  }
  dg_trace_free(&trace);
  return status;
}

/* Fresh pages for each copy of a large tensor would cost more than all else does, so malloc keeps
 * them. It gives them back after a step that needed none, or when fragments have made it grow. */
static dg_status end_step(json_t *request, json_t *reply) {
  enum { MOST_GROWTH_PERCENT = 4 };
  (void)request;
  (void)reply;
  const int64_t usual = live.usual_memory;
  const int64_t now = live.calls_in_step ? dg_process_bytes_resident() : 0;
  if (!usual) {
    live.usual_memory = now;
  } else if (!now || now > usual + usual / 100 * MOST_GROWTH_PERCENT) {
    dg_heap_release();
    live.usual_memory = 0;
  }
  live.calls_in_step = 0;
  return DG_OK;
}

/* Before a call. Gives the job through which Python reports it. */
static dg_status enter(json_t *request, json_t *reply) {
  enum { LONGEST_STEP = 4096 };
  progress *now = live.progress;
  if (live.calls_in_step == LONGEST_STEP) end_step(NULL, NULL);
  if (live.calls_in_step++ == 0) dg_heap_keep(-1);
  live.test = pointer_in(request, "case");
  live.profile = *live.context.profile;
  live.profile.tf32 |= dg_upstream_flag(request, "tf32");
  live.job = (dg_job){.id = live.test->test.id, .tolerance = live.test->disposition.tolerance};
  live.python = (dg_python_job){.device = &live.device, .job = &live.job, .seen = &live.seen};
  live.nan = DG_NAN_NONE;
  dg_observation_clear(&live.seen); /* of a call that was interrupted */
  live.entered = dg_now();
  now->phase = DG_PHASE_DEVICE;
  now->dtype = live.test->test.dtype;
  now->planned = live.cases.all.count;
  (void)snprintf(now->op, sizeof now->op, "%s", live.test->test.op);
  (void)snprintf(now->place, sizeof now->place, "%s", dg_upstream_string(request, "place"));
  (void)snprintf(now->id, sizeof now->id, "%s", live.test->test.id);
  json_object_set_new(reply, "job", as_number(&live.python));
  json_object_set_new(reply, "id", json_string(live.job.id));
  return DG_OK;
}

/* For an op's call, as made_call.h describes it. */
static dg_status judge(json_t *request, json_t *reply) {
  dg_made_call call = {.judge = {.device = &live.device, .tolerance = live.job.tolerance}};
  live.progress->phase = DG_PHASE_HOST;
  if (dg_made_call_read(&call, json_incref(request), live.context.schemas, &live.table,
                        &live.error) != DG_OK) {
    dg_observe(&live.seen, DG_SAW_HARNESS_FAIL, "%s", live.error.message);
  } else {
    dg_made_call_judge(&call, &live.seen);
    if (!live.cases.nan_made) live.nan = dg_made_call_nan(&call);
    if (dg_verdict_of(&live.seen, &live.profile) == DG_FAILED && dg_upstream_flag(request, "repro"))
      json_object_set_new(reply, "repro", dg_made_call_repro(&call, &live.seen));
  }
  dg_made_call_free(&call);
  return DG_OK;
}

/* After a call. `nan` is a dg_nan_source, from a caller that has looked for itself. */
static dg_status leave(json_t *request, json_t *reply) {
  const json_t *nan = json_object_get(request, "nan");
  const char *place = live.progress->place;
  live.progress->id[0] = '\0';
  live.test->seconds += dg_now() - live.entered;
  dg_text_free(&live.python.mismatch);
  dg_live_case_note_nan(&live.cases, live.test,
                        nan ? (dg_nan_source)json_integer_value(nan) : live.nan, place);
  return enter_seen(live.test, place, dg_upstream_string(request, "note"), reply);
}

static dg_status finish(json_t *request, json_t *reply) {
  dg_text news = {0};
  live.run.complete = dg_upstream_flag(request, "complete");
  live.run.seconds += dg_now() - live.began;
  const dg_status verdict = dg_live_cases_finish(&live.cases, &news, &live.error);
  json_object_set_new(reply, "news", json_string(dg_text_string(&news)));
  json_object_set_new(reply, "code", json_integer(verdict));
  dg_text_free(&news);
  return verdict == DG_UNEXPECTED || verdict == DG_EMPTY ? DG_OK : verdict;
}

/* In the parent, in place of "begin", once the program has died. `how` blames the call. */
static dg_status take_over(json_t *request, json_t *reply) {
  const progress *last = live.progress;
  dg_ids done = {0};
  DG_TRY(dg_run_read(live.cases.folder, &live.run, &live.error));
  const dg_status status =
      dg_journal_resume(live.cases.journal, &live.run, &done, NULL, NULL, &live.error);
  dg_ids_free(&done);
  if (live.run.planned < last->planned) live.run.planned = last->planned;
  const char *how = dg_upstream_string(request, "how");
  if (status != DG_OK || !last->id[0] || !how) return status;
  const unsigned where = last->phase == DG_PHASE_HOST ? DG_SAW_END_IN_REFERENCE : 0;
  dg_observe(&live.seen, DG_SAW_DEATH | where, "%s%s", how,
             where ? ", while the CPU computed the reference" : "");
  return enter_seen(dg_live_case_add(&live.cases, last->id, last->op, last->dtype), last->place,
                    NULL, reply);
}

static dg_status close_session(json_t *request, json_t *reply) {
  (void)request;
  (void)reply;
  if (live.calls_in_step || live.usual_memory) dg_heap_release();
  dg_journal_close(live.cases.journal);
  dg_policy_free(live.cases.policy);
  dg_live_cases_free(&live.cases);
  dg_observation_free(&live.seen);
  dg_run_free(&live.run);
  dg_table_free(&live.table);
  dg_context_close(&live.context);
  free(live.reply);
  memset(&live, 0, sizeof live);
  return DG_OK;
}

DG_API size_t dg_live_progress_size(void) { return sizeof(progress); }

/* `reply` is a JSON object, or the error's message, and is valid until the next call. */
DG_API dg_status dg_live_call(const char *verb, const char *request, const char **reply) {
  static const struct {
    const char *name;
    dg_status (*run)(json_t *request, json_t *reply);
  } VERBS[] = {{"open", open_session}, {"begin", begin},         {"admit", admit},
               {"enter", enter},       {"judge", judge},         {"leave", leave},
               {"finish", finish},     {"take_over", take_over}, {"close", close_session},
               {"end_step", end_step}};
  json_t *asked = json_loads(request, 0, NULL), *answered = json_object();
  dg_status status =
      DG_FAIL(&live.error, DG_BAD_INPUT, "the library cannot read the request %s", verb);
  for (size_t i = 0; asked && i < DG_COUNT(VERBS); i++) {
    if (dg_equal(VERBS[i].name, verb)) status = VERBS[i].run(asked, answered);
  }
  free(live.reply);
  live.reply = json_dumps(answered, JSON_COMPACT);
  json_decref(asked);
  json_decref(answered);
  *reply = status == DG_OK ? live.reply : live.error.message;
  return status;
}
