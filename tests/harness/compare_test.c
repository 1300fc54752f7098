#include "harness/compare/compare.h"

#include <float.h>
#include <math.h>

#include "harness/compare/tolerance.h"
#include "tests/support/unit.h"

static dg_arena arena;
static dg_mismatch mismatch;

/* `numbers` holds two for each complex value. */
static const dg_array *line(dg_dtype dtype, int64_t count, const double *numbers) {
  dg_dtype real = dg_dtype_table[dtype].real;
  dg_array *array = DG_NEW(&arena, dg_array, 1);
  *array = (dg_array){.dtype = dtype, .rank = 1, .sizes = {count}, .strides = {1}};
  array->data = DG_NEW(&arena, double, 2 * (size_t)count);
  dg_numbers_write(real, array->data, 0, real == dtype ? count : 2 * count, numbers);
  return array;
}
#define LINE(dtype, count, ...) line((dtype), (count), (const double[]){__VA_ARGS__})

static const struct {
  dg_dtype dtype;
  dg_agreement agreement;
  double got, expected;
  dg_expectation expectation;
} singles[] = {
    {DG_FLOAT32, DG_AGREES, NAN, NAN, {.exact = true}},
    {DG_FLOAT32, DG_DIFFERS, NAN, 1, {.tolerance = {INFINITY, INFINITY}}},
    {DG_FLOAT32, DG_DIFFERS, 1, NAN, {0}},
    {DG_FLOAT32, DG_DIFFERS, INFINITY, NAN, {0}},
    {DG_FLOAT32, DG_AGREES, -INFINITY, -INFINITY, {0}},
    {DG_FLOAT32, DG_DIFFERS, INFINITY, -INFINITY, {0}},
    {DG_FLOAT32, DG_DIFFERS, FLT_MAX, INFINITY, {0}},
    {DG_FLOAT32, DG_AGREES, -0.0, 0.0, {.exact = true}},
    {DG_FLOAT32, DG_DIFFERS, -0.0, 0.0, {.signed_zero = true}},
    {DG_FLOAT32, DG_AGREES, -0.0, -0.0, {.signed_zero = true}},
    /* Denormals may be flushed, unless the case is about them. */
    {DG_FLOAT32, DG_AGREES, 0, 0x1p-128, {0}},
    {DG_FLOAT32, DG_DIFFERS, 0, 0x1p-128, {.denormals = true}},
    {DG_FLOAT32, DG_DIFFERS, 0, 0x1p-125, {0}},
    /* Infinity is right only for what the dtype cannot hold. */
    {DG_FLOAT16, DG_AGREES, INFINITY, 70000, {0}},
    {DG_FLOAT16, DG_DIFFERS, -INFINITY, 70000, {0}},
    {DG_FLOAT16, DG_DIFFERS, INFINITY, 60000, {0}},
    {DG_FLOAT16, DG_DIFFERS, 65504, 70000, {0}},
    {DG_FLOAT64, DG_UNSOUND, 1e300, INFINITY, {.may_overflow = true}},
    /* A few roundings pass; a narrower precision does not, unless it is declared. */
    {DG_FLOAT32, DG_AGREES, 1 + 0x1p-21, 1, {0}},
    {DG_FLOAT32, DG_DIFFERS, 1 + 0x1p-23, 1, {.exact = true}},
    {DG_FLOAT32, DG_DIFFERS, 1 + 0x1p-17, 1, {0}},
    {DG_FLOAT32, DG_AGREES, 1 + 0x1p-17, 1, {.steps = 4}},
    {DG_FLOAT32, DG_DIFFERS, 1, 1 + 0x1p-12, {.mixes = true, .length = 65536}},
    {DG_FLOAT32, DG_AGREES, 1, 1 + 0x1p-12, {.mixes = true, .epsilon = 0x1p-10}},
    {DG_FLOAT64, DG_AGREES, 1 + 0x1p-48, 1, {0}},
    {DG_FLOAT64, DG_DIFFERS, 1, 1 + 0x1p-30, {.mixes = true, .length = 65536}},
    {DG_FLOAT64, DG_AGREES, 1, 1 + 0x1p-25, {.epsilon = FLT_EPSILON}},
    {DG_BFLOAT16, DG_AGREES, 1 + 0x1p-6, 1, {0}},
    {DG_BFLOAT16, DG_DIFFERS, 1 + 0x1p-4, 1, {0}},
    /* A lone gradient, such as 1 - tanh(x)^2, may be all that is left of terms near 1. */
    {DG_FLOAT32, DG_AGREES, 0x1p-8 + 0x1p-22, 0x1p-8, {.mixes = true, .saturates = true}},
    {DG_FLOAT32, DG_DIFFERS, 0x1p-8 + 0x1p-18, 0x1p-8, {.mixes = true, .saturates = true}},
    {DG_FLOAT32, DG_DIFFERS, 0x1p-8 + 0x1p-22, 0x1p-8, {.mixes = true}},
    {DG_INT32, DG_DIFFERS, 0x1p24, 0x1p24 + 1, {.mixes = true, .length = 1000}},
    {DG_BOOL, DG_DIFFERS, 0, 1, {0}},
    {DG_FLOAT32, DG_AGREES, 101, 100, {.tolerance = {.rtol = 0.011}}},
    {DG_FLOAT32, DG_DIFFERS, 101, 100, {.tolerance = {.atol = 0.9}}},
};

TEST_EACH(one_value_is_judged, DG_COUNT(singles)) {
  dg_expectation expectation = singles[_i].expectation;
  expectation.wide = LINE(DG_FLOAT64, 1, singles[_i].expected);
  ck_assert_int_eq(dg_compare(LINE(singles[_i].dtype, 1, singles[_i].got), &expectation, &mismatch),
                   singles[_i].agreement);
}

TEST(a_dtype_that_cannot_be_read_never_agrees) {
  const dg_array *known = LINE(DG_FLOAT32, 1, 1);
  dg_array unknown = *known;
  unknown.dtype = DG_NO_DTYPE;
  ck_assert_int_eq(dg_compare(&unknown, &(dg_expectation){.wide = known}, &mismatch),
                   DG_INCOMPARABLE);
  ck_assert_int_eq(dg_compare(known, &(dg_expectation){.wide = &unknown}, &mismatch),
                   DG_INCOMPARABLE);
}

TEST(integers_that_a_double_confuses_differ) {
  const dg_array *got = LINE(DG_INT64, 1, 0x1p53);
  dg_expectation expectation = {.wide = LINE(DG_INT64, 1, 0x1p53)};
  ck_assert_int_eq(dg_compare(got, &expectation, &mismatch), DG_AGREES);
  ++*(int64_t *)expectation.wide->data;
  ck_assert_int_eq(dg_compare(got, &expectation, &mismatch), DG_DIFFERS);
  dg_text text = {0};
  dg_mismatch_describe(&mismatch, got, &expectation, &text);
  ck_assert_str_eq(text.data, "worst at [0]: got 9007199254740992, expected 9007199254740993");
  dg_text_free(&text);
}

TEST(complex_values_are_judged_as_wholes) {
  dg_expectation finite = {.wide = LINE(DG_COMPLEX128, 1, 1000, 1)};
  ck_assert_int_eq(dg_compare(LINE(DG_COMPLEX64, 1, 1000, 1.0005), &finite, &mismatch), DG_AGREES);
  ck_assert_int_eq(dg_compare(LINE(DG_COMPLEX64, 1, 1000, -1), &finite, &mismatch), DG_DIFFERS);
  ck_assert_int_eq(dg_compare(LINE(DG_COMPLEX64, 1, 1000, NAN), &finite, &mismatch), DG_DIFFERS);
  dg_expectation infinite = {.wide = LINE(DG_COMPLEX128, 1, INFINITY, NAN)};
  ck_assert_int_eq(dg_compare(LINE(DG_COMPLEX64, 1, NAN, NAN), &infinite, &mismatch), DG_AGREES);
  ck_assert_int_eq(dg_compare(LINE(DG_COMPLEX64, 1, 1, 1), &infinite, &mismatch), DG_DIFFERS);
}

TEST(the_tolerance_follows_its_formula) {
  dg_expectation sum = {.wide = LINE(DG_FLOAT64, 4, 0, 1, -3, 1e30), .mixes = true, .length = 100};
  dg_tolerance tolerance = dg_tolerance_for(DG_FLOAT32, &sum);
  ck_assert_double_eq(tolerance.typical, 6);
  ck_assert_double_eq(tolerance.relative, (8 + 10) * 0x1p-23);
  ck_assert_double_eq(dg_tolerance_at(&tolerance, &sum, 2, 0), (2 + 6) * tolerance.relative);
  ck_assert_double_eq_tol(tolerance.cap, 0.00492, 1e-5);
  ck_assert_double_eq(dg_tolerance_for(DG_FLOAT16, &sum).relative, 3 * 0x1p-10 + 10 * 0x1p-23);
  ck_assert_double_eq(dg_tolerance_for(DG_INT32, &sum).relative, 0);
}

/* Attention over one key gives its query a gradient of exactly 0, as a difference of two sums. */
TEST(a_gradient_that_cancels_wholly_may_keep_the_accumulator_s_rounding) {
  dg_expectation gradient = {
      .wide = LINE(DG_FLOAT64, 8, 0, 0, 0, 1e-16, 0, 0, 0, 0), .mixes = true, .saturates = true};
  const double allowed = 8 * 0x1p-23 * 16;
  ck_assert_double_eq_tol(dg_tolerance_for(DG_FLOAT32, &gradient).absolute, allowed, 1e-12);
  ck_assert_double_eq_tol(dg_tolerance_for(DG_BFLOAT16, &gradient).absolute, allowed, 1e-12);
  gradient.wide = LINE(DG_FLOAT64, 8, 0, 0, 0, 1e-9, 0, 0, 0, 0);
  ck_assert_double_lt(dg_tolerance_for(DG_FLOAT32, &gradient).absolute, 1e-14);
}

/* Of a value that should be 1, where the CPU gives `cpu` for another such value. */
static dg_agreement beside(double got, double cpu) {
  dg_expectation expectation = {.wide = LINE(DG_FLOAT64, 2, 1, 1),
                                .narrow = LINE(DG_FLOAT32, 2, 1, cpu)};
  return dg_compare(LINE(DG_FLOAT32, 2, got, 1), &expectation, &mismatch);
}

TEST(the_tolerance_widens_to_the_cpu_up_to_a_cap) {
  ck_assert_int_eq(beside(1.0002, 1), DG_DIFFERS);
  ck_assert_int_eq(beside(1.0002, 1.0001), DG_AGREES);
  ck_assert_int_eq(beside(1.0004, 1.0001), DG_DIFFERS);
  ck_assert_int_eq(beside(1.014, 1.01), DG_AGREES);
  ck_assert_int_eq(beside(1.016, 1.01), DG_DIFFERS);
  ck_assert_int_eq(beside(1.0002, 2), DG_DIFFERS);
}

TEST(a_value_that_the_cpu_gets_wrong_too_is_not_judged) {
  dg_expectation expectation = {.wide = LINE(DG_FLOAT64, 2, 1, 1),
                                .narrow = LINE(DG_FLOAT32, 2, 1, 2)};
  ck_assert_int_eq(dg_compare(LINE(DG_FLOAT32, 2, 1, 3), &expectation, &mismatch), DG_UNSOUND);
  ck_assert_int_eq(dg_compare(LINE(DG_FLOAT32, 2, 5, 3), &expectation, &mismatch), DG_DIFFERS);
  ck_assert(mismatch.wrong == 1 && mismatch.worst == 0);
}

TEST(a_pole_excuses_only_so_much) {
  dg_expectation expectation = {.wide = LINE(DG_FLOAT64, 1, 1),
                                .sensitivity = LINE(DG_FLOAT64, 1, 100)};
  ck_assert_int_eq(dg_compare(LINE(DG_FLOAT32, 1, 1.01), &expectation, &mismatch), DG_AGREES);
  ck_assert_int_eq(dg_compare(LINE(DG_FLOAT32, 1, 1.1), &expectation, &mismatch), DG_DIFFERS);
}

TEST(wrong_values_are_counted_and_located_in_every_block) {
  enum { COUNT = 1031 };
  double ones[COUNT];
  for (int i = 0; i < COUNT; i++) ones[i] = 1;
  dg_expectation expectation = {.wide = line(DG_FLOAT64, COUNT, ones)};
  ones[255] = 2, ones[512] = 9, ones[COUNT - 1] = 0;
  ck_assert_int_eq(dg_compare(line(DG_FLOAT32, COUNT, ones), &expectation, &mismatch), DG_DIFFERS);
  ck_assert(mismatch.wrong == 3 && mismatch.total == COUNT && mismatch.got[0] == 9);
  ck_assert(mismatch.first == 255 && mismatch.worst == 512 && mismatch.last == COUNT - 1);
  ck_assert_double_eq(mismatch.measured.rtol, 8);
}

TEST(a_mismatch_has_a_symptom_a_pattern_and_the_precision_that_would_pass) {
  static const double RIGHT[8] = {0.1, 0.7, -1.3, 2.1, 0.3, -0.9, 1.7, 1.1};
  static const struct {
    double got[8];
    dg_symptom symptom;
    dg_pattern pattern;
    dg_dtype precision;
  } rows[] = {
      {{0.1F, 0.7F, -1.3F, 2.1F, 0.3F, -0.9F, 1.7F, 1.1F},
       DG_WRONG_VALUES,
       DG_NO_PATTERN,
       DG_FLOAT32},
      {{-0.1, -0.7, 1.3, -2.1, -0.3, 0.9, -1.7, -1.1},
       DG_WRONG_VALUES,
       DG_ALL_NEGATED,
       DG_NO_DTYPE},
      {{0.1, 0.7, -1.3, 2.1, 0.3, -0.9, 1.7, NAN}, DG_NAN, DG_ONLY_LAST, DG_NO_DTYPE},
      {{0.1, 0.7, -1.3, 2.1, 0.3, -0.9, 1.7, -1.1}, DG_WRONG_VALUES, DG_ONLY_LAST, DG_NO_DTYPE},
      {{0.1, 0.7, 5, 5, 0.3, -0.9, 5, 5}, DG_WRONG_VALUES, DG_ONLY_TAIL, DG_NO_DTYPE},
      {{0, 0.7, -1.3, 2.1, 0.3, 0, 1.7, 1.1}, DG_WRONG_VALUES, DG_LEFT_ZERO, DG_NO_DTYPE},
      {{5, 0.7, 5, 2.1, 0.3, 5, 1.7, 1.1}, DG_WRONG_VALUES, DG_ALL_EQUAL, DG_NO_DTYPE},
      {{0.3, -0.9, 1.7, 1.1, 0.1, 0.7, -1.3, 2.1}, DG_WRONG_VALUES, DG_MISPLACED, DG_NO_DTYPE},
  };
  for (size_t i = 0; i < DG_COUNT(rows); i++) {
    dg_array got = {.dtype = DG_FLOAT64, .rank = 2, .sizes = {2, 4}, .strides = {4, 1}}, wide = got;
    got.data = (void *)rows[i].got;
    wide.data = (void *)RIGHT;
    const dg_expectation expectation = {.wide = &wide};
    dg_mismatch mismatch;
    ck_assert_int_eq(dg_compare(&got, &expectation, &mismatch), DG_DIFFERS);
    const dg_extent extent = dg_mismatch_extent(&mismatch, &got, &expectation);
    ck_assert_msg(mismatch.symptom == rows[i].symptom && extent.pattern == rows[i].pattern &&
                      extent.precision == rows[i].precision,
                  "row %zu", i);
  }
}
