/* Where a tensor's elements lie in a larger, dense buffer: the meaning of each layout word, in
 * every suite. */
#ifndef DG_OPINFO_LAYOUT_H
#define DG_OPINFO_LAYOUT_H

#include "base/array.h"
#include "devgauge/export.h"

typedef enum dg_layout {
  DG_DENSE,
  DG_TRANSPOSED,    /* the last two dimensions swapped */
  DG_PERMUTED,      /* all dimensions reversed, with gaps, so that none can be merged */
  DG_REVERSED,      /* all dimensions reversed, with no gaps, at an odd offset */
  DG_CHANNELS_LAST, /* the second dimension innermost */
  DG_SLICED,        /* every other element of the last dimension */
  DG_PADDED,        /* dense rows with gaps between them */
  DG_SCATTERED,     /* sliced and padded, at an odd offset */
  DG_OFFSET,        /* dense, at an odd storage offset */
  DG_CHUNK,         /* the second half of the second dimension, as `chunk` or `split` gives */
  DG_CACHE,         /* the first half of the last dimension but one, as of a cache of keys */
  DG_HEADS,         /* the two dimensions before the last swapped, as heads are with length */
  DG_FUSED,         /* the middle third of a fused projection; of four dimensions, as heads */
  DG_EXPANDED,      /* stride 0 in the first dimension */
  DG_BROADCAST,     /* stride 0 in every other dimension, but not in the last */
  DG_CONSTANT,      /* stride 0 in every dimension */
  DG_CONJUGATED,    /* dense, with the lazy conjugate bit */
  DG_NEGATED,       /* dense, with the lazy negative bit */
  DG_RESIZED,       /* an out= tensor that starts with no elements */
  DG_VAST,          /* the first dimension's stride takes it past 2^32 bytes */
  DG_VAST_LAST,     /* the last one's does */
  DG_GIANT,         /* the last rows of a dense tensor that large, after rows of zeros */
  DG_LAYOUT_COUNT,
} dg_layout;

extern const char *const dg_layout_names[DG_LAYOUT_COUNT];
/* -1 when the word is no layout. */
int dg_layout_parse(const char *word);

typedef struct dg_geometry {
  int64_t strides[DG_MAX_RANK];
  int64_t offset;
  int64_t extent; /* the buffer's length, guard bands included; 0 for a plain dense tensor */
} dg_geometry;

/* Only the sizes of `shape` are read. A vector that cannot be reordered or padded is sliced. */
dg_geometry dg_geometry_of(dg_layout layout, const dg_array *shape);
/* A stride of 0 repeats some of its values, and so changes them. */
static inline bool dg_layout_repeats(int layout) {
  return layout >= DG_EXPANDED && layout <= DG_CONSTANT;
}
/* Only the device has such an operand, and dg_geometry_of takes it as dense. */
static inline bool dg_layout_is_huge(int layout) { return layout >= DG_VAST; }
/* Of DG_VAST or DG_VAST_LAST: the last element lies past `reach` bytes, so this reads the dtype
 * too. There are no guard bands. A tensor of under two elements stays dense. */
dg_geometry dg_geometry_vast(dg_layout layout, const dg_array *shape, int64_t reach);
/* Sets the extent that given strides and an offset need. */
void dg_geometry_fit(dg_geometry *geometry, const dg_array *shape);
/* Moves it to an odd storage offset. */
void dg_geometry_shift(dg_geometry *geometry, const dg_array *shape);
/* Moves it from that offset, if it has it, to a multiple of 64 bytes. */
void dg_geometry_align(dg_geometry *geometry, const dg_array *shape);

/* `view`, `permute` and `expand` take one list. A slice has a dimension, start, end and step. */
typedef enum dg_view_kind { DG_SLICE, DG_VIEW, DG_PERMUTE, DG_EXPAND } dg_view_kind;
extern const char *const dg_view_ops[DG_EXPAND + 1]; /* ATen's names, by kind */

typedef struct dg_view {
  dg_view_kind kind;
  int count;
  int64_t numbers[DG_MAX_RANK];
} dg_view;

typedef struct dg_views {
  int count;
  dg_view items[3 * DG_MAX_RANK + 4];
} dg_views;

/* The ordinary views that, taken in turn of a vector of `extent` elements, give exactly the
 * geometry. A device without storage has these, and may have no sound as_strided. False where there
 * are none, as for windows that overlap; every layout word has them. */
bool dg_views_of(const dg_geometry *geometry, const dg_array *shape, dg_views *views);

/* For Python: calls `take` with each view of a layout word. Returns the vector's length, or -1 for
 * a word that is no strided layout, or too high a rank. */
DG_API int64_t dg_layout_views(const char *word, int rank, const int64_t *sizes,
                               void (*take)(const char *op, int count, const int64_t *numbers));

#endif
