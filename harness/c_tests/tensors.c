/* The tensors that a C test starts from, and their moves. */
#include "harness/c_tests/running.h"
#include "opinfo/values.h"

enum { BLOCK = 256 };

uint64_t dg_test_bits(dg_test *t) { return dg_values_bits(t->key, t->drawn++); }

dg_tensor *dg_test_empty(dg_test *t, dg_dtype dtype, dg_arg shape, dg_array *array) {
  *array = (dg_array){0};
  bool is_list = shape.kind == DG_ARG_INTS || shape.kind == DG_ARG_LIST;
  if (!is_list || shape.count > DG_MAX_RANK)
    dg_test_end(t, DG_SAW_HARNESS_FAIL, NULL, "a shape is a list of at most %d sizes", DG_MAX_RANK);
  if (!dg_running(t)) return NULL;
  int64_t sizes[DG_MAX_RANK];
  for (int i = 0; i < shape.count; i++) sizes[i] = dg_item(shape, i).integer;
  dg_tensor *tensor = NULL;
  dg_error error;
  if (t->torch->empty(t->scope, dtype, shape.count, sizes, &tensor, &error) != DG_CALL_OK) {
    dg_test_end(t, DG_SAW_HARNESS_FAIL, NULL, "cannot make a host tensor: %s", error.message);
    return NULL;
  }
  *array = dg_info(t, tensor).array;
  return tensor;
}

/* Floats fit float32, so that a device which narrows float64 holds them exactly. */
static double draw(dg_test *t, const dg_dtype_info *info) {
  uint64_t bits = dg_test_bits(t);
  if (info->kind == DG_KIND_BOOL) return (double)(bits & 1U);
  if (info->kind != DG_KIND_INTEGER) return (double)(bits >> 40U) / (1 << 21) - 4;
  return info->lowest < 0 ? (double)(bits % 201) - 100 : (double)(bits % 101);
}

dg_tensor *dg_random_as(dg_test *t, dg_dtype dtype, dg_arg shape) {
  dg_array array;
  dg_tensor *tensor = dg_test_empty(t, dtype, shape, &array);
  if (!tensor) return NULL;
  const dg_dtype_info *info = &dg_dtype_table[dtype];
  int64_t count = dg_array_count(&array) * (info->kind == DG_KIND_COMPLEX ? 2 : 1);
  double values[BLOCK];
  for (int64_t first = 0; first < count; first += BLOCK) {
    int64_t length = count - first < BLOCK ? count - first : BLOCK;
    for (int64_t i = 0; i < length; i++) values[i] = draw(t, info);
    dg_numbers_write(info->real, array.data, first, length, values);
  }
  return tensor;
}

dg_tensor *dg_random(dg_test *t, dg_arg shape) {
  return dg_random_as(t, dg_test_element(t), shape);
}

dg_tensor *dg_to_host(dg_test *t, dg_tensor *tensor) {
  if (!dg_test_has(t, NULL, tensor)) return NULL;
  dg_tensor *host = NULL;
  dg_error error;
  if (!dg_info(t, tensor).on_host) *t->device->phase = DG_PHASE_READING_BACK;
  dg_test_accept(t, NULL, t->torch->download(t->scope, tensor, &host, &error), &error);
  *t->device->phase = DG_PHASE_DEVICE;
  return host;
}

dg_tensor *dg_to_device(dg_test *t, dg_tensor *tensor) {
  dg_tensor *dense = dg_to_host(t, tensor), *moved = NULL;
  dg_error error;
  if (!dense) return NULL;
  *t->device->phase = DG_PHASE_PLACING;
  dg_test_accept(t, NULL, t->torch->upload(t->scope, dense, &moved, &error), &error);
  *t->device->phase = DG_PHASE_DEVICE;
  return moved;
}

dg_tensor *dg_transposed(dg_test *t, dg_tensor *tensor) {
  return DG_OP(t, "transpose.int", tensor, 0, -1);
}
