/* What devgauge derives from the installed torch; python/devgauge/_cache.py makes it. */
#ifndef DG_HARNESS_CACHE_H
#define DG_HARNESS_CACHE_H

#include "base/arena.h"
#include "base/error.h"

/* Makes sure that `part` of this torch's cache is filled, and gives the cache's folder. */
DG_MUST_CHECK dg_status dg_cache_fill(const char *part, dg_arena *arena, const char **folder,
                                      dg_error *error);

#endif
