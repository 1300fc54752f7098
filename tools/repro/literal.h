/* Values and the op table's expressions, written as Python that needs only torch. */
#ifndef DG_TOOLS_REPRO_LITERAL_H
#define DG_TOOLS_REPRO_LITERAL_H

#include "harness/ops/reference.h"

/* Up to this many values are written out. More are packed, or replaced by like ones. */
enum { DG_MOST_LISTED = 512 };

void dg_python_string(dg_text *text, const char *string);
void dg_python_value(dg_text *text, dg_workspace *space, dg_value value);
/* The same, but nothing is packed. */
void dg_python_like_value(dg_text *text, dg_workspace *space, dg_value value);
/* False when a tensor is so large that only its shape and like values would be written. Without
 * `may_pack`, that is any that is longer than its values' period. */
bool dg_python_is_exact(dg_workspace *space, dg_value value, bool may_pack);
/* ", dtype=torch.float16", or nothing where torch takes that dtype from the values. */
const char *dg_python_dtype(dg_dtype dtype, dg_arena *arena);
/* For a call that has such an operand: values like the operand's, or the computation that makes it
 * of others. */
void dg_python_like_operand(dg_text *text, dg_reference *reference, int parameter);
/* An expression over `out` and the operands, each of which is written as cast(NAME). */
void dg_python_property(dg_text *text, dg_reference *reference, const dg_expr *expr);
/* "aten.add.Tensor". */
void dg_python_overload(dg_text *text, const char *name);
/* Whether the value is a tensor, or a list that holds one. */
bool dg_holds_tensors(dg_value value);

#endif
