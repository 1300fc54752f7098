/* Special values among an example's own, which may have to keep their sign. */
#include "opinfo/values.h"

#include <math.h>
#include <string.h>

#include "harness/kernels/check.h"

static dg_draw draw_like(const dg_array *array, const char *set, uint64_t key) {
  const dg_dtype real = dg_dtype_table[array->dtype].real;
  dg_draw draw = {.key = key, .low = INFINITY, .high = -INFINITY, .sparse = true};
  while (!dg_equal(set, dg_value_set_names[draw.set])) draw.set++;
  for (int64_t i = 0; i < array->sizes[0] * (real == array->dtype ? 1 : 2); i++) {
    double number = 0;
    dg_numbers_read(real, array->data, i, 1, &number);
    draw.low = fmin(draw.low, number);
    draw.high = fmax(draw.high, number);
  }
  const bool negative = draw.low<0, positive = draw.high> 0 || !negative;
  draw.low = negative ? -INFINITY : 0;
  draw.high = positive ? INFINITY : 0;
  return draw;
}

void dg_kernel_values(const char *set, const char *dtype, int64_t count, void *data, uint64_t key) {
  const dg_array given = {dg_dtype_parse(dtype), 1, {count}, {1}, data};
  const dg_dtype_info *info = &dg_dtype_table[given.dtype];
  dg_arena arena = {0};
  dg_array special = given, ordinary = given;
  special.data = dg_arena_alloc(&arena, (size_t)count, info->size);
  ordinary.data = dg_arena_alloc(&arena, (size_t)count, info->size);
  dg_draw draw = draw_like(&given, set, key), plain = draw;
  plain.set = DG_ORDINARY;
  dg_values_fill(&special, &draw);
  dg_values_fill(&ordinary, &plain);
  for (size_t at = 0; at < (size_t)count * info->size; at += info->size) {
    const char *value = (const char *)special.data + at;
    if (memcmp(value, (const char *)ordinary.data + at, info->size) != 0)
      memcpy((char *)data + at, value, info->size);
  }
  /* So few may all have one sign, and a mask's is the one that a kernel meets. */
  if (draw.set == DG_WITH_INF && count)
    dg_numbers_write(info->real, data, 0, 1, &(double){-INFINITY});
  dg_arena_free(&arena);
}
