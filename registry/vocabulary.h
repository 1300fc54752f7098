/* The words that registry files declare, capabilities and dtype groups, and lists made of them. */
#ifndef DG_REGISTRY_VOCABULARY_H
#define DG_REGISTRY_VOCABULARY_H

#include "registry/registry.h"

typedef struct dg_dtype_group {
  const char *name;
  dg_dtypes dtypes;
  dg_location at;
} dg_dtype_group;

typedef struct dg_vocabulary {
  dg_strings capabilities;
  DG_LIST_OF(dg_dtype_group) groups;
} dg_vocabulary;

const dg_vocabulary *dg_registry_vocabulary(const dg_registry *registry);

/* What the readers of a registry's parts share. */
typedef struct dg_reading {
  dg_arena *arena;
  const dg_vocabulary *words;
  dg_error *error;
} dg_reading;

/* Adds the `capabilities` and `dtype_groups` of a file to `words`, the reading's own. */
DG_MUST_CHECK dg_status dg_vocabulary_declare(const dg_reading *reading, const dg_yaml *file,
                                              dg_vocabulary *words);
/* Evaluates a list such as [all, -complex]. It may also use `extra`, unless that is NULL. */
DG_MUST_CHECK dg_status dg_read_dtypes(const dg_reading *reading, const dg_yaml *list,
                                       const dg_dtype_group *extra, dg_dtypes *dtypes);
DG_MUST_CHECK dg_status dg_read_dtype(const dg_reading *reading, const dg_yaml *node,
                                      dg_dtype *dtype);
/* Replaces `capabilities`. In the list, `inherited` stands for their value so far. */
DG_MUST_CHECK dg_status dg_read_capabilities(const dg_reading *reading, const dg_yaml *list,
                                             dg_strings *capabilities);
/* Text made of ASCII letters, digits, '_' and the characters of `marks`, which cannot start it. */
DG_MUST_CHECK dg_status dg_read_name(const dg_reading *reading, const dg_yaml *node,
                                     const char *marks, const char *what, const char **name);
DG_MUST_CHECK dg_status dg_read_callable(const dg_reading *reading, const dg_yaml *node,
                                         const char **name);
/* Accepts a map, or nothing, which has no entries. */
DG_MUST_CHECK dg_status dg_expect_map(const dg_yaml *node, dg_error *error);
/* Whether the key is there and has a value. */
static inline bool dg_is_given(const dg_yaml *node) { return node && node->kind != DG_YAML_NULL; }

#endif
