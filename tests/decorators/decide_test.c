#include "decorators/decide.h"

#include "tests/support/profiles.h"

enum { LATE_DEATH = DG_SAW_DEATH | DG_SAW_END_AFTERWARDS };

static const char NO_KERNEL[] =
    "Could not run 'aten::abs.out' with arguments from the 'acme' backend.";
static const char NO_DTYPE[] = "\"addmm_cuda\" not implemented for 'Long'";

#define RAISED .exception = DG_CALL_RAISED
#define UNIMPLEMENTED .exception = DG_CALL_NOT_IMPLEMENTED
#define MUST_RAISE .expected = DG_EXPECT_ERROR
#define MAY_RAISE .expected = DG_EXPECT_EITHER

/* The truth table. Each row has one check, and its status with no rule and under `expect: xfail`.
 */
static const struct {
  dg_verdict plain, expected_to_fail;
  dg_facts facts;
  const char *message;
} TABLE[] = {
    {DG_PASS, DG_XPASS, {0}, ""},
    {DG_FAILED, DG_XFAIL, {.saw = DG_SAW_MISMATCH}, ""},

    /* Exceptions, by their type and then by their text. */
    {DG_FAILED, DG_XFAIL, {RAISED}, "index 9 is out of bounds"},
    {DG_FAILED, DG_XFAIL, {RAISED}, ""},
    {DG_FAILED, DG_XFAIL, {RAISED}, "aten::mm: shapes differ\nsomething else is not implemented"},
    {DG_FAILED, DG_XFAIL, {RAISED}, "CUDA out of memory. Tried to allocate 2 GiB"},
    {DG_MISSING, DG_XFAIL, {UNIMPLEMENTED}, "not today"},
    {DG_MISSING, DG_XFAIL, {UNIMPLEMENTED}, "out of memory"},
    {DG_MISSING, DG_XFAIL, {RAISED}, NO_KERNEL},
    {DG_MISSING, DG_XFAIL, {RAISED}, NO_DTYPE},
    {DG_MISSING,
     DG_XFAIL,
     {RAISED},
     "INTERNAL ASSERT FAILED, DispatchStub: missing kernel for acme"},
    {DG_MISSING, DG_XFAIL, {RAISED}, "DispatchStub: unsupported device typelazy"},
    {DG_MISSING,
     DG_XFAIL,
     {RAISED},
     "The operator 'aten::x' is not currently implemented for the MPS device."},
    {DG_MISSING,
     DG_XFAIL,
     {RAISED},
     "convolution_overrideable not implemented. You are likely triggering this"},
    {DG_MISSING,
     DG_XFAIL,
     {RAISED},
     "The operator aten::view appears to be a view operator, but it has no implementation for it"},
    {DG_MISSING, DG_XFAIL, {RAISED}, "mm is not yet supported on HPU."},
    {DG_MISSING, DG_XFAIL, {RAISED}, "error 7: acme lacks op 12"},
    {DG_MISSING, DG_XFAIL, {.saw = DG_SAW_ABSENCE}, ""},
    {DG_MISSING, DG_XFAIL, {RAISED, .saw = DG_SAW_MISMATCH}, NO_KERNEL},
    {DG_ERROR, DG_ERROR, {.exception = DG_CALL_BAD_ARGUMENT}, NO_KERNEL},

    /* Refusals. */
    {DG_PASS, DG_XPASS, {MUST_RAISE, RAISED}, "bad dim"},
    {DG_PASS, DG_XPASS, {MUST_RAISE, RAISED, .step = DG_READING_BACK}, "bad dim"},
    {DG_PASS, DG_XPASS, {MAY_RAISE, RAISED}, "bad dim"},
    {DG_PASS, DG_XPASS, {MAY_RAISE}, ""},
    {DG_PASS, DG_XPASS, {MAY_RAISE, RAISED, .saw = DG_SAW_INVALID_DTYPE}, NO_DTYPE},
    {DG_PASS, DG_XPASS, {MUST_RAISE, UNIMPLEMENTED, .saw = DG_SAW_INVALID_DTYPE}, "no complex"},
    {DG_FAILED, DG_XFAIL, {MUST_RAISE}, ""},
    {DG_FAILED, DG_XFAIL, {MAY_RAISE, .saw = DG_SAW_MISMATCH}, ""},
    {DG_FAILED, DG_XFAIL, {MUST_RAISE, RAISED, .step = DG_PLACING}, "bad copy"},
    {DG_FAILED, DG_XFAIL, {MUST_RAISE, .exception = DG_CALL_NO_MEMORY}, ""},
    {DG_FAILED, DG_XFAIL, {MUST_RAISE, RAISED, .saw = DG_SAW_PLAIN_CALL_RAISE}, "always"},
    {DG_FAILED, DG_XFAIL, {MAY_RAISE, RAISED, .saw = DG_SAW_PLAIN_CALL_RAISE}, "always"},
    {DG_MISSING, DG_XFAIL, {MUST_RAISE, RAISED}, "mm is not yet supported on HPU."},
    {DG_MISSING, DG_XFAIL, {MUST_RAISE, UNIMPLEMENTED}, "not today"},
    {DG_MISSING, DG_XFAIL, {MAY_RAISE, RAISED}, NO_DTYPE},
    {DG_MISSING, DG_XFAIL, {MAY_RAISE, RAISED, .saw = DG_SAW_INVALID_DTYPE}, NO_KERNEL},
    {DG_FALLBACK, DG_FALLBACK, {MUST_RAISE, RAISED, .fallback.fell_back = true}, "bad dim"},

    /* Fallbacks. */
    {DG_FALLBACK, DG_FALLBACK, {.fallback.fell_back = true}, ""},
    {DG_FAILED, DG_XFAIL, {.saw = DG_SAW_MISMATCH, .fallback.fell_back = true}, ""},
    {DG_ERROR, DG_ERROR, {.fallback.counter_failed = true}, ""},

    /* Nothing to judge by. */
    {DG_SKIP, DG_SKIP, {.saw = DG_SAW_NO_REFERENCE | DG_SAW_MISMATCH}, ""},
    {DG_SKIP, DG_SKIP, {RAISED, .saw = DG_SAW_NO_REFERENCE}, "the CPU rejects it too"},
    {DG_SKIP, DG_SKIP, {.saw = DG_SAW_TEST_DECLINE}, ""},
    {DG_SKIP, DG_SKIP, {.saw = DG_SAW_NO_DEVICE_OP}, ""},
    {DG_FAILED, DG_XFAIL, {.saw = DG_SAW_NO_DEVICE_OP | DG_SAW_MISMATCH}, ""},
    {DG_UNSUPPORTED, DG_UNSUPPORTED, {.saw = DG_SAW_UNMET_NEED}, ""},
    {DG_NOT_RUN, DG_NOT_RUN, {.saw = DG_SAW_RUN_STOP}, ""},

    /* Our own faults. */
    {DG_ERROR, DG_ERROR, {.saw = DG_SAW_REFERENCE_FAIL}, ""},
    {DG_ERROR, DG_ERROR, {.saw = DG_SAW_HARNESS_FAIL | DG_SAW_RERUN_PASS}, ""},
    {DG_ERROR, DG_ERROR, {.saw = DG_SAW_HARNESS_FAIL | DG_SAW_SYNTHETIC_INPUTS}, ""},
    {DG_SKIP, DG_SKIP, {.saw = DG_SAW_REFERENCE_FAIL | DG_SAW_SYNTHETIC_INPUTS}, ""},

    /* The worker's end, and the device's. */
    {DG_CRASH, DG_XFAIL, {.saw = DG_SAW_DEATH}, ""},
    {DG_TIMEOUT, DG_XFAIL, {.saw = DG_SAW_HANG}, ""},
    {DG_ERROR, DG_ERROR, {.saw = DG_SAW_DEATH | DG_SAW_END_IN_REFERENCE}, ""},
    {DG_FAILED, DG_XFAIL, {.saw = LATE_DEATH | DG_SAW_MISMATCH}, ""},
    {DG_CRASH, DG_XFAIL, {MUST_RAISE, RAISED, .saw = LATE_DEATH}, "bad index"},
    {DG_FAILED, DG_XFAIL, {.saw = DG_SAW_DEVICE_LOST}, ""},
    {DG_FAILED, DG_XFAIL, {.saw = DG_SAW_DEVICE_LOST, .fallback.fell_back = true}, ""},
    {DG_PASS,
     DG_XPASS,
     {MUST_RAISE, RAISED, .saw = DG_SAW_DEVICE_LOST | DG_SAW_ANY_RAISE},
     "assert"},

    /* Reruns, and a test's own expectation. */
    {DG_FLAKY, DG_FLAKY, {.saw = DG_SAW_MISMATCH | DG_SAW_RERUN_PASS}, ""},
    {DG_XFAIL, DG_XFAIL, {.saw = DG_SAW_MISMATCH | DG_SAW_XFAIL_MARK}, ""},
    {DG_XPASS, DG_XPASS, {.saw = DG_SAW_XFAIL_MARK}, ""},
};

static const dg_disposition RUN = {0};
static const dg_disposition XFAIL = {.action = DG_RUN_XFAIL, .reason = "known", .strict = true};

static dg_record decide(dg_facts facts, const char *message, const dg_disposition *disposition) {
  static const dg_profile *profile;
  if (!profile)
    profile =
        profile_in("devices: {acme: {device_type: acme, missing_messages: ['acme lacks op *']}}",
                   NULL, "acme");
  dg_observation seen = {.facts = facts, .message = {(char *)message, strlen(message), 0}};
  dg_record record = {0};
  dg_decide(&seen, disposition, profile, &arena, &record);
  return record;
}

TEST(the_truth_table_holds) {
  for (size_t i = 0; i < DG_COUNT(TABLE); i++) {
    dg_facts facts = TABLE[i].facts;
    facts.checks = 1;
    dg_record plain = decide(facts, TABLE[i].message, &RUN);
    dg_record ruled = decide(facts, TABLE[i].message, &XFAIL);
    ck_assert_msg(plain.status == TABLE[i].plain && ruled.status == TABLE[i].expected_to_fail,
                  "row %zu gives %s, and %s under a rule", i, dg_verdict_name(plain.status),
                  dg_verdict_name(ruled.status));
    if (ruled.status != plain.status) ck_assert_int_eq(ruled.failure, plain.status);
    ck_assert((plain.reason == NULL) == (plain.status == DG_PASS));
    ck_assert_int_eq(
        decide(facts, TABLE[i].message, &(dg_disposition){.action = DG_DO_SKIP}).status, DG_SKIP);
  }
}

TEST(no_mix_of_facts_passes_with_a_fault_among_them) {
  const unsigned harmless = DG_SAW_END_IN_REFERENCE | DG_SAW_END_AFTERWARDS | DG_SAW_ANY_RAISE |
                            DG_SAW_RERUN_PASS | DG_SAW_XFAIL_MARK | DG_SAW_SYNTHETIC_INPUTS |
                            DG_SAW_INVALID_DTYPE | DG_SAW_TRACEBACK | DG_SAW_PLAIN_CALL_RAISE |
                            DG_SAW_DEVICE_LOST;
  int passes = 0;
  for (int round = 0; round < 50000; round++) {
    unsigned saw = (unsigned)unit_random();
    for (int i = 0; i < 2; i++) saw &= (unsigned)unit_random();
    dg_facts facts = {.saw = saw & (2 * DG_SAW_TRACEBACK - 1),
                      .checks = unit_random() % 2,
                      .expected = unit_random() % 3,
                      .exception = unit_random() % 5,
                      .fallback.fell_back = unit_random() % 2};
    dg_verdict status = decide(facts, "", unit_random() % 2 ? &RUN : &XFAIL).status;
    if ((facts.saw & DG_SAW_HARNESS_FAIL) && status != DG_NOT_RUN && status != DG_ERROR)
      ck_abort_msg("facts %x are no error", facts.saw);
    if (!dg_verdict_is_passing(status)) continue;
    passes++;
    ck_assert(!(facts.saw & ~harmless) && facts.checks && !facts.fallback.fell_back);
  }
  ck_assert_int_gt(passes, 100);
}

TEST(an_expectation_can_ask_for_a_message_or_be_lenient) {
  const dg_facts missing = {RAISED, .checks = 1}, right = {.checks = 1, .needed = DG_NEEDED_RULE};
  const dg_facts flaky = {.saw = DG_SAW_MISMATCH | DG_SAW_RERUN_PASS};
  dg_disposition rule = XFAIL;
  rule.error = "implemented * 'Long'";
  dg_record covered = decide(missing, NO_DTYPE, &rule);
  ck_assert_int_eq(covered.status, DG_XFAIL);
  ck_assert_str_eq(covered.reason, "known");
  ASSERT_CONTAINS(covered.detail, "missing: no kernel for the dtype");
  ck_assert_int_eq(decide(missing, NO_KERNEL, &rule).status, DG_MISSING);
  rule = (dg_disposition){.action = DG_RUN_XFAIL};
  ck_assert_int_eq(decide(flaky, "", &rule).status, DG_XFAIL);
  ck_assert_int_eq(decide(right, "", &rule).status, DG_PASS);
  ck_assert_uint_eq(decide(right, "", &rule).needed, DG_NEEDED_RULE);
  ck_assert_int_eq(decide((dg_facts){0}, "", &rule).status, DG_ERROR);
}

TEST(a_reason_is_one_line_and_the_rest_is_kept) {
  dg_record record = decide((dg_facts){RAISED}, "\nfirst\n\nsecond", &RUN);
  ck_assert_str_eq(record.reason, "raised: first");
  ck_assert_str_eq(record.detail, "second");
}

TEST(a_long_reason_is_cut_between_characters) {
  const char *message = "x";
  for (int i = 0; i < 200; i++) message = dg_arena_printf(&arena, "%s\xC3\xA9", message);
  dg_record record = decide((dg_facts){UNIMPLEMENTED}, message, &RUN);
  ck_assert(strlen(record.reason) < 300 && dg_ends_with(record.reason, "\xC3\xA9"));
  ck_assert_str_eq(record.detail, message);
}

TEST(a_rerun_makes_a_failure_flaky_unless_earlier_cases_explain_it) {
  dg_record record = {.status = DG_FAILED, .reason = "wrong"};
  dg_decide_after_rerun(&record, NULL, &arena);
  ck_assert_int_eq(record.status, DG_FLAKY);
  dg_decide_after_rerun(&record, "core/a has", &arena);
  ck_assert_int_eq(record.status, DG_FAILED);
  ck_assert_str_eq(record.reason, "only after core/a has run: wrong");
}
