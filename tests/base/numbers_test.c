#include <math.h>

#include "base/arena.h"
#include "base/array.h"
#include "tests/support/unit.h"

static const struct {
  dg_dtype dtype;
  int largest; /* the code of the greatest finite value */
} narrow[] = {{DG_FLOAT16, 0x7BFF},   {DG_BFLOAT16, 0x7F7F},      {DG_FLOAT8_E4M3FN, 0x7E},
              {DG_FLOAT8_E5M2, 0x7B}, {DG_FLOAT8_E4M3FNUZ, 0x7F}, {DG_FLOAT8_E5M2FNUZ, 0x7F}};

static bool has_one_zero(dg_dtype dtype) {
  return dtype == DG_FLOAT8_E4M3FNUZ || dtype == DG_FLOAT8_E5M2FNUZ;
}

static double value_of(dg_dtype dtype, int code) {
  uint16_t wide = (uint16_t)code;
  uint8_t byte = (uint8_t)code;
  double value = 0;
  dg_numbers_read(dtype, dg_dtype_table[dtype].size == 1 ? (void *)&byte : &wide, 0, 1, &value);
  return value;
}

/* Converts enough copies to go through the vector loop and its tail, which must agree. */
static double stored(dg_dtype dtype, double value) {
  double values[67], elements[67];
  for (size_t i = 0; i < DG_COUNT(values); i++) values[i] = value;
  dg_numbers_write(dtype, elements, 0, DG_COUNT(values), values);
  dg_numbers_read(dtype, elements, 0, DG_COUNT(values), values);
  if (!isnan(value) && !isnan(values[0]) && values[0] != values[66])
    ck_abort_msg("%a gave both %a and %a", value, values[0], values[66]);
  return values[0];
}

static void expect_stored(dg_dtype dtype, double value, double expected) {
  double got = stored(dtype, value), negative = stored(dtype, -value);
  if (got != expected || negative != -expected ||
      !signbit(negative) != (expected == 0 && has_one_zero(dtype)))
    ck_abort_msg("%s: %a gave %a, not %a", dg_dtype_table[dtype].name, value, got, expected);
}

TEST_EACH(every_code_has_its_value, DG_COUNT(narrow)) {
  const dg_dtype_info *info = &dg_dtype_table[narrow[_i].dtype];
  double expected = 0;
  for (int code = 0; code <= narrow[_i].largest; code++) {
    if (value_of(narrow[_i].dtype, code) != expected) ck_abort_msg("%s: %#x", info->name, code);
    expected += ldexp(info->epsilon, ilogb(fmax(expected, info->smallest_normal)));
  }
  ck_assert_double_eq(value_of(narrow[_i].dtype, narrow[_i].largest), info->highest);
}

TEST_EACH(every_boundary_rounds_to_nearest_even, DG_COUNT(narrow)) {
  dg_dtype dtype = narrow[_i].dtype;
  for (int code = 0; code < narrow[_i].largest; code++) {
    double low = value_of(dtype, code), high = value_of(dtype, code + 1), half = (low + high) / 2;
    expect_stored(dtype, low, low);
    expect_stored(dtype, nextafter(half, 0), low);
    expect_stored(dtype, half, code % 2 ? high : low);
    expect_stored(dtype, nextafter(half, INFINITY), high);
  }
}

TEST_EACH(narrow_floats_keep_special_values, DG_COUNT(narrow)) {
  dg_dtype dtype = narrow[_i].dtype;
  ck_assert(isnan(stored(dtype, NAN)));
  expect_stored(dtype, 0x1p-1074, 0);
  if (dtype == DG_FLOAT8_E4M3FN || has_one_zero(dtype)) return;
  expect_stored(dtype, INFINITY, INFINITY);
  expect_stored(dtype, 1e300, INFINITY);
}

TEST(overflow_starts_half_a_step_past_the_largest) {
  expect_stored(DG_FLOAT16, nextafter(65520, 0), 65504);
  expect_stored(DG_FLOAT16, 65520, INFINITY);
  expect_stored(DG_FLOAT8_E4M3FN, 464, 448);
  ck_assert(isnan(stored(DG_FLOAT8_E4M3FN, 465)));
  expect_stored(DG_FLOAT8_E4M3FNUZ, 247, 240);
  ck_assert(isnan(stored(DG_FLOAT8_E4M3FNUZ, 248)) && isnan(stored(DG_FLOAT8_E5M2FNUZ, -INFINITY)));
  expect_stored(DG_FLOAT32, 0x1p-149, 0x1p-149);
}

TEST(a_scale_is_a_power_of_two) {
  for (int code = 0; code < 255; code++) {
    double value = ldexp(1, code - 127);
    ck_assert_double_eq(value_of(DG_FLOAT8_E8M0FNU, code), value);
    ck_assert_double_eq(stored(DG_FLOAT8_E8M0FNU, -1.49 * value), value);
    ck_assert_double_eq(stored(DG_FLOAT8_E8M0FNU, 0.75 * value), value);
  }
  ck_assert(isnan(stored(DG_FLOAT8_E8M0FNU, NAN)) && isnan(stored(DG_FLOAT8_E8M0FNU, 0x1p128)));
}

TEST(integers_round_and_saturate) {
  for (dg_dtype dtype = DG_BOOL; dtype < DG_DTYPE_COUNT; dtype++) {
    const dg_dtype_info *info = &dg_dtype_table[dtype];
    if (info->kind != DG_KIND_INTEGER) continue;
    ck_assert_double_eq(stored(dtype, 2.5), 2);
    ck_assert_double_eq(stored(dtype, 3.5), 4);
    ck_assert_double_eq(stored(dtype, NAN), 0);
    ck_assert_double_eq(stored(dtype, info->highest), info->highest);
    ck_assert_double_eq(stored(dtype, INFINITY), info->highest);
    ck_assert_double_eq(stored(dtype, -INFINITY), info->lowest);
  }
  ck_assert_double_eq(stored(DG_BOOL, -0.25), 1);
}

TEST(a_complex_array_is_indexed_by_its_parts) {
  float parts[] = {1, 2, 3, 4};
  double middle[2];
  dg_numbers_read(DG_COMPLEX64, parts, 1, 2, middle);
  dg_numbers_write(DG_COMPLEX64, parts, 2, 2, middle);
  ck_assert(parts[0] == 1 && parts[1] == 2 && parts[2] == 2 && parts[3] == 3);
}
