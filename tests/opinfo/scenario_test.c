#include "harness/ops/op_case.h"
#include "opinfo/sample.h"
#include "opinfo/scenario_list.h"
#include "tests/support/op_tables.h"

static dg_scenario scenario;

static dg_status parse(const char *id) {
  const char *text = NULL;
  return dg_op_case_parse(&table, id, 0, &scenario, &text, &error);
}

TEST(each_word_changes_one_thing) {
  ASSERT_OK(load_row(SOUND_ROW ", options: {alpha: [2]}, errors: {shape: {other: [9]}}"), error);
  ASSERT_OK(parse("core/add.out/float16/out=transposed,other=nan,alpha=2,m=3"), error);
  ck_assert(scenario.form == DG_FORM_OUT && scenario.spec.dtype == DG_FLOAT16);
  ck_assert(scenario.layouts[DG_OUT_OPERAND] == DG_TRANSPOSED && scenario.layouts[0] == DG_DENSE);
  ck_assert(scenario.spec.operand_specs[1].set == DG_WITH_NAN &&
            !scenario.spec.operand_specs[0].set);
  ck_assert_int_eq(dg_input_spec_binding(&scenario.spec, "alpha")->constant.integer, 2);
  ck_assert(dg_input_spec_elements(&scenario.spec) == 21 && !scenario.must_raise);
  ASSERT_OK(parse("core/add.Tensor/float32/error=shape"), error);
  ck_assert(scenario.must_raise);
}

TEST(sizes_keep_to_their_limits_and_a_long_one_shrinks_the_others) {
  ASSERT_OK(load_row(SOUND_ROW), error);
  ASSERT_OK(parse("core/add.Tensor/float32/n=0"), error);
  ck_assert_int_eq(dg_input_spec_elements(&scenario.spec), 5);
  ASSERT_OK(parse("core/add.Tensor/float32/n=65603"), error);
  ck_assert(scenario.spec.dims[0] == 2 && scenario.spec.dims[1] == 65603);
  ASSERT_OK(parse("core/add.Tensor/float32/total=4194304"), error);
  ck_assert_int_eq(dg_input_spec_elements(&scenario.spec) / 1024, 4096);
}

TEST(a_long_size_leaves_the_named_ones_and_options_add_up) {
  ASSERT_OK(load_row(SOUND_ROW ", options: {alpha: [2], narrow: {other: [n]}}"), error);
  ASSERT_OK(parse("core/add.Tensor/float32/m=300,n=65603,alpha=2,narrow"), error);
  ck_assert(scenario.spec.dims[0] == 300 && scenario.spec.dims[1] == 65603);
  ck_assert_int_eq(dg_input_spec_binding(&scenario.spec, "alpha")->constant.integer, 2);
  dg_array shape;
  ck_assert(dg_input_spec_shape(&scenario.spec, 1, &shape) && shape.rank == 1);
}

static const char *const bad_ids[][2] = {
    {"core/add.Tensor/float32", "not of the form"},
    {"core/sub.Tensor/float32/dense", "not a case"},
    {"core/add.Tensor/int8/dense", "no dtype 'int8'"},
    {"core/add.Tensor/float32/self=sideways", "'self=sideways' is not a scenario"},
    {"core/add.Tensor/float32/nobody=sliced", "'nobody=sliced' is not a scenario"},
    {"core/add.Tensor/float32/m=-1", "'m=-1' is not a scenario"},
    {"core/add.Tensor/float32/m=99999999999999999999", "is not a scenario"},
    {"core/add.Tensor/float32/self=vast,reach=0", "'reach=0' is not a scenario"},
    {"core/add.out/float32/freed", "only reads its operands"},
};

TEST_EACH(a_bad_id_is_refused, DG_COUNT(bad_ids)) {
  ASSERT_OK(load_row(SOUND_ROW), error);
  ck_assert_int_eq(parse(bad_ids[_i][0]), DG_BAD_INPUT);
  ASSERT_CONTAINS(error.message, bad_ids[_i][1]);
}

TEST(a_new_row_gets_every_kind_of_scenario_but_those_it_declines) {
  ASSERT_OK(load_row(SOUND_ROW ", exclude: {given: inf, except: {operands: self}, reason: r}"),
            error);
  dg_scenario_list list = dg_scenario_list_for(table.rows.items[0], DG_STANDARD, &arena);
  const char *all = " ";
  for (size_t i = 0; i < list.items.count; i++)
    all = dg_arena_printf(&arena, "%s%s ", all, list.items.items[i].text);
  dg_strings wanted = words(
      "dense out=transposed other=offset self=expanded all=nan self=inf m=0 n=65603 alias history");
  for (size_t i = 0; i < wanted.count; i++)
    ASSERT_CONTAINS(all, dg_arena_printf(&arena, " %s ", wanted.items[i]));
  ck_assert(!strstr(all, " other=inf ") && !strstr(all, " n=0 "));
}

static const char *const bad_rows[][2] = {
    {"args: {Tensor: [3]}", "no dtypes"},
    {"dtypes: [flaot32], args: {Tensor: [3]}", "flaot32"},
    {"dtypes: [floating], args: {Tensor: 'values([3]'}", "closing bracket"},
    {"dtypes: [floating], dims: {n: [1, 2, 3, 4]}, args: {Tensor: [n]}", "at most"},
    {SOUND_ROW ", oracel: exact", "oracle"},
    {SOUND_ROW ", oracle: guess", "unknown oracle"},
    {SOUND_ROW ", family: orphan", "unknown family"},
    {SOUND_ROW ", errors: {shape: 3}", "expected a map"},
    {SOUND_ROW ", variants: [a]", "expected a map"},
};

TEST_EACH(a_bad_row_is_located, DG_COUNT(bad_rows)) {
  ck_assert_int_eq(load_row(bad_rows[_i][0]), DG_BAD_INPUT);
  ASSERT_CONTAINS(error.message, "t.yaml:2");
  ASSERT_CONTAINS(error.message, bad_rows[_i][1]);
}
