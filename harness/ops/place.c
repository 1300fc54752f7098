/* Puts a call's arguments on its target, each in the scenario's layout. */
#include "harness/ops/op_call.h"

/* What an argument is to the call. */
typedef struct role {
  const char *name;
  int operand; /* its place among the scenario's */
  bool written;
} role;

static bool stays_on_host(const dg_op_call *c, int operand) {
  return operand < DG_MAX_PARAMETERS &&
         (((c->row->host | c->inputs->on_host) & DG_PARAMETER_BIT(operand)) ||
          c->scenario->spec.operand_specs[operand].reshape == DG_SHAPE_HOST);
}

/* Indices get no negative bit: torch's own indexing ignores it, and goes out of bounds. */
static dg_layout layout_for(const dg_op_call *c, dg_value tensor, int operand) {
  dg_layout layout = c->scenario->layouts[operand];
  if (layout != DG_NEGATED) return layout;
  dg_dtype dtype = dg_workspace_info(c->space, tensor).array.dtype;
  bool is_number = dtype != DG_BOOL && dtype == c->scenario->spec.dtype;
  return is_number || dg_dtype_is_inexact(dtype) ? layout : DG_DENSE;
}

/* `item` counts within a list. */
static dg_value place(dg_op_call *c, dg_value value, role as, int item) {
  if (value.kind == DG_VALUE_DEVICE && c->target != DG_ON_DEVICE) value.integer = 0;
  if (value.kind == DG_VALUE_LIST) {
    dg_value list = dg_workspace_list(c->space, value.count);
    for (int i = 0; i < value.count; i++) list.items[i] = place(c, value.items[i], as, i);
    return list;
  }
  if (value.kind != DG_VALUE_TENSOR) return value;
  const dg_scenario *scenario = c->scenario;
  if (c->target == DG_ON_REFERENCE && !as.written && !scenario->spec.scribble) return value;
  dg_operand placed = {.name = as.name, .values = value, .written = as.written};
  if (c->target != DG_ON_REFERENCE) {
    placed.layout = layout_for(c, value, as.operand);
    placed.shifted = scenario->shifted[as.operand];
    placed.aligned = scenario->aligned;
    placed.reach = scenario->reach;
    placed.lead = placed.layout == DG_GIANT ? c->done.lead : 0;
    bool traced = scenario->geometries && scenario->geometries[as.operand];
    placed.exact_geometry = traced ? &scenario->geometries[as.operand][item] : NULL;
  }
  dg_operand_place(c->space, &placed, c->target == DG_ON_DEVICE && !stays_on_host(c, as.operand));
  DG_PUSH(&c->space->arena, &c->done.operands, placed);
  return placed.tensor;
}

static dg_value as_leaves(dg_op_call *c, dg_value value, const char *name) {
  dg_workspace *space = c->space;
  if (value.kind == DG_VALUE_LIST) {
    for (int i = 0; i < value.count; i++) value.items[i] = as_leaves(c, value.items[i], name);
    return value;
  }
  if (space->status != DG_CALL_OK ||
      !dg_dtype_is_inexact(dg_workspace_info(space, value).array.dtype))
    return value;
  space->attempted = "detach";
  space->status = space->torch->leaf(space->scope, value.tensor, &value.tensor, &space->error);
  DG_PUSH(&space->arena, &c->leaves, value);
  DG_PUSH(&space->arena, &c->done.names,
          dg_arena_printf(&space->arena, "the gradient of %s", name));
  return value;
}

/* An out= tensor for the reference's result. */
static dg_value destination_for(dg_op_call *c, dg_value result) {
  if (result.kind == DG_VALUE_LIST) {
    dg_value list = dg_workspace_list(c->space, result.count);
    for (int i = 0; i < result.count; i++) list.items[i] = destination_for(c, result.items[i]);
    return list;
  }
  dg_array shape = dg_workspace_info(c->space, result).array;
  dg_dtype dtype = c->scenario->out_dtype ? c->scenario->out_dtype : shape.dtype;
  if (result.kind != DG_VALUE_TENSOR || c->scenario->layouts[DG_OUT_OPERAND] == DG_RESIZED)
    shape = (dg_array){.rank = 1};
  return dg_poisoned_tensor(c->space, dtype ? dtype : c->scenario->spec.dtype, &shape);
}

static void note_written(dg_op_call *c, dg_value value, const char *name) {
  DG_PUSH(&c->space->arena, &c->written, value);
  DG_PUSH(&c->space->arena, &c->written_names, name);
}

/* The bytes in one step of the first dimension; of a list, the most. */
static int64_t row_bytes(const dg_workspace *space, dg_value value) {
  dg_array shape = dg_workspace_info(space, value).array;
  int64_t most = 0;
  if (shape.rank && shape.sizes[0])
    most = dg_array_count(&shape) / shape.sizes[0] * (int64_t)dg_dtype_table[shape.dtype].size;
  for (int i = 0; value.kind == DG_VALUE_LIST && i < value.count; i++) {
    int64_t bytes = row_bytes(space, value.items[i]);
    if (bytes > most) most = bytes;
  }
  return most;
}

/* As many rows as take the largest giant operand or result past the reach. */
static int64_t lead_of(const dg_op_call *c) {
  if (c->target == DG_ON_REFERENCE || dg_scenario_giant_bytes(c->scenario) == 0) return 0;
  int64_t most = row_bytes(c->space, c->inputs->results);
  for (int i = 0; i < (int)c->row->schema->parameters.count; i++) {
    int64_t bytes = row_bytes(c->space, c->inputs->arguments[i]);
    if (c->scenario->layouts[i] == DG_GIANT && bytes > most) most = bytes;
  }
  return most ? c->scenario->reach / most + 1 : 0;
}

void dg_place_arguments(dg_op_call *c) {
  c->done.lead = lead_of(c);
  const dg_schema *form = c->row->forms[c->form];
  const dg_value results = c->inputs->results;
  c->arguments = dg_workspace_list(c->space, (int)form->parameters.count);
  dg_value *arguments = c->arguments.items;
  for (int i = 0, outs = 0; i < c->arguments.count && c->form == DG_FORM_OUT; i++) {
    const dg_parameter *parameter = &form->parameters.items[i];
    if (!parameter->out) continue;
    dg_value result =
        results.kind == DG_VALUE_LIST && outs < results.count ? results.items[outs++] : dg_none();
    role as = {parameter->name, DG_OUT_OPERAND, true};
    arguments[i] = place(c, destination_for(c, result), as, 0);
    note_written(c, arguments[i], parameter->name);
  }
  for (int i = 0; i < c->arguments.count; i++) {
    const dg_parameter *parameter = &form->parameters.items[i];
    if (parameter->out && c->form == DG_FORM_OUT) continue;
    int own = dg_parameter_index(c->row->schema, parameter->name);
    if (own < 0) own = i;
    role as = {.name = c->row->schema->parameters.items[own].name,
               .operand = own,
               .written = parameter->written || (c->row->mutates & DG_PARAMETER_BIT(own))};
    arguments[i] = place(c, c->inputs->arguments[own], as, 0);
    if (as.written) note_written(c, arguments[i], as.name);
    if (c->scenario->spec.backward && !as.written &&
        (c->row->differentiable & DG_PARAMETER_BIT(own))) {
      arguments[i] = as_leaves(c, arguments[i], as.name);
    }
  }
}

dg_value dg_place_incoming(dg_op_call *c) {
  return place(c, c->inputs->incoming, (role){"the incoming gradient", DG_INCOMING_OPERAND, false},
               0);
}
