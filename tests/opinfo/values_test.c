#include "opinfo/values.h"

#include <float.h>
#include <math.h>

#include "tests/support/unit.h"

enum { COUNT = 600 };
static double stored[COUNT], numbers[COUNT], least, most;

static void fill(dg_dtype dtype, dg_draw draw) {
  dg_values_fill(
      &(dg_array){.dtype = dtype, .rank = 1, .sizes = {COUNT}, .strides = {1}, .data = stored},
      &draw);
  dg_numbers_read(dtype, stored, 0, COUNT, numbers);
  least = INFINITY, most = -INFINITY;
  for (int i = 0; i < COUNT; i++) least = fmin(least, numbers[i]), most = fmax(most, numbers[i]);
}
#define UNBOUNDED(...) ((dg_draw){.low = -INFINITY, .high = INFINITY, __VA_ARGS__})

static int count_of(int kind) {
  int count = 0;
  for (int i = 0; i < COUNT; i++) count += fpclassify(numbers[i]) == kind;
  return count;
}

TEST(the_key_decides_the_values) {
  fill(DG_FLOAT64, UNBOUNDED(.key = 1));
  double first = numbers[7];
  fill(DG_FLOAT64, UNBOUNDED(.key = 2));
  ck_assert_double_ne(numbers[7], first);
  fill(DG_FLOAT64, UNBOUNDED(.key = 1));
  ck_assert_double_eq(numbers[7], first);
}

TEST(ordinary_values_cover_the_domain_and_fit_the_dtype) {
  fill(DG_FLOAT32, UNBOUNDED());
  ck_assert(least >= -4 && least < -3.9 && most > 3.9 && most <= 4);
  fill(DG_FLOAT32, (dg_draw){.low = 1, .high = INFINITY});
  ck_assert(least >= 1 && most > 4);
  fill(DG_INT8, UNBOUNDED());
  ck_assert(least == -9 && most == 9);
  fill(DG_UINT8, UNBOUNDED());
  ck_assert(least == 0 && most == 9);
}

TEST(divisors_avoid_zero_and_distinct_values_each_other) {
  fill(DG_FLOAT32, UNBOUNDED(.kind = DG_DRAW_DIVISOR));
  for (int i = 0; i < COUNT; i++) ck_assert_double_ge(fabs(numbers[i]), 0.25);
  fill(DG_INT32, (dg_draw){.kind = DG_DRAW_DISTINCT, .high = COUNT - 1});
  bool seen[COUNT] = {0};
  ck_assert(least == 0 && most == COUNT - 1);
  for (int i = 0; i < COUNT; i++) seen[(int)numbers[i]] = true;
  ck_assert_ptr_null(memchr(seen, false, COUNT));
}

TEST(indices_reach_both_ends_and_pass_one_only_when_asked) {
  fill(DG_INT64, (dg_draw){.kind = DG_DRAW_INDEX, .high = 1e6});
  ck_assert(least == 0 && most == 1e6);
  fill(DG_INT64, (dg_draw){.kind = DG_DRAW_INDEX, .high = 1e6, .set = DG_OUT_OF_RANGE});
  ck_assert_double_eq(most, 1e6 + 1);
}

TEST_EACH(special_values_are_there_for_every_key, 10) {
  uint64_t key = dg_values_bits(0, (uint64_t)_i);
  fill(DG_FLOAT16, UNBOUNDED(.key = key, .set = DG_WITH_NAN, .sparse = true));
  ck_assert(count_of(FP_NAN) >= 1 && count_of(FP_NAN) < 12);
  fill(DG_FLOAT32, UNBOUNDED(.key = key, .set = DG_WITH_INF));
  ck_assert(least == -INFINITY && most == INFINITY && count_of(FP_NORMAL) > 0);
  fill(DG_FLOAT64, UNBOUNDED(.key = key, .set = DG_ALL_DENORMAL));
  ck_assert_int_eq(count_of(FP_SUBNORMAL), COUNT);
  fill(DG_FLOAT32, UNBOUNDED(.key = key, .set = DG_WITH_LARGE));
  ck_assert(most > FLT_MAX / 2 && count_of(FP_INFINITE) == 0);
  fill(DG_INT64, UNBOUNDED(.key = key, .set = DG_ALL_WIDE));
  ck_assert(least < -0x1p53 && most > 0x1p53);
}

TEST(a_long_dimension_has_its_extremes_at_the_far_end) {
  fill(DG_FLOAT32, UNBOUNDED(.long_size = COUNT));
  for (int i = 0; i < COUNT - DG_FAR_END; i++) ck_assert_double_le(fabs(numbers[i]), 0.5);
  ck_assert(least < -3 && most > 3);
}
