/* A traced argument as an expression of the op table, which draws values in place of the data. */
#ifndef DG_HARNESS_TRACE_STAND_IN_H
#define DG_HARNESS_TRACE_STAND_IN_H

#include "harness/trace/trace.h"

typedef struct dg_stand_in {
  const dg_traced_call *call;
  const dg_recipe *usual; /* of the op's own row */
} dg_stand_in;

/* `usual` is the generator with which that row draws the argument, or NULL. */
void dg_stand_in_spell(const dg_stand_in *s, const json_t *value, const dg_expr *usual,
                       dg_text *text);

#endif
