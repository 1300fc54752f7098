/* A case as a Python script that needs only torch and the vendor's module. */
#ifndef DG_TOOLS_REPRO_SCRIPT_H
#define DG_TOOLS_REPRO_SCRIPT_H

#include "harness/ops/judge.h"

/* Adds a script that exits 0 where the judge would pass the scenario on its profile's device, 1
 * where it would not, and 125 where it could not tell. The bridge's device must be the CPU. */
DG_MUST_CHECK dg_status dg_script_write(dg_judge *judge, const char *id,
                                        const dg_scenario *scenario, dg_text *script,
                                        dg_error *error);

/* frame.c: the whole script, round the lines that run before the device starts and those after. */
void dg_script_frame(const dg_profile *profile, const char *id, const dg_scenario *scenario,
                     const char *host, const char *trial, dg_text *script);
/* helpers.c: adds those of the scripts' small functions that `body` needs. */
void dg_script_helpers(const char *body, dg_text *script);

#endif
