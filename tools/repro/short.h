/* A script as a maintainer would write it: the operands, the call and its checks, with no helper
 * functions. It suits a single call whose results are compared value by value. */
#ifndef DG_TOOLS_REPRO_SHORT_H
#define DG_TOOLS_REPRO_SHORT_H

#include "tools/repro/script.h"
#include "tools/repro/writer.h"

/* Python expressions for one of the mirror's operands. */
typedef struct dg_short_operand {
  const char *before; /* its buffer on the host */
  const char *held;   /* and on the device; NULL for one that stays on the host */
} dg_short_operand;

typedef struct dg_short_script {
  dg_writer w;
  dg_check check;
  dg_short_operand *operands;
  /* For each compared value: where it is on the device, unless it is an operand, and how it is read
   * back. NULL for one that the CPU leaves undefined. */
  dg_strings returned, read;
} dg_short_script;

/* short.c. False, with nothing added, when the case needs more than such a script can say. */
bool dg_short_script_write(dg_judge *judge, const dg_scripted_case *test, dg_text *script);

/* short_calls.c */
/* Defines the operands, and the buffers of those that are views. */
void dg_short_operands(dg_short_script *s);
/* Sets `name` to the CPU's results, in float64 if `wide`. Gives an expression for each value. */
dg_strings dg_short_cpu_call(dg_short_script *s, const char *name, bool wide);
void dg_short_upload(dg_short_script *s);
/* Sets `got`, and fills in `returned` and `read`. */
void dg_short_device_call(dg_short_script *s);
/* The arguments of as_strided that find the operand in its buffer. `once` leaves out repeats. */
const char *dg_short_geometry(dg_writer *w, const dg_operand *operand, bool once);

/* short_checks.c */
/* Whether one line for each value can say what the judge allows. */
bool dg_short_can_compare(dg_short_script *s);
/* Computes what dg_short_check_values needs of the CPU: an expression for each value. */
dg_strings dg_short_reference(dg_short_script *s);
void dg_short_check_values(dg_short_script *s, const dg_strings *expected);
/* Inputs and guard bands are as they were, and no result is an operand. */
void dg_short_check_operands(dg_short_script *s);

#endif
