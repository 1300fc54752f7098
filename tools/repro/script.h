/* A case as a Python script that needs only torch and the vendor's module. */
#ifndef DG_TOOLS_REPRO_SCRIPT_H
#define DG_TOOLS_REPRO_SCRIPT_H

#include "harness/ops/judge.h"

/* What a script checks. */
typedef enum dg_check {
  DG_CHECK_USUAL, /* the results, the operands and the usual signs of a fallback */
  DG_CHECK_VALUES,
  DG_CHECK_OPERANDS,
  DG_CHECK_CALL,
  DG_CHECK_ERROR,
  DG_CHECK_FALLBACK,
  DG_CHECK_ALL,
} dg_check;

/* `name` may be NULL, for the usual checks. */
DG_MUST_CHECK dg_status dg_check_parse(const char *name, dg_check *check, dg_error *error);

typedef struct dg_scripted_case {
  const char *id;
  dg_check check;
  dg_scenario scenario;
  /* For a traced backward op: what a device with its own autograd kernel is asked instead. It has
   * no row where there is no such thing. */
  dg_scenario gradient;
} dg_scripted_case;

/* Adds a short script where one can make the check. Otherwise, one that exits 0 where the judge
 * would pass the case on its profile's device, 1 where it would not, and 125 where it could not
 * tell. The bridge's device must be the CPU. */
DG_MUST_CHECK dg_status dg_script_write(dg_judge *judge, const dg_scripted_case *test,
                                        dg_text *script, dg_error *error);

/* frame.c: the whole script, round the lines that run before the device starts and those after. */
void dg_script_frame(const dg_profile *profile, const char *id, const dg_scenario *scenario,
                     const char *host, const char *trial, dg_text *script);

/* start.c: the device's start, as _device.py makes it. */
void dg_script_environment(const dg_profile *profile, dg_text *text);
/* The vendor's modules and settings. Unless `is_short`, it also sets `device`. */
void dg_script_load(const dg_profile *profile, const dg_row *row, bool is_short, dg_text *text);
/* Makes the modules beside the row's table importable, and names its `reference`. */
void dg_script_table(const dg_row *row, dg_text *text);
/* Only where the profile has a hook for it: reading a tensor waits anyway. */
void dg_script_wait(const dg_profile *profile, dg_text *text);
/* An expression for a profile's "module:attribute". */
const char *dg_script_callable(const dg_profile *profile, const char *name, dg_arena *arena);

/* helpers.c: adds those of the scripts' small functions that `body` needs. False for none. */
bool dg_script_helpers(const char *body, dg_text *script);

#endif
