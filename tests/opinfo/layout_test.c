#include "opinfo/layout.h"

#include "opinfo/sample.h"
#include "tests/support/unit.h"

static const struct {
  dg_layout layout;
  int64_t strides[4];
} of_2x3x4x5[] = {
    {DG_DENSE, {60, 20, 5, 1}},       {DG_TRANSPOSED, {60, 20, 1, 4}},
    {DG_PERMUTED, {1, 3, 10, 41}},    {DG_CHANNELS_LAST, {60, 1, 15, 3}},
    {DG_SLICED, {120, 40, 10, 2}},    {DG_PADDED, {96, 32, 8, 1}},
    {DG_OFFSET, {60, 20, 5, 1}},      {DG_EXPANDED, {0, 20, 5, 1}},
    {DG_CONSTANT, {0, 0, 0, 0}},      {DG_REVERSED, {1, 2, 6, 24}},
    {DG_SCATTERED, {156, 52, 13, 2}}, {DG_BROADCAST, {0, 5, 0, 1}},
    {DG_CHUNK, {120, 20, 5, 1}},      {DG_CACHE, {120, 40, 5, 1}},
    {DG_HEADS, {60, 5, 15, 1}},       {DG_FUSED, {180, 5, 45, 1}},
};

TEST_EACH(a_layout_has_its_strides, DG_COUNT(of_2x3x4x5)) {
  dg_layout layout = of_2x3x4x5[_i].layout;
  dg_geometry geometry = dg_geometry_of(layout, &(dg_array){.rank = 4, .sizes = {2, 3, 4, 5}});
  ck_assert_mem_eq(geometry.strides, of_2x3x4x5[_i].strides, sizeof of_2x3x4x5[_i].strides);
  bool odd = layout == DG_OFFSET || layout == DG_REVERSED || layout == DG_SCATTERED;
  ck_assert_int_eq(geometry.offset, odd ? 19 : layout == DG_CHUNK ? 60 : 15 * (layout == DG_FUSED));
  ck_assert_int_eq(geometry.extent == 0, layout == DG_DENSE);
}

TEST(a_vector_that_cannot_be_transposed_is_sliced) {
  ck_assert_int_eq(dg_geometry_of(DG_TRANSPOSED, &(dg_array){.rank = 1, .sizes = {5}}).strides[0],
                   2);
}

TEST(elements_never_overlap_and_a_guard_band_follows_them) {
  static unsigned char taken[4096];
  for (int round = 0; round < 300; round++) {
    dg_array shape = {.rank = (int)(unit_random() % 6)};
    for (int dim = 0; dim < shape.rank; dim++) shape.sizes[dim] = 1 + (int64_t)(unit_random() % 3);
    dg_geometry geometry = dg_geometry_of(DG_TRANSPOSED + round % DG_FUSED, &shape);
    memset(taken, 0, sizeof taken);
    for (int64_t i = 0; i < dg_array_count(&shape); i++) {
      int64_t place = geometry.offset, rest = i;
      for (int dim = 0; dim < shape.rank; rest /= shape.sizes[dim++])
        place += rest % shape.sizes[dim] * geometry.strides[dim];
      if (place + 64 >= geometry.extent || taken[place]++) ck_abort_msg("round %d", round);
    }
  }
}

/* What torch makes of a view, in `at->strides`; `offset` moves. Only the innermost dimension is
 * ever split, and a dimension of one element then gets a stride that nobody should rely on. */
static void take_view(const dg_view *view, dg_array *at, int64_t *offset) {
  const int64_t *numbers = view->numbers;
  const dg_array old = *at;
  if (view->kind == DG_SLICE) {
    if (numbers[2] > old.sizes[numbers[0]]) ck_abort_msg("a slice past the end");
    *offset += numbers[1] * old.strides[numbers[0]];
    at->sizes[numbers[0]] = (numbers[2] - numbers[1] + numbers[3] - 1) / numbers[3];
    at->strides[numbers[0]] *= numbers[3];
    return;
  }
  at->rank = view->count;
  for (int64_t dim = view->count - 1, stride = 1; dim >= 0; stride *= numbers[dim--]) {
    at->sizes[dim] = view->kind == DG_PERMUTE ? old.sizes[numbers[dim]] : numbers[dim];
    if (view->kind == DG_PERMUTE) at->strides[dim] = old.strides[numbers[dim]];
    if (view->kind == DG_EXPAND && numbers[dim] != old.sizes[dim]) at->strides[dim] = 0;
    if (view->kind == DG_VIEW && (dim >= old.rank - 1 || numbers[dim] == 1))
      at->strides[dim] = stride;
  }
  if (view->kind == DG_VIEW && dg_array_count(at) != dg_array_count(&old))
    ck_abort_msg("a view of another size");
}

static bool views_give(const dg_geometry *geometry, const dg_array *shape) {
  dg_views views;
  dg_array at = {.rank = 1, .sizes = {geometry->extent}, .strides = {1}};
  int64_t offset = 0;
  if (!dg_views_of(geometry, shape, &views)) return false;
  for (int i = 0; i < views.count; i++) take_view(&views.items[i], &at, &offset);
  if (offset != geometry->offset || !dg_array_same_shape(&at, shape) ||
      memcmp(at.strides, geometry->strides, sizeof(int64_t) * (size_t)shape->rank) != 0)
    ck_abort_msg("the views give another geometry");
  return true;
}

TEST(ordinary_views_give_every_layout_exactly) {
  for (int round = 0; round < 20000; round++) {
    dg_array shape = {.rank = (int)(unit_random() % 9)};
    for (int dim = 0; dim < shape.rank; dim++) shape.sizes[dim] = (int64_t)(unit_random() % 5);
    dg_geometry geometry = dg_geometry_of(DG_TRANSPOSED + round % DG_CONSTANT, &shape);
    if (round % 2) dg_geometry_shift(&geometry, &shape);
    if (!views_give(&geometry, &shape)) ck_abort_msg("round %d", round);
  }
}

TEST(a_vast_layout_goes_just_past_its_reach_by_ordinary_views) {
  const int64_t reach = (int64_t)1 << 32U;
  for (int round = 0; round < 2000; round++) {
    dg_array shape = {.dtype = round % 3 ? DG_FLOAT16 : DG_UINT8, .rank = 1 + round % 5};
    for (int dim = 0; dim < shape.rank; dim++) shape.sizes[dim] = 1 + (int64_t)(unit_random() % 7);
    dg_geometry geometry = dg_geometry_vast(DG_VAST + round % 2, &shape, reach);
    const int64_t size = (int64_t)dg_dtype_table[shape.dtype].size;
    int64_t last = 0;
    for (int dim = 0; dim < shape.rank; dim++)
      last += (shape.sizes[dim] - 1) * geometry.strides[dim];
    bool right = last * size > reach && last < geometry.extent &&
                 geometry.extent * size < reach + reach / 100 && views_give(&geometry, &shape);
    if (dg_array_count(&shape) > 1 ? !right : geometry.extent) ck_abort_msg("round %d", round);
  }
}

static const struct {
  dg_array shape;
  bool ordinary;
} traced[] = {
    {{.rank = 4, .sizes = {2, 4, 8, 64}, .strides = {6144, 64, 768, 1}}, true}, /* heads of q */
    {{.rank = 3, .sizes = {2, 3, 4}, .strides = {20, 8, 1}}, true},             /* x[:, ::2] of 5 */
    {{.rank = 2, .sizes = {3, 4}, .strides = {16, 5}}, true},                   /* diagonals */
    {{.rank = 3, .sizes = {1, 4, 1}, .strides = {100000, 3, 7}}, true},
    {{.rank = 2, .sizes = {4, 3}, .strides = {2, 1}}, false}, /* windows that overlap */
};

TEST_EACH(ordinary_views_give_what_programs_make_with_them, DG_COUNT(traced)) {
  dg_geometry geometry = {.offset = 5};
  memcpy(geometry.strides, traced[_i].shape.strides, sizeof geometry.strides);
  dg_geometry_fit(&geometry, &traced[_i].shape);
  ck_assert_int_eq(views_give(&geometry, &traced[_i].shape), traced[_i].ordinary);
}

TEST(a_broadcast_operand_repeats_its_values) {
  uint8_t values[] = {0, 1, 2, 3, 4, 5, 6, 7}, repeated[] = {0, 1, 0, 1, 4, 5, 4, 5};
  dg_array array = {.dtype = DG_UINT8, .rank = 3, .sizes = {2, 2, 2}, .data = values};
  dg_repeat_values(&array, dg_layout_parse("broadcast"));
  ck_assert_mem_eq(values, repeated, sizeof values);
}
