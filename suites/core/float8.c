/* Casts to and from the 8-bit floats, which have few enough values to try them all. */
#include <math.h>

#include "suites/core/operands.h"

enum { CODES = 256 };

static dg_tensor *every_code(dg_test *t, dg_dtype dtype) {
  const bool narrow = dg_dtype_table[dtype].size == 1;
  dg_array array;
  dg_tensor *codes = dg_test_empty(t, dtype, DG_SHAPE(narrow ? 1 : CODES, CODES), &array);
  for (int code = 0; codes && code < dg_array_count(&array); code++) {
    if (narrow) ((uint8_t *)array.data)[code] = (uint8_t)code;
    if (!narrow) ((uint16_t *)array.data)[code] = (uint16_t)code;
  }
  return codes;
}

/* Each value of the case's dtype, the point half way to the next code's, and the floats on both
 * sides of that point; then values that the dtype cannot hold. */
static dg_tensor *boundaries(dg_test *t, dg_dtype dtype) {
  enum { EACH = 4 };
  const double highest = dg_dtype_table[t->dtype].highest;
  const double far[] = {
      0,     -0.0,     1e-30,     -1e-30, 1.03 * highest, 1.1 * highest, -1.9 * highest, 3e38,
      -3e38, INFINITY, -INFINITY, NAN};
  dg_array array;
  dg_tensor *values = dg_test_empty(t, dtype, DG_SHAPE(CODES + DG_COUNT(far) / EACH, EACH), &array);
  if (!values) return NULL;
  for (int code = 0; code < CODES; code++) {
    double ends[2];
    dg_numbers_read(t->dtype, (uint8_t[]){(uint8_t)code, (uint8_t)(code + 1)}, 0, 2, ends);
    const float middle = (float)((ends[0] + ends[1]) / 2);
    const double row[EACH] = {ends[0], nextafterf(middle, -INFINITY), middle,
                              nextafterf(middle, INFINITY)};
    dg_numbers_write(dtype, array.data, (int64_t)code * EACH, EACH, row);
  }
  dg_numbers_write(dtype, array.data, (int64_t)CODES * EACH, DG_COUNT(far), far);
  return values;
}

/* Leaves only the values in the dtype's range, with NaN; or only the others. 1 takes their place.
 */
static dg_tensor *sifted(dg_test *t, dg_tensor *values, bool in_range) {
  const dg_dtype_info *info = &dg_dtype_table[t->dtype];
  const dg_array array = dg_info(t, values).array;
  for (int64_t i = 0; values && i < dg_array_count(&array); i++) {
    double value = 0;
    dg_numbers_read(array.dtype, array.data, i, 1, &value);
    if ((value < info->lowest || value > info->highest) == in_range)
      dg_numbers_write(array.dtype, array.data, i, 1, &(double){1});
  }
  return values;
}

/* Each way may have a kernel of its own. */
static void check_cast(dg_test *t, dg_tensor *host, const char *to) {
  const dg_arg dtype = DG_NAMED("dtype", DG_DTYPE(to));
  dg_tensor *x = dg_to_device(t, host), *expected = DG_OP(t, "_to_copy", host, dtype);
  t->step = "a cast on the device";
  DG_EXPECT_EQUAL(t, DG_OP(t, "_to_copy", x, dtype), expected);
  t->step = "a cast of a slice";
  DG_EXPECT_EQUAL(t, DG_OP(t, "_to_copy", DG_OP(t, "slice", x, 1, 1), dtype),
                  DG_OP(t, "slice", expected, 1, 1));
  t->step = "an upload that casts";
  DG_EXPECT_EQUAL(t, DG_OP(t, "_to_copy", host, dtype, DG_NAMED("device", DG_DEVICE)), expected);
  t->step = "a download that casts";
  DG_EXPECT_EQUAL(t, DG_OP(t, "_to_copy", x, dtype, DG_NAMED("device", DG_HOST)), expected);
}

static void check_narrowing(dg_test *t, bool in_range) {
  const dg_dtype from = dg_dtype_parse(dg_setting_of(t, "from"));
  dg_tensor *values = dg_dtype_table[from].size <= 2 ? every_code(t, from) : boundaries(t, from);
  check_cast(t, sifted(t, values, in_range), dg_test_dtype(t));
}

#define FLOAT8 DG_DTYPES("every_float8"), DG_DEPTH("standard")
#define WIDER(key) key "=float16", key "=bfloat16", key "=float32", key "=float64"

DG_TEST(core, copy_from_float8, FLOAT8, DG_SCENARIOS(WIDER("to"), "to=bool")) {
  check_cast(t, every_code(t, t->dtype), dg_setting_of(t, "to"));
}

DG_TEST(core, copy_to_float8, FLOAT8,
        DG_SCENARIOS(WIDER("from"), "from=float8_e4m3fn", "from=float8_e5m2")) {
  check_narrowing(t, true);
}

/* Whether such a value saturates or becomes NaN is for the CPU of the same torch to say. */
DG_TEST(core, copy_to_float8_overflows, FLOAT8, DG_SCENARIOS(WIDER("from"))) {
  check_narrowing(t, false);
}

/* Quantised weights are stored and loaded as bytes. */
DG_TEST(core, float8_is_viewed_as_bytes, FLOAT8) {
  dg_tensor *codes = every_code(t, t->dtype), *bytes = every_code(t, DG_UINT8);
  DG_EXPECT_EQUAL(t, DG_OP(t, "view.dtype", dg_to_device(t, bytes), DG_DTYPE(dg_test_dtype(t))),
                  codes);
  DG_EXPECT_EQUAL(t, DG_OP(t, "view.dtype", dg_to_device(t, codes), DG_DTYPE("uint8")), bytes);
}

static void check_scaled_product(dg_test *t, dg_dtype dtype) {
  dg_tensor *x = dg_to_device(t, dg_random_as(t, dtype, DG_SHAPE(32, 32)));
  dg_tensor *scale = dg_to_device(t, DG_OP(t, "ones", DG_SHAPE(1, 1)));
  DG_EXPECT(t, DG_OP(t, "_scaled_mm", x, dg_transposed(t, x), scale, scale,
                     DG_NAMED("out_dtype", DG_DTYPE("bfloat16"))) != NULL);
}

DG_TEST(core, has_float8_matmul, DG_REQUIRES("float8_matmul"), DG_DEPTH("standard")) {
  check_scaled_product(t, DG_FLOAT8_E4M3FN);
}

DG_TEST(core, has_float8_fnuz_matmul, DG_REQUIRES("float8_fnuz_matmul"), DG_DEPTH("standard")) {
  check_scaled_product(t, DG_FLOAT8_E4M3FNUZ);
}
