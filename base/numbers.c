/* Conversion between double and every dtype, which array.h declares. Each element is converted
 * without a branch, so that the loops vectorise. */
#include <math.h>
#include <string.h>

#include "base/array.h"
#include "base/vector.h"

/* A binary float narrower than float32. */
typedef struct format {
  int exponent_bits, fraction_bits;
  bool has_infinity; /* without one, the only NaN is the code with every bit set */
  bool one_zero;     /* the only NaN has the code of -0, and the bias is one more */
} format;

#define FLOAT16 ((format){5, 10, true, false})
#define BFLOAT16 ((format){8, 7, true, false})
#define E4M3FN ((format){4, 3, false, false})
#define E5M2 ((format){5, 2, true, false})
#define E4M3FNUZ ((format){4, 3, false, true})
#define E5M2FNUZ ((format){5, 2, false, true})

enum { DOUBLE_FRACTION_BITS = 52, DOUBLE_BIAS = 1023 };

DG_INLINE int64_t bits_of(double value) {
  int64_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

DG_INLINE double double_of(uint64_t bits) {
  double value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

DG_INLINE double power_of_two(int exponent) {
  return double_of((uint64_t)(exponent + DOUBLE_BIAS) << DOUBLE_FRACTION_BITS);
}

DG_INLINE int bias(format f) { return (1 << (f.exponent_bits - 1)) - !f.one_zero; }
DG_INLINE int sign_position(format f) { return f.exponent_bits + f.fraction_bits; }
DG_INLINE int64_t all_ones(format f) { return ((int64_t)1 << sign_position(f)) - 1; }
DG_INLINE int64_t first_not_finite(format f) {
  return f.has_infinity ? all_ones(f) >> f.fraction_bits << f.fraction_bits
                        : all_ones(f) + f.one_zero;
}
/* A double whose last bit is worth the format's smallest denormal. */
DG_INLINE double denormal_ruler(format f) {
  return power_of_two(DOUBLE_FRACTION_BITS + 1 - bias(f) - f.fraction_bits);
}

DG_INLINE double decode(uint64_t code, format f) {
  int64_t magnitude = (int64_t)code & all_ones(f);
  int64_t moved = magnitude << (DOUBLE_FRACTION_BITS - f.fraction_bits);
  int64_t normal = moved + ((int64_t)(DOUBLE_BIAS - bias(f)) << DOUBLE_FRACTION_BITS);
  int64_t denormal =
      bits_of(double_of((uint64_t)(bits_of(denormal_ruler(f)) + magnitude)) - denormal_ruler(f));
  int64_t bits = magnitude < (int64_t)1 << f.fraction_bits ? denormal : normal;
  bits = magnitude >= first_not_finite(f) ? moved | bits_of(INFINITY) : bits;
  bits = f.one_zero && (int64_t)code == first_not_finite(f) ? bits_of(NAN) : bits;
  return double_of((uint64_t)bits | code >> sign_position(f) << 63);
}

/* Rounds once, from the double: going through float32 would round twice. */
DG_INLINE uint64_t encode(double value, format f) {
  int dropped = DOUBLE_FRACTION_BITS - f.fraction_bits;
  int64_t magnitude = bits_of(fabs(value));
  uint64_t odd = (uint64_t)magnitude >> dropped & 1;
  uint64_t rounded = ((uint64_t)magnitude + ((uint64_t)1 << (dropped - 1)) - 1 + odd) >> dropped;
  int64_t normal = (int64_t)rounded - ((int64_t)(DOUBLE_BIAS - bias(f)) << f.fraction_bits);
  int64_t denormal = bits_of(fabs(value) + denormal_ruler(f)) - bits_of(denormal_ruler(f));
  int64_t code = magnitude < bits_of(power_of_two(1 - bias(f))) ? denormal : normal;
  code = code > first_not_finite(f) ? first_not_finite(f) : code;
  code |= magnitude > bits_of(INFINITY) && !f.one_zero ? (int64_t)1 << (f.fraction_bits - 1) : 0;
  uint64_t sign = f.one_zero && code == 0 ? 0 : (uint64_t)bits_of(value) >> 63;
  return (uint64_t)code | sign << sign_position(f);
}

/* float8_e8m0fnu is an exponent alone, with no sign and no zero. Its last code is NaN. */
enum { SCALE_BIAS = 127 };

DG_INLINE double decode_scale(int code) {
  return code == UINT8_MAX ? NAN : power_of_two(code - SCALE_BIAS);
}

DG_INLINE int64_t encode_scale(double value) {
  uint64_t rounded = (uint64_t)bits_of(fabs(value)) + ((uint64_t)1 << (DOUBLE_FRACTION_BITS - 1));
  int64_t code = (int64_t)(rounded >> DOUBLE_FRACTION_BITS) - DOUBLE_BIAS + SCALE_BIAS;
  return code < 0 ? 0 : code > UINT8_MAX ? UINT8_MAX : code;
}

/* The nearest whole number in the range; 0 for NaN. */
DG_INLINE double whole(double value, double lowest, double highest) {
  double number = isnan(value) ? 0 : value;
  number = number < lowest ? lowest : number;
  return rint(number > highest ? highest : number);
}

/* No double equals the greatest 64-bit integers, so they are chosen and not converted. */
DG_INLINE int64_t to_int64(double value) {
  return value >= 0x1p63 ? INT64_MAX : (int64_t)whole(value, -0x1p63, 0x1p63);
}

DG_INLINE uint64_t to_uint64(double value) {
  return value >= 0x1p64 ? UINT64_MAX : (uint64_t)whole(value, 0, 0x1p64);
}

/* For each real dtype: its C type, an element `x` as a double, and a double `x` as an element. */
#define EACH_REAL_DTYPE(X)                                                 \
  X(DG_BOOL, uint8_t, x != 0, x != 0)                                      \
  X(DG_UINT8, uint8_t, x, whole(x, 0, UINT8_MAX))                          \
  X(DG_UINT16, uint16_t, x, whole(x, 0, UINT16_MAX))                       \
  X(DG_UINT32, uint32_t, x, whole(x, 0, UINT32_MAX))                       \
  X(DG_UINT64, uint64_t, x, to_uint64(x))                                  \
  X(DG_INT8, int8_t, x, whole(x, INT8_MIN, INT8_MAX))                      \
  X(DG_INT16, int16_t, x, whole(x, INT16_MIN, INT16_MAX))                  \
  X(DG_INT32, int32_t, x, whole(x, INT32_MIN, INT32_MAX))                  \
  X(DG_INT64, int64_t, x, to_int64(x))                                     \
  X(DG_FLOAT8_E4M3FN, uint8_t, decode(x, E4M3FN), encode(x, E4M3FN))       \
  X(DG_FLOAT8_E5M2, uint8_t, decode(x, E5M2), encode(x, E5M2))             \
  X(DG_FLOAT8_E4M3FNUZ, uint8_t, decode(x, E4M3FNUZ), encode(x, E4M3FNUZ)) \
  X(DG_FLOAT8_E5M2FNUZ, uint8_t, decode(x, E5M2FNUZ), encode(x, E5M2FNUZ)) \
  X(DG_FLOAT8_E8M0FNU, uint8_t, decode_scale(x), encode_scale(x))          \
  X(DG_FLOAT16, uint16_t, decode(x, FLOAT16), encode(x, FLOAT16))          \
  X(DG_BFLOAT16, uint16_t, decode(x, BFLOAT16), encode(x, BFLOAT16))       \
  X(DG_FLOAT32, float, x, x)                                               \
  X(DG_FLOAT64, double, x, x)

#define DEFINE_LOOPS(dtype, type, as_double, as_element)                                 \
  DG_VECTORISED static void read_##dtype(const void *data, int64_t first, int64_t count, \
                                         double *to) {                                   \
    for (int64_t i = 0; i < count; i++) {                                                \
      const type x = ((const type *)data)[first + i];                                    \
      to[i] = (double)(as_double);                                                       \
    }                                                                                    \
  }                                                                                      \
  DG_VECTORISED static void write_##dtype(void *data, int64_t first, int64_t count,      \
                                          const double *from) {                          \
    for (int64_t i = 0; i < count; i++) {                                                \
      const double x = from[i];                                                          \
      ((type *)data)[first + i] = (type)(as_element);                                    \
    }                                                                                    \
  }
EACH_REAL_DTYPE(DEFINE_LOOPS)

#define READ_CASE(dtype, ...)             \
  case dtype:                             \
    read_##dtype(data, first, count, to); \
    break;
#define WRITE_CASE(dtype, ...) \
  case dtype: write_##dtype(data, first, count, from); break;

void dg_numbers_read(dg_dtype dtype, const void *data, int64_t first, int64_t count, double *to) {
  switch (dg_dtype_table[dtype].real) {
    EACH_REAL_DTYPE(READ_CASE)
    default: break;
  }
}

void dg_numbers_write(dg_dtype dtype, void *data, int64_t first, int64_t count,
                      const double *from) {
  switch (dg_dtype_table[dtype].real) {
    EACH_REAL_DTYPE(WRITE_CASE)
    default: break;
  }
}
