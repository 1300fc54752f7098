/* A hash map from strings to pointers. */
#ifndef DG_BASE_MAP_H
#define DG_BASE_MAP_H

#include <stddef.h>

/* Zero-initialise to use. Keys are borrowed and must outlive the map. */
typedef struct dg_map {
  struct dg_map_slot *slots;
  size_t count, capacity;
} dg_map;

/* NULL when absent. */
void *dg_map_get(const dg_map *map, const char *key);
/* Returns the value that `value` replaces, or NULL. */
void *dg_map_put(dg_map *map, const char *key, void *value);
void dg_map_free(dg_map *map);

#endif
