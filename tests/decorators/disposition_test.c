#include "decorators/disposition.h"

#include "decorators/glob_set.h"
#include "tests/support/profiles.h"

#define RULES(rules) "devices: {acme: {extends: privateuse1, device_type: acm, rules: [" rules "]}}"

static dg_policy *policy;

static void use(const char *first, const char *second) {
  dg_policy_free(policy);
  policy = dg_policy_new(profile_in(first, second, "acme"), "2.12.1");
}

static dg_case sort(dg_dtype dtype) {
  return (dg_case){.id = "core/sort/x/ties", .suite = "core", .op = "sort", .dtype = dtype};
}

static dg_disposition decide(dg_case test) { return dg_disposition_of(policy, &test); }

TEST(a_rule_needs_all_its_selectors_to_match) {
  static const struct {
    const char *selectors;
    bool matches;
  } rules[] = {
      {"ops: [mm, sort], match: '*ties*', dtypes: [half]", true},
      {"ops: sort, match: [nothing, 'core/s?rt/*']", true},
      {"ops: mm, match: [nothing, 'core/*']", false},
      {"ops: sor", false},
      {"ops: sort, dtypes: float32", false},
      {"match: core/sort", false},
      {"match: 'core/[s]ort*'", false},
      {"tests: sort", true},
      {"tests: test_sort", false},
      {"torch: '>=2.10, <2.13'", true},
      {"ops: sort, torch: '>=2.13'", false},
  };
  for (size_t i = 0; i < DG_COUNT(rules); i++) {
    use(dg_arena_printf(&arena, RULES("{%s, expect: skip, reason: r}"), rules[i].selectors), NULL);
    bool skipped = decide(sort(DG_FLOAT16)).action == DG_DO_SKIP;
    ck_assert_msg(skipped == rules[i].matches, "%s", rules[i].selectors);
  }
}

TEST(the_last_rule_wins_field_by_field) {
  use(RULES("{match: '*', expect: skip, tolerance: {rtol: 0.5, atol: 2}, reason: first},\n"
            "{ops: sort, expect: xfail, error: boom, reason: second},\n"
            "{match: 'core/*', tolerance: {atol: 3}, reason: third}"),
      NULL);
  dg_disposition disposition = decide(sort(DG_FLOAT32));
  ck_assert(disposition.action == DG_RUN_XFAIL && disposition.strict && disposition.at.line == 2);
  ck_assert(disposition.tolerance.rtol == 0.5 && disposition.tolerance.atol == 3);
  ck_assert_str_eq(disposition.reason, "second");
  ck_assert_str_eq(disposition.error, "boom");
}

TEST(parent_then_child_then_later_layers) {
  const char *first =
      "devices: {acme: {extends: base, rules: [{match: '*', expect: skip, reason: child}]},"
      " base: {device_type: x, rules: [{match: '*', expect: skip, reason: parent}]}}";
  use(first, NULL);
  ck_assert_str_eq(decide(sort(DG_BOOL)).reason, "child");
  use(first, "devices: {base: {rules: [{match: '*', expect: skip, reason: layer}]}}");
  ck_assert_str_eq(decide(sort(DG_BOOL)).reason, "layer");
}

TEST(the_dictionary_decides_dtypes) {
  use(RULES("{match: '*', expect: run, reason: r}"),
      "dtypes: {acme: {default: [real], ops: {sort: {forward: floating, backward: float32}}}}");
  dg_case test = sort(DG_INT8);
  ck_assert_str_eq(decide(test).reason, "the profile does not claim int8 for sort");
  test = sort(DG_FLOAT16);
  test.other_dtypes = DG_DTYPE_BIT(DG_INT64);
  ck_assert_int_eq(decide(test).action, DG_RUN);
  test.other_dtypes = DG_DTYPE_BIT(DG_COMPLEX64);
  ck_assert_str_eq(decide(test).reason, "the profile does not claim complex64");
  test.backward = true;
  ck_assert_str_eq(decide(test).reason, "the profile does not claim float16 for sort in backward");
  ck_assert_uint_eq(dg_policy_dtypes(policy, &test), DG_DTYPE_BIT(DG_FLOAT32));
  ck_assert_int_eq(decide(sort(DG_NO_DTYPE)).action, DG_RUN);
}

TEST_EACH(only_expect_run_opens_a_restricted_case, 3) {
  dg_case test = sort(DG_FLOAT32);
  dg_strings *const restrictions[] = {&test.only_on, &test.skip_on, &test.needs};
  static const char *const names[] = {"other", "privateuse1", "native inductor"};
  *restrictions[_i] = words(names[_i]);
  use(RULES("{ops: sort, expect: xfail, reason: r}"), NULL);
  ck_assert_int_eq(decide(test).action, _i == 2 ? DG_DO_UNSUPPORTED : DG_DO_SKIP);
  use(RULES("{match: '*', expect: run, reason: r}, {ops: sort, expect: xfail, reason: r}"), NULL);
  ck_assert(decide(test).action == DG_RUN_XFAIL && decide(test).unlocked);
}

TEST(a_device_is_a_name_an_ancestor_or_a_type) {
  use(RULES(""), NULL);
  dg_strings names = words("acme privateuse1 acm");
  for (size_t i = 0; i < names.count; i++) {
    dg_case test = sort(DG_FLOAT32);
    test.only_on = test.xfail_on = words(names.items[i]);
    ck_assert_int_eq(decide(test).action, DG_RUN_XFAIL);
  }
  dg_case test = {.id = "core/x", .needs = words("steams")};
  ck_assert_int_eq(dg_case_check_needs(registry, &test, &error), DG_BAD_INPUT);
  ASSERT_CONTAINS(error.message, "did you mean 'streams'?");
}

TEST(rules_edit_one_tests_backends) {
  use(RULES("{match: 'dynamo/cond*', add_backends: [x, y], remove_backends: eager, reason: r},"
            "{match: '*', remove_backends: y, reason: r}"),
      "devices: {acme: {dynamo_backends: [eager], distributed_backends: [ccl]}}");
  static const char *const lists[][3] = {{"dynamo/cond", "dynamo", "x"},
                                         {"dynamo/add", "dynamo", "eager"},
                                         {"distributed/cond", "distributed", "ccl"}};
  for (size_t i = 0; i < DG_COUNT(lists); i++) {
    dg_backends backends = {0};
    dg_policy_backends(policy, &(dg_case){.id = lists[i][0], .suite = lists[i][1]}, &arena,
                       &backends);
    ck_assert_uint_eq(backends.count, 1);
    ck_assert_str_eq(backends.items[0].name, lists[i][2]);
  }
}

static const char *random_text(const char *letters) {
  size_t length = unit_random() % 8;
  char *text = DG_NEW(&arena, char, length + 1);
  for (size_t i = 0; i < length; i++) text[i] = letters[unit_random() % strlen(letters)];
  return text;
}

TEST(a_set_of_patterns_agrees_with_matching_each) {
  enum { PATTERNS = 400 };
  const char *patterns[PATTERNS];
  dg_glob_set *set = dg_glob_set_new(&arena);
  for (size_t i = 0; i < PATTERNS; i++) {
    patterns[i] = random_text("aab/*?");
    dg_glob_set_add(set, patterns[i], &patterns[i]);
  }
  for (int round = 0; round < 1000; round++) {
    const char *string = random_text("ab/");
    dg_glob_hits hits = {0};
    dg_glob_set_match(set, string, &hits);
    int times[PATTERNS] = {0};
    for (size_t i = 0; i < hits.count; i++) times[(const char *const *)hits.items[i] - patterns]++;
    for (size_t i = 0; i < PATTERNS; i++) {
      if (times[i] != dg_glob_matches(patterns[i], string)) {
        ck_abort_msg("'%s' matched '%s' %d times", patterns[i], string, times[i]);
      }
    }
  }
}
