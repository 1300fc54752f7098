#include "opinfo/sample.h"

#include <math.h>

enum { MAX_DEPTH = 32 };

static dg_value evaluate_list(dg_sampler *sampler, const dg_expr *expr,
                              const dg_operand_spec *operand_spec) {
  dg_workspace *space = sampler->space;
  DG_LIST_OF(dg_value) items = {0};
  for (size_t i = 0; i < expr->items.count; i++) {
    const dg_expr *item = expr->items.items[i];
    if (item->kind != DG_EXPR_SPREAD) {
      dg_value value = dg_evaluate(sampler, item, operand_spec);
      DG_PUSH(&space->arena, &items, value);
      continue;
    }
    dg_value spread = dg_evaluate(sampler, item->items.items[0], NULL);
    if (spread.kind != DG_VALUE_LIST) return dg_workspace_fail(space, "only a list can be spread");
    for (int j = 0; j < spread.count; j++) DG_PUSH(&space->arena, &items, spread.items[j]);
  }
  return (dg_value){.kind = DG_VALUE_LIST, .count = (int)items.count, .items = items.items};
}

static dg_value subscript(dg_workspace *space, dg_value list, dg_value index) {
  if (list.kind != DG_VALUE_LIST || index.kind != DG_VALUE_INT || index.integer >= list.count ||
      index.integer < -list.count) {
    return dg_workspace_fail(space, "a subscript needs a list and an index within it");
  }
  return list.items[index.integer < 0 ? index.integer + list.count : index.integer];
}

dg_value dg_evaluate(dg_sampler *sampler, const dg_expr *expr,
                     const dg_operand_spec *operand_spec) {
  dg_workspace *space = sampler->space;
  if (space->status != DG_CALL_OK) return dg_none();
  switch (expr->kind) {
    case DG_EXPR_CONSTANT: return expr->constant;
    case DG_EXPR_NAME: return dg_evaluate_name(sampler, expr->name);
    case DG_EXPR_LIST: return evaluate_list(sampler, expr, operand_spec);
    case DG_EXPR_CALL: return dg_apply_function(sampler, expr, operand_spec);
    case DG_EXPR_SPREAD: return dg_workspace_fail(space, "... and * belong in a list");
    default: break;
  }
  dg_value left = dg_evaluate(sampler, expr->items.items[0], NULL);
  dg_value right = dg_evaluate(sampler, expr->items.items[1], NULL);
  if (expr->kind == DG_EXPR_SUBSCRIPT) return subscript(space, left, right);
  return dg_apply_operator(space, expr->name, left, right);
}

static dg_value built_in_name(dg_sampler *sampler, const char *name) {
  const dg_input_spec *spec = sampler->spec;
  const dg_dtype_info *info = &dg_dtype_table[spec->dtype];
  const dg_named_value names[] = {
      {"T", dg_dtype_value(spec->dtype)},
      {"real_T", dg_dtype_value(info->real)},
      {"rank", dg_integer(spec->rank)},
      {"is_bool", dg_boolean(info->kind == DG_KIND_BOOL)},
      {"is_inexact", dg_boolean(info->kind >= DG_KIND_FLOAT)},
      {"is_complex", dg_boolean(info->kind == DG_KIND_COMPLEX)},
      {"is_signed", dg_boolean(info->lowest < 0)},
      {"is_reduced", dg_boolean(info->epsilon > dg_dtype_table[DG_FLOAT32].epsilon)},
      {"past_float",
       dg_integer(info->kind == DG_KIND_INTEGER ? dg_values_wide_integer(spec->dtype) : 0)},
      {"tested_device", {.kind = DG_VALUE_DEVICE, .integer = 1}},
  };
  if (dg_equal(name, "batch"))
    return dg_workspace_integers(sampler->space, spec->batch, spec->rank);
  for (size_t i = 0; i < DG_COUNT(names); i++) {
    if (dg_equal(name, names[i].name)) return names[i].value;
  }
  dg_dtype dtype = dg_dtype_parse(name);
  return dtype ? dg_dtype_value(dtype) : dg_workspace_fail(sampler->space, "%s has no value", name);
}

static dg_value nudged(dg_workspace *space, dg_value value, double nudge) {
  if (value.kind == DG_VALUE_FLOAT) value.number[0] *= 1 - nudge;
  if (value.kind != DG_VALUE_LIST) return value;
  dg_value list = dg_workspace_list(space, value.count);
  for (int i = 0; i < value.count; i++) list.items[i] = nudged(space, value.items[i], nudge);
  return list;
}

/* A whole number given for a Scalar is moved too, where the dtype can tell. */
static dg_value nudged_argument(dg_sampler *sampler, dg_value value, int parameter) {
  const dg_input_spec *spec = sampler->spec;
  if (spec->nudge == 0) return value;
  bool is_scalar = dg_starts_with(spec->row->schema->parameters.items[parameter].type, "Scalar");
  if (value.kind == DG_VALUE_INT && is_scalar && dg_dtype_is_inexact(spec->dtype))
    value = dg_number((double)value.integer);
  return nudged(sampler->space, value, spec->nudge);
}

static double scale_for(dg_value_set set, dg_dtype dtype) {
  const dg_dtype_info *info = &dg_dtype_table[dg_dtype_table[dtype].real];
  switch (set) {
    case DG_WITH_NAN: return NAN;
    case DG_WITH_INF: return INFINITY;
    case DG_ALL_DENORMAL: return info->smallest_normal / 8;
    case DG_WITH_FAR: return 1024;
    case DG_WITH_HUGE: return 4 * sqrt(info->highest);
    default: return 1;
  }
}

/* What an operand spec does to a tensor that its generator, if it has one, could not treat. */
static dg_value treated_afterwards(dg_sampler *sampler, dg_value tensor, int parameter) {
  dg_workspace *space = sampler->space;
  const dg_input_spec *spec = sampler->spec;
  const dg_operand_spec *operand_spec = &spec->operand_specs[parameter];
  if (tensor.kind != DG_VALUE_TENSOR) return tensor;
  if ((spec->row->scales & DG_PARAMETER_BIT(parameter)) && operand_spec->set != DG_ORDINARY) {
    tensor =
        DG_CALL(space, "mul.Scalar", tensor, dg_number(scale_for(operand_spec->set, spec->dtype)));
    tensor = dg_workspace_dense(space, tensor);
  }
  if (!operand_spec->repeat || dg_input_spec_generator(spec, parameter)) return tensor;
  tensor = dg_workspace_download(space, tensor);
  dg_array array = dg_workspace_info(space, tensor).array;
  dg_repeat_values(&array, operand_spec->repeat);
  return tensor;
}

static dg_value evaluate_binding(dg_sampler *sampler, const char *name, const dg_expr *expr,
                                 int parameter) {
  dg_workspace *space = sampler->space;
  const dg_input_spec *spec = sampler->spec;
  if (sampler->depth == MAX_DEPTH) return dg_workspace_fail(space, "%s depends on itself", name);
  const char *outer = sampler->owner;
  sampler->owner = name;
  sampler->depth++;
  dg_operand_spec operand_spec =
      parameter < 0 ? (dg_operand_spec){0} : spec->operand_specs[parameter];
  if (parameter >= 0 && dg_input_spec_foreign_dtype(spec, parameter))
    operand_spec.dtype = DG_NO_DTYPE;
  if (parameter >= 0 && (spec->row->scales & DG_PARAMETER_BIT(parameter)))
    operand_spec.set = DG_ORDINARY;
  dg_value value = dg_evaluate(sampler, expr, parameter < 0 ? NULL : &operand_spec);
  sampler->depth--;
  sampler->owner = outer;
  if (parameter >= 0) {
    value = treated_afterwards(sampler, dg_workspace_dense(space, value), parameter);
    value = nudged_argument(sampler, value, parameter);
  }
  DG_PUSH(&space->arena, &sampler->known, (dg_named_value){name, value});
  return value;
}

static const dg_expr *schema_default(dg_workspace *space, const dg_parameter *parameter) {
  const dg_expr *expr = NULL;
  /* The one symbolic default that an expression needs: at::Reduction::Mean. */
  const char *text = dg_equal(parameter->default_text, "Mean") ? "1" : parameter->default_text;
  dg_error ignored;
  return text && dg_expr_parse(text, (dg_location){0}, &space->arena, &expr, &ignored) == DG_OK
             ? expr
             : NULL;
}

dg_value dg_evaluate_name(dg_sampler *sampler, const char *name) {
  const dg_input_spec *spec = sampler->spec;
  const dg_row *row = spec->row;
  for (size_t i = 0; i < sampler->known.count; i++) {
    if (dg_equal(sampler->known.items[i].name, name)) return sampler->known.items[i].value;
  }
  const dg_expr *expr = dg_input_spec_binding(spec, name);
  bool names_itself = expr && expr->kind == DG_EXPR_NAME && dg_equal(expr->name, name);
  for (size_t i = 0; i < row->dims.count && (!expr || names_itself); i++) {
    if (dg_equal(row->dims.items[i].name, name)) return dg_integer(spec->dims[i]);
  }
  int parameter = dg_parameter_index(row->schema, name);
  if (expr) return evaluate_binding(sampler, name, expr, parameter);
  if (parameter >= 0)
    expr = schema_default(sampler->space, &row->schema->parameters.items[parameter]);
  if (!expr) return built_in_name(sampler, name);
  return nudged_argument(sampler, dg_evaluate(sampler, expr, NULL), parameter);
}

/* Of a list, only the last tensor is cast, so that the list's own items disagree too. */
static dg_value cast_last(dg_workspace *space, dg_value value, dg_dtype dtype) {
  if (value.kind == DG_VALUE_TENSOR)
    return DG_CALL(space, "to.dtype", value, dg_dtype_value(dtype));
  if (value.kind != DG_VALUE_LIST || value.count == 0) return value;
  dg_value list = dg_workspace_list(space, value.count);
  for (int i = 0; i < value.count; i++) list.items[i] = value.items[i];
  list.items[value.count - 1] = cast_last(space, value.items[value.count - 1], dtype);
  return list;
}

dg_value dg_sample_forward(dg_sampler *sampler, bool on_device) {
  dg_workspace *space = sampler->space;
  const dg_expr *call = sampler->spec->row->forward;
  dg_value arguments = dg_workspace_list(space, (int)call->items.count);
  const char **keywords = DG_NEW(&space->arena, const char *, call->items.count);
  sampler->owner = "forward";
  for (int i = 0; i < arguments.count; i++) {
    dg_value value = dg_workspace_dense(space, dg_evaluate(sampler, call->items.items[i], NULL));
    bool moves = on_device && value.kind == DG_VALUE_TENSOR;
    arguments.items[i] = moves ? dg_workspace_upload(space, value) : value;
    keywords[i] = call->items.items[i]->keyword;
  }
  dg_value results =
      dg_workspace_call(space, call->name, arguments.items, keywords, arguments.count);
  if (results.kind == DG_VALUE_LIST && (size_t)results.count >= sampler->spec->row->saved.count)
    return results;
  return dg_workspace_fail(space, "%s has fewer results than `saved` names", call->name);
}

static void take_from_forward(dg_sampler *sampler, dg_value *arguments) {
  const dg_row *row = sampler->spec->row;
  dg_value results = dg_workspace_dense(sampler->space, dg_sample_forward(sampler, false));
  for (size_t i = 0; i < row->saved.count && results.kind == DG_VALUE_LIST; i++) {
    int parameter = dg_parameter_index(row->schema, row->saved.items[i]);
    if (parameter >= 0) arguments[parameter] = results.items[i];
  }
}

static dg_value in_foreign_dtype(dg_sampler *sampler, dg_value value, dg_dtype foreign) {
  dg_workspace *space = sampler->space;
  dg_value last = value.kind == DG_VALUE_LIST && value.count ? value.items[value.count - 1] : value;
  dg_value cast = cast_last(space, value, foreign);
  if (!(sampler->spec->derived & DG_CAST_BACK)) return cast;
  return cast_last(space, cast, dg_workspace_info(space, last).array.dtype);
}

void dg_sample_arguments(dg_sampler *sampler, dg_value *arguments) {
  const dg_schema *schema = sampler->spec->row->schema;
  for (size_t i = 0; i < schema->parameters.count; i++) {
    const dg_parameter *parameter = &schema->parameters.items[i];
    bool moves = sampler->spec->nudge > 0 &&
                 (dg_equal(parameter->type, "Scalar") || dg_equal(parameter->type, "float"));
    bool defaulted =
        parameter->default_text && !moves && !dg_input_spec_binding(sampler->spec, parameter->name);
    arguments[i] = defaulted ? (dg_value){.kind = DG_VALUE_DEFAULT}
                             : dg_evaluate_name(sampler, parameter->name);
    dg_dtype foreign = dg_input_spec_foreign_dtype(sampler->spec, (int)i);
    if (foreign) arguments[i] = in_foreign_dtype(sampler, arguments[i], foreign);
  }
  if (sampler->spec->derived & DG_FROM_FORWARD) take_from_forward(sampler, arguments);
}

bool dg_input_spec_shape(const dg_input_spec *spec, int parameter, dg_array *shape) {
  const dg_expr *generator = dg_input_spec_generator(spec, parameter);
  if (!generator) return false;
  dg_workspace space = {0};
  dg_sampler sampler = {.space = &space, .spec = spec};
  *shape = dg_generator_shape(&sampler, generator, &spec->operand_specs[parameter]);
  dg_workspace_free(&space);
  return space.status == DG_CALL_OK;
}
