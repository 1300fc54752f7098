/* A borrowed, strided view of a tensor's elements. */
#ifndef DG_BASE_ARRAY_H
#define DG_BASE_ARRAY_H

#include "base/dtype.h"

#define DG_MAX_RANK 12

typedef struct dg_array {
  dg_dtype dtype;
  int rank;
  int64_t sizes[DG_MAX_RANK];
  int64_t strides[DG_MAX_RANK]; /* in elements */
  void *data;                   /* the first element; NULL unless it is in host memory */
} dg_array;

int64_t dg_array_count(const dg_array *array);
bool dg_array_is_dense(const dg_array *array);
/* Whether a stride of 0 makes several of its elements one. */
bool dg_array_repeats(const dg_array *array);
bool dg_array_same_shape(const dg_array *a, const dg_array *b);
/* Copies between arrays of one shape and dtype. */
void dg_array_copy(const dg_array *to, const dg_array *from);

/* Read and write `count` adjacent real numbers from index `first`. A complex array is an array of
 * its `real` type, twice as long. Writing rounds once, to nearest even. Past its range a float
 * becomes infinite (NaN if it has no infinity) and an integer saturates; NaN as an integer is 0. */
void dg_numbers_read(dg_dtype dtype, const void *data, int64_t first, int64_t count, double *to);
void dg_numbers_write(dg_dtype dtype, void *data, int64_t first, int64_t count, const double *from);

#endif
