/* A case as a Python script that needs only torch and the vendor's module. */
#ifndef DG_TOOLS_REPRO_SCRIPT_H
#define DG_TOOLS_REPRO_SCRIPT_H

#include "harness/ops/judge.h"

typedef struct dg_scripted_case {
  const char *id;
  dg_scenario scenario;
  /* For a traced backward op: what a device with its own autograd kernel is asked instead. It has
   * no row where there is no such thing. */
  dg_scenario gradient;
} dg_scripted_case;

/* Adds a script that exits 0 where the judge would pass the case on its profile's device, 1 where
 * it would not, and 125 where it could not tell. The bridge's device must be the CPU. */
DG_MUST_CHECK dg_status dg_script_write(dg_judge *judge, const dg_scripted_case *test,
                                        dg_text *script, dg_error *error);

/* frame.c: the whole script, round the lines that run before the device starts and those after. */
void dg_script_frame(const dg_profile *profile, const char *id, const dg_scenario *scenario,
                     const char *host, const char *trial, dg_text *script);
/* helpers.c: adds those of the scripts' small functions that `body` needs. */
void dg_script_helpers(const char *body, dg_text *script);

#endif
