#include "harness/kernels/example.h"

#include "harness/upstream/session.h"

static dg_status read_operand(const json_t *json, dg_kernel_operand *operand, dg_error *error) {
  const json_t *sizes = json_object_get(json, "sizes");
  const char *dtype = dg_upstream_string(json, "dtype");
  *operand = (dg_kernel_operand){
      .name = dg_upstream_string(json, "name"),
      .shape = {.dtype = dg_dtype_parse(dtype), .rank = (int)json_array_size(sizes)},
      .dense = dg_upstream_flag(json, "dense"),
      .written = dg_upstream_flag(json, "written"),
      .blank = dg_upstream_flag(json, "blank"),
      .rigid = dg_upstream_flag(json, "rigid")};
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
  *example = (dg_kernel_example){.name = dg_upstream_string(json, "name"),
                                 .wants_gradient = dg_upstream_flag(json, "wants_gradient"),
                                 .without = dg_upstream_strings(json, "without", arena)};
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
