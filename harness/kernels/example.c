#include "harness/kernels/example.h"

static bool is_set(const json_t *object, const char *key) {
  return json_is_true(json_object_get(object, key));
}

static const char *string_at(const json_t *object, const char *key) {
  return json_string_value(json_object_get(object, key));
}

static dg_status read_operand(const json_t *json, dg_kernel_operand *operand, dg_error *error) {
  const json_t *sizes = json_object_get(json, "sizes");
  const char *dtype = string_at(json, "dtype");
  *operand = (dg_kernel_operand){
      .name = string_at(json, "name"),
      .shape = {.dtype = dg_dtype_parse(dtype), .rank = (int)json_array_size(sizes)},
      .dense = is_set(json, "dense"),
      .written = is_set(json, "written"),
      .blank = is_set(json, "blank"),
      .rigid = is_set(json, "rigid")};
  if (!operand->shape.dtype || operand->shape.rank > DG_MAX_RANK) {
    return DG_FAIL(error, DG_BAD_INPUT, "%s is a %s tensor of rank %d, which cannot be varied",
                   operand->name, dtype, operand->shape.rank);
  }
  for (int dim = 0; dim < operand->shape.rank; dim++)
    operand->shape.sizes[dim] = json_integer_value(json_array_get(sizes, (size_t)dim));
  return DG_OK;
}

/* A size of 1 may be broadcast, so it stays. */
static bool is_new_dim(const dg_kernel_example *example, const json_t *fixed, int64_t size) {
  for (size_t i = 0; i < json_array_size(fixed); i++) {
    if (json_integer_value(json_array_get(fixed, i)) == size) return false;
  }
  for (size_t i = 0; i < example->dims.count; i++) {
    if (example->dims.items[i].size == size) return false;
  }
  return size > 1;
}

dg_status dg_kernel_example_read(const json_t *json, dg_arena *arena, dg_kernel_example *example,
                                 dg_error *error) {
  const json_t *operands = json_object_get(json, "operands");
  const json_t *without = json_object_get(json, "without");
  *example = (dg_kernel_example){.name = string_at(json, "name"),
                                 .wants_gradient = is_set(json, "wants_gradient")};
  for (size_t i = 0; i < json_array_size(without); i++)
    DG_PUSH(arena, &example->without, json_string_value(json_array_get(without, i)));
  for (size_t i = 0; i < json_array_size(operands); i++) {
    dg_kernel_operand operand;
    DG_TRY(read_operand(json_array_get(operands, i), &operand, error));
    DG_PUSH(arena, &example->operands, operand);
    const dg_dtype dtype = operand.shape.dtype;
    if (!example->dtype || (dg_dtype_is_inexact(dtype) && !dg_dtype_is_inexact(example->dtype)))
      example->dtype = dtype;
    for (int dim = 0; dim < operand.shape.rank; dim++) {
      const int64_t size = operand.shape.sizes[dim];
      if (!is_new_dim(example, json_object_get(json, "fixed_sizes"), size)) continue;
      DG_PUSH(arena, &example->dims,
              (dg_kernel_dim){dg_arena_printf(arena, "%s.d%d", operand.name, dim), size});
    }
  }
  return DG_OK;
}
