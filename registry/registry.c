/* Gathers each profile's parts from the files, and resolves `extends`. */
#include "registry/registry.h"

#include <stdlib.h>
#include <string.h>

#include "base/map.h"
#include "base/text.h"
#include "registry/dictionary.h"
#include "registry/layers.h"
#include "registry/profile.h"
#include "registry/rules.h"

enum {
  MOST_PROFILES = 1000,
  MOST_ANCESTORS = 32,
  MOST_ENTRIES = 4000000, /* rules and dictionary entries, counted in each profile that has them */
};

/* The profile that all others extend in the end. */
static const char root_name[] = "defaults";

/* What one file says of a profile. */
typedef struct part {
  const dg_yaml *keys;
  size_t layer;
  dg_rules rules;
} part;

typedef struct definition {
  DG_LIST_OF(part) parts;
  dg_nodes dtypes;
  const dg_yaml *extends;
  bool abstract;
  dg_profile profile;
  dg_rules rules;
  dg_dtype_dictionary dictionary;
} definition;

/* A profile, then its ancestors. */
typedef struct chain {
  const definition *items[MOST_ANCESTORS + 1];
  size_t count;
} chain;

struct dg_registry {
  dg_arena arena;
  dg_layers layers;
  dg_vocabulary words;
  dg_map definitions;
  dg_strings declared, runnable;
  size_t entries;
};

static definition *find(const dg_registry *registry, const char *name) {
  return dg_map_get(&registry->definitions, name);
}

static dg_status unknown_device(const dg_registry *registry, const dg_yaml *name, dg_error *error) {
  return DG_FAIL_UNKNOWN(error, name->at, "device", name->text, registry->declared.items,
                         registry->declared.count);
}

static dg_status declare(dg_registry *registry, const dg_reading *reading, const dg_yaml *key,
                         definition **made) {
  const char *name = NULL;
  DG_TRY(dg_read_name(reading, key, ".-", "a device's name of letters, digits and _.-", &name));
  *made = find(registry, name);
  if (*made) return DG_OK;
  if (registry->declared.count == MOST_PROFILES) {
    return DG_FAIL_AT(reading->error, key->at, "more than %d profiles", MOST_PROFILES);
  }
  *made = DG_NEW(reading->arena, definition, 1);
  (*made)->profile = (dg_profile){.name = name, .at = key->at};
  dg_map_put(&registry->definitions, name, *made);
  DG_PUSH(reading->arena, &registry->declared, name);
  return DG_OK;
}

static dg_status add_part(const dg_reading *reading, const dg_yaml *keys, size_t layer,
                          definition *to) {
  DG_TRY(dg_profile_check_keys(keys, reading->error));
  const dg_yaml *extends = dg_yaml_get(keys, "extends");
  if (dg_is_given(extends)) {
    if (!extends->text) return dg_yaml_expected(extends, "one profile's name", reading->error);
    to->extends = extends;
  }
  const dg_yaml *abstract = dg_yaml_get(keys, "abstract");
  if (dg_is_given(abstract)) DG_TRY(dg_yaml_bool(abstract, &to->abstract, reading->error));
  part added = {.keys = keys, .layer = layer};
  DG_TRY(dg_read_rules(reading, dg_yaml_get(keys, "rules"), &added.rules));
  DG_PUSH(reading->arena, &to->parts, added);
  return DG_OK;
}

static dg_status gather_devices(dg_registry *registry, const dg_reading *reading,
                                const dg_registry_file *file) {
  const dg_yaml *devices = dg_yaml_get(file->root, "devices");
  DG_TRY(dg_expect_map(devices, reading->error));
  for (size_t i = 0; devices && i < devices->count; i++) {
    if (dg_equal(devices->keys[i]->text, "device_type")) {
      return DG_FAIL_AT(reading->error, devices->keys[i]->at,
                        "'device_type' must be indented under the profile's name");
    }
  }
  for (size_t i = 0; devices && i < devices->count; i++) {
    definition *device = NULL;
    DG_TRY(declare(registry, reading, devices->keys[i], &device));
    DG_TRY(add_part(reading, devices->items[i], file->layer, device));
  }
  return DG_OK;
}

static dg_status gather_dtypes(dg_registry *registry, const dg_yaml *file, dg_error *error) {
  const dg_yaml *dtypes = dg_yaml_get(file, "dtypes");
  DG_TRY(dg_expect_map(dtypes, error));
  for (size_t i = 0; dtypes && i < dtypes->count; i++) {
    definition *device = find(registry, dtypes->keys[i]->text);
    if (!device) return unknown_device(registry, dtypes->keys[i], error);
    if (dg_is_given(dtypes->items[i])) DG_PUSH(&registry->arena, &device->dtypes, dtypes->items[i]);
  }
  return DG_OK;
}

static dg_status cycle_error(const chain *line, const dg_yaml *extends, dg_error *error) {
  dg_text names = {0};
  for (size_t i = 0; i < line->count; i++) {
    dg_text_printf(&names, "%s -> ", line->items[i]->profile.name);
  }
  dg_error_at(error, extends->at, "'extends' makes a cycle: %s%s", dg_text_string(&names),
              extends->text);
  dg_text_free(&names);
  return DG_BAD_INPUT;
}

static dg_status trace_ancestors(const dg_registry *registry, const definition *device, chain *line,
                                 dg_error *error) {
  const definition *root = find(registry, root_name);
  if (root && root->extends) {
    return DG_FAIL_AT(error, root->extends->at, "'%s' cannot extend a profile", root_name);
  }
  line->items[line->count++] = device;
  for (const dg_yaml *extends = device->extends; extends; extends = device->extends) {
    device = find(registry, extends->text);
    if (!device) return unknown_device(registry, extends, error);
    for (size_t i = 0; i < line->count; i++) {
      if (line->items[i] == device) return cycle_error(line, extends, error);
    }
    if (line->count == MOST_ANCESTORS) {
      return DG_FAIL_AT(error, extends->at, "'extends' is over %d levels deep", MOST_ANCESTORS);
    }
    line->items[line->count++] = device;
  }
  if (root && device != root) line->items[line->count++] = root;
  return DG_OK;
}

/* The value that the profile or its nearest ancestor gives a key. */
static const dg_yaml *given_value(const chain *line, const char *key) {
  for (size_t i = 0; i < line->count; i++) {
    for (size_t p = line->items[i]->parts.count; p-- > 0;) {
      const dg_yaml *node = dg_yaml_get(line->items[i]->parts.items[p].keys, key);
      if (dg_is_given(node)) return node;
    }
  }
  return NULL;
}

static dg_status merge_keys(const dg_reading *reading, const chain *line, dg_profile *profile) {
  for (int dtype = 0; dtype < DG_DTYPE_COUNT; dtype++)
    profile->computed_as[dtype] = (dg_dtype)dtype;
  for (size_t i = line->count; i-- > 0;) {
    profile->verified = NULL; /* a parent's run says nothing of its child */
    for (size_t p = 0; p < line->items[i]->parts.count; p++) {
      DG_TRY(dg_profile_merge(reading, line->items[i]->parts.items[p].keys, profile));
    }
  }
  if (!given_value(line, "autoload"))
    profile->autoload = !profile->imports.count && !profile->setup;
  for (size_t i = 0; i < line->count; i++) {
    const char *name = line->items[i]->profile.name;
    if (!dg_equal(name, root_name)) DG_PUSH(reading->arena, &profile->lineage, name);
  }
  return DG_OK;
}

static const char *foreign_ancestor(const chain *line, const char *device_type) {
  const char *found = NULL, *type = NULL;
  for (size_t i = line->count; i-- > 1;) {
    const definition *ancestor = line->items[i];
    bool has_rules = false;
    for (size_t p = 0; p < ancestor->parts.count; p++) {
      const dg_yaml *given = dg_yaml_get(ancestor->parts.items[p].keys, "device_type");
      if (dg_is_given(given)) type = given->text;
      has_rules |= ancestor->parts.items[p].rules.count > 0;
    }
    if (has_rules && type && !dg_equal(type, device_type)) found = ancestor->profile.name;
  }
  return found;
}

/* Parent, child, then later layers. */
static void append_rules(dg_registry *registry, const chain *line, dg_rules *rules) {
  size_t top = registry->layers.files.items[registry->layers.files.count - 1].layer;
  for (size_t layer = 0; layer <= top; layer++) {
    for (size_t i = line->count; i-- > 0;) {
      for (size_t p = 0; p < line->items[i]->parts.count; p++) {
        const part *from = &line->items[i]->parts.items[p];
        for (size_t r = 0; from->layer == layer && r < from->rules.count; r++) {
          DG_PUSH(&registry->arena, rules, from->rules.items[r]);
        }
      }
    }
  }
}

static dg_status merge_dictionary(const dg_reading *reading, const chain *line,
                                  dg_dtype_dictionary *dictionary) {
  dg_nodes parts = {0};
  for (size_t i = line->count; i-- > 0;) {
    const dg_nodes *own = &line->items[i]->dtypes;
    for (size_t p = 0; p < own->count; p++) DG_PUSH(reading->arena, &parts, own->items[p]);
  }
  return dg_read_dictionary(reading, &parts, dictionary);
}

static dg_status resolve(dg_registry *registry, const dg_reading *reading, definition *device) {
  dg_profile *profile = &device->profile;
  chain line = {0};
  DG_TRY(trace_ancestors(registry, device, &line, reading->error));
  DG_TRY(merge_keys(reading, &line, profile));
  DG_TRY(merge_dictionary(reading, &line, &device->dictionary));
  append_rules(registry, &line, &device->rules);
  profile->rules = &device->rules;
  profile->foreign_ancestor = foreign_ancestor(&line, profile->device_type);
  profile->dictionary = &device->dictionary;

  registry->entries +=
      device->rules.count + device->dictionary.ops.count + device->dictionary.modules.count;
  if (registry->entries > MOST_ENTRIES) {
    return DG_FAIL_AT(reading->error, profile->at,
                      "the profiles hold or inherit more than %d rules and entries", MOST_ENTRIES);
  }
  const dg_yaml *like = given_value(&line, "like");
  if (like && profile->like && !find(registry, profile->like)) {
    return unknown_device(registry, like, reading->error);
  }
  if (device->abstract) return DG_OK;
  if (!profile->device_type) {
    const char *nearest =
        dg_nearest_spelling(profile->name, registry->runnable.items, registry->runnable.count);
    return DG_FAIL_AT(reading->error, profile->at,
                      "the new profile '%s' needs a 'device_type'; or did you mean '%s'?",
                      profile->name, nearest ? nearest : root_name);
  }
  DG_PUSH(reading->arena, &registry->runnable, profile->name);
  return DG_OK;
}

static dg_status load(dg_registry *registry, const dg_strings *layers, dg_error *error) {
  const dg_reading reading = {&registry->arena, &registry->words, error};
  DG_TRY(dg_layers_read(layers, &registry->arena, &registry->layers, error));
  const dg_registry_file *files = registry->layers.files.items;
  size_t count = registry->layers.files.count;
  for (size_t i = 0; i < count; i++)
    DG_TRY(dg_vocabulary_declare(&reading, files[i].root, &registry->words));
  for (size_t i = 0; i < count; i++) DG_TRY(gather_devices(registry, &reading, &files[i]));
  for (size_t i = 0; i < count; i++) DG_TRY(gather_dtypes(registry, files[i].root, error));
  for (size_t i = 0; i < registry->declared.count; i++) {
    DG_TRY(resolve(registry, &reading, find(registry, registry->declared.items[i])));
  }
  dg_strings_sort(&registry->runnable);
  return DG_OK;
}

dg_status dg_registry_load(const dg_strings *layers, dg_registry **registry, dg_error *error) {
  dg_arena arena = {0};
  *registry = DG_NEW(&arena, dg_registry, 1);
  (*registry)->arena = arena;
  dg_status status = load(*registry, layers, error);
  if (status != DG_OK) {
    dg_registry_free(*registry);
    *registry = NULL;
  }
  return status;
}

void dg_registry_free(dg_registry *registry) {
  if (!registry) return;
  for (size_t i = 0; i < registry->declared.count; i++) {
    dg_dictionary_free(&find(registry, registry->declared.items[i])->dictionary);
  }
  dg_map_free(&registry->definitions);
  dg_arena arena = registry->arena;
  dg_arena_free(&arena);
}

const dg_strings *dg_registry_layers(const dg_registry *registry) {
  return &registry->layers.paths;
}

dg_strings dg_registry_given_layers(const dg_registry *registry) {
  const dg_layers *layers = &registry->layers;
  size_t count = layers->paths.count - layers->installed;
  return (dg_strings){count ? layers->paths.items + layers->installed : NULL, count, count};
}

const dg_vocabulary *dg_registry_vocabulary(const dg_registry *registry) {
  return &registry->words;
}

const dg_strings *dg_registry_names(const dg_registry *registry) { return &registry->runnable; }

dg_status dg_registry_profile(const dg_registry *registry, const char *name,
                              const dg_profile **profile, dg_error *error) {
  const definition *device = find(registry, name);
  if (!device) {
    return DG_FAIL_UNKNOWN(error, (dg_location){0}, "device", name, registry->runnable.items,
                           registry->runnable.count);
  }
  if (device->abstract) {
    return DG_FAIL(error, DG_BAD_INPUT,
                   "'%s' is a base for other profiles; write one that says 'extends: %s'", name,
                   name);
  }
  *profile = &device->profile;
  return DG_OK;
}
