#include "tools/live/made_call.h"

#include <stdlib.h>

#include "base/locale/c_locale.h"
#include "model/suite.h"
#include "opinfo/sample.h"

/* A tensor among the arguments. */
typedef struct operand {
  const char *name;
  const json_t *tensor;
  bool written;
} operand;

typedef struct reading {
  dg_made_call *call;
  dg_workspace *space;
  DG_LIST_OF(operand) operands;
  DG_LIST_OF(dg_value) results;
  DG_LIST_OF(const json_t *) origins;
} reading;

static dg_value held_at(const reading *r, const json_t *place) {
  const json_int_t index = json_is_integer(place) ? json_integer_value(place) : -1;
  return index >= 0 && index < r->call->held.count ? r->call->held.items[index] : dg_none();
}

static dg_value held_as(const reading *r, const json_t *tensor, const char *when) {
  return held_at(r, json_object_get(tensor, when));
}

static double real_of(const json_t *number) {
  return json_is_string(number) ? strtod_l(json_string_value(number), NULL, dg_c_locale())
                                : json_number_value(number);
}

static dg_value object_value(const reading *r, const json_t *object, const char *when) {
  const json_t *real = json_object_get(object, "real"), *imag = json_object_get(object, "imag");
  const char *dtype = json_string_value(json_object_get(object, "dtype"));
  if (json_object_get(object, "shape"))
    return dg_workspace_dense(r->space, held_as(r, object, when));
  if (dtype) return dg_dtype_value(dg_dtype_parse(dtype));
  if (!real) return (dg_value){.kind = DG_VALUE_DEVICE, .integer = 1};
  return (dg_value){.kind = imag ? DG_VALUE_COMPLEX : DG_VALUE_FLOAT,
                    .number = {real_of(real), real_of(imag)}};
}

/* With dense tensors. */
static dg_value value_of(const reading *r, const json_t *json, const char *when) {
  if (json_is_boolean(json)) return dg_boolean(json_is_true(json));
  if (json_is_integer(json)) return dg_integer(json_integer_value(json));
  if (json_is_real(json)) return dg_number(json_real_value(json));
  if (json_is_string(json))
    return (dg_value){.kind = DG_VALUE_STRING, .string = json_string_value(json)};
  if (json_is_object(json)) return object_value(r, json, when);
  if (!json_is_array(json)) return dg_none();
  dg_value list = dg_workspace_list(r->space, (int)json_array_size(json));
  for (int i = 0; i < list.count; i++)
    list.items[i] = value_of(r, json_array_get(json, (size_t)i), when);
  return list;
}

/* A schema spells a dtype, a layout or a memory format as torch's number for it. */
static bool is_numbered(const dg_parameter *parameter) {
  return !dg_equal(parameter->default_text, "None") &&
         (dg_starts_with(parameter->type, "ScalarType") ||
          dg_starts_with(parameter->type, "Layout") ||
          dg_starts_with(parameter->type, "MemoryFormat"));
}

/* A default is the schema's. The row's expressions would otherwise put its own in its place. */
static void read_inputs(const reading *r) {
  dg_made_call *call = r->call;
  const dg_row *row = call->scenario.spec.row;
  const dg_input_spec bare = {.row = &(dg_row){.schema = row->schema}};
  dg_sampler defaults = {.space = r->space, .spec = &bare};
  for (size_t i = 0; i < row->schema->parameters.count; i++) {
    const dg_parameter *parameter = &row->schema->parameters.items[i];
    const json_t *given = dg_traced_argument(call->traced, row, i);
    if (given) {
      call->inputs.arguments[i] = value_of(r, given, "before");
    } else if (parameter->default_text && !is_numbered(parameter) &&
               dg_binding_find(&row->bindings, parameter->name)) {
      call->inputs.arguments[i] = dg_evaluate_name(&defaults, parameter->name);
    }
  }
  call->inputs.elements = call->traced->elements;
}

static void note_origins(reading *r, const json_t *json) {
  if (!json_is_array(json)) DG_PUSH(&r->space->arena, &r->origins, json);
  for (size_t i = 0; i < json_array_size(json); i++) note_origins(r, json_array_get(json, i));
}

static void add_result(reading *r, const json_t *json, const char *name) {
  DG_PUSH(&r->space->arena, &r->results, value_of(r, json, "after"));
  DG_PUSH(&r->space->arena, &r->call->done.names, name);
  note_origins(r, json);
}

static void note_damage(const reading *r, dg_symptom kind, const char *name, const char *what) {
  dg_execution *done = &r->call->done;
  if (done->damage) return;
  done->damage_kind = kind;
  done->damage = dg_arena_printf(&r->space->arena, "%s %s", name, what);
}

static void read_returned(reading *r, const dg_schema *form) {
  const dg_row *row = r->call->scenario.spec.row;
  const json_t *returned = json_object_get(r->call->line, "returned");
  for (size_t i = 0; i < form->results.count; i++) {
    if (form->results.items[i].written) continue;
    const char *name = form->results.count == 1
                           ? "the result"
                           : dg_arena_printf(&r->space->arena, "result %zu", i);
    const json_t *result = json_array_get(returned, i);
    const char *shared = json_string_value(json_object_get(result, "shares"));
    add_result(r, result, name);
    if (!shared || dg_row_is_view(row) || row->may_alias) continue;
    note_damage(r, DG_ALIASED, name,
                dg_arena_printf(&r->space->arena, "shares memory with %s", shared));
  }
}

static void note_operands(reading *r, operand as) {
  if (json_object_get(as.tensor, "shape")) DG_PUSH(&r->space->arena, &r->operands, as);
  for (size_t i = 0; i < json_array_size(as.tensor); i++)
    note_operands(r, (operand){as.name, json_array_get(as.tensor, i), as.written});
}

/* As in a dg_execution, out= tensors come before the other written operands. */
static void read_operands(reading *r, const dg_schema *form, bool outs) {
  dg_made_call *call = r->call;
  const dg_row *row = call->scenario.spec.row;
  for (size_t i = 0; i < form->parameters.count; i++) {
    const dg_parameter *parameter = &form->parameters.items[i];
    if (outs != (parameter->out && call->scenario.form == DG_FORM_OUT)) continue;
    const int own = dg_parameter_index(row->schema, parameter->name);
    const json_t *json = json_object_get(call->traced->arguments, parameter->name);
    const bool written = parameter->written || (own >= 0 && (row->mutates & DG_PARAMETER_BIT(own)));
    note_operands(r, (operand){parameter->name, json, written});
    if (!written) continue;
    add_result(r, json, parameter->name);
    if (json_is_array(json)) continue;
    const dg_value before =
        own >= 0 && !outs ? call->inputs.arguments[own] : value_of(r, json, "before");
    DG_PUSH(&r->space->arena, &call->done.operands,
            (dg_operand){.name = parameter->name, .values = before, .written = true});
    if (outs && row->schema->results.count == 1)
      call->scenario.out_dtype = dg_workspace_info(r->space, before).array.dtype;
  }
}

static int64_t count_of(const reading *r, dg_value tensor) {
  const dg_array array = dg_workspace_info(r->space, tensor).array;
  return dg_array_count(&array);
}

/* With its written operands put back as they were, a span must be what it was before the call. */
static void check_span(const reading *r, json_int_t index, const json_t *pair) {
  const dg_value before = held_at(r, json_array_get(pair, 0));
  dg_value after = held_at(r, json_array_get(pair, 1));
  const operand *named = NULL;
  for (const operand *it = r->operands.items; it < r->operands.items + r->operands.count; it++) {
    const json_t *span = json_object_get(it->tensor, "span");
    if (!span || json_integer_value(span) != index) continue;
    const dg_value old = held_as(r, it->tensor, "before");
    const dg_tensor_info view = dg_workspace_info(r->space, old);
    const bool first_written = it->written && !(named && named->written);
    if (!named || first_written) named = it;
    if (!it->written) continue;
    if (count_of(r, old) == count_of(r, before)) return;
    if (first_written) after = dg_workspace_download(r->space, after);
    const dg_value place =
        DG_CALL(r->space, "as_strided", after,
                dg_workspace_integers(r->space, view.array.sizes, view.array.rank),
                dg_workspace_integers(r->space, view.array.strides, view.array.rank),
                dg_integer(view.offset));
    DG_CALL(r->space, "copy_", place, old);
  }
  if (!named || r->space->status != DG_CALL_OK ||
      dg_same_values(r->space, after, before, r->call->judge.device->profile->computed_as))
    return;
  if (named->written) {
    note_damage(r, DG_OUT_OF_BOUNDS, named->name, "was written outside its own elements");
  } else {
    note_damage(r, DG_INPUT_CHANGED, named->name, "was changed, though it is only an input");
  }
}

static void read_outcome(reading *r) {
  dg_made_call *call = r->call;
  const dg_schema *form = call->traced->schema;
  const json_t *spans = json_object_get(call->line, "spans");
  read_returned(r, form);
  read_operands(r, form, true);
  read_operands(r, form, false);
  for (size_t i = 0; i < json_array_size(spans); i++)
    check_span(r, (json_int_t)i, json_array_get(spans, i));
  call->done.results =
      (dg_value){.kind = DG_VALUE_LIST, .count = (int)r->results.count, .items = r->results.items};
  call->origins = r->origins.items;
}

dg_status dg_made_call_read(dg_made_call *call, json_t *line, const dg_schemas *schemas,
                            const dg_table *table, dg_error *error) {
  reading r = {.call = call, .space = &call->space};
  dg_workspace_reset(&call->space, call->judge.device->torch);
  call->trace.prefix = DG_LIVE_SUITE;
  call->line = line;
  DG_TRY(dg_trace_add(&call->trace, line, schemas, &call->traced, error));
  DG_TRY(dg_traced_layout(call->traced, table, &call->space, &call->scenario, error));
  call->scenario.spec.derived |= DG_FROM_PROGRAM;
  call->held = dg_workspace_call(&call->space, "devgauge::held_tensors", NULL, NULL, 0);
  read_inputs(&r);
  if (json_object_get(line, "returned")) read_outcome(&r);
  if (call->space.status == DG_CALL_OK) return DG_OK;
  return DG_FAIL(error, DG_SYSTEM, "%s", call->space.error.message);
}

void dg_made_call_free(dg_made_call *call) {
  dg_judge_free(&call->judge);
  dg_workspace_free(&call->space);
  dg_trace_free(&call->trace);
}
