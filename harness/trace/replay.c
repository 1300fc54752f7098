/* Turns a traced call into a row of the op table's own kind, so that one judge serves both. */
#include <math.h>
#include <string.h>

#include "harness/trace/fitted_input.h"
#include "harness/trace/synthetic_input.h"
#include "opinfo/sample.h"

/* A storage offset matters only for its alignment. A call of over GIGANTIC elements gets no float64
 * reference, unless its op sums. */
enum { ALIGNMENT = 64, GIGANTIC = 1 << 25 };

typedef struct builder {
  const dg_traced_call *call;
  dg_workspace *space;
  dg_row *row;
  dg_input_spec usual; /* of the op's own row; without one, of an empty row */
} builder;

/* Whether two elements may share a place other than by a stride of 0. */
static bool may_overlap(const dg_array *array) {
  for (int dim = 0; dim < array->rank; dim++) {
    int64_t inner_span = 0;
    for (int other = 0; other < array->rank; other++) {
      bool inside = array->strides[other] < array->strides[dim] ||
                    (array->strides[other] == array->strides[dim] && other > dim);
      if (inside && array->sizes[other])
        inner_span += (array->sizes[other] - 1) * array->strides[other];
    }
    if (array->sizes[dim] > 1 && array->strides[dim] && inner_span >= array->strides[dim])
      return true;
  }
  return false;
}

static const dg_geometry *geometries_of(dg_arena *arena, const json_t *value) {
  size_t count = json_is_array(value) ? json_array_size(value) : 1;
  dg_geometry *geometries = DG_NEW(arena, dg_geometry, count);
  for (size_t i = 0; i < count; i++) {
    const json_t *tensor = json_is_array(value) ? json_array_get(value, i) : value;
    if (!json_object_get(tensor, "dtype") || !json_object_get(tensor, "shape")) continue;
    dg_array array = dg_traced_tensor(tensor);
    int64_t offset = json_integer_value(json_object_get(tensor, "offset"));
    if (may_overlap(&array) || (offset <= 0 && dg_array_is_dense(&array))) continue;
    geometries[i].offset = offset > 0 ? (offset - 1) % ALIGNMENT + 1 : 0;
    memcpy(geometries[i].strides, array.strides, sizeof array.strides);
    dg_geometry_fit(&geometries[i], &array);
  }
  return geometries;
}

/* A saved mean, or a pooling op's indices, must fit the other operands. The row's expression for
 * one is used when it gives a tensor of the recorded kind. */
static void prefer_computed(const builder *b, const dg_input_spec *spec, int index,
                            const json_t *tensor) {
  const char *name = b->row->schema->parameters.items[index].name;
  if (!json_object_get(tensor, "dtype") || !json_object_get(tensor, "shape") ||
      !dg_input_spec_has_operand(&b->usual, index) || dg_input_spec_generator(&b->usual, index) ||
      dg_fitted_input(b->call, tensor, &b->space->arena)) {
    return;
  }
  DG_PUSH(&b->space->arena, &b->row->bindings,
          (dg_binding){name, dg_input_spec_binding(&b->usual, name)});
  dg_workspace scratch = {0};
  dg_workspace_reset(&scratch, b->space->torch);
  dg_value value = dg_evaluate_name(&(dg_sampler){.space = &scratch, .spec = spec}, name);
  dg_array got = dg_workspace_info(&scratch, value).array, recorded = dg_traced_tensor(tensor);
  if (got.dtype != recorded.dtype || !dg_array_same_shape(&got, &recorded))
    b->row->bindings.count--;
  dg_workspace_free(&scratch);
}

static dg_row row_without_entry(const dg_traced_call *call) {
  const dg_schema *schema = call->schema;
  dg_row row = {
      .schema = schema, .forms = {schema}, .domain = {-INFINITY, INFINITY}, .mixes = true};
  row.may_alias = true;
  if (dg_row_is_view(&row) || dg_equal(schema->base, "_unsafe_view")) row.oracle = DG_ORACLE_EXACT;
  if (call->random) row.oracle = DG_ORACLE_RANDOM;
  if (strstr(schema->base, "empty")) row.oracle = DG_ORACLE_METADATA;
  for (size_t i = 0; i < schema->parameters.count; i++) {
    if (schema->parameters.items[i].written) row.mutates |= DG_PARAMETER_BIT(i);
  }
  return row;
}

/* How well the row's own flags and strings agree with the call's. */
static int likeness(const dg_row *row, const dg_traced_call *call) {
  int score = 0;
  for (size_t i = 0; i < row->schema->parameters.count; i++) {
    const char *name = row->schema->parameters.items[i].name;
    const dg_expr *own = dg_binding_find(&row->bindings, name);
    const json_t *given = json_object_get(call->arguments, name);
    if (own && own->constant.kind == DG_VALUE_BOOL && json_is_boolean(given))
      score += json_is_true(given) == (own->constant.integer != 0) ? 1 : -1;
    if (own && own->constant.kind == DG_VALUE_STRING)
      score += dg_equal(json_string_value(given), own->constant.string) ? 1 : -1;
  }
  return score;
}

/* A variant may have another oracle: index_put is exact, unless it accumulates. */
static const dg_row *closest_row(const dg_table *table, const dg_traced_call *call,
                                 dg_form_kind *form) {
  const dg_row *closest = dg_table_find(table, call->schema->name, "", form);
  const dg_rows *rows = dg_map_get(&table->by_form, call->schema->name);
  for (size_t i = 0; closest && i < rows->count; i++) {
    const dg_row *row = rows->items[i];
    if (row->forms[*form] && likeness(row, call) > likeness(closest, call)) closest = row;
  }
  return closest;
}

/* The forms of an op may give their first parameter different names. */
const json_t *dg_traced_argument(const dg_traced_call *call, const dg_row *row, size_t index) {
  const char *name = row->schema->parameters.items[index].name;
  const dg_schema *called = call->schema;
  if (dg_parameter_index(called, name) < 0 && index < called->parameters.count &&
      !called->parameters.items[index].out) {
    name = called->parameters.items[index].name;
  }
  return json_object_get(call->arguments, name);
}

/* Gives the strides of the call's operands, and notes in the row which are on the host. */
static const dg_geometry **lay_out(const builder *b) {
  dg_arena *arena = &b->space->arena;
  dg_row *row = b->row;
  const dg_geometry **geometries = DG_NEW(arena, const dg_geometry *, DG_OPERAND_COUNT);
  for (size_t i = 0; i < row->schema->parameters.count; i++) {
    const json_t *value = dg_traced_argument(b->call, row, i);
    if (value && dg_parameter_takes_tensors(&row->schema->parameters.items[i]))
      geometries[i] = geometries_of(arena, value);
    if (json_is_true(json_object_get(value, "host"))) row->host |= DG_PARAMETER_BIT(i);
  }
  return geometries;
}

static dg_status bind_arguments(const builder *b, dg_error *error) {
  dg_arena *arena = &b->space->arena;
  dg_row *row = b->row;
  const dg_bindings usual = row->bindings;
  row->bindings = (dg_bindings){0};
  for (size_t i = 0; i < usual.count; i++) {
    if (dg_parameter_index(row->schema, usual.items[i].name) < 0)
      DG_PUSH(arena, &row->bindings, usual.items[i]);
  }
  for (size_t i = 0; i < row->schema->parameters.count; i++) {
    const json_t *value = dg_traced_argument(b->call, row, i);
    if (!value) continue;
    dg_text text = {0};
    dg_binding binding = {.name = row->schema->parameters.items[i].name};
    dg_synthetic_input_spell(&(dg_synthetic_input){b->call, &b->usual, arena}, value,
                             dg_input_spec_generator(&b->usual, (int)i), &text);
    dg_status status = dg_expr_parse(dg_text_string(&text), (dg_location){.file = b->call->id},
                                     arena, &binding.expr, error);
    dg_text_free(&text);
    DG_TRY(status);
    DG_PUSH(arena, &row->bindings, binding);
  }
  return DG_OK;
}

static bool is_tensor(const json_t *value) { return json_object_get(value, "shape") != NULL; }

/* Turns a call's scenario into its gradient. `incoming` belongs to the first result. */
static bool differentiate(const json_t *incoming, dg_workspace *space, dg_scenario *scenario) {
  const dg_row *row = scenario->spec.row;
  if (scenario->form != DG_FORM_OWN || !(row->backward_dtypes & DG_DTYPE_BIT(scenario->spec.dtype)))
    return false;
  scenario->spec.backward = true;
  if (!is_tensor(incoming) || row->differentiated != 1) return true;
  dg_array array = dg_traced_tensor(incoming);
  for (int dim = 0; dim < array.rank; dim++) {
    if (array.strides[dim] == 0) return true; /* its values would have to repeat */
  }
  const dg_geometry **geometries = DG_NEW(&space->arena, const dg_geometry *, DG_OPERAND_COUNT);
  for (int i = 0; i < DG_OPERAND_COUNT; i++) geometries[i] = scenario->geometries[i];
  geometries[DG_INCOMING_OPERAND] = geometries_of(&space->arena, incoming);
  scenario->geometries = geometries;
  return true;
}

static dg_status begin(const dg_table *table, uint64_t seed, builder *b, dg_scenario *scenario,
                       dg_error *error) {
  const dg_traced_call *call = b->call;
  if (!call->schema || call->schema->parameters.count > DG_MAX_PARAMETERS) {
    return DG_FAIL(error, DG_BAD_INPUT, "%s is not an ATen op of this torch, nor in a table",
                   call->op);
  }
  if (call->obstacle) return DG_FAIL(error, DG_BAD_INPUT, "%s", call->obstacle);
  dg_form_kind form = DG_FORM_OWN;
  const dg_row *entry = closest_row(table, call, &form);
  dg_row *rows = DG_NEW(&b->space->arena, dg_row, 2);
  rows[0] = rows[1] = entry ? *entry : row_without_entry(call);
  b->row = &rows[0];
  b->row->length = NULL;
  b->usual = dg_scenario_plain(&rows[1], form, call->dtype, seed).spec;
  const dg_geometry **geometries = lay_out(b);
  *scenario = dg_scenario_plain(b->row, form, call->dtype, seed);
  scenario->geometries = geometries;
  return DG_OK;
}

dg_status dg_traced_layout(const dg_traced_call *call, const dg_table *table, dg_workspace *space,
                           dg_scenario *scenario, dg_error *error) {
  return begin(table, 0, &(builder){.call = call, .space = space}, scenario, error);
}

dg_status dg_traced_scenario(const dg_traced_call *call, const dg_table *table, uint64_t seed,
                             dg_workspace *space, dg_scenario *scenario, dg_error *error) {
  builder b = {.call = call, .space = space};
  DG_TRY(begin(table, seed, &b, scenario, error));
  DG_TRY(bind_arguments(&b, error));
  scenario->spec.gigantic = call->elements > GIGANTIC && !b.row->mixes;
  for (size_t i = 0; i < b.row->schema->parameters.count; i++)
    prefer_computed(&b, &scenario->spec, (int)i, dg_traced_argument(call, b.row, i));
  if (!call->gradient || differentiate(call->gradient, space, scenario)) return DG_OK;
  return DG_FAIL(error, DG_BAD_INPUT, "the op table has no gradient for %s", call->schema->name);
}

/* Whether they agree in every argument that has one name in both. */
static bool belong_together(const dg_traced_call *forward, const dg_traced_call *backward) {
  const char *name = NULL;
  json_t *value = NULL;
  json_object_foreach((json_t *)forward->arguments, name, value) {
    const json_t *other = json_object_get(backward->arguments, name);
    if (!other || json_equal(value, other)) continue;
    dg_array a = dg_traced_tensor(value), b = dg_traced_tensor(other);
    if (!is_tensor(value) || a.dtype != b.dtype || !dg_array_same_shape(&a, &b)) return false;
  }
  return true;
}

const dg_traced_call *dg_traced_forward(const dg_trace *trace, const dg_traced_call *call) {
  const char *end = call->obstacle ? NULL : strstr(call->op, "_backward");
  const size_t length = end ? (size_t)(end - call->op) : 0;
  for (size_t i = 0; end && i < trace->calls.count; i++) {
    const dg_traced_call *other = trace->calls.items[i];
    if (strncmp(other->op, call->op, length) != 0 || !other->schema || other->obstacle) continue;
    bool named = !other->op[length] || dg_equal(other->op + length, "_forward");
    if (named && other->dtype == call->dtype && belong_together(other, call)) return other;
  }
  return NULL;
}

bool dg_traced_gradient(const dg_traced_call *backward, dg_workspace *space,
                        dg_scenario *scenario) {
  /* The incoming gradient is the first operand of a backward op. */
  const char *name = backward->schema->parameters.items[0].name;
  return differentiate(json_object_get(backward->arguments, name), space, scenario);
}
