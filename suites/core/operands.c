#include "suites/core/operands.h"

#include <math.h>
#include <string.h>

/* A payload's rare values end here, where a view at an odd offset has them too. */
enum { RARE_END = 38 };

const char *dg_setting_of(dg_test *t, const char *key) {
  size_t length = strlen(key);
  for (const char *part = t->scenario; part; part = strchr(part, ',')) {
    if (*part == ',') part++;
    if (dg_starts_with(part, key) && part[length] == '=')
      return dg_arena_strndup(&t->arena, part + length + 1, strcspn(part + length + 1, ","));
  }
  return "";
}

dg_tensor *dg_payload(dg_test *t, dg_dtype dtype, dg_arg shape) {
  const dg_dtype_info *info = &dg_dtype_table[dtype];
  if (dtype == DG_BOOL || t->device->profile->computed_as[dtype] != dtype)
    return dg_random_as(t, dtype, shape);
  dg_array array;
  dg_tensor *tensor = dg_test_empty(t, dtype, shape, &array);
  if (!tensor) return NULL;
  size_t size = (size_t)dg_array_count(&array) * info->size;
  for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
    uint64_t bits = dg_test_bits(t);
    memcpy((char *)array.data + at, &bits, size - at < sizeof bits ? size - at : sizeof bits);
  }
  const double rare[] = {-0.0, INFINITY, -INFINITY, NAN, info->smallest_normal / 2};
  if (dg_dtype_is_inexact(dtype) && dg_array_count(&array) > RARE_END)
    dg_numbers_write(info->real, array.data, RARE_END - (int64_t)DG_COUNT(rare), DG_COUNT(rare),
                     rare);
  return tensor;
}

dg_tensor *dg_put(dg_test *t, dg_tensor *host, dg_arg side) {
  return side.integer ? dg_to_device(t, host) : dg_to_host(t, host);
}

static dg_arg list_of(const int64_t *items, int count) {
  return (dg_arg){.kind = DG_ARG_INTS, .count = count, .data = items};
}

dg_arrangement dg_arrange(dg_test *t, const char *word, dg_arg shape) {
  int layout = *word ? dg_layout_parse(word) : DG_DENSE;
  if (layout < 0) dg_fail(t, "no layout is named %s", word);
  if (layout <= DG_DENSE) return (dg_arrangement){.buffer = shape, .sizes = shape};
  dg_array array = {.rank = shape.count};
  for (int dim = 0; dim < shape.count; dim++) array.sizes[dim] = dg_item(shape, dim).integer;
  dg_geometry *geometry = DG_NEW(&t->arena, dg_geometry, 1);
  *geometry = dg_geometry_of(layout, &array);
  dg_views *views = DG_NEW(&t->arena, dg_views, 1);
  if (!dg_views_of(geometry, &array, views)) dg_fail(t, "no ordinary views give %s", word);
  return (dg_arrangement){list_of(&geometry->extent, 1), shape,
                          list_of(geometry->strides, shape.count), views};
}

dg_tensor *dg_view_in(dg_test *t, dg_tensor *buffer, const dg_arrangement *arrangement) {
  dg_tensor *tensor = buffer;
  for (int i = 0; arrangement->views && i < arrangement->views->count; i++) {
    const dg_view *view = &arrangement->views->items[i];
    const char *op = dg_view_ops[view->kind];
    const int64_t *numbers = view->numbers;
    tensor = view->kind == DG_SLICE
                 ? DG_OP(t, op, tensor, numbers[0], numbers[1], numbers[2], numbers[3])
                 : DG_OP(t, op, tensor, list_of(numbers, view->count));
  }
  return tensor;
}

bool dg_share_storage(const dg_test *t, const dg_tensor *a, const dg_tensor *b) {
  const void *storage = dg_info(t, a).storage;
  return storage && storage == dg_info(t, b).storage;
}

bool dg_is_on(dg_test *t, dg_tensor *tensor, dg_arg device) {
  if (device.integer > 1) return DG_CALL(t, "runtime::is_on", tensor, device).integer;
  return device.integer ? dg_info(t, tensor).on_device : dg_info(t, tensor).on_host;
}

bool dg_same_strides(const dg_test *t, const dg_tensor *a, const dg_tensor *b) {
  dg_array first = dg_info(t, a).array, second = dg_info(t, b).array;
  for (int i = 0; i < first.rank; i++)
    if (first.sizes[i] > 1 && first.strides[i] != second.strides[i]) return false;
  return dg_array_same_shape(&first, &second);
}

bool dg_mostly_differ(dg_test *t, dg_tensor *a, dg_tensor *b) {
  dg_tensor *unequal = DG_OP(t, "ne.Tensor", dg_to_host(t, a), dg_to_host(t, b));
  dg_array all = dg_info(t, unequal).array;
  return 2 * DG_CALL(t, "item", DG_OP(t, "sum", unequal)).integer > dg_array_count(&all);
}

dg_scope *dg_begin_temporaries(dg_test *t) { return dg_end_temporaries(t, t->torch->scope_new()); }

dg_scope *dg_end_temporaries(dg_test *t, dg_scope *outer) {
  dg_scope *inner = t->scope;
  t->scope = outer;
  return inner;
}

dg_tensor *dg_gradient(dg_test *t, dg_tensor *output, dg_tensor *incoming, dg_tensor *input) {
  if (!dg_running(t)) return NULL;
  dg_tensor *tensors[] = {output, incoming, input};
  dg_value items[3], lists[3], found;
  for (size_t i = 0; i < DG_COUNT(tensors); i++) {
    items[i] = (dg_value){.kind = DG_VALUE_TENSOR, .tensor = tensors[i]};
    lists[i] = (dg_value){.kind = DG_VALUE_LIST, .count = 1, .items = &items[i]};
  }
  dg_error error;
  dg_call call = t->torch->gradients(t->scope, lists[0], lists[1], lists[2], &found, &error);
  if (!dg_test_accept(t, NULL, call, &error)) return NULL;
  if (found.items[0].kind == DG_VALUE_TENSOR) return found.items[0].tensor;
  dg_fail(t, "no gradient reached the input");
  return NULL;
}

void dg_keep_busy(dg_test *t) {
  /* A scan down long, narrow columns is serial: slow on a wide device, and quick on a CPU. */
  dg_array column;
  dg_tensor *zeros = DG_OP(t, "zero_", dg_test_empty(t, DG_FLOAT32, DG_SHAPE(32768, 2), &column));
  dg_tensor *work = dg_to_device(t, zeros);
  if (!work) return;
  const dg_value arguments[] = {{.kind = DG_VALUE_TENSOR, .tensor = work}, {.kind = DG_VALUE_INT}};
  dg_value results;
  dg_error ignored;
  /* A device without the op is only tested less sharply. */
  t->torch->call(t->scope, "cumsum", arguments, DG_COUNT(arguments), &results, &ignored);
  t->fallback_is_ok = true;
}
