#include "opinfo/layout.h"

#include <string.h>

#include "base/text.h"

/* GUARD is a whole vector register of bytes; the offset is odd so that nothing stays aligned. */
enum { GUARD = 64, ODD_OFFSET = 19, ROW_GAP = 3 };

const char *const dg_layout_names[DG_LAYOUT_COUNT] = {
    "dense",   "transposed", "permuted",  "reversed", "channels_last", "sliced",
    "padded",  "scattered",  "offset",    "chunk",    "cache",         "heads",
    "fused",   "expanded",   "broadcast", "constant", "conj",          "neg",
    "resized", "vast",       "vast_last", "giant"};

int dg_layout_parse(const char *word) {
  if (dg_equal(word, "rows")) return DG_PADDED; /* as the ids of the C tests spell it */
  int layout = DG_LAYOUT_COUNT - 1;
  while (layout >= 0 && !dg_equal(word, dg_layout_names[layout])) layout--;
  return layout;
}

/* The dimension that is `place` steps from the innermost in memory. */
static int dim_at(dg_layout layout, int rank, int place) {
  if (layout == DG_PERMUTED || layout == DG_REVERSED) return place;
  if (layout == DG_TRANSPOSED && place < 2) return rank - 2 + place;
  if (layout == DG_CHANNELS_LAST && place < rank - 1) return place == 0 ? 1 : rank - place;
  bool has_heads = (layout == DG_HEADS && rank >= 3) || (layout == DG_FUSED && rank >= 4);
  if (has_heads && (place == 1 || place == 2)) return rank - 4 + place;
  return rank - 1 - place;
}

/* Into how many parts a larger tensor was cut at that place; 1 where it is whole. */
static int parts_at(dg_layout layout, int rank, int place) {
  if (layout == DG_CHUNK && place == (rank > 2 ? rank - 2 : 0)) return 2;
  if (layout == DG_CACHE && place == (rank > 1)) return 2;
  return layout == DG_FUSED && place == (rank >= 4) ? 3 : 1;
}

void dg_geometry_fit(dg_geometry *geometry, const dg_array *shape) {
  geometry->extent = geometry->offset + 1 + GUARD;
  for (int dim = 0; dim < shape->rank; dim++) {
    if (shape->sizes[dim]) geometry->extent += (shape->sizes[dim] - 1) * geometry->strides[dim];
  }
  /* A kernel that takes an expanded operand for a dense one must still stay in the buffer. */
  int64_t dense = geometry->offset + dg_array_count(shape) + GUARD;
  if (geometry->extent < dense) geometry->extent = dense;
  /* The buffer is cut into whole rows. */
  for (int dim = 0; dim < shape->rank; dim++) {
    int64_t rows = geometry->offset + shape->sizes[dim] * geometry->strides[dim];
    if (shape->sizes[dim] > 1 && geometry->extent < rows) geometry->extent = rows;
  }
}

void dg_geometry_shift(dg_geometry *geometry, const dg_array *shape) {
  geometry->offset = ODD_OFFSET;
  dg_geometry_fit(geometry, shape);
}

void dg_geometry_align(dg_geometry *geometry, const dg_array *shape) {
  if (geometry->offset != ODD_OFFSET) return;
  geometry->offset = GUARD;
  dg_geometry_fit(geometry, shape);
}

dg_geometry dg_geometry_of(dg_layout layout, const dg_array *shape) {
  int rank = shape->rank;
  /* Beside channels-last images, a model keeps its per-channel vectors dense. */
  bool reorders = layout >= DG_TRANSPOSED && layout <= DG_PADDED && layout != DG_CHANNELS_LAST;
  bool shifted = layout == DG_OFFSET || layout == DG_REVERSED || layout == DG_SCATTERED;
  if (reorders && rank < 2) layout = DG_SLICED;
  dg_geometry geometry = {.offset = shifted ? ODD_OFFSET : 0};
  int64_t stride = layout == DG_SLICED || layout == DG_SCATTERED ? 2 : 1;
  for (int place = 0; place < rank; place++) {
    int dim = dim_at(layout, rank, place);
    if (layout == DG_CONSTANT || (layout == DG_EXPANDED && dim == 0)) continue;
    if (layout == DG_BROADCAST && place % 2 == 1) continue;
    geometry.strides[dim] = stride;
    stride *= shape->sizes[dim] ? shape->sizes[dim] : 1;
    int parts = parts_at(layout, rank, place);
    if (parts > 1 && layout != DG_CACHE) geometry.offset = stride;
    stride *= parts;
    if (layout == DG_PERMUTED) stride += 1;
    if ((layout == DG_PADDED || layout == DG_SCATTERED) && place == 0) stride += ROW_GAP;
  }
  if (layout != DG_DENSE && layout < DG_CONJUGATED) dg_geometry_fit(&geometry, shape);
  return geometry;
}

dg_geometry dg_geometry_vast(dg_layout layout, const dg_array *shape, int64_t reach) {
  dg_geometry geometry = {0};
  if (dg_array_count(shape) < 2) return geometry;
  int spread = layout == DG_VAST ? 0 : shape->rank - 1;
  while (shape->sizes[spread] == 1) spread += layout == DG_VAST ? 1 : -1;
  int64_t row = 1;
  for (int dim = shape->rank - 1; dim >= 0; dim--) {
    geometry.strides[dim] = row;
    if (dim != spread) row *= shape->sizes[dim];
  }
  /* Whole rows, so that views give it, and aligned ones, so that fast kernels take it. */
  int64_t gaps = shape->sizes[spread] - 1, unit = row * GUARD;
  int64_t elements = reach / (int64_t)dg_dtype_table[shape->dtype].size;
  geometry.strides[spread] = (elements / gaps / unit + 1) * unit;
  geometry.extent = gaps * geometry.strides[spread] + row;
  return geometry;
}

const char *const dg_view_ops[] = {"slice.Tensor", "view", "permute", "expand"};

static void add_view(dg_views *views, dg_view_kind kind, const int64_t *numbers, int count) {
  dg_view *view = &views->items[views->count++];
  view->kind = kind;
  view->count = count;
  memcpy(view->numbers, numbers, (size_t)count * sizeof *numbers);
}

static void add_slice(dg_views *views, int dim, int64_t start, int64_t size, int64_t step) {
  int64_t end = size ? start + (size - 1) * step + 1 : start;
  add_view(views, DG_SLICE, (int64_t[]){dim, start, end, step}, 4);
}

static int64_t common_divisor(int64_t a, int64_t b) { return b ? common_divisor(b, a % b) : a; }

/* A dimension, as the buffer is cut up for it. */
typedef struct axis {
  int dim;
  int64_t size, stride;
  bool nested;  /* it has rows of its own; any other starts as one element, with a stride of 1 */
  int64_t step; /* between the rows that it takes */
} axis;

/* Outermost first. One with a stride of 0 keeps its place, which may save a permute. */
static void sort_axes(axis *axes, int rank) {
  for (int i = 0; i < rank; i++) {
    for (int j = i + 1; j < rank && axes[i].stride; j++) {
      axis a = axes[i], b = axes[j];
      bool outer = a.nested != b.nested   ? b.nested
                   : a.stride != b.stride ? b.stride > a.stride
                                          : b.size > a.size && b.size > 1;
      if (!b.stride || !outer) continue;
      axes[i] = b;
      axes[j] = a;
    }
  }
}

/* Cuts the buffer into rows, and those into rows again, `held` of them for each axis. Rows that do
 * not divide evenly are trimmed first, if that is allowed. */
static bool nest(const dg_geometry *geometry, axis *axes, int rank, bool may_trim, int64_t *held,
                 dg_views *views) {
  int innermost = rank - 1;
  while (innermost >= 0 && !axes[innermost].nested) innermost--;
  if (innermost < 0) add_slice(views, 0, geometry->offset, 1, 1);
  int64_t room = geometry->extent - geometry->offset;
  for (int i = 0; i < rank; i++) {
    held[i] = 1;
    if (!axes[i].nested) continue;
    int64_t stride = axes[i].stride, size = axes[i].size ? axes[i].size : 1;
    int64_t row = i == innermost          ? 1
                  : size * stride <= room ? stride
                                          : common_divisor(stride, room);
    axes[i].step = stride / row;
    int64_t needed = ((size - 1) * axes[i].step + 1) * row;
    if (needed > room) return false;
    if (views->count == 0) {
      add_slice(views, 0, geometry->offset, room = needed, 1);
    } else if (room % row) {
      if (!may_trim) return false;
      held[i] = room;
      add_view(views, DG_VIEW, held, i + 1);
      add_slice(views, i, 0, room = needed, 1);
    }
    held[i] = room / row;
    room = row;
  }
  add_view(views, DG_VIEW, held, rank);
  return true;
}

/* A second `view` gives a dimension of one element any stride it likes. So where rows are trimmed,
 * those dimensions are not nested, and get their strides from a slice's step. */
static bool find_views(const dg_geometry *geometry, const dg_array *shape, bool may_trim,
                       dg_views *views) {
  const int rank = shape->rank;
  axis axes[DG_MAX_RANK] = {0};
  int64_t held[DG_MAX_RANK] = {0}, order[DG_MAX_RANK], expanded[DG_MAX_RANK];
  for (int dim = 0; dim < rank; dim++) {
    int64_t size = shape->sizes[dim], stride = geometry->strides[dim];
    axes[dim] = (axis){dim, size, stride, stride && (size > 1 || !may_trim), stride};
    expanded[dim] = stride || size > 1 ? size : 2; /* only a dimension that grows gets stride 0 */
  }
  sort_axes(axes, rank);
  views->count = 0;
  if (!nest(geometry, axes, rank, may_trim, held, views)) return false;
  bool permutes = false, expands = false;
  for (int i = 0; i < rank; i++) {
    order[axes[i].dim] = i;
    permutes |= axes[i].dim != i;
    expands |= !axes[i].stride;
    if (axes[i].stride && (held[i] != axes[i].size || axes[i].step != 1))
      add_slice(views, i, 0, axes[i].size, axes[i].step);
  }
  if (permutes) add_view(views, DG_PERMUTE, order, rank);
  if (expands) add_view(views, DG_EXPAND, expanded, rank);
  for (int dim = 0; dim < rank; dim++) {
    if (expanded[dim] != shape->sizes[dim]) add_slice(views, dim, 0, shape->sizes[dim], 1);
  }
  return true;
}

bool dg_views_of(const dg_geometry *geometry, const dg_array *shape, dg_views *views) {
  if (shape->rank != 1 || !geometry->strides[0])
    return find_views(geometry, shape, false, views) || find_views(geometry, shape, true, views);
  views->count = 0;
  add_slice(views, 0, geometry->offset, shape->sizes[0], geometry->strides[0]);
  return true;
}

int64_t dg_layout_views(const char *word, int rank, const int64_t *sizes,
                        void (*take)(const char *op, int count, const int64_t *numbers)) {
  int layout = dg_layout_parse(word);
  if (layout <= DG_DENSE || layout >= DG_CONJUGATED || rank > DG_MAX_RANK) return -1;
  dg_array shape = {.rank = rank};
  for (int dim = 0; dim < rank; dim++) shape.sizes[dim] = sizes[dim];
  dg_geometry geometry = dg_geometry_of(layout, &shape);
  dg_views views;
  if (!dg_views_of(&geometry, &shape, &views)) return -1;
  for (const dg_view *view = views.items; view < views.items + views.count; view++)
    take(dg_view_ops[view->kind], view->count, view->numbers);
  return geometry.extent;
}
