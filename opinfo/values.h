/* Fills host tensors with seeded values, ordinary or hostile. */
#ifndef DG_OPINFO_VALUES_H
#define DG_OPINFO_VALUES_H

#include "base/array.h"

typedef enum dg_value_set {
  DG_ORDINARY,
  DG_WITH_NAN,
  DG_WITH_INF,
  DG_WITH_ZEROS, /* of both signs */
  DG_ALL_DENORMAL,
  DG_ALL_TINY,     /* normal, but lost beside 1 */
  DG_WITH_FAR,     /* tens to hundreds, which overflow a naive exp */
  DG_WITH_HUGE,    /* whose square overflows, though a sum of them does not */
  DG_WITH_LARGE,   /* whose square, or double, overflows */
  DG_ALL_WIDE,     /* integers that a float cannot tell apart, or near their type's limits */
  DG_ALL_TIES,     /* a few whole and half numbers */
  DG_ALL_POSITIVE, /* so that a sum only grows */
  DG_OUT_OF_RANGE, /* an index past the end */
  DG_ALL_NOUGHT,
  DG_VALUE_SET_COUNT,
} dg_value_set;

extern const char *const dg_value_set_names[DG_VALUE_SET_COUNT];

typedef enum dg_draw_kind {
  DG_DRAW_UNIFORM,
  DG_DRAW_DIVISOR,  /* never near zero */
  DG_DRAW_DISTINCT, /* no two alike, as far as the dtype has values */
  DG_DRAW_INDEX,    /* whole numbers over the entire range, both ends among them */
} dg_draw_kind;

/* The last elements of a long dimension, which lie past the threshold that it probes. */
enum { DG_FAR_END = 67 };

/* Long tensors repeat after a prime number of values, which no block size or index width divides.
 */
enum { DG_VALUE_PERIOD = 16381 };

typedef struct dg_draw {
  uint64_t key;
  dg_draw_kind kind;
  dg_value_set set;
  double low, high;  /* an infinite end is replaced by an ordinary number */
  bool overshoots;   /* special values may lie outside that range */
  bool sparse;       /* few special values, because each spreads to many results */
  int64_t long_size; /* a dimension of this size has its largest values at the far end; or 0 */
} dg_draw;

/* `array` is dense. */
void dg_values_fill(const dg_array *array, const dg_draw *draw);
/* The `index`th number of the stream `key`, in [0, 1). */
double dg_values_unit(uint64_t key, uint64_t index);
/* The 64 bits behind it. */
uint64_t dg_values_bits(uint64_t key, uint64_t index);
/* Writes 0 to count - 1 in a scattered order. */
void dg_values_permutation(uint64_t key, int64_t count, int64_t *order);
/* An integer that no float of the dtype's width, nor float32, holds exactly. */
int64_t dg_values_wide_integer(dg_dtype dtype);

#endif
