#include "opinfo/layout.h"

#include "base/text.h"

/* GUARD is a whole vector register of bytes; the offset is odd so that nothing stays aligned. */
enum { GUARD = 64, ODD_OFFSET = 19, ROW_GAP = 3 };

int dg_layout_parse(const char *word) {
  static const char *const NAMES[DG_LAYOUT_COUNT] = {
      "dense",     "transposed", "permuted",  "reversed", "channels_last",
      "sliced",    "padded",     "scattered", "offset",   "expanded",
      "broadcast", "constant",   "conj",      "neg",      "resized"};
  if (dg_equal(word, "rows")) return DG_PADDED; /* as the ids of the C tests spell it */
  int layout = DG_LAYOUT_COUNT - 1;
  while (layout >= 0 && !dg_equal(word, NAMES[layout])) layout--;
  return layout;
}

/* The dimension that is `place` steps from the innermost in memory. */
static int dim_at(dg_layout layout, int rank, int place) {
  if (layout == DG_PERMUTED || layout == DG_REVERSED) return place;
  if (layout == DG_TRANSPOSED && place < 2) return rank - 2 + place;
  if (layout == DG_CHANNELS_LAST && place < rank - 1) return place == 0 ? 1 : rank - place;
  return rank - 1 - place;
}

void dg_geometry_fit(dg_geometry *geometry, const dg_array *shape) {
  geometry->extent = geometry->offset + 1 + GUARD;
  for (int dim = 0; dim < shape->rank; dim++) {
    if (shape->sizes[dim]) geometry->extent += (shape->sizes[dim] - 1) * geometry->strides[dim];
  }
  /* A kernel that takes an expanded operand for a dense one must still stay in the buffer. */
  int64_t dense = geometry->offset + dg_array_count(shape) + GUARD;
  if (geometry->extent < dense) geometry->extent = dense;
}

void dg_geometry_shift(dg_geometry *geometry, const dg_array *shape) {
  geometry->offset = ODD_OFFSET;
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
    if (layout == DG_PERMUTED) stride += 1;
    if ((layout == DG_PADDED || layout == DG_SCATTERED) && place == 0) stride += ROW_GAP;
  }
  if (layout != DG_DENSE && layout < DG_CONJUGATED) dg_geometry_fit(&geometry, shape);
  return geometry;
}

int64_t dg_layout_strides(const char *word, int rank, const int64_t *sizes, int64_t *strides) {
  int layout = dg_layout_parse(word);
  if (layout < 0 || layout >= DG_CONJUGATED || rank > DG_MAX_RANK) return -1;
  dg_array shape = {.rank = rank};
  for (int dim = 0; dim < rank; dim++) shape.sizes[dim] = sizes[dim];
  dg_geometry geometry = dg_geometry_of(layout, &shape);
  for (int dim = 0; dim < rank; dim++) strides[dim] = geometry.strides[dim];
  return geometry.offset;
}
