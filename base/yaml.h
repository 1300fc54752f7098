/* A YAML file as a tree whose nodes know where they were written. */
#ifndef DG_BASE_YAML_H
#define DG_BASE_YAML_H

#include <stdbool.h>

#include "base/arena.h"
#include "base/error.h"

enum {
  DG_YAML_MAX_BYTES = 64 << 20,
  DG_YAML_MAX_DEPTH = 32,
  DG_YAML_MAX_VALUES = 8000000, /* with aliases expanded */
};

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
/* As dg_yaml_load, for UTF-8 in memory. `path` names it in errors. */
DG_MUST_CHECK dg_status dg_yaml_parse(const char *path, const char *bytes, size_t length,
                                      dg_arena *arena, const dg_yaml **root, dg_error *error);
/* NULL when `map` is NULL, is not a map or lacks the key. */
const dg_yaml *dg_yaml_get(const dg_yaml *map, const char *key);
/* Fails unless `map` is a map whose keys are all `known`; the error gives the nearest spelling. */
DG_MUST_CHECK dg_status dg_yaml_check_keys(const dg_yaml *map, const char *const *known,
                                           size_t count, dg_error *error);
DG_MUST_CHECK dg_status dg_yaml_string(const dg_yaml *node, const char **value, dg_error *error);
DG_MUST_CHECK dg_status dg_yaml_bool(const dg_yaml *node, bool *value, dg_error *error);
DG_MUST_CHECK dg_status dg_yaml_number(const dg_yaml *node, double *value, dg_error *error);
DG_MUST_CHECK dg_status dg_yaml_range(const dg_yaml *node, double least, double most, double *value,
                                      dg_error *error);
/* Which of `known` the scalar is. `what` names their kind in the error. */
DG_MUST_CHECK dg_status dg_yaml_choice(const dg_yaml *node, const char *what,
                                       const char *const *known, size_t count, size_t *index,
                                       dg_error *error);
/* A node seen as a list: nothing is an empty one, and a scalar or a map is a list of one. */
size_t dg_yaml_length(const dg_yaml *node);
const dg_yaml *dg_yaml_item(const dg_yaml *node, size_t index);
/* Appends a list of scalars; one scalar counts as a list of one. */
DG_MUST_CHECK dg_status dg_yaml_strings(const dg_yaml *node, dg_arena *arena, dg_strings *values,
                                        dg_error *error);

/* Unquoted scalars that JSON would read as numbers or booleans become those. Keys are sorted. */
const char *dg_yaml_as_json(const dg_yaml *node, dg_arena *arena);
/* Always DG_BAD_INPUT: "expected WHAT, found ...". */
DG_MUST_CHECK dg_status dg_yaml_expected(const dg_yaml *node, const char *what, dg_error *error);
/* "unknown WHAT 'word'; did you mean 'nearest'?", after the location if it has a file. */
void dg_error_unknown(dg_error *error, dg_location at, const char *what, const char *word,
                      const char *const *known, size_t count);
#define DG_FAIL_UNKNOWN(...) (dg_error_unknown(__VA_ARGS__), DG_BAD_INPUT)

#endif
