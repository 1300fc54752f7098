/* Values and the op table's expressions, written as Python that needs only torch. */
#ifndef DG_TOOLS_REPRO_LITERAL_H
#define DG_TOOLS_REPRO_LITERAL_H

#include "harness/ops/reference.h"

void dg_python_string(dg_text *text, const char *string);
void dg_python_value(dg_text *text, dg_workspace *space, dg_value value);
/* False when a tensor is so large that dg_python_value gives only its shape and like values. */
bool dg_python_is_exact(dg_workspace *space, dg_value value);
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
