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
};

TEST_EACH(a_layout_has_its_strides, DG_COUNT(of_2x3x4x5)) {
  dg_layout layout = of_2x3x4x5[_i].layout;
  dg_geometry geometry = dg_geometry_of(layout, &(dg_array){.rank = 4, .sizes = {2, 3, 4, 5}});
  ck_assert_mem_eq(geometry.strides, of_2x3x4x5[_i].strides, sizeof of_2x3x4x5[_i].strides);
  ck_assert_int_eq(geometry.offset % 2,
                   layout == DG_OFFSET || layout == DG_REVERSED || layout == DG_SCATTERED);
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
    dg_geometry geometry = dg_geometry_of(DG_TRANSPOSED + round % DG_OFFSET, &shape);
    memset(taken, 0, sizeof taken);
    for (int64_t i = 0; i < dg_array_count(&shape); i++) {
      int64_t place = geometry.offset, rest = i;
      for (int dim = 0; dim < shape.rank; rest /= shape.sizes[dim++])
        place += rest % shape.sizes[dim] * geometry.strides[dim];
      if (place + 64 >= geometry.extent || taken[place]++) ck_abort_msg("round %d", round);
    }
  }
}

TEST(a_broadcast_operand_repeats_its_values) {
  uint8_t values[] = {0, 1, 2, 3, 4, 5, 6, 7}, repeated[] = {0, 1, 0, 1, 4, 5, 4, 5};
  dg_array array = {.dtype = DG_UINT8, .rank = 3, .sizes = {2, 2, 2}, .data = values};
  dg_repeat_values(&array, dg_layout_parse("broadcast"));
  ck_assert_mem_eq(values, repeated, sizeof values);
}
