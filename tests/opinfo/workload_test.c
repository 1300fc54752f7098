#include "opinfo/workload.h"

#include "opinfo/scenario_list.h"
#include "tests/support/op_tables.h"

static bool agree(const dg_array_row *a, const dg_array_row *b, unsigned factors) {
  for (unsigned i = 0; i < DG_MAX_FACTORS; i++) {
    if ((factors >> i & 1U) && a->chosen[i] != b->chosen[i]) return false;
  }
  return true;
}

TEST(a_covering_array_has_every_combination_of_that_many_factors) {
  for (int round = 0; round < 60; round++) {
    int sizes[DG_MAX_FACTORS], count = 1 + round % 7, ways = 1 + round % DG_MAX_WAYS;
    for (int i = 0; i < count; i++) sizes[i] = 1 + (int)(unit_random() % 4);
    dg_array_rows rows = dg_covering_array(sizes, count, ways, unit_random(), &arena);
    for (unsigned factors = 1; factors < 1U << (unsigned)count; factors++) {
      if (__builtin_popcount(factors) > ways) continue;
      int wanted = 1, distinct = 0;
      for (int i = 0; i < count; i++) wanted *= factors >> (unsigned)i & 1U ? sizes[i] : 1;
      for (size_t i = 0, first = 0; i < rows.count; distinct += first == i++) {
        for (first = 0; !agree(&rows.items[first], &rows.items[i], factors);) first++;
      }
      if (distinct != wanted) ck_abort_msg("round %d: %d of %d", round, distinct, wanted);
    }
  }
}

TEST(a_covering_array_is_a_small_share_of_all_combinations) {
  const int sizes[] = {3, 4, 4, 4, 3, 3, 2, 2}; /* 13,824 in all, and at least 64 are needed */
  ck_assert_uint_le(dg_covering_array(sizes, 8, 3, 0, &arena).count, 128);
}

/* The workload is on line 3. */
static dg_status load_workload(const char *keys) {
  return load_table(dg_arena_printf(&arena,
                                    "ops: {add.Tensor: {" SOUND_ROW
                                    ", options: {alpha: [2], flat: {other: [n]}},"
                                    " exclude: {words: [flat], with: [alpha=*], reason: r}}}\n"
                                    "workloads:\n  w: {%s}\n",
                                    keys));
}

TEST(a_row_plans_its_workloads_and_several_conditions_at_once) {
  ASSERT_OK(
      load_workload("ops: [add.Tensor], dtypes: [float16, int8], options: {thin: {other: [m, 1]}},"
                    " factors: [[dense, backward], [m=300 n=400], [dense, thin]]"),
      error);
  dg_scenario_list list = dg_scenario_list_for(table.rows.items[0], DG_STANDARD, &arena);
  const char *all = " ";
  for (const dg_listed_scenario *item = list.items.items;
       item < list.items.items + list.items.count; item++) {
    all = dg_arena_printf(&arena, "%s%s ", all, item->text);
    if (dg_starts_with(item->text, "m=300"))
      ck_assert_uint_eq(item->dtypes[DG_FORM_OWN], DG_DTYPE_BIT(DG_FLOAT16));
    if (strstr(item->text, "=vast")) ck_assert_str_eq(item->needs, "large_memory");
  }
  dg_strings wanted = words(
      "m=300,n=400 m=300,n=400,thin n=4163,m=16 n=4096,m=16 m=323,n=323 dims=64,alpha=2 all=cache "
      "other=vast self=vast,reach=8589934592 flat alpha=2");
  for (size_t i = 0; i < wanted.count; i++)
    ASSERT_CONTAINS(all, dg_arena_printf(&arena, " %s ", wanted.items[i]));
  ck_assert(!strstr(all, " thin ") && !strstr(all, "alpha=2,flat"));
}

#define OF_ADD "ops: [add.Tensor], dtypes: [float32], "

static const char *const mistakes[][2] = {
    {"ops: [add.Tensor], factors: []", "needs `ops`, `dtypes` and `factors`"},
    {"ops: [add.out], dtypes: [float32], factors: []", "add.out, which has no row"},
    {"ops: [add.Tensor outer], dtypes: [float32], factors: []", "which has no row"},
    {OF_ADD "factors: [[m=1 q=2]]", "'q=2' is not a scenario"},
    {OF_ADD "factors: [[n=100001]]", "cannot have that size of n"},
    {OF_ADD "factors: [[]]", "alternatives"},
    {OF_ADD "factors: {m: 1}", "expected a list"},
    {OF_ADD "factors: [], ways: 5", "from 1 to 4"},
    {OF_ADD "factors: [], options: {flat: {m: 1}}", "already has the option flat"},
};

TEST_EACH(a_bad_workload_is_located, DG_COUNT(mistakes)) {
  ck_assert_int_eq(load_workload(mistakes[_i][0]), DG_BAD_INPUT);
  ASSERT_CONTAINS(error.message, "t.yaml:3");
  ASSERT_CONTAINS(error.message, mistakes[_i][1]);
}
