#include "harness/ops/execute.h"

#include <string.h>

#include "base/system.h"
#include "harness/ops/op_call.h"
#include "opinfo/sample.h"
#include "opinfo/user_table.h"

static void flatten_into(dg_workspace *space, dg_value value, dg_value_list *flat) {
  if (value.kind != DG_VALUE_LIST) DG_PUSH(&space->arena, flat, value);
  for (int i = 0; value.kind == DG_VALUE_LIST && i < value.count; i++)
    flatten_into(space, value.items[i], flat);
}

dg_value dg_flattened(dg_workspace *space, dg_value value) {
  dg_value_list flat = {0};
  flatten_into(space, value, &flat);
  return dg_list_value(flat);
}

bool dg_all_finite(dg_workspace *space, dg_value value) {
  const dg_value flat = dg_flattened(space, value);
  for (int i = 0; i < flat.count; i++) {
    if (flat.items[i].kind != DG_VALUE_TENSOR) continue;
    dg_value finite = DG_CALL(space, "all", DG_CALL(space, "isfinite", flat.items[i]));
    if (dg_real(DG_CALL(space, "_local_scalar_dense", finite)) == 0) return false;
  }
  return true;
}

static void synchronize(dg_op_call *c) {
  if (c->target == DG_ON_DEVICE) dg_workspace_synchronize(c->space);
}

static dg_value draw_incoming(dg_op_call *c, dg_value results) {
  dg_value_list incoming = {0};
  for (int i = 0; i < results.count; i++) {
    dg_value tensors = dg_flattened(c->space, results.items[i]);
    for (int j = 0; j < tensors.count; j++) {
      dg_tensor_info info = dg_workspace_info(c->space, tensors.items[j]);
      dg_draw draw = {.key = dg_hash(c->inputs->key + incoming.count, "", 1), .low = -2, .high = 2};
      dg_layout repeat = c->scenario->spec.operand_specs[DG_INCOMING_OPERAND].repeat;
      bool wanted = info.requires_grad && (c->row->differentiated & ((uint32_t)1 << (unsigned)i));
      dg_value gradient = wanted ? dg_draw_tensor(c->space, &info.array, &draw, repeat) : dg_none();
      DG_PUSH(&c->space->arena, &incoming, gradient);
    }
  }
  return dg_list_value(incoming);
}

static dg_value differentiate_twice(dg_op_call *c, dg_value_list outputs, dg_value_list incoming) {
  dg_arena *arena = &c->space->arena;
  dg_strings *names = &c->done.names;
  for (size_t i = 0; i < incoming.count; i++)
    DG_PUSH(arena, names, "the gradient of the incoming gradient");
  for (size_t i = 0; i < names->count; i++)
    names->items[i] = dg_arena_printf(arena, "the second %s", names->items[i] + strlen("the "));
  return DG_CALL(c->space, "runtime::second_gradients", dg_list_value(outputs),
                 dg_list_value(incoming), dg_list_value(c->leaves));
}

static dg_value differentiate(dg_op_call *c, dg_value results, dg_value incoming) {
  dg_workspace *space = c->space;
  if (space->status != DG_CALL_OK) return dg_none();
  if (incoming.kind != DG_VALUE_LIST) incoming = c->inputs->incoming = draw_incoming(c, results);
  dg_value flat = dg_flattened(space, results), gradients = dg_none();
  dg_value_list outputs = {0}, given = {0};
  for (int i = 0; i < flat.count && i < incoming.count; i++) {
    if (incoming.items[i].kind != DG_VALUE_TENSOR) continue;
    DG_PUSH(&space->arena, &outputs, flat.items[i]);
    DG_PUSH(&space->arena, &given, incoming.items[i]);
  }
  if (outputs.count == 0) return dg_workspace_fail(space, "no result has a gradient");
  if (c->scenario->spec.backward > 1) return differentiate_twice(c, outputs, given);
  space->status =
      space->torch->gradients(space->scope, dg_list_value(outputs), dg_list_value(given),
                              dg_list_value(c->leaves), &gradients, &space->error);
  return gradients;
}

static void use_new_stream(dg_op_call *c) {
  dg_value device = {.kind = DG_VALUE_DEVICE, .integer = 1};
  dg_value old = DG_CALL(c->space, "runtime::current_stream", device);
  dg_value stream = DG_CALL(c->space, "runtime::new_stream", device);
  dg_value event = DG_CALL(c->space, "runtime::new_event", dg_boolean(false));
  DG_CALL(c->space, "runtime::record", event, old);
  DG_CALL(c->space, "runtime::wait", stream, event);
  DG_CALL(c->space, "runtime::use_stream", stream);
}

/* They have a scope to themselves. Each keeps its values and layout, and so can be placed again. */
static void free_operands(dg_op_call *c) {
  c->space->torch->scope_clear(c->operand_scope);
  for (size_t i = 0; i < c->done.operands.count; i++) {
    dg_operand *operand = &c->done.operands.items[i];
    operand->before = operand->buffer = operand->tensor = dg_none();
  }
}

/* Frees the operands, and fills their place with other values. */
static void reuse_operands_memory(dg_op_call *c) {
  dg_workspace *space = c->space;
  size_t count = c->done.operands.count;
  dg_array *buffers = DG_NEW(&space->arena, dg_array, count);
  for (size_t i = 0; i < count; i++)
    buffers[i] = dg_workspace_info(space, c->done.operands.items[i].before).array;
  free_operands(c);
  for (size_t i = 0; i < count && space->status == DG_CALL_OK; i++) {
    dg_operand other = {.values = dg_poisoned_tensor(space, buffers[i].dtype, &buffers[i])};
    dg_operand_place(space, &other, true);
  }
}

/* False when nothing is diverted. */
static bool begin_diversion(dg_op_call *c) {
  const dg_strings *ops = c->scenario->diverted;
  if (!ops || c->target != DG_ON_DEVICE) return false;
  dg_value names = dg_workspace_list(c->space, (int)ops->count);
  for (int i = 0; i < names.count; i++)
    names.items[i] = (dg_value){.kind = DG_VALUE_STRING, .string = ops->items[i]};
  DG_CALL(c->space, "devgauge::begin_diversion", names);
  return c->space->status == DG_CALL_OK;
}

/* Also after a failure, which it leaves on record. */
static void end_diversion(const dg_workspace *space) {
  dg_value nothing;
  dg_error error;
  space->torch->call(space->scope, "devgauge::end_diversion", NULL, 0, &nothing, &error);
}

static dg_value spelled(const dg_schema *schema) {
  return (dg_value){.kind = DG_VALUE_STRING, .string = schema->text ? schema->text : schema->name};
}

/* The op to call; NULL after a failure, which is then the table's. */
static const char *op_of(dg_op_call *c) {
  dg_workspace *space = c->space;
  const dg_row *row = c->row;
  if (c->target == DG_ON_DEVICE && c->scenario->substitute) return c->scenario->substitute;
  if (!row->reference || (c->target == DG_ON_DEVICE && !c->device->is_stand_in))
    return row->forms[c->form]->name;
  dg_value name = DG_CALL(space, "devgauge::reference_op",
                          {.kind = DG_VALUE_STRING, .string = row->reference->text},
                          {.kind = DG_VALUE_STRING, .string = row->table->path},
                          spelled(row->schema), spelled(row->forms[c->form]));
  if (space->status == DG_CALL_OK) return name.string;
  const char *cause = dg_arena_strdup(&space->arena, space->error.message);
  space->status = DG_CALL_OK;
  dg_workspace_fail(space, "%s:%d: the reference %s: %s", row->table->path, row->reference->at.line,
                    row->reference->text, cause);
  return NULL;
}

/* Gives the mode that was on. It also works after a failure. */
static bool exchange_deterministic(const dg_workspace *space, bool mode) {
  const dg_value wanted = dg_boolean(mode);
  dg_value before;
  dg_error error;
  return space->torch->call(space->scope, "runtime::exchange_deterministic", &wanted, 1, &before,
                            &error) == DG_CALL_OK &&
         before.items[0].integer;
}

static dg_value invoke(dg_op_call *c, dg_value incoming) {
  dg_workspace *space = c->space;
  dg_value returned = dg_none();
  const char *op = op_of(c);
  if (!op) return returned;
  if (c->target == DG_ON_DEVICE) space->torch->observe_begin();
  bool diverts = begin_diversion(c);
  bool switches = c->target == DG_ON_DEVICE && c->scenario->deterministic &&
                  !exchange_deterministic(space, true);
  space->status = space->torch->call(space->scope, op, c->arguments.items, c->arguments.count,
                                     &returned, &space->error);
  if (c->scenario->spec.backward) returned = differentiate(c, returned, incoming);
  if (switches) exchange_deterministic(space, false);
  if (diverts) end_diversion(space);
  if (!c->unordered) synchronize(c);
  if (c->target == DG_ON_DEVICE) space->torch->observe_end(&c->done.fallback);
  return returned;
}

static void begin_step(dg_op_call *c, dg_step step) {
  static const dg_phase PHASES[] = {[DG_PLACING] = DG_PHASE_PLACING,
                                    [DG_CALLING] = DG_PHASE_CALLING,
                                    [DG_READING_BACK] = DG_PHASE_READING_BACK};
  c->done.step = step;
  if (c->target == DG_ON_DEVICE && *c->device->phase != DG_PHASE_DIAGNOSIS)
    *c->device->phase = PHASES[step];
  if (c->computes_views && step != DG_CALLING) c->space->torch->observe_begin();
}

static void end_step(dg_op_call *c) {
  dg_fallback_report report = {0};
  if (c->computes_views) c->space->torch->observe_end(&report);
  if (!report.fell_back || c->done.aside.fell_back) return;
  c->done.aside = report;
  c->done.aside_step = c->done.step;
}

static void run(dg_op_call *c) {
  begin_step(c, DG_PLACING);
  dg_scope *scope = c->space->scope;
  if (c->operand_scope) c->space->scope = c->operand_scope;
  dg_place_arguments(c);
  c->space->scope = scope;
  dg_value incoming = dg_place_incoming(c);
  synchronize(c);
  end_step(c);
  if (c->space->status != DG_CALL_OK) return;
  bool on_streams = c->unordered && dg_uses_streams(c->scenario, c->device->profile);
  if (on_streams) use_new_stream(c);
  if (c->space->status != DG_CALL_OK) return;
  begin_step(c, DG_CALLING);
  dg_value returned = invoke(c, incoming);
  if (on_streams) use_new_stream(c);
  if (c->operand_scope) reuse_operands_memory(c);
  if (c->space->status != DG_CALL_OK) return;
  begin_step(c, DG_READING_BACK);
  dg_read_back(c, returned);
  if (c->unordered) synchronize(c);
  end_step(c);
}

/* A device that computes in host memory may be handed a freed block that still holds the right
 * answer, and pass without writing it. So malloc fills its blocks, where that costs little. */
static void run_in_poisoned_memory(dg_op_call *c) {
  enum { FILL = 91, MOST_ELEMENTS = 1 << 16 };
  if (c->target == DG_ON_DEVICE && !c->inputs->elements)
    c->inputs->elements = dg_input_spec_elements(&c->scenario->spec);
  bool poisons = c->target == DG_ON_DEVICE && c->inputs->elements <= MOST_ELEMENTS &&
                 !dg_scenario_is_huge(c->scenario);
  if (poisons) dg_heap_fill(FILL);
  run(c);
  if (poisons) dg_heap_fill(DG_HEAP_UNFILLED);
}

bool dg_uses_streams(const dg_scenario *scenario, const dg_profile *profile) {
  return scenario->stream && (!scenario->any_stream || dg_profile_has(profile, "streams"));
}

bool dg_computes_views(const dg_profile *profile) { return !dg_profile_has(profile, "storage"); }

dg_execution dg_execute(dg_workspace *space, const dg_device *device, const dg_scenario *scenario,
                        dg_inputs *inputs, dg_target target) {
  dg_op_call c = {.space = space,
                  .device = device,
                  .scenario = scenario,
                  .row = scenario->spec.row,
                  .inputs = inputs,
                  .target = target,
                  .computes_views = target == DG_ON_DEVICE && dg_computes_views(device->profile),
                  .form = target == DG_ON_REFERENCE ? DG_FORM_OWN : scenario->form};
  dg_phase outer = *device->phase;
  c.unordered = target == DG_ON_DEVICE && (scenario->stream || scenario->freed);
  if (c.unordered && scenario->freed) c.operand_scope = space->torch->scope_new();
  run_in_poisoned_memory(&c);
  c.done.status = space->status;
  c.done.attempted = space->attempted;
  if (space->status != DG_CALL_OK)
    c.done.message = dg_arena_strdup(&space->arena, space->error.message);
  space->status = DG_CALL_OK;
  if (c.unordered && dg_uses_streams(scenario, device->profile))
    dg_workspace_call(space, "runtime::restore", NULL, NULL, 0);
  if (c.operand_scope) {
    free_operands(&c);
    space->torch->scope_free(c.operand_scope);
  }
  space->status = DG_CALL_OK;
  *device->phase = outer;
  return c.done;
}
