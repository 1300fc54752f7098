#include "base/map.h"

#include <string.h>

#include "base/memory.h"
#include "base/text.h"

typedef struct dg_map_slot {
  const char *key; /* NULL in a free slot */
  void *value;
  uint64_t hash;
} slot;

static uint64_t hash_key(const char *key) { return dg_hash(0, key, strlen(key)); }

/* The key's slot, or the free one where it belongs. The capacity is a power of two. */
static slot *find(const dg_map *map, const char *key, uint64_t hash) {
  for (uint64_t i = hash;; i++) {
    slot *candidate = &map->slots[i & (map->capacity - 1)];
    if (!candidate->key || (candidate->hash == hash && strcmp(candidate->key, key) == 0))
      return candidate;
  }
}

static void grow(dg_map *map) {
  dg_map old = *map;
  map->capacity = old.capacity ? old.capacity * 2 : 16;
  map->slots = dg_allocated(calloc(map->capacity, sizeof(slot)));
  for (size_t i = 0; i < old.capacity; i++)
    if (old.slots[i].key) *find(map, old.slots[i].key, old.slots[i].hash) = old.slots[i];
  free(old.slots);
}

void *dg_map_get(const dg_map *map, const char *key) {
  return map->count ? find(map, key, hash_key(key))->value : NULL;
}

void *dg_map_put(dg_map *map, const char *key, void *value) {
  if (map->count * 4 >= map->capacity * 3) grow(map);
  uint64_t hash = hash_key(key);
  slot *home = find(map, key, hash);
  void *replaced = home->value;
  if (!home->key) map->count++;
  *home = (slot){key, value, hash};
  return replaced;
}

void dg_map_free(dg_map *map) {
  free(map->slots);
  *map = (dg_map){0};
}
