#include "base/array.h"

#include "base/arena.h"
#include "tests/support/unit.h"

/* Lays the array out in a random order of dimensions, with gaps, and fills its memory. */
static size_t lay_out(dg_array *array, bool may_broadcast, dg_arena *arena) {
  int order[DG_MAX_RANK] = {0};
  for (int i = 0; i < array->rank; i++) {
    int other = (int)(unit_random() % (uint64_t)(i + 1));
    order[i] = order[other];
    order[other] = i;
  }
  int64_t span = 1;
  for (int i = 0; i < array->rank; i++) {
    if (unit_random() % 4 == 0) span *= 2;
    array->strides[order[i]] = may_broadcast && unit_random() % 6 == 0 ? 0 : span;
    span *= array->sizes[order[i]] ? array->sizes[order[i]] : 1;
  }
  size_t bytes = (size_t)span * dg_dtype_table[array->dtype].size;
  unsigned char *memory = array->data = DG_NEW(arena, unsigned char, bytes);
  for (size_t i = 0; i < bytes; i++) memory[i] = (unsigned char)unit_random();
  return bytes;
}

static char *element(const dg_array *array, int64_t index) {
  int64_t offset = 0;
  for (int i = array->rank - 1; i >= 0; index /= array->sizes[i--])
    offset += index % array->sizes[i] * array->strides[i];
  return (char *)array->data + offset * (int64_t)dg_dtype_table[array->dtype].size;
}

TEST(a_copy_writes_each_element_and_nothing_else) {
  dg_arena arena = {0};
  for (int round = 0; round < 500; round++) {
    dg_array to = {.dtype = 1 + unit_random() % (DG_DTYPE_COUNT - 1), .rank = round % 5};
    for (int i = 0; i < to.rank; i++)
      to.sizes[i] = (int64_t)(unit_random() % (to.rank == 2 && round < 100 ? 150 : 6));
    dg_array from = to;
    size_t bytes = lay_out(&to, false, &arena);
    lay_out(&from, true, &arena);

    dg_array expected = to;
    expected.data = memcpy(DG_NEW(&arena, char, bytes), to.data, bytes);
    for (int64_t i = 0; i < dg_array_count(&to); i++)
      memcpy(element(&expected, i), element(&from, i), dg_dtype_table[to.dtype].size);
    dg_array_copy(&to, &from);
    ck_assert_msg(memcmp(to.data, expected.data, bytes) == 0, "round %d", round);
    dg_arena_reset(&arena);
  }
  dg_arena_free(&arena);
}

TEST(density_ignores_strides_that_address_nothing) {
  ck_assert(dg_array_is_dense(&(dg_array){.rank = 3, .sizes = {2, 1, 3}, .strides = {3, 9, 1}}));
  ck_assert(dg_array_is_dense(&(dg_array){.rank = 2, .sizes = {0, 3}, .strides = {1, 7}}));
  ck_assert(!dg_array_is_dense(&(dg_array){.rank = 2, .sizes = {2, 3}, .strides = {1, 2}}));
}

TEST(a_count_past_int64_is_the_largest_and_an_empty_one_is_zero) {
  dg_array shape = {.rank = 2, .sizes = {(int64_t)1 << 32, (int64_t)1 << 32, 0}};
  ck_assert_int_eq(dg_array_count(&shape), INT64_MAX);
  shape.rank = 3;
  ck_assert_int_eq(dg_array_count(&shape), 0);
}
