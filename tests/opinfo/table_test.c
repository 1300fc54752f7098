#include "tests/support/op_tables.h"

static const char *const mistakes[][2] = {
    {"\nops: {dad.Tensor: {" SOUND_ROW "}}", "unknown op 'dad.Tensor'; did you mean 'add.Tensor'?"},
    {"\nops: {add: {overloads: [Tensor, Tesnor], " SOUND_ROW "}}", "did you mean 'add.Tensor'?"},
    {"torch: '>=2.10'\nops: {add: {" SOUND_ROW "}}", "unknown op 'add'"},
    {"torch: '2.14'\nops: {add: {torch: '<2.11', " SOUND_ROW "}}", "unknown op 'add'"},
    {"\ntorch: newest", "expected torch versions"},
};

TEST_EACH(a_misspelt_op_is_located, DG_COUNT(mistakes)) {
  ck_assert_int_eq(load_table(mistakes[_i][0]), DG_BAD_INPUT);
  ASSERT_CONTAINS(error.message, "t.yaml:2");
  ASSERT_CONTAINS(error.message, mistakes[_i][1]);
}

TEST_EACH(an_older_or_newer_torch_may_lack_an_op, 2) {
  const char *ops = "ops: {other: {" SOUND_ROW "}, add.Tensor: {" SOUND_ROW "}}";
  ASSERT_OK(load_table(dg_arena_printf(&arena, "torch: '%s'\n%s", _i ? "2.9" : "2.14", ops)),
            error);
  ck_assert_uint_eq(table.rows.count, 1);
}

TEST_EACH(a_row_is_left_out_on_a_torch_that_it_does_not_fit, 2) {
  const char *form = "ops: {add.Tensor: {only_torch: '%s2.10', " SOUND_ROW "}}";
  ASSERT_OK(load_table(dg_arena_printf(&arena, form, _i ? ">=" : "<")), error);
  ck_assert_uint_eq(table.rows.count, _i);
}

TEST(a_row_may_be_for_other_releases_than_its_table) {
  ASSERT_OK(load_table("ops: {other: {torch: '<2.9', " SOUND_ROW "}}"), error);
}
