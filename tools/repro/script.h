/* A case as a Python script that needs only torch and the vendor's module. */
#ifndef DG_TOOLS_REPRO_SCRIPT_H
#define DG_TOOLS_REPRO_SCRIPT_H

#include "harness/ops/judge.h"

/* Adds a script that exits non-zero where the judge's device gets the scenario wrong. Only the CPU
 * is used to write it. */
DG_MUST_CHECK dg_status dg_script_write(dg_judge *judge, const char *id,
                                        const dg_scenario *scenario, dg_text *script,
                                        dg_error *error);

/* helpers.c: adds the imports, and those of the scripts' small functions that `body` calls. */
void dg_script_preamble(const char *body, dg_text *script);

#endif
