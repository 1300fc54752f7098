/* The dtypes that a profile claims: by default, for each op and for each module. */
#ifndef DG_REGISTRY_DICTIONARY_H
#define DG_REGISTRY_DICTIONARY_H

#include "base/map.h"
#include "registry/vocabulary.h"

typedef struct dg_claim {
  dg_dtypes dtypes;
  dg_location at;
} dg_claim;

typedef struct dg_dtype_entry {
  const char *name;
  dg_location at;
  dg_claim forward, backward;
  bool has_forward, has_backward; /* whether a file gave them; both are always filled */
} dg_dtype_entry;

typedef struct dg_dtype_entries {
  dg_dtype_entry **items;
  size_t count, capacity;
  dg_map by_name;
} dg_dtype_entries;

typedef struct dg_dtype_dictionary {
  dg_dtype_entry standard; /* the `default` key */
  dg_dtype_entries ops, modules;
} dg_dtype_dictionary;

typedef DG_LIST_OF(const dg_yaml *) dg_nodes;

/* Merges a profile's parts of `dtypes` keys, ancestors first. Free it even after a failure. */
DG_MUST_CHECK dg_status dg_read_dictionary(const dg_reading *reading, const dg_nodes *parts,
                                           dg_dtype_dictionary *dictionary);
void dg_dictionary_free(dg_dtype_dictionary *dictionary);
/* The entry for `module`, or for `op` when that is NULL; the default when there is none. */
const dg_dtype_entry *dg_dictionary_find(const dg_dtype_dictionary *dictionary, const char *op,
                                         const char *module);

#endif
