/* Registries for tests, written as YAML. */
#ifndef DG_TESTS_SUPPORT_PROFILES_H
#define DG_TESTS_SUPPORT_PROFILES_H

#include <stdlib.h>

#include "registry/registry.h"
#include "tests/support/unit.h"

static dg_arena arena;
static dg_error error;
static dg_registry *registry;

/* Loads the shipped registry under one or two layers, a.yaml and b.yaml. */
static inline dg_status load_layers(const char *first, const char *second) {
  dg_strings layers = {0};
  DG_PUSH(&arena, &layers, unit_file("a.yaml", first));
  if (second) DG_PUSH(&arena, &layers, unit_file("b.yaml", second));
  unsetenv("DEVGAUGE_REGISTRY");
  dg_registry_free(registry);
  return dg_registry_load(&layers, &registry, &error);
}

static inline const dg_profile *profile_in(const char *first, const char *second,
                                           const char *name) {
  const dg_profile *profile = NULL;
  ASSERT_OK(load_layers(first, second), error);
  ASSERT_OK(dg_registry_profile(registry, name, &profile, &error), error);
  return profile;
}

/* The words between spaces. */
static inline dg_strings words(const char *text) {
  dg_strings all = {0};
  for (text += strspn(text, " "); *text; text += strspn(text, " ")) {
    size_t length = strcspn(text, " ");
    DG_PUSH(&arena, &all, dg_arena_strndup(&arena, text, length));
    text += length;
  }
  return all;
}

static inline dg_dtypes dtypes_of(const char *text) {
  dg_strings names = words(text);
  dg_dtypes dtypes = 0;
  ASSERT_OK(dg_registry_dtypes(registry, &names, (dg_location){0}, &dtypes, &error), error);
  return dtypes;
}

#endif
