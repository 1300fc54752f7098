/* A YAML file as a tree whose nodes know where they were written. */
#ifndef DG_BASE_YAML_H
#define DG_BASE_YAML_H

#include <stdbool.h>

#include "base/arena.h"
#include "base/error.h"

typedef enum dg_yaml_kind { DG_YAML_NULL, DG_YAML_SCALAR, DG_YAML_LIST, DG_YAML_MAP } dg_yaml_kind;

typedef struct dg_yaml {
  dg_yaml_kind kind;
  dg_location at;
  const char *text; /* of a scalar */
  bool quoted;
  size_t count;                 /* of a list or a map */
  const struct dg_yaml **items; /* a list's items or a map's values, in the file's order */
  const struct dg_yaml **keys;  /* a map's scalar keys */
} dg_yaml;

/* Resolves aliases and `<<` merges. Refuses duplicate keys, and files past the limits of size,
 * depth and alias expansion. An empty file gives a DG_YAML_NULL root. */
DG_MUST_CHECK dg_status dg_yaml_load(const char *path, dg_arena *arena, const dg_yaml **root,
                                     dg_error *error);
/* NULL when `map` is NULL, is not a map or lacks the key. */
const dg_yaml *dg_yaml_get(const dg_yaml *map, const char *key);
/* Fails unless `map` is a map whose keys are all `known`; the error gives the nearest spelling. */
DG_MUST_CHECK dg_status dg_yaml_check_keys(const dg_yaml *map, const char *const *known,
                                           size_t count, dg_error *error);
DG_MUST_CHECK dg_status dg_yaml_string(const dg_yaml *node, const char **value, dg_error *error);
DG_MUST_CHECK dg_status dg_yaml_bool(const dg_yaml *node, bool *value, dg_error *error);
DG_MUST_CHECK dg_status dg_yaml_number(const dg_yaml *node, double *value, dg_error *error);
/* Appends a list of scalars; one scalar counts as a list of one. */
DG_MUST_CHECK dg_status dg_yaml_strings(const dg_yaml *node, dg_arena *arena, dg_strings *values,
                                        dg_error *error);

#endif
