/* torch's element types, and sets of them. */
#ifndef DG_BASE_DTYPE_H
#define DG_BASE_DTYPE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum dg_dtype {
  DG_NO_DTYPE, /* a case that has none, or a type that devgauge does not know */
  DG_BOOL,
  DG_UINT8,
  DG_INT8,
  DG_INT16,
  DG_INT32,
  DG_INT64,
  DG_FLOAT16,
  DG_BFLOAT16,
  DG_FLOAT32,
  DG_FLOAT64,
  DG_COMPLEX64,
  DG_COMPLEX128,
  DG_UINT16,
  DG_UINT32,
  DG_UINT64,
  DG_COMPLEX32,
  DG_FLOAT8_E4M3FN,
  DG_FLOAT8_E5M2,
  DG_FLOAT8_E4M3FNUZ,
  DG_FLOAT8_E5M2FNUZ,
  DG_FLOAT8_E8M0FNU,
  DG_DTYPE_COUNT,
} dg_dtype;

typedef uint32_t dg_dtypes;
#define DG_DTYPE_BIT(dtype) ((dg_dtypes)1 << (dtype))
#define DG_HALVES (DG_DTYPE_BIT(DG_FLOAT16) | DG_DTYPE_BIT(DG_BFLOAT16))

typedef enum dg_dtype_kind {
  DG_KIND_BOOL,
  DG_KIND_INTEGER,
  DG_KIND_FLOAT,
  DG_KIND_COMPLEX
} dg_dtype_kind;

/* For a complex type, the limits are those of each part. */
typedef struct dg_dtype_info {
  const char *name; /* torch's, without "torch."; NULL for DG_NO_DTYPE */
  dg_dtype_kind kind;
  size_t size;
  dg_dtype real;          /* the type of a complex type's parts; otherwise itself */
  double lowest, highest; /* finite */
  double epsilon;         /* as torch.finfo; 0 for bool and integers */
  double smallest_normal; /* 0 for bool and integers */
} dg_dtype_info;

extern const dg_dtype_info dg_dtype_table[DG_DTYPE_COUNT];

static inline bool dg_dtype_is_inexact(dg_dtype dtype) {
  return dg_dtype_table[dtype].kind >= DG_KIND_FLOAT;
}
/* Takes any case, a "torch." prefix and torch's aliases (half, long). DG_NO_DTYPE if unknown. */
dg_dtype dg_dtype_parse(const char *name);

#endif
