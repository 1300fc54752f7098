/* A script's lines, in two parts. All of the CPU's work is in the first, before the vendor's code
 * is loaded, so nothing that the vendor patches or switches on can reach the reference. */
#ifndef DG_TOOLS_REPRO_PARTS_H
#define DG_TOOLS_REPRO_PARTS_H

#include "base/text.h"

/* Zero-initialise to use. */
typedef struct dg_parts {
  dg_text host, trial;
} dg_parts;

/* Adds a call with variables of its own: a generator, whose trial is run by `next(NAME, None)`. */
void dg_parts_nest(dg_parts *whole, const char *name, const dg_parts *call);
void dg_parts_free(dg_parts *parts);
/* Adds `lines`, one level deeper. */
void dg_script_indent(dg_text *text, const dg_text *lines);

#endif
