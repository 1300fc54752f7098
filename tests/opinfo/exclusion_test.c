#include "opinfo/exclusion.h"

#include "tests/support/op_tables.h"

/* The rule, a float32 scenario of add.Tensor that it selects, and one that it does not. */
static const char *const rules[][3] = {
    {"given: [nan, inf]", "backward,other=inf", "other=far"},
    {"given: [inf]", "all=inf", "alpha=inf"},
    {"operands: [self]", "self=offset", "all=offset"},
    {"operands: [self], given: [nan]", "self=nan", "self=offset,other=nan"},
    {"given: [strided]", "incoming=constant", "self=offset"},
    {"backward: true, words: [alpha=*]", "backward,alpha=inf", "alpha=inf"},
    {"sizes: [past_1024]", "n=4096", "n=4097"},
    {"sizes: [past_1024]", "m=1025", "m=1024"},
    {"dims: [n], sizes: [empty, largest]", "total=4194304", "m=0"},
    {"size_over: 99", "n=100", "n=99"},
    {"sizes: [any]", "dims=3", "alpha=2"},
    {"given: [nan], except: [{dtypes: [reduced]}, {operands: [self]}]", "other=nan", "self=nan"},
};

static bool excludes(dg_form_kind form, dg_dtype dtype, const char *words) {
  dg_dtypes excluded[DG_FORM_COUNT];
  dg_row_excluded_dtypes(table.rows.items[0], words, excluded);
  const bool found = dg_row_excludes(table.rows.items[0], form, dtype, words);
  ck_assert(found == ((excluded[form] & DG_DTYPE_BIT(dtype)) != 0));
  return found;
}

TEST_EACH(a_rule_selects_the_cases_of_which_all_its_conditions_hold, DG_COUNT(rules)) {
  const char *form = SOUND_ROW ", options: {alpha: [inf, 2]}, exclude: [{%s, reason: r}]";
  ASSERT_OK(load_row(dg_arena_printf(&arena, form, rules[_i][0])), error);
  ck_assert(excludes(DG_FORM_OWN, DG_FLOAT32, rules[_i][1]));
  ck_assert(!excludes(DG_FORM_OWN, DG_FLOAT32, rules[_i][2]));
}

TEST(a_rule_may_be_for_some_forms_and_dtypes) {
  ASSERT_OK(load_row(SOUND_ROW ", exclude: {forms: [out], dtypes: [reduced], reason: r}"), error);
  ck_assert(excludes(DG_FORM_OUT, DG_BFLOAT16, "dense"));
  ck_assert(!excludes(DG_FORM_OUT, DG_FLOAT32, "dense") &&
            !excludes(DG_FORM_OWN, DG_BFLOAT16, "dense"));
}

TEST(a_row_applies_only_then_include_then_exclude_after_its_family) {
  ASSERT_OK(load_table("families: {f: {exclude: [{given: [nan, inf], reason: r}]}}\n"
                       "ops: {add.Tensor: {family: f, " SOUND_ROW ",\n"
                       "  exclude: {operands: [other], reason: r}, include: {words: [dense]},\n"
                       "  only: {given: [nan], reason: r}}}"),
            error);
  ck_assert(!excludes(DG_FORM_OWN, DG_FLOAT32, "self=nan") &&
            !excludes(DG_FORM_OWN, DG_FLOAT32, "dense"));
  ck_assert(excludes(DG_FORM_OWN, DG_FLOAT32, "other=nan") &&
            excludes(DG_FORM_OWN, DG_FLOAT32, "self=far"));
}

TEST(the_cpu_is_blamed_only_for_a_case_that_would_otherwise_run) {
  ASSERT_OK(load_row(SOUND_ROW ", exclude: [{operands: [self], reason: unfit},"
                               " {given: [nan], cpu_wrong: true, reason: wrong}]"),
            error);
  const dg_row *row = table.rows.items[0];
  ck_assert(dg_row_exclusion(row, DG_FORM_OWN, DG_FLOAT32, "other=nan")->cpu_wrong);
  ck_assert_str_eq(dg_row_exclusion(row, DG_FORM_OWN, DG_FLOAT32, "self=nan")->reason, "unfit");
}

static const char *const mistakes[][2] = {
    {"exclude: ['*=inf']", "expected a rule"},
    {"exclude: [{given: [inf]}]", "needs a `reason`"},
    {"only: {given: [inf], reason: ' '}", "needs a `reason`"},
    {"exclude: [{reason: r}]", "does not say which cases"},
    {"exclude: [{given: [], reason: r}]", "`given` is empty"},
    {"exclude: [{sizes: [], reason: r}]", "`sizes` is empty"},
    {"exclude: [{given: [trasposed], reason: r}]", "did you mean 'transposed'?"},
    {"exclude: [{sizes: [past_1000], reason: r}]", "did you mean 'past_1024'?"},
    {"exclude: [{dtype: [float16], reason: r}]", "did you mean 'dtypes'?"},
    {"exclude: [{backward: false, reason: r}]", "except: {backward: true}"},
    {"batch: [[2, 0, past_65535]]", "did you mean 'past_65536'?"},
    {"batch: [2.5]", "a whole number"},
};

TEST_EACH(a_bad_rule_or_size_is_located, DG_COUNT(mistakes)) {
  ck_assert_int_eq(load_row(dg_arena_printf(&arena, SOUND_ROW ", %s", mistakes[_i][0])),
                   DG_BAD_INPUT);
  ASSERT_CONTAINS(error.message, "t.yaml:2");
  ASSERT_CONTAINS(error.message, mistakes[_i][1]);
}
