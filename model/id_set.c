#include "model/id_set.h"

#include <stdlib.h>

#include "base/memory.h"

static size_t slot_of(const dg_ids *ids, uint64_t hash) {
  /* Each capacity scatters differently, or copying one set into another would be quadratic. */
  size_t slot = (hash * (0x9E3779B97F4A7C15 + 2 * ids->capacity) >> 32) & (ids->capacity - 1);
  while (ids->hashes[slot] && ids->hashes[slot] != hash) slot = (slot + 1) & (ids->capacity - 1);
  return slot;
}

static void grow(dg_ids *ids) {
  dg_ids larger = {.capacity = ids->capacity ? 2 * ids->capacity : 256};
  larger.hashes = dg_allocated(calloc(larger.capacity, sizeof *larger.hashes));
  larger.values = dg_allocated(calloc(larger.capacity, sizeof *larger.values));
  for (size_t i = 0; i < ids->capacity; i++) {
    if (!ids->hashes[i]) continue;
    size_t slot = slot_of(&larger, ids->hashes[i]);
    larger.hashes[slot] = ids->hashes[i];
    larger.values[slot] = ids->values[i];
  }
  dg_ids old = *ids;
  ids->hashes = larger.hashes;
  ids->values = larger.values;
  ids->capacity = larger.capacity;
  dg_ids_free(&old);
}

int dg_ids_put(dg_ids *ids, uint64_t hash, int value) {
  if (4 * ids->count >= 3 * ids->capacity) grow(ids);
  size_t slot = slot_of(ids, hash);
  int old = ids->hashes[slot] ? ids->values[slot] : -1;
  ids->count += old < 0;
  ids->hashes[slot] = hash;
  ids->values[slot] = (uint8_t)value;
  return old;
}

int dg_ids_get(const dg_ids *ids, uint64_t hash) {
  if (ids->count == 0) return -1;
  size_t slot = slot_of(ids, hash);
  return ids->hashes[slot] ? ids->values[slot] : -1;
}

void dg_ids_free(dg_ids *ids) {
  free(ids->hashes);
  free(ids->values);
  *ids = (dg_ids){0};
}
