/* libFuzzer target: any bytes, as a registry layer, load or are refused; what loads can be used. */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "decorators/decide.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

static void use_profile(const dg_profile *profile, dg_arena *arena) {
  json_decref(dg_profile_json(profile));
  dg_policy *policy = dg_policy_new(profile, "2.12.0");
  dg_case test = {.id = "core/sort/float16/ties", .suite = "core", .op = "sort"};
  test.dtype = DG_FLOAT16;
  dg_disposition disposition = dg_disposition_of(policy, &test);
  dg_observation seen = {.facts.checks = 1};
  dg_observe(&seen, DG_SAW_MISMATCH, "the result is wrong");
  dg_record record = {0};
  dg_decide(&seen, &disposition, profile, arena, &record);
  dg_backends backends = {0};
  dg_policy_backends(policy, &test, arena, &backends);
  dg_observation_free(&seen);
  dg_policy_free(policy);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
  int file = memfd_create("layer", 0);
  if (file < 0 || write(file, bytes, length) != (ssize_t)length) abort();
  dg_arena arena = {0};
  dg_strings layers = {0};
  DG_PUSH(&arena, &layers, dg_arena_printf(&arena, "/dev/fd/%d", file));
  dg_registry *registry = NULL;
  dg_error error = {0};
  dg_status status = dg_registry_load(&layers, &registry, &error);
  if (status != DG_OK && (status != DG_BAD_INPUT || !error.message[0])) abort();
  for (size_t i = 0; registry && i < dg_registry_names(registry)->count; i++) {
    const dg_profile *profile = NULL;
    const char *name = dg_registry_names(registry)->items[i];
    if (dg_registry_profile(registry, name, &profile, &error) != DG_OK) abort();
    use_profile(profile, &arena);
  }
  dg_registry_free(registry);
  dg_arena_free(&arena);
  close(file);
  return 0;
}
