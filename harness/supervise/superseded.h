/* The results that a folder holds when a new run is sent to it. They stay until the new run has
 * results of its own, and no gate passes them meanwhile, however that run ends. */
#ifndef DG_HARNESS_SUPERVISE_SUPERSEDED_H
#define DG_HARNESS_SUPERVISE_SUPERSEDED_H

#include <stdbool.h>

#include "base/error.h"

/* Marks the folder's run, if it is a complete one that no live run holds. Call it before anything
 * that could refuse the new run. The pytest plugin calls it too. */
DG_API DG_MUST_CHECK dg_status dg_superseded_mark(const char *folder, dg_error *error);

/* These three are for the holder of the folder's lock. */
/* Moves the run's files out of the new run's way. */
DG_MUST_CHECK dg_status dg_superseded_set_aside(const char *folder, dg_error *error);
/* Puts them back in place of the new run's, if there are any. */
void dg_superseded_restore(const char *folder);
void dg_superseded_remove(const char *folder);

bool dg_junit_is_ours(const char *path);

#endif
