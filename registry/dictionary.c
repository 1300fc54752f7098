#include "registry/dictionary.h"

#include <string.h>

#include "base/text.h"

static dg_status read_claim(const dg_reading *reading, const dg_yaml *list, const char *word,
                            dg_dtypes meaning, dg_claim *claim) {
  const dg_dtype_group extra = {.name = word, .dtypes = meaning};
  claim->at = list->at;
  return dg_read_dtypes(reading, list, &extra, &claim->dtypes);
}

/* Reads a list, or {forward: LIST, backward: LIST}, in which `word` stands for `base`. */
static dg_status read_entry(const dg_reading *reading, const dg_yaml *node, const char *word,
                            const dg_dtype_entry *base, dg_dtype_entry *entry) {
  static const char *const keys[] = {"forward", "backward"};
  const dg_yaml *forward = node;
  if (node->kind == DG_YAML_MAP) {
    DG_TRY(dg_yaml_check_keys(node, keys, DG_COUNT(keys), reading->error));
    forward = dg_yaml_get(node, "forward");
  } else {
    entry->has_backward = false;
  }
  const dg_yaml *backward = dg_yaml_get(node, "backward");
  if (forward) DG_TRY(read_claim(reading, forward, word, base->forward.dtypes, &entry->forward));
  if (backward) {
    DG_TRY(read_claim(reading, backward, word, base->backward.dtypes, &entry->backward));
  }
  entry->has_forward = entry->has_forward || forward;
  entry->has_backward = entry->has_backward || backward;
  if (entry->has_forward && !entry->has_backward) entry->backward = entry->forward;
  return DG_OK;
}

static dg_status read_entries(const dg_reading *reading, const dg_yaml *map,
                              const dg_dtype_entry *standard, dg_dtype_entries *entries) {
  DG_TRY(dg_expect_map(map, reading->error));
  for (size_t i = 0; map && i < map->count; i++) {
    const char *name = map->keys[i]->text;
    if (dg_starts_with(name, "torch.nn.")) name += strlen("torch.");
    dg_dtype_entry *entry = dg_map_get(&entries->by_name, name);
    if (!entry) {
      entry = DG_NEW(reading->arena, dg_dtype_entry, 1);
      *entry = (dg_dtype_entry){
          .name = name, .forward = standard->forward, .backward = standard->backward};
      dg_map_put(&entries->by_name, name, entry);
      DG_PUSH(reading->arena, entries, entry);
    }
    entry->at = map->keys[i]->at;
    DG_TRY(read_entry(reading, map->items[i], "default", standard, entry));
  }
  return DG_OK;
}

dg_status dg_read_dictionary(const dg_reading *reading, const dg_nodes *parts,
                             dg_dtype_dictionary *dictionary) {
  static const char *const keys[] = {"default", "ops", "modules"};
  dg_dtype_entry *standard = &dictionary->standard;
  for (size_t i = 0; i < parts->count; i++) {
    DG_TRY(dg_yaml_check_keys(parts->items[i], keys, DG_COUNT(keys), reading->error));
    const dg_yaml *node = dg_yaml_get(parts->items[i], "default");
    const dg_dtype_entry inherited = *standard;
    if (node) DG_TRY(read_entry(reading, node, "inherited", &inherited, standard));
  }
  /* Entries come second, so that a parent's [default, -float16] follows a child's default. */
  for (size_t i = 0; i < parts->count; i++) {
    const dg_yaml *part = parts->items[i];
    DG_TRY(read_entries(reading, dg_yaml_get(part, "ops"), standard, &dictionary->ops));
    DG_TRY(read_entries(reading, dg_yaml_get(part, "modules"), standard, &dictionary->modules));
  }
  return DG_OK;
}

void dg_dictionary_free(dg_dtype_dictionary *dictionary) {
  dg_map_free(&dictionary->ops.by_name);
  dg_map_free(&dictionary->modules.by_name);
}

const dg_dtype_entry *dg_dictionary_find(const dg_dtype_dictionary *dictionary, const char *op,
                                         const char *module) {
  const dg_dtype_entry *entry = NULL;
  if (module) {
    entry = dg_map_get(&dictionary->modules.by_name, module);
  } else if (op) {
    entry = dg_map_get(&dictionary->ops.by_name, op);
  }
  return entry ? entry : &dictionary->standard;
}
