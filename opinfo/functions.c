/* Calls in the table's expressions: a few built-in functions, and every ATen op. */
#include <math.h>

#include "opinfo/sample.h"

typedef struct call {
  dg_sampler *sampler;
  dg_workspace *space;
  const dg_expr *expr;
  const dg_value *arguments;
} call;

static dg_value shape(const call *c) {
  if (c->arguments[0].kind != DG_VALUE_TENSOR)
    return dg_workspace_fail(c->space, "shape() needs a tensor");
  dg_array array = dg_workspace_info(c->space, c->arguments[0]).array;
  return dg_workspace_integers(c->space, array.sizes, array.rank);
}

static dg_value length(const call *c) {
  if (c->arguments[0].kind != DG_VALUE_LIST)
    return dg_workspace_fail(c->space, "len() needs a list");
  return dg_integer(c->arguments[0].count);
}

static dg_value product(const call *c) {
  dg_value sizes = c->arguments[0], result = dg_integer(1);
  if (sizes.kind != DG_VALUE_LIST) return dg_workspace_fail(c->space, "product() needs a list");
  for (int i = 0; i < sizes.count; i++)
    result = dg_apply_operator(c->space, "*", result, sizes.items[i]);
  return result;
}

/* The list with one item, counted as a dim argument counts it, replaced. */
static dg_value replaced(const call *c) {
  dg_value old = c->arguments[0];
  if (old.kind != DG_VALUE_LIST || c->arguments[1].kind != DG_VALUE_INT) {
    return dg_workspace_fail(c->space, "replaced() needs a list and an index");
  }
  dg_value list = dg_workspace_list(c->space, old.count);
  int64_t index = c->arguments[1].integer;
  for (int i = 0; i < old.count; i++)
    list.items[i] = i == index || i - old.count == index ? c->arguments[2] : old.items[i];
  return list;
}

static dg_value extreme(const call *c) {
  const dg_value *pair = c->arguments;
  if (!dg_is_number(pair[0]) || !dg_is_number(pair[1]))
    return dg_workspace_fail(c->space, "%s() needs numbers", c->expr->name);
  return pair[(dg_real(pair[0]) < dg_real(pair[1])) == dg_equal(c->expr->name, "most")];
}

/* A number that a tensor of the case's dtype can hold. */
static dg_value scalar(const call *c) {
  const dg_input_spec *spec = c->sampler->spec;
  const dg_dtype_info *info = &dg_dtype_table[spec->dtype];
  if (!dg_is_number(c->arguments[0])) return dg_workspace_fail(c->space, "scalar() needs a number");
  double number = dg_real(c->arguments[0]);
  if (info->kind == DG_KIND_COMPLEX)
    return (dg_value){.kind = DG_VALUE_COMPLEX, .number = {number, -number / 4}};
  if (info->kind == DG_KIND_FLOAT) return dg_number(number);
  if (info->kind == DG_KIND_BOOL) return dg_boolean(number != 0);
  if (spec->scalar_set == DG_ALL_WIDE) return dg_integer(dg_values_wide_integer(spec->dtype));
  return dg_integer((int64_t)round(info->lowest < 0 ? number : fabs(number)));
}

static dg_value cast(const call *c) {
  return DG_CALL(c->space, "to.dtype", c->arguments[0], dg_dtype_value(c->sampler->spec->dtype));
}

static dg_value permutation(const call *c) {
  if (c->arguments[0].kind != DG_VALUE_INT)
    return dg_workspace_fail(c->space, "permutation() needs a size");
  dg_array array = {.rank = 1, .sizes = {c->arguments[0].integer}};
  dg_value tensor = dg_workspace_empty(c->space, DG_INT64, &array);
  if (tensor.kind != DG_VALUE_TENSOR) return tensor;
  dg_values_permutation(dg_sampler_key(c->sampler, c->expr->ordinal), array.sizes[0],
                        dg_workspace_info(c->space, tensor).array.data);
  return tensor;
}

/* Evaluates only the branch taken. */
static dg_value pick(dg_sampler *sampler, const dg_expr *expr,
                     const dg_operand_spec *operand_spec) {
  dg_value condition = dg_evaluate(sampler, expr->items.items[0], NULL);
  if (!dg_is_number(condition))
    return dg_workspace_fail(sampler->space, "pick() needs a condition");
  return dg_evaluate(sampler, expr->items.items[dg_real(condition) != 0 ? 1 : 2], operand_spec);
}

static const struct {
  const char *name;
  int count;
  dg_value (*apply)(const call *);
} FUNCTIONS[] = {{"shape", 1, shape},       {"len", 1, length},    {"product", 1, product},
                 {"replaced", 3, replaced}, {"least", 2, extreme}, {"most", 2, extreme},
                 {"scalar", 1, scalar},     {"cast", 1, cast},     {"permutation", 1, permutation}};

bool dg_is_built_in_function(const dg_expr *call) {
  for (size_t i = 0; i < DG_COUNT(FUNCTIONS); i++) {
    if (dg_equal(call->name, FUNCTIONS[i].name)) return true;
  }
  return dg_is_generator(call) || dg_equal(call->name, "pick");
}

dg_value dg_apply_function(dg_sampler *sampler, const dg_expr *expr,
                           const dg_operand_spec *operand_spec) {
  dg_workspace *space = sampler->space;
  int count = (int)expr->items.count;
  if (dg_is_generator(expr)) return dg_generate(sampler, expr, operand_spec);
  if (dg_equal(expr->name, "pick") && count == 3) return pick(sampler, expr, operand_spec);

  dg_value *arguments = dg_workspace_list(space, count).items;
  const char **keywords = DG_NEW(&space->arena, const char *, (size_t)count);
  for (int i = 0; i < count; i++) {
    arguments[i] = dg_evaluate(sampler, expr->items.items[i], NULL);
    keywords[i] = expr->items.items[i]->keyword;
  }
  for (size_t i = 0; i < DG_COUNT(FUNCTIONS); i++) {
    if (!dg_equal(expr->name, FUNCTIONS[i].name) || count != FUNCTIONS[i].count) continue;
    return FUNCTIONS[i].apply(&(call){sampler, space, expr, arguments});
  }
  return dg_workspace_call(space, expr->name, arguments, keywords, count);
}
