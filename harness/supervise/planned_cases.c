#include "harness/supervise/planned_cases.h"

#include <time.h>
#include <unistd.h>

#include "decorators/decide.h"
#include "harness/cache.h"
#include "harness/supervise/crash_site.h"

void dg_run_describe(dg_run *run, const dg_context *context, const dg_plan *plan) {
  const dg_profile *profile = context->profile;
  run->device = profile->name;
  run->profile = dg_profile_json(profile);
  run->torch_version = context->schemas->torch_version;
  run->devgauge_version = DG_VERSION;
  run->fallback_detection = dg_fallback_detection(profile);
  run->selection = context->selection;
  run->tables = dg_context_table_identities(context, &run->arena);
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
  for (size_t i = 0; i < environment->tables.count; i++)
    DG_PUSH(arena, &words, dg_arena_printf(arena, "table=%s", environment->tables.items[i]));
  bool wanted[DG_MOST_SOURCES] = {0};
  for (size_t i = 0; i < supervision->plan->count; i++) {
    wanted[supervision->plan->cases[i].source] = true;
  }
  for (int i = 0; i < DG_MOST_SOURCES; i++) {
    if (wanted[i]) DG_PUSH(arena, &words, dg_arena_printf(arena, "source=%d", i));
  }
  return words;
}

static dg_status open_devices(const dg_supervision *supervision, dg_error *error) {
  dg_device_set *device_set = &supervision->pool->device_set;
  dg_arena *arena = &device_set->arena;
  const char *cache = supervision->context->environment.cache;
  /* Here and not in a worker, so that compiling is seen and counts against no time limit. */
  if (access(dg_arena_printf(arena, "%s/bridge.so", cache), R_OK) != 0) {
    DG_TRY(dg_cache_fill("bridge", arena, &cache, error));
  }
  dg_worker_program program = {.module = "devgauge._worker",
                               .words = worker_words(supervision, arena)};
  return dg_device_set_open(device_set, supervision->context->profile, program, error);
}

static dg_record conclude(const dg_supervision *supervision, dg_result *result, dg_arena *arena) {
  const dg_planned *test = &supervision->plan->cases[result->index];
  dg_record record = {.id = test->id,
                      .suite = test->suite,
                      .op = test->op,
                      .dtype = (dg_dtype)test->dtype,
                      .backend = test->backend ? test->backend->name : NULL,
                      .seconds = result->seconds};
  dg_blame_crash_site(supervision->context->schemas, test->op, &result->seen);
  dg_decide(&result->seen, test->disposition, supervision->context->profile, arena, &record);
  return record;
}

static void add_pair_command(const dg_supervision *supervision, const dg_run *run, uint32_t first,
                             uint32_t second, dg_text *command) {
  const dg_planned *cases = supervision->plan->cases;
  dg_run_rerun_command(run, &(dg_record){.id = cases[first].id}, command);
  dg_text_add(command, " --jobs 1 --in-order --case ");
  dg_text_add_shell_word(command, cases[second].id);
}

const dg_case_hooks dg_planned_cases = {open_devices, conclude, add_pair_command};
