#include "harness/plan/order.h"

#include "harness/supervise/estimate.h"
#include "opinfo/corpus.h"
#include "tests/support/unit.h"

enum { GROUPS = 40, GROUP_SIZE = 5, CASES_OF_AN_OP = 2 * GROUPS * GROUP_SIZE };
static const dg_disposition RUNS = {.action = DG_RUN}, SKIPPED = {.action = DG_DO_SKIP};

/* As the op table lists them: float32 is not first. */
static void add_op(dg_plan *plan, const char *op) {
  for (int i = 0; i < CASES_OF_AN_OP; i++) {
    dg_dtype dtype = i < CASES_OF_AN_OP / 2 ? DG_INT8 : DG_FLOAT32;
    plan->cases[plan->count++] =
        (dg_planned){.id = dg_arena_printf(&plan->arena, "core/%s/%s/%d", op,
                                           dg_dtype_table[dtype].name, i % (CASES_OF_AN_OP / 2)),
                     .suite = "core",
                     .op = op,
                     .disposition = &RUNS,
                     .cost = 60,
                     .dtype = (uint8_t)dtype,
                     .joined = i % GROUP_SIZE};
  }
}

static dg_plan plan_of(const char *const *ops, size_t count) {
  dg_plan plan = {0};
  plan.cases = DG_NEW(&plan.arena, dg_planned, count * CASES_OF_AN_OP);
  for (size_t i = 0; i < count; i++) add_op(&plan, ops[i]);
  return plan;
}

TEST(every_op_gets_its_plainest_case_before_any_gets_two) {
  ck_assert_uint_lt(dg_corpus_op("add")->rank, dg_corpus_op("cos")->rank);
  dg_plan plan = plan_of((const char *[]){"special_bessel_j0", "cos", "add", "copy"}, 4);
  const uint32_t *order = dg_order_by_importance(&plan, &plan.arena);
  static const char *const first[] = {"core/copy/float32/0", "core/add/float32/0",
                                      "core/cos/float32/0", "core/special_bessel_j0/float32/0",
                                      "core/copy/float32/5"};
  for (size_t i = 0; i < DG_COUNT(first); i++) ck_assert_str_eq(plan.cases[order[i]].id, first[i]);

  int counts[4] = {0};
  for (size_t i = 0; i < plan.count; i++) {
    counts[order[i] / CASES_OF_AN_OP]++;
    ck_assert_int_le(counts[2], 2 * counts[1] + GROUP_SIZE);
    if (counts[1] < CASES_OF_AN_OP) ck_assert_int_le(counts[0], counts[1] / 2 + GROUP_SIZE);
  }
  dg_arena_free(&plan.arena);
}

TEST(each_case_comes_once_and_groups_stay_together) {
  dg_plan plan = plan_of((const char *[]){"add", "cos", "erf"}, 3);
  for (size_t i = 0; i < plan.count; i += GROUP_SIZE) {
    if (unit_random() % 8 == 0) plan.cases[i].disposition = &SKIPPED;
  }
  const uint32_t *order = dg_order_by_importance(&plan, &plan.arena);
  bool *seen = DG_NEW(&plan.arena, bool, plan.count);
  int parted = 0;
  for (size_t i = 0; i < plan.count; i++) {
    uint32_t index = order[i];
    ck_assert(!seen[index]);
    seen[index] = true;
    if (!plan.cases[index].joined || plan.cases[index - 1].disposition == &SKIPPED) continue;
    parted += order[i - 1] != index - 1;
  }
  ck_assert_int_le(parted, 21); /* a case from each of seven groups of each op */
  dg_arena_free(&plan.arena);
}

TEST(cases_that_cost_a_worker_come_after_all_others_and_still_breadth_first) {
  dg_plan plan = plan_of((const char *[]){"cos", "add"}, 2);
  for (size_t i = 0; i < plan.count; i++)
    plan.cases[i].bad_index = i % CASES_OF_AN_OP >= CASES_OF_AN_OP / 2;
  const uint32_t *order = dg_order_by_importance(&plan, &plan.arena);
  for (size_t i = 0; i < plan.count; i++)
    ck_assert_int_eq(plan.cases[order[i]].bad_index, i >= plan.count / 2);
  ck_assert_str_eq(plan.cases[order[plan.count / 2]].id, "core/add/float32/0");
  ck_assert_str_eq(plan.cases[order[plan.count / 2 + 1]].id, "core/cos/float32/0");
  dg_arena_free(&plan.arena);
}

TEST(the_cases_of_a_signature_stay_together_after_the_first_round) {
  dg_plan plan = plan_of((const char *[]){"add", "cos"}, 2);
  for (uint32_t i = 0; i < plan.count; i++) {
    plan.cases[i].signature = 1 + i / GROUP_SIZE;
    plan.cases[i].joined = false;
  }
  const uint32_t *order = dg_order_by_importance(&plan, &plan.arena);
  ck_assert_str_eq(plan.cases[order[1]].id, "core/cos/float32/0");
  size_t changes = 0;
  for (size_t i = 2; i < plan.count; i++)
    changes += plan.cases[order[i]].signature != plan.cases[order[i - 1]].signature;
  ck_assert_uint_eq(changes, plan.count / GROUP_SIZE);
  dg_arena_free(&plan.arena);
}

TEST(a_given_order_follows_the_patterns) {
  dg_plan plan = plan_of((const char *[]){"add", "cos"}, 2);
  const char *patterns[] = {"core/cos/int8/7", "*/float32/3"};
  const uint32_t *order = dg_order_as_given(&plan, (dg_strings){patterns, 2, 2}, &plan.arena);
  static const char *const first[] = {"core/cos/int8/7", "core/add/float32/3", "core/cos/float32/3",
                                      "core/add/int8/0"};
  for (size_t i = 0; i < DG_COUNT(first); i++) ck_assert_str_eq(plan.cases[order[i]].id, first[i]);
  dg_arena_free(&plan.arena);
}

TEST(the_time_left_allows_for_signatures_that_are_compiled_already) {
  enum { SIGNATURES = 20 };
  dg_plan plan = plan_of((const char *[]){"add"}, 1);
  for (size_t i = 0; i < plan.count; i++) plan.cases[i].signature = 1 + (i / 2) % SIGNATURES;
  const uint32_t *order = dg_order_as_given(&plan, (dg_strings){0}, &plan.arena);
  dg_estimate estimate = {0};
  dg_estimate_open(&estimate, &plan, order, plan.count, &plan.arena);
  ck_assert_double_lt(dg_estimate_left(&estimate, 1), 0);
  for (uint32_t i = 0; i < SIGNATURES; i++) dg_estimate_note(&estimate, i, i % 2 ? 0.01 : 1);
  /* Two workers took 10.1 s between them. Ten signatures and 370 repeats are left. */
  ck_assert_double_eq_tol(dg_estimate_left(&estimate, 10.1 / 2), 13.7 / 2, 1e-6);
  dg_arena_free(&plan.arena);
}
