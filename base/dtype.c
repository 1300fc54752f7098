#include "base/dtype.h"

#include <float.h>
#include <strings.h>

#include "base/arena.h"
#include "base/locale/c_locale.h"

#define INTEGER(dtype, name, size, lowest, highest) \
  [dtype] = {name, DG_KIND_INTEGER, size, dtype, (double)(lowest), (double)(highest), 0, 0}
#define REAL(dtype, name, size, highest, epsilon, smallest) \
  [dtype] = {name, DG_KIND_FLOAT, size, dtype, -(highest), highest, epsilon, smallest}
#define COMPLEX(dtype, name, size, real, highest, epsilon, smallest) \
  [dtype] = {name, DG_KIND_COMPLEX, size, real, -(highest), highest, epsilon, smallest}

const dg_dtype_info dg_dtype_table[DG_DTYPE_COUNT] = {
    [DG_BOOL] = {"bool", DG_KIND_BOOL, 1, DG_BOOL, 0, 1, 0, 0},
    INTEGER(DG_UINT8, "uint8", 1, 0, UINT8_MAX),
    INTEGER(DG_UINT16, "uint16", 2, 0, UINT16_MAX),
    INTEGER(DG_UINT32, "uint32", 4, 0, UINT32_MAX),
    INTEGER(DG_UINT64, "uint64", 8, 0, UINT64_MAX),
    INTEGER(DG_INT8, "int8", 1, INT8_MIN, INT8_MAX),
    INTEGER(DG_INT16, "int16", 2, INT16_MIN, INT16_MAX),
    INTEGER(DG_INT32, "int32", 4, INT32_MIN, INT32_MAX),
    INTEGER(DG_INT64, "int64", 8, INT64_MIN, INT64_MAX),
    REAL(DG_FLOAT8_E4M3FN, "float8_e4m3fn", 1, 448, 0x1p-3, 0x1p-6),
    REAL(DG_FLOAT8_E5M2, "float8_e5m2", 1, 57344, 0x1p-2, 0x1p-14),
    REAL(DG_FLOAT8_E4M3FNUZ, "float8_e4m3fnuz", 1, 240, 0x1p-3, 0x1p-7),
    REAL(DG_FLOAT8_E5M2FNUZ, "float8_e5m2fnuz", 1, 57344, 0x1p-2, 0x1p-15),
    [DG_FLOAT8_E8M0FNU] = {"float8_e8m0fnu", DG_KIND_FLOAT, 1, DG_FLOAT8_E8M0FNU, 0x1p-127, 0x1p127,
                           1, 0x1p-127},
    REAL(DG_FLOAT16, "float16", 2, 65504, 0x1p-10, 0x1p-14),
    REAL(DG_BFLOAT16, "bfloat16", 2, 0x1.fep127, 0x1p-7, 0x1p-126),
    REAL(DG_FLOAT32, "float32", 4, FLT_MAX, FLT_EPSILON, FLT_MIN),
    REAL(DG_FLOAT64, "float64", 8, DBL_MAX, DBL_EPSILON, DBL_MIN),
    COMPLEX(DG_COMPLEX32, "complex32", 4, DG_FLOAT16, 65504, 0x1p-10, 0x1p-14),
    COMPLEX(DG_COMPLEX64, "complex64", 8, DG_FLOAT32, FLT_MAX, FLT_EPSILON, FLT_MIN),
    COMPLEX(DG_COMPLEX128, "complex128", 16, DG_FLOAT64, DBL_MAX, DBL_EPSILON, DBL_MIN),
};

dg_dtype dg_dtype_parse(const char *name) {
  static const char prefix[] = "torch.";
  static const struct {
    const char *name;
    dg_dtype dtype;
  } aliases[] = {
      {"short", DG_INT16},     {"int", DG_INT32},        {"long", DG_INT64},
      {"half", DG_FLOAT16},    {"float", DG_FLOAT32},    {"double", DG_FLOAT64},
      {"chalf", DG_COMPLEX32}, {"cfloat", DG_COMPLEX64}, {"cdouble", DG_COMPLEX128},
  };
  if (!name) return DG_NO_DTYPE;
  if (strncasecmp_l(name, prefix, sizeof prefix - 1, dg_c_locale()) == 0) name += sizeof prefix - 1;
  for (int dtype = DG_BOOL; dtype < DG_DTYPE_COUNT; dtype++)
    if (strcasecmp_l(name, dg_dtype_table[dtype].name, dg_c_locale()) == 0) return (dg_dtype)dtype;
  for (size_t i = 0; i < DG_COUNT(aliases); i++)
    if (strcasecmp_l(name, aliases[i].name, dg_c_locale()) == 0) return aliases[i].dtype;
  return DG_NO_DTYPE;
}
