#include "harness/device/verdict.h"

#include "tests/support/unit.h"

static const struct {
  const char *message;
  dg_call call;
} messages[] = {
    {"Could not run 'aten::abs.out' with arguments from the 'acme' backend.", DG_CALL_NO_KERNEL},
    {"The operator 'aten::x' is not currently implemented for the MPS device.", DG_CALL_NO_KERNEL},
    {"convolution_overrideable not implemented. You are likely triggering this", DG_CALL_NO_KERNEL},
    {"The operator aten::view appears to be a view operator, but it has no implementation for the "
     "backend \"acme:0\".",
     DG_CALL_NO_KERNEL},
    {"INTERNAL ASSERT FAILED, DispatchStub: missing kernel for acme", DG_CALL_NO_STUB},
    {"DispatchStub: unsupported device typelazy", DG_CALL_NO_STUB},
    {"\"addmm_cuda\" not implemented for 'Long'", DG_CALL_NO_DTYPE},
    {"CUDA out of memory. Tried to allocate 2 GiB", DG_CALL_NO_MEMORY},
    {"derivative for aten::floor_divide is not implemented", DG_CALL_RAISED},
    {"aten::mm: shapes differ\nsomething else is not implemented", DG_CALL_RAISED},
    {"index 9 is out of bounds", DG_CALL_RAISED},
    {"", DG_CALL_RAISED},
};

TEST_EACH(a_message_shows_its_kind, DG_COUNT(messages)) {
  ck_assert_int_eq(dg_call_of_message(messages[_i].message), messages[_i].call);
}

static void free_outcome(dg_outcome *outcome) {
  dg_text_free(&outcome->reason);
  dg_text_free(&outcome->detail);
}

TEST(a_reason_is_one_line_and_the_rest_is_kept) {
  dg_outcome outcome = {0};
  dg_outcome_of_call(&outcome, DG_CALL_RAISED, "\nfirst\n\nsecond");
  ck_assert_int_eq(outcome.verdict, DG_FAILED);
  ck_assert_str_eq(dg_text_string(&outcome.reason), "raised: first");
  ck_assert_str_eq(dg_text_string(&outcome.detail), "second");
  free_outcome(&outcome);
}

TEST(a_long_reason_is_cut_between_characters) {
  dg_text message = {0};
  dg_text_add(&message, "x");
  for (int i = 0; i < 200; i++) dg_text_add(&message, "\xC3\xA9");
  dg_outcome outcome = {0};
  dg_outcome_of_call(&outcome, DG_CALL_NO_STUB, dg_text_string(&message));
  ck_assert_int_eq(outcome.verdict, DG_MISSING);
  ck_assert(outcome.reason.length < 300 && dg_ends_with(outcome.reason.data, "\xC3\xA9"));
  ck_assert_str_eq(dg_text_string(&outcome.detail), dg_text_string(&message));
  free_outcome(&outcome);
  dg_text_free(&message);
}

TEST(a_watch_changes_only_a_pass) {
  dg_outcome wrong = {.verdict = DG_FAILED}, right = {0}, unknown = {0};
  dg_outcome_apply_fallback(&wrong, &(dg_fallback_report){.fell_back = true});
  dg_outcome_apply_fallback(&right, &(dg_fallback_report){.fell_back = true});
  dg_outcome_apply_fallback(&unknown, &(dg_fallback_report){.counter_failed = true});
  ck_assert_int_eq(wrong.verdict, DG_FAILED);
  ck_assert_int_eq(right.verdict, DG_FALLBACK);
  ck_assert_int_eq(unknown.verdict, DG_ERROR);
  free_outcome(&right);
  free_outcome(&unknown);
}
