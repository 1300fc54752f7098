/* Lists of compile and collective backends. */
#ifndef DG_REGISTRY_BACKENDS_H
#define DG_REGISTRY_BACKENDS_H

#include "registry/registry.h"
#include "registry/vocabulary.h"

/* Replaces `backends`. Each item is a name, or {name: NAME, options: {...}}. */
DG_MUST_CHECK dg_status dg_read_backends(const dg_reading *reading, const dg_yaml *list,
                                         dg_backends *backends);
/* Appends the backend, or replaces the one that has its name. */
void dg_backends_put(dg_backends *backends, dg_backend backend, dg_arena *arena);
void dg_backends_remove(dg_backends *backends, const char *name);

#endif
