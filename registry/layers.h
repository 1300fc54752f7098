/* Finds and reads the files of a registry. */
#ifndef DG_REGISTRY_LAYERS_H
#define DG_REGISTRY_LAYERS_H

#include "base/yaml.h"

typedef struct dg_registry_file {
  const dg_yaml *root;
  size_t layer; /* 0 is the shipped registry; the files of a folder share one */
} dg_registry_file;

typedef struct dg_layers {
  dg_strings paths; /* absolute, without the shipped registry */
  size_t installed; /* how many of them, at the start, come from installed packages */
  DG_LIST_OF(dg_registry_file) files;
} dg_layers;

/* Reads the layers that dg_registry_load describes, and checks each file's top-level keys. */
DG_MUST_CHECK dg_status dg_layers_read(const dg_strings *given, dg_arena *arena, dg_layers *layers,
                                       dg_error *error);

#endif
