#include "opinfo/sample.h"
#include "tests/support/unit.h"

static dg_workspace space;
static dg_error error;

static dg_value evaluated(const char *text) {
  static const dg_schema schema = {.name = "op", .base = "op"};
  static const dg_row row = {.schema = &schema};
  static const dg_input_spec spec = {.row = &row, .dtype = DG_UINT8, .rank = 2, .batch = {3, 5}};
  const dg_expr *expr = NULL;
  ASSERT_OK(dg_expr_parse(text, (dg_location){0}, &space.arena, &expr, &error), error);
  return dg_evaluate(&(dg_sampler){.space = &space, .spec = &spec}, expr, NULL);
}

static const struct {
  const char *text;
  double value;
} meanings[] = {
    {"1 + 2 * 3", 7},
    {"(1 + 2) * 3", 9},
    {"8 - 2 - 1", 5},
    {"7 / 2", 3.5},
    {"-7 // 2", -4},
    {"-7 % 3", 2},
    {"7 % -3", -2},
    {"1 + 1 <= 2", 1},
    {"'a' != \"a\"", 0},
    {"9007199254740993 - 9007199254740992", 1},
    {"(1 + 2j) * (1 + 2j)", -3},
    {"[4, 5, 6][-1]", 6},
    {"product([2, ...])", 30},
    {"len([*batch, *[0] * 3])", 5},
    {"replaced(batch, -1, 9)[1]", 9},
    {"most(2, least(7, 3.5))", 3.5},
    {"pick(is_signed, 1 // 0, rank)", 2},
    {"scalar(-1.6)", 2},
    {"T == uint8", 1},
    {"[1] == [1]", 1},
    {"[[1], 'a', None] != [[1.0], 'a', None]", 0},
    {"batch == [3, 6]", 0},
    {"batch == [3]", 0},
    {"1j == 2j", 0},
    {"9007199254740993 == 9007199254740992", 0},
    {"-6 // 2", -3},
};

TEST_EACH(an_expression_means_what_it_does_in_python, DG_COUNT(meanings)) {
  dg_value value = evaluated(meanings[_i].text);
  ck_assert_msg(dg_is_number(value), "%s", space.error.message);
  ck_assert_double_eq(dg_real(value), meanings[_i].value);
}

static const char *const misspelt[][2] = {
    {"", "expected a value at character 1"},
    {"1 +", "expected a value at character 4"},
    {"1 2", "expected an operator at character 3"},
    {"f(1, 2", "closing bracket"},
    {"x[1", "closing bracket"},
    {"'open", "does not end"},
    {"((((((((((((((((((((((((((((((((((((((((((1", "nested too deeply"},
};

TEST_EACH(bad_syntax_is_located, DG_COUNT(misspelt)) {
  const dg_expr *expr = NULL;
  dg_location at = {.file = "t.yaml", .line = 3};
  ck_assert_int_eq(dg_expr_parse(misspelt[_i][0], at, &space.arena, &expr, &error), DG_BAD_INPUT);
  ASSERT_CONTAINS(error.message, "t.yaml:3");
  ASSERT_CONTAINS(error.message, misspelt[_i][1]);
}

static const char *const senseless[][2] = {
    {"product([4294967296] * 2)", "overflows"},
    {"1 // 0", "division by zero"},
    {"[1][1]", "a subscript needs"},
    {"[*1]", "only a list"},
    {"nobody", "has no value"},
    {"'a' + 1", "do not fit"},
    {"len(1)", "needs a list"},
};

TEST_EACH(a_senseless_expression_says_why, DG_COUNT(senseless)) {
  evaluated(senseless[_i][0]);
  ck_assert_int_ne(space.status, DG_CALL_OK);
  ASSERT_CONTAINS(space.error.message, senseless[_i][1]);
}
