#include "harness/ops/execute.h"

#include "base/system.h"
#include "opinfo/sample.h"

typedef DG_LIST_OF(dg_value) values;

typedef struct call {
  dg_workspace *space;
  const dg_device *device;
  const dg_scenario *scenario;
  const dg_row *row;
  dg_inputs *inputs;
  dg_target target;
  dg_form_kind form;
  dg_execution done;
  dg_value arguments[2 * DG_MAX_PARAMETERS];
  int count;
  /* Arguments that the op writes: out= tensors, then the row's own. */
  values written;
  dg_strings written_names;
  values leaves;
  bool unordered; /* only the device's own ordering stands between the op and the reading */
  bool computes_views;
  dg_scope *operand_scope; /* when they are freed early */
} call;

static dg_value list_of(values items) {
  return (dg_value){.kind = DG_VALUE_LIST, .count = (int)items.count, .items = items.items};
}

static void flatten_into(dg_workspace *space, dg_value value, values *flat) {
  if (value.kind != DG_VALUE_LIST) DG_PUSH(&space->arena, flat, value);
  for (int i = 0; value.kind == DG_VALUE_LIST && i < value.count; i++)
    flatten_into(space, value.items[i], flat);
}

dg_value dg_flattened(dg_workspace *space, dg_value value) {
  values flat = {0};
  flatten_into(space, value, &flat);
  return list_of(flat);
}

static bool stays_on_host(const call *c, int operand) {
  return operand < DG_MAX_PARAMETERS &&
         (((c->row->host | c->inputs->on_host) & DG_PARAMETER_BIT(operand)) ||
          c->scenario->spec.operand_specs[operand].reshape == DG_SHAPE_HOST);
}

/* Indices get no negative bit: torch's own indexing ignores it, and goes out of bounds. */
static dg_layout layout_for(const call *c, dg_value tensor, int operand) {
  dg_layout layout = c->scenario->layouts[operand];
  if (layout != DG_NEGATED) return layout;
  dg_dtype dtype = dg_workspace_info(c->space, tensor).array.dtype;
  bool is_number = dtype != DG_BOOL && dtype == c->scenario->spec.dtype;
  return is_number || dg_dtype_is_inexact(dtype) ? layout : DG_DENSE;
}

/* `like` gives the name and whether it is written; `item` counts within a list. */
static dg_value place(call *c, dg_value value, int operand, dg_operand like, int item) {
  if (value.kind == DG_VALUE_DEVICE && c->target != DG_ON_DEVICE) value.integer = 0;
  if (value.kind == DG_VALUE_LIST) {
    dg_value list = dg_workspace_list(c->space, value.count);
    for (int i = 0; i < value.count; i++)
      list.items[i] = place(c, value.items[i], operand, like, i);
    return list;
  }
  if (value.kind != DG_VALUE_TENSOR) return value;
  const dg_scenario *scenario = c->scenario;
  if (c->target == DG_ON_REFERENCE && !like.written && !scenario->spec.scribble) return value;
  like.values = value;
  if (c->target != DG_ON_REFERENCE) {
    like.layout = layout_for(c, value, operand);
    like.shifted = scenario->shifted[operand];
    bool traced = scenario->geometries && scenario->geometries[operand];
    like.exact_geometry = traced ? &scenario->geometries[operand][item] : NULL;
  }
  dg_operand_place(c->space, &like, c->target == DG_ON_DEVICE && !stays_on_host(c, operand));
  DG_PUSH(&c->space->arena, &c->done.operands, like);
  return like.tensor;
}

static dg_value as_leaves(call *c, dg_value value, const char *name) {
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
static dg_value destination_for(call *c, dg_value result) {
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

static void note_written(call *c, dg_value value, const char *name) {
  DG_PUSH(&c->space->arena, &c->written, value);
  DG_PUSH(&c->space->arena, &c->written_names, name);
}

static void place_arguments(call *c) {
  const dg_schema *form = c->row->forms[c->form];
  const dg_value results = c->inputs->results;
  c->count = (int)form->parameters.count;
  for (int i = 0, outs = 0; i < c->count && c->form == DG_FORM_OUT; i++) {
    const dg_parameter *parameter = &form->parameters.items[i];
    if (!parameter->out) continue;
    dg_value result =
        results.kind == DG_VALUE_LIST && outs < results.count ? results.items[outs++] : dg_none();
    dg_operand like = {.name = parameter->name, .written = true};
    c->arguments[i] = place(c, destination_for(c, result), DG_OUT_OPERAND, like, 0);
    note_written(c, c->arguments[i], parameter->name);
  }
  for (int i = 0; i < c->count; i++) {
    const dg_parameter *parameter = &form->parameters.items[i];
    if (parameter->out && c->form == DG_FORM_OUT) continue;
    int own = dg_parameter_index(c->row->schema, parameter->name);
    if (own < 0) own = i;
    dg_operand like = {.name = c->row->schema->parameters.items[own].name,
                       .written = parameter->written || (c->row->mutates & DG_PARAMETER_BIT(own))};
    c->arguments[i] = place(c, c->inputs->arguments[own], own, like, 0);
    if (like.written) note_written(c, c->arguments[i], like.name);
    if (c->scenario->spec.backward && !like.written &&
        (c->row->differentiable & DG_PARAMETER_BIT(own))) {
      c->arguments[i] = as_leaves(c, c->arguments[i], like.name);
    }
  }
}

static void synchronize(call *c) {
  if (c->target == DG_ON_DEVICE) dg_workspace_synchronize(c->space);
}

static dg_value draw_incoming(call *c, dg_value results) {
  values incoming = {0};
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
  return list_of(incoming);
}

static dg_value differentiate(call *c, dg_value results, dg_value incoming) {
  dg_workspace *space = c->space;
  if (space->status != DG_CALL_OK) return dg_none();
  if (incoming.kind != DG_VALUE_LIST) incoming = c->inputs->incoming = draw_incoming(c, results);
  dg_value flat = dg_flattened(space, results), gradients = dg_none();
  values outputs = {0}, given = {0};
  for (int i = 0; i < flat.count && i < incoming.count; i++) {
    if (incoming.items[i].kind != DG_VALUE_TENSOR) continue;
    DG_PUSH(&space->arena, &outputs, flat.items[i]);
    DG_PUSH(&space->arena, &given, incoming.items[i]);
  }
  if (outputs.count == 0) return dg_workspace_fail(space, "no result has a gradient");
  space->status = space->torch->gradients(space->scope, list_of(outputs), list_of(given),
                                          list_of(c->leaves), &gradients, &space->error);
  return gradients;
}

static void note_damage(call *c, dg_symptom kind, const char *what, const char *name) {
  if (c->done.damage) return;
  c->done.damage_kind = kind;
  c->done.damage = dg_arena_printf(&c->space->arena, "%s %s", name, what);
}

static void check_returned(call *c, const dg_tensor_info *info, const char *name) {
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

static dg_value read_returned(call *c, dg_value value, const char *name) {
  if (value.kind == DG_VALUE_LIST) {
    for (int i = 0; i < value.count; i++) value.items[i] = read_returned(c, value.items[i], name);
  }
  if (value.kind != DG_VALUE_TENSOR) return value;
  if (c->row->read_with) value = DG_CALL(c->space, c->row->read_with, value);
  dg_tensor_info info = dg_workspace_info(c->space, value);
  if (c->target != DG_ON_REFERENCE) check_returned(c, &info, name);
  DG_PUSH(&c->space->arena, &c->done.returned, info);
  return dg_workspace_dense(c->space, value);
}

static dg_value read_written(call *c, dg_value value) {
  if (value.kind == DG_VALUE_LIST) {
    for (int i = 0; i < value.count; i++) value.items[i] = read_written(c, value.items[i]);
  }
  for (size_t i = 0; i < c->done.operands.count && value.kind == DG_VALUE_TENSOR; i++) {
    const dg_operand *operand = &c->done.operands.items[i];
    if (operand->tensor.tensor != value.tensor) continue;
    bool intact = true;
    value = dg_operand_read_back(c->space, operand, c->device->profile->computed_as, &intact);
    if (!intact)
      note_damage(c, DG_OUT_OF_BOUNDS, "was written outside its own elements", operand->name);
    break;
  }
  return value.kind == DG_VALUE_DEFAULT ? dg_none() : value;
}

static void check_inputs(call *c) {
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

static const char *result_name(const call *c, int index) {
  if (c->row->schema->results.count == 1) return "the result";
  return dg_arena_printf(&c->space->arena, "result %d", index);
}

/* The CPU left it undefined, as for a gradient that a mask turns off, so no caller reads it. */
static bool is_unused(const call *c, int result) {
  const dg_value expected = c->inputs->results;
  return c->target != DG_ON_REFERENCE && expected.kind == DG_VALUE_LIST &&
         result < expected.count && expected.items[result].kind == DG_VALUE_NONE;
}

static void read_back(call *c, dg_value returned) {
  dg_arena *arena = &c->space->arena;
  bool backward = c->scenario->spec.backward;
  values results = {0};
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
  c->done.results = list_of(results);
}

static void use_new_stream(call *c) {
  dg_value device = {.kind = DG_VALUE_DEVICE, .integer = 1};
  dg_value old = DG_CALL(c->space, "runtime::current_stream", device);
  dg_value stream = DG_CALL(c->space, "runtime::new_stream", device);
  dg_value event = DG_CALL(c->space, "runtime::new_event", dg_boolean(false));
  DG_CALL(c->space, "runtime::record", event, old);
  DG_CALL(c->space, "runtime::wait", stream, event);
  DG_CALL(c->space, "runtime::use_stream", stream);
}

/* They have a scope to themselves. Each keeps its values and layout, and so can be placed again. */
static void free_operands(call *c) {
  c->space->torch->scope_clear(c->operand_scope);
  for (size_t i = 0; i < c->done.operands.count; i++) {
    dg_operand *operand = &c->done.operands.items[i];
    operand->before = operand->buffer = operand->tensor = dg_none();
  }
}

/* Frees the operands, and fills their place with other values. */
static void reuse_operands_memory(call *c) {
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
static bool begin_diversion(call *c) {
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

static dg_value invoke(call *c, dg_value incoming) {
  dg_workspace *space = c->space;
  dg_value returned = dg_none();
  if (c->target == DG_ON_DEVICE) space->torch->observe_begin();
  const char *op = c->row->forms[c->form]->name;
  if (c->target == DG_ON_DEVICE && c->scenario->substitute) op = c->scenario->substitute;
  bool diverts = begin_diversion(c);
  space->status =
      space->torch->call(space->scope, op, c->arguments, c->count, &returned, &space->error);
  if (c->scenario->spec.backward) returned = differentiate(c, returned, incoming);
  if (diverts) end_diversion(space);
  if (!c->unordered) synchronize(c);
  if (c->target == DG_ON_DEVICE) space->torch->observe_end(&c->done.fallback);
  return returned;
}

static void begin_step(call *c, dg_step step) {
  static const dg_phase PHASES[] = {[DG_PLACING] = DG_PHASE_PLACING,
                                    [DG_CALLING] = DG_PHASE_CALLING,
                                    [DG_READING_BACK] = DG_PHASE_READING_BACK};
  c->done.step = step;
  if (c->target == DG_ON_DEVICE && *c->device->phase != DG_PHASE_DIAGNOSIS)
    *c->device->phase = PHASES[step];
  if (c->computes_views && step != DG_CALLING) c->space->torch->observe_begin();
}

static void end_step(call *c) {
  dg_fallback_report report = {0};
  if (c->computes_views) c->space->torch->observe_end(&report);
  if (!report.fell_back || c->done.aside.fell_back) return;
  c->done.aside = report;
  c->done.aside_step = c->done.step;
}

static void run(call *c) {
  begin_step(c, DG_PLACING);
  dg_scope *scope = c->space->scope;
  if (c->operand_scope) c->space->scope = c->operand_scope;
  place_arguments(c);
  c->space->scope = scope;
  dg_value incoming = place(c, c->inputs->incoming, DG_INCOMING_OPERAND,
                            (dg_operand){.name = "the incoming gradient"}, 0);
  synchronize(c);
  end_step(c);
  if (c->space->status != DG_CALL_OK) return;
  bool on_streams = c->unordered && c->scenario->stream;
  if (on_streams) use_new_stream(c);
  if (c->space->status != DG_CALL_OK) return;
  begin_step(c, DG_CALLING);
  dg_value returned = invoke(c, incoming);
  if (on_streams) use_new_stream(c);
  if (c->operand_scope) reuse_operands_memory(c);
  if (c->space->status != DG_CALL_OK) return;
  begin_step(c, DG_READING_BACK);
  read_back(c, returned);
  if (c->unordered) synchronize(c);
  end_step(c);
}

/* A device that computes in host memory may be handed a freed block that still holds the right
 * answer, and pass without writing it. So malloc fills its blocks, where that costs little. */
static void run_in_poisoned_memory(call *c) {
  enum { FILL = 91, MOST_ELEMENTS = 1 << 16 };
  bool poisons =
      c->target == DG_ON_DEVICE && dg_input_spec_elements(&c->scenario->spec) <= MOST_ELEMENTS;
  if (poisons) dg_heap_fill(FILL);
  run(c);
  if (poisons) dg_heap_fill(DG_HEAP_UNFILLED);
}

bool dg_computes_views(const dg_profile *profile) { return !dg_profile_has(profile, "storage"); }

dg_execution dg_execute(dg_workspace *space, const dg_device *device, const dg_scenario *scenario,
                        dg_inputs *inputs, dg_target target) {
  call c = {.space = space,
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
  if (c.unordered && scenario->stream) dg_workspace_call(space, "runtime::restore", NULL, NULL, 0);
  if (c.operand_scope) {
    free_operands(&c);
    space->torch->scope_free(c.operand_scope);
  }
  space->status = DG_CALL_OK;
  *device->phase = outer;
  return c.done;
}
