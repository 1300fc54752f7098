/* A traced argument as an expression of the op table, which draws values in place of the data. */
#ifndef DG_HARNESS_TRACE_SYNTHETIC_INPUT_H
#define DG_HARNESS_TRACE_SYNTHETIC_INPUT_H

#include "harness/trace/trace.h"

typedef struct dg_synthetic_input {
  const dg_traced_call *call;
  const dg_input_spec *usual; /* of the op's own row */
  dg_arena *arena;
} dg_synthetic_input;

/* `usual` is the generator with which that row draws the argument, or NULL. */
void dg_synthetic_input_spell(const dg_synthetic_input *s, const json_t *value,
                              const dg_expr *usual, dg_text *text);

#endif
