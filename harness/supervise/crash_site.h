/* Reads from a lost worker's stack which op it was in. */
#ifndef DG_HARNESS_SUPERVISE_CRASH_SITE_H
#define DG_HARNESS_SUPERVISE_CRASH_SITE_H

#include "model/observation.h"
#include "opinfo/schemas.h"

/* Blames the innermost op in the detail's frames, unless that is `op`, the case's own. */
void dg_blame_crash_site(const dg_schemas *schemas, const char *op, dg_observation *seen);

#endif
