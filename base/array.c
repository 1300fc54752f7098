#include "base/array.h"

#include <stdlib.h>
#include <string.h>

/* Stops at INT64_MAX, so that sizes from a case id never look small. */
int64_t dg_array_count(const dg_array *array) {
  int64_t count = 1;
  for (int i = 0; i < array->rank; i++) {
    if (__builtin_mul_overflow(count, array->sizes[i], &count)) count = INT64_MAX;
  }
  return count;
}

bool dg_array_is_dense(const dg_array *array) {
  if (dg_array_count(array) == 0) return true;
  int64_t stride = 1;
  for (int i = array->rank - 1; i >= 0; i--) {
    if (array->sizes[i] != 1 && array->strides[i] != stride) return false;
    stride *= array->sizes[i];
  }
  return true;
}

bool dg_array_repeats(const dg_array *array) {
  for (int i = 0; i < array->rank; i++) {
    if (array->sizes[i] > 1 && array->strides[i] == 0) return true;
  }
  return false;
}

bool dg_array_same_shape(const dg_array *a, const dg_array *b) {
  return a->rank == b->rank && memcmp(a->sizes, b->sizes, (size_t)a->rank * sizeof(int64_t)) == 0;
}

/* One loop of a copy. Strides are in bytes. */
typedef struct axis {
  int64_t size, to, from;
} axis;

/* The fewest loops that do the copy, innermost first, in the order of the destination's memory.
 * There are always at least two. */
static int plan_loops(const dg_array *to, const dg_array *from, int64_t width, axis *axes) {
  int count = 0;
  for (int i = to->rank - 1; i >= 0; i--) {
    if (to->sizes[i] == 1) continue;
    axis next = {to->sizes[i], to->strides[i] * width, from->strides[i] * width};
    int place = count++;
    for (; place > 0 && llabs(axes[place - 1].to) > llabs(next.to); place--)
      axes[place] = axes[place - 1];
    axes[place] = next;
  }
  int kept = count > 0;
  for (int i = 1; i < count; i++) {
    axis *inner = &axes[kept - 1];
    if (axes[i].to == inner->to * inner->size && axes[i].from == inner->from * inner->size)
      inner->size *= axes[i].size;
    else
      axes[kept++] = axes[i];
  }
  while (kept < 2) axes[kept++] = (axis){1, width, width};
  return kept;
}

/* Inlined for each `width`, so that an element is one load and one store. A transposing copy goes
 * in bands, within which the source's cache lines are used again before they are evicted. */
static inline __attribute__((always_inline)) void copy_elements(char *to, const char *from,
                                                                axis column, axis row,
                                                                size_t width) {
  int64_t band = llabs(column.from) > llabs(row.from) ? 64 : column.size;
  for (int64_t first = 0; first < column.size; first += band) {
    int64_t end = first + band < column.size ? first + band : column.size;
    for (int64_t i = 0; i < row.size; i++)
      for (int64_t j = first; j < end; j++)
        memcpy(to + i * row.to + j * column.to, from + i * row.from + j * column.from, width);
  }
}

static void copy_plane(char *to, const char *from, axis column, axis row, int64_t width) {
  if (column.to == width && column.from == width) {
    for (int64_t i = 0; i < row.size; i++)
      memcpy(to + i * row.to, from + i * row.from, (size_t)(column.size * width));
    return;
  }
  switch (width) {
    case 1: copy_elements(to, from, column, row, 1); break;
    case 2: copy_elements(to, from, column, row, 2); break;
    case 4: copy_elements(to, from, column, row, 4); break;
    case 8: copy_elements(to, from, column, row, 8); break;
    case 16: copy_elements(to, from, column, row, 16); break;
    default: break;
  }
}

void dg_array_copy(const dg_array *to, const dg_array *from) {
  if (dg_array_count(to) == 0) return;
  int64_t width = (int64_t)dg_dtype_table[to->dtype].size;
  axis axes[DG_MAX_RANK];
  int count = plan_loops(to, from, width, axes);
  int64_t index[DG_MAX_RANK] = {0}, to_offset = 0, from_offset = 0;
  for (;;) {
    copy_plane((char *)to->data + to_offset, (const char *)from->data + from_offset, axes[0],
               axes[1], width);
    int i = 2;
    for (; i < count && ++index[i] == axes[i].size; i++) {
      index[i] = 0;
      to_offset -= (axes[i].size - 1) * axes[i].to;
      from_offset -= (axes[i].size - 1) * axes[i].from;
    }
    if (i >= count) return;
    to_offset += axes[i].to;
    from_offset += axes[i].from;
  }
}
