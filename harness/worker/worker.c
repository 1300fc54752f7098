#include "harness/worker/worker.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "harness/plan/context.h"
#include "harness/worker/health_check.h"
#include "harness/worker/loop.h"
#include "opinfo/user_table.h"
#include "reports/run.h"

static struct {
  dg_run run;
  dg_context context;
  char *profile, *tables;
  bool wanted[DG_MOST_SOURCES];
  const dg_bridge *torch;
  dg_worker_state state;
  dg_error error;
} worker;

static const char *reason(dg_status status) {
  return status == DG_OK ? NULL : worker.error.message;
}

static dg_strings values_of(const char *key, const char *const *words, int count) {
  dg_arena *arena = &worker.context.arena;
  dg_strings values = {0};
  for (int i = 0; i < count; i++) {
    if (!dg_starts_with(words[i], key)) continue;
    DG_PUSH(arena, &values, dg_arena_strdup(arena, words[i] + strlen(key)));
  }
  return values;
}

static dg_status open_run(const char *const *words, int count, dg_error *error) {
  dg_context *context = &worker.context;
  dg_strings folder = values_of("folder=", words, count);
  dg_strings cache = values_of("cache=", words, count);
  dg_strings layers = values_of("registry=", words, count);
  dg_strings sources = values_of("source=", words, count);
  if (folder.count != 1 || cache.count != 1) {
    return DG_FAIL(error, DG_BAD_INPUT, "only `devgauge run` starts a worker");
  }
  for (size_t i = 0; i < sources.count; i++) {
    worker.wanted[strtoul(sources.items[i], NULL, 10) % DG_MOST_SOURCES] = true;
  }
  DG_TRY(dg_run_read(folder.items[0], &worker.run, error));
  DG_TRY(dg_context_open_registry(context, &layers, worker.run.device, error));
  /* A profile edited during the run must not change what a later worker tests. */
  json_t *profile = dg_profile_json(context->profile);
  bool same = json_equal(profile, worker.run.profile);
  worker.profile = json_dumps(profile, JSON_ENSURE_ASCII);
  json_decref(profile);
  if (!same) return DG_FAIL(error, DG_BAD_INPUT, "its profile has changed since the run began");
  context->selection = worker.run.selection;
  context->environment.rerun_options = worker.run.rerun_options;
  context->environment.precedents = dg_arena_printf(
      &context->arena, "%s/" DG_STATE_FOLDER "/" DG_PRECEDENTS_FILE, folder.items[0]);
  context->environment.cache = cache.items[0];
  context->environment.test_libraries = values_of("tests=", words, count);
  context->environment.tables = values_of("table=", words, count);
  DG_TRY(dg_context_open_schemas(context, error));
  const dg_strings tables = dg_context_table_identities(context, &context->arena);
  for (size_t i = 0; i < tables.count; i++) {
    if (dg_strings_contain(&worker.run.tables, tables.items[i])) continue;
    return DG_FAIL(error, DG_BAD_INPUT, "the table %s has changed since the run began",
                   context->schemas->tables.items[i]->path);
  }
  json_t *described = dg_user_tables_json(context->schemas);
  worker.tables = json_dumps(described, JSON_ENSURE_ASCII);
  json_decref(described);
  return worker.tables ? DG_OK : DG_FAIL(error, DG_BAD_INPUT, "a table's path is not UTF-8");
}

const char *dg_worker_open(const char *const *words, int count) {
  /* So that what a kernel printed is seen when it then crashes. */
  setvbuf(stdout, NULL, _IOLBF, 0);
  return reason(open_run(words, count, &worker.error));
}

const char *dg_worker_profile(void) { return worker.profile; }

const char *dg_worker_tables(void) { return worker.tables ? worker.tables : "[]"; }

static dg_status load_bridge(const char *cache, dg_error *error) {
  const char *path = dg_arena_printf(&worker.context.arena, "%s/bridge.so", cache);
  void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  const dg_bridge *(*get)(void) = NULL;
  if (library) *(void **)&get = dlsym(library, "dg_bridge_get");
  if (!get) return DG_FAIL(error, DG_UNAVAILABLE, "cannot load the bridge: %s", dlerror());
  worker.torch = get();
  if (worker.torch->version == DG_BRIDGE_VERSION) return DG_OK;
  return DG_FAIL(error, DG_UNAVAILABLE, "%s is from another version of devgauge", path);
}

const char *dg_worker_load_bridge(const char *cache) {
  return reason(load_bridge(cache, &worker.error));
}

const dg_bridge *dg_worker_bridge(void) { return worker.torch; }

static dg_status prepare(dg_error *error) {
  DG_TRY(load_bridge(worker.context.environment.cache, error));
  const dg_source *const *sources = dg_sources();
  for (size_t i = 0; sources[i]; i++) {
    if (!worker.wanted[i]) continue;
    worker.state.sources[i] = sources[i];
    DG_TRY(sources[i]->open(&worker.context.environment, &worker.state.states[i], error));
  }
  return DG_OK;
}

const char *dg_worker_prepare(void) { return reason(prepare(&worker.error)); }

void dg_worker_adopt(const dg_profile *profile, const dg_source *source, void *state) {
  worker.context.profile = profile;
  worker.state.sources[0] = source;
  worker.state.states[0] = state;
}

const char *dg_worker_attach(int channel_file) {
  dg_worker_state *state = &worker.state;
  state->channel = dg_channel_map(channel_file);
  if (!state->channel) return strerror(errno);
  state->nonce = state->channel->nonce;
  state->options = state->channel->options;
  state->profile = worker.context.profile;
  return NULL;
}

int dg_worker_threads(void) { return worker.state.options.threads; }

bool dg_worker_is_exclusive(void) { return worker.state.options.exclusive; }

const char *dg_worker_start(const char *device, const dg_device_hooks *hooks) {
  if (worker.torch->start(device, hooks, &worker.error) != DG_CALL_OK) return worker.error.message;
  return reason(dg_health_start(worker.torch, &worker.state.torch, &worker.error));
}

void dg_worker_set_error(dg_error *error, const char *message) {
  dg_error_set(error, "%s", message);
}

const char *dg_worker_stand_by(int wakeup) {
  if (!worker.state.options.spare) return NULL;
  while (!worker.state.channel->called) {
    if (!dg_await_wake_up(wakeup)) return "it was not needed";
  }
  return dg_health_check(&worker.error) ? NULL : worker.error.message;
}

void dg_worker_greet(int wakeup, const char *json) {
  dg_channel_put_greeting(worker.state.channel, json);
  dg_wake_up(wakeup);
}

void dg_worker_serve(int wakeup) {
  dg_serve_batches(&worker.state, wakeup);
  const dg_source *const *sources = dg_sources();
  for (size_t i = 0; sources[i]; i++) {
    if (worker.wanted[i]) sources[i]->close(worker.state.states[i]);
  }
  fflush(NULL);
}

void dg_worker_retire(void) { dg_stop_serving(); }
