/* Many patterns, matched against a string in time that does not grow with their number. */
#ifndef DG_DECORATORS_GLOB_SET_H
#define DG_DECORATORS_GLOB_SET_H

#include "base/arena.h"

typedef struct dg_glob_set dg_glob_set;
typedef DG_LIST_OF(const void *) dg_glob_hits;

/* Lives in the arena, and borrows its patterns. */
dg_glob_set *dg_glob_set_new(dg_arena *arena);
void dg_glob_set_add(dg_glob_set *set, const char *pattern, const void *value);
/* Appends, in no order, the value of each pattern for which dg_glob_matches is true. `hits` grows
 * in the set's arena. */
void dg_glob_set_match(dg_glob_set *set, const char *string, dg_glob_hits *hits);

#endif
