/* The state of one dg_execute, which the files of its steps share. */
#ifndef DG_HARNESS_OPS_OP_CALL_H
#define DG_HARNESS_OPS_OP_CALL_H

#include "harness/ops/execute.h"

typedef DG_LIST_OF(dg_value) dg_value_list;

typedef struct dg_op_call {
  dg_workspace *space;
  const dg_device *device;
  const dg_scenario *scenario;
  const dg_row *row;
  dg_inputs *inputs;
  dg_target target;
  dg_form_kind form;
  dg_execution done;
  dg_value arguments; /* a list, in the form's order */
  /* Arguments that the op writes: out= tensors, then the row's own. */
  dg_value_list written;
  dg_strings written_names;
  dg_value_list leaves;
  bool unordered; /* only the device's own ordering stands between the op and the reading */
  bool computes_views;
  dg_scope *operand_scope; /* when they are freed early */
} dg_op_call;

static inline dg_value dg_list_value(dg_value_list list) {
  return (dg_value){.kind = DG_VALUE_LIST, .count = (int)list.count, .items = list.items};
}

/* place.c: sets `arguments`, `written` and `leaves`, and adds to the execution's operands. */
void dg_place_arguments(dg_op_call *c);
/* The inputs' incoming gradients, on the target. */
dg_value dg_place_incoming(dg_op_call *c);

/* read_back.c: sets the execution's results, names and damage. */
void dg_read_back(dg_op_call *c, dg_value returned);

#endif
