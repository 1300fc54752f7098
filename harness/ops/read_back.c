/* Brings a call's results to the CPU, and sees what else the call did to its operands. */
#include "harness/ops/op_call.h"

static void note_damage(dg_op_call *c, dg_symptom kind, const char *what, const char *name) {
  if (c->done.damage) return;
  c->done.damage_kind = kind;
  c->done.damage = dg_arena_printf(&c->space->arena, "%s %s", name, what);
}

static void check_returned(dg_op_call *c, const dg_tensor_info *info, const char *name) {
  /* Further results may be bookkeeping that a backend keeps on the host. */
  if (c->target == DG_ON_DEVICE && !info->on_device && c->done.returned.count == 0) {
    note_damage(c, DG_WRONG_DEVICE, "is not on the device", name);
  }
  if (!info->storage || !dg_array_count(&info->array) || dg_row_is_view(c->row) ||
      c->row->may_alias || c->scenario->spec.backward)
    return;
  for (size_t i = 0; i < c->done.operands.count; i++) {
    const dg_operand *operand = &c->done.operands.items[i];
    if (dg_workspace_info(c->space, operand->buffer).storage != info->storage) continue;
    note_damage(c, DG_ALIASED,
                dg_arena_printf(&c->space->arena, "shares memory with %s", operand->name), name);
  }
}

static dg_value read_returned(dg_op_call *c, dg_value value, const char *name) {
  if (value.kind == DG_VALUE_LIST) {
    for (int i = 0; i < value.count; i++) value.items[i] = read_returned(c, value.items[i], name);
  }
  if (value.kind != DG_VALUE_TENSOR) return value;
  if (c->row->read_with) value = DG_CALL(c->space, c->row->read_with, value);
  dg_tensor_info info = dg_workspace_info(c->space, value);
  if (c->target != DG_ON_REFERENCE) check_returned(c, &info, name);
  DG_PUSH(&c->space->arena, &c->done.returned, info);
  if (c->target == DG_ON_DEVICE && c->done.lead)
    value = dg_after_lead(c->space, value, c->done.lead);
  return dg_workspace_dense(c->space, value);
}

static dg_value read_written(dg_op_call *c, dg_value value) {
  if (value.kind == DG_VALUE_LIST) {
    for (int i = 0; i < value.count; i++) value.items[i] = read_written(c, value.items[i]);
  }
  for (size_t i = 0; i < c->done.operands.count && value.kind == DG_VALUE_TENSOR; i++) {
    const dg_operand *operand = &c->done.operands.items[i];
    if (operand->tensor.tensor != value.tensor) continue;
    if (c->target == DG_ON_REFERENCE) return dg_workspace_dense(c->space, value);
    bool intact = true;
    value = dg_operand_read_back(c->space, operand, c->device->profile->computed_as, &intact);
    if (!intact)
      note_damage(c, DG_OUT_OF_BOUNDS, "was written outside its own elements", operand->name);
    break;
  }
  return value.kind == DG_VALUE_DEFAULT ? dg_none() : value;
}

static void check_inputs(dg_op_call *c) {
  for (size_t i = 0; i < c->done.operands.count; i++) {
    const dg_operand *operand = &c->done.operands.items[i];
    bool intact = true;
    if (operand->written || operand->buffer.kind != DG_VALUE_TENSOR) continue;
    if (c->scenario->spec.scribble) {
      dg_operand_scribble(c->space, operand);
    } else {
      dg_operand_read_back(c->space, operand, c->device->profile->computed_as, &intact);
    }
    if (!intact)
      note_damage(c, DG_INPUT_CHANGED, "was changed, though it is only an input", operand->name);
  }
}

static const char *result_name(const dg_op_call *c, int index) {
  if (c->row->schema->results.count == 1) return "the result";
  return dg_arena_printf(&c->space->arena, "result %d", index);
}

/* The CPU left it undefined, as for a gradient that a mask turns off, so no caller reads it. */
static bool is_unused(const dg_op_call *c, int result) {
  const dg_value expected = c->inputs->results;
  return c->target != DG_ON_REFERENCE && expected.kind == DG_VALUE_LIST &&
         result < expected.count && expected.items[result].kind == DG_VALUE_NONE;
}

void dg_read_back(dg_op_call *c, dg_value returned) {
  dg_arena *arena = &c->space->arena;
  bool backward = c->scenario->spec.backward;
  dg_value_list results = {0};
  check_inputs(c);
  for (int i = 0; i < returned.count; i++) {
    if (!backward && c->row->forms[c->form]->results.items[i].written) continue;
    if (!backward) DG_PUSH(arena, &c->done.names, result_name(c, i));
    dg_value value = is_unused(c, (int)results.count) ? dg_none() : returned.items[i];
    value = read_returned(c, value, c->done.names.items[results.count]);
    DG_PUSH(arena, &results, value);
  }
  for (size_t i = 0; i < c->written.count && !backward; i++) {
    dg_value value = read_written(c, c->written.items[i]);
    DG_PUSH(arena, &results, value);
    DG_PUSH(arena, &c->done.names, c->written_names.items[i]);
  }
  c->done.results = dg_list_value(results);
}
