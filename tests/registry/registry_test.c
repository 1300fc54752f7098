#include "base/file.h"
#include "registry/dictionary.h"
#include "registry/torch_range.h"
#include "tests/support/profiles.h"

#define ACME(keys) "devices: {acme: {device_type: acme, " keys "}}"
#define RULE(keys) ACME("rules: [{" keys "}]")
#define DTYPES(keys) "dtypes: {cpu: {" keys "}}"

TEST(a_bare_profile_claims_an_ordinary_device) {
  const dg_profile *acme = profile_in(ACME("import: torch_acme"), NULL, "acme");
  ck_assert_uint_eq(acme->dictionary->standard.backward.dtypes, dtypes_of("all"));
  ck_assert_int_eq(__builtin_popcount(dtypes_of("all")), 12);
  ck_assert(dg_profile_has(acme, "native") && dg_profile_has(acme, "strides"));
  ck_assert(!acme->fork && !acme->autoload && !acme->allow_fallback);
  ck_assert_int_eq(acme->workers_per_device, 1);
  ck_assert(profile_in(ACME(""), NULL, "acme")->autoload);
}

TEST(no_shipped_name_is_a_prefix_and_bases_do_not_run) {
  ASSERT_OK(load_layers("", NULL), error);
  const dg_strings *names = dg_registry_names(registry);
  ck_assert_uint_ge(names->count, 12);
  for (size_t i = 1; i < names->count; i++) {
    ck_assert(!dg_starts_with(names->items[i], names->items[i - 1]));
  }
  const dg_profile *profile = NULL;
  ck_assert_int_eq(dg_registry_profile(registry, "privateuse1", &profile, &error), DG_BAD_INPUT);
  ck_assert_int_eq(dg_registry_profile(registry, "cdua", &profile, &error), DG_BAD_INPUT);
  ck_assert_str_eq(error.message, "unknown device 'cdua'; did you mean 'cuda'?");
}

static const char family[] =
    "capabilities: {warp: Has warps.}\n"
    "devices:\n"
    "  chip: {extends: acme, import: [b], env: {B: 3, C: ~}, capabilities: [inherited, -native],\n"
    "         timeout: 5, synchronize: null, gate: {min_coverage: 2, suites: {core: {min_pass: "
    "3}}}}\n"
    "  acme: {device_type: acme, import: [a], env: {A: 1, B: 2, C: 2}, verified: a card,\n"
    "         capabilities: [native, warp], synchronize: 'a:sync', gate: {min_pass: 1},\n"
    "         precision: {narrowed: {double: torch.float}},\n"
    "         dynamo_backends: [x, {name: y, options: {n: 1, s: '1'}}]}\n"
    "dtypes:\n"
    "  acme: {ops: {mm: {forward: [default, -Half], backward: float32}, add: [int8]}}\n"
    "  chip: {default: [floating], ops: {add: {backward: []}}, modules: {torch.nn.GRU: half}}\n";

TEST(maps_merge_and_lists_replace) {
  const dg_profile *chip = profile_in(family, "devices: {acme: {timeout: 9, start: fork}}", "chip");
  ck_assert_uint_eq(chip->imports.count, 1);
  ck_assert_str_eq(chip->imports.items[0], "b");
  ck_assert_uint_eq(chip->env.count, 2);
  ck_assert_str_eq(chip->env.items[1].value, "3");
  ck_assert(chip->capabilities.count == 1 && dg_profile_has(chip, "warp"));
  ck_assert(chip->timeout == 5 && chip->fork && !chip->synchronize && !chip->verified);
  ck_assert(chip->gate.items[0].percent[0] == 1 && chip->gate.items[0].percent[1] == 2);
  ck_assert(chip->gate.items[1].percent[0] == 3 && chip->gate.items[1].percent[1] < 0);
  ck_assert_int_eq(chip->computed_as[DG_FLOAT64], DG_FLOAT32);
  ck_assert_str_eq(chip->dynamo_backends.items[1].options, "{\"n\":1,\"s\":\"1\"}");

  const dg_dtype_entry *mm = dg_dictionary_find(chip->dictionary, "mm", NULL);
  ck_assert_uint_eq(mm->forward.dtypes, dtypes_of("bfloat16 float32 float64"));
  ck_assert_uint_eq(mm->backward.dtypes, dtypes_of("float32"));
  const dg_dtype_entry *add = dg_dictionary_find(chip->dictionary, "add", NULL);
  ck_assert(add->forward.dtypes == dtypes_of("int8") && add->backward.dtypes == 0);
  ck_assert_uint_eq(dg_dictionary_find(chip->dictionary, "mm", "nn.GRU")->backward.dtypes,
                    dtypes_of("float16"));
}

static const char *const refused[][2] = {
    {"devcies: {}", "a.yaml:1:1: unknown key 'devcies'; did you mean 'devices'?"},
    {"version: 2\nnew_key: 1", "registry version 2"},
    {"acme: {device_type: acme}", "goes under 'devices'"},
    {"devices: [acme]", "expected a map, found a list"},
    {"devices: {cdua: {timeout: 1}}", "needs a 'device_type'; or did you mean 'cuda'?"},
    {"devices: {a: {extends: b}, b: {extends: a}}",
     "a.yaml:1:41: 'extends' makes a cycle: a -> b -> a"},
    {"devices: {'a b': {device_type: x}}", "a device's name"},
    {"devices: {a: {device_type: 'x:0'}}", "with no index"},
    {ACME("extends: privateuse"), "did you mean 'privateuse1'?"},
    {ACME("imports: [a]"), "did you mean 'import'?"},
    {ACME("redirect: xpu"), "unknown device to redirect 'xpu'"},
    {ACME("like: cude"), "did you mean 'cuda'?"},
    {ACME("capabilities: [stream]"), "unknown capability 'stream'; did you mean 'streams'?"},
    {ACME("capabilities: [-streams]"), "write [inherited, -streams]"},
    {ACME("synchronize: torch.acme.sync"), "MODULE:ATTRIBUTE"},
    {ACME("workers_per_device: 1.5"), "a whole number"},
    {ACME("timeout: 0"), "a number from"},
    {ACME("gate: {min_pass: 101}"), "from 0 to 100"},
    {ACME("gate: {levels: {inferense: {min_score: 1}}}"), "did you mean 'inference'"},
    {ACME("gate: {suites: {core: {min_ops: 1}}}"), "unknown key 'min_ops'"},
    {ACME("dynamo_backends: [a, a]"), "listed twice"},
    {ACME("precision: {narrowed: {float32: float64}}"), "not a narrower form"},
    {RULE("match: x, expect: skip"), "needs a 'reason'"},
    {RULE("match: x, expect: skip, reason: ' '"), "expected a reason"},
    {RULE("expect: skip, reason: r"), "a rule needs 'match'"},
    {RULE("ops: [], expect: skip, reason: r"), "selects nothing"},
    {RULE("match: x, reason: r"), "does nothing"},
    {RULE("match: x, expect: fail, reason: r"), "did you mean 'xfail'?"},
    {RULE("match: x, expect: skip, error: e, reason: r"), "go with 'expect: xfail'"},
    {RULE("match: x, tolerance: {rtol: .inf}, reason: r"), "a number from"},
    {RULE("torch: '2.x', expect: skip, reason: r"), "a quoted range"},
    {RULE("match: x, expect: skip, reason: r, expires: 01/02/2030"), "YYYY-MM-DD"},
    {RULE("match: x, expect: skip, reason: r, expires: 2030-02-30"), "YYYY-MM-DD"},
    {"dtypes: {cpux: {default: all}}", "unknown device 'cpux'"},
    {DTYPES("default: [torch.flaot16]"), "unknown dtype 'flaot16'; did you mean 'float16'?"},
    {DTYPES("ops: {mm: [-half]}"), "write [default, -half]"},
    {DTYPES("ops: {mm: }"), "[] for none"},
    {"dtype_groups: {all: [float32]}", "already defined"},
    {"dtype_groups: {half: [float32]}", "already a dtype"},
};

TEST_EACH(mistakes_are_named, DG_COUNT(refused)) {
  ck_assert_int_eq(load_layers(refused[_i][0], NULL), DG_BAD_INPUT);
  ASSERT_CONTAINS(error.message, "a.yaml:1:");
  ASSERT_CONTAINS(error.message, refused[_i][1]);
}

TEST(unknown_ops_are_named) {
  static const char *const layers[] = {RULE("ops: [add, sotr], expect: skip, reason: r"),
                                       ACME("") "\ndtypes: {acme: {ops: {sotr: all}}}"};
  dg_strings ops = words("add sort");
  for (size_t i = 0; i < DG_COUNT(layers); i++) {
    const dg_profile *acme = profile_in(layers[i], NULL, "acme");
    ck_assert_int_eq(dg_profile_check_ops(acme, &ops, &error), DG_BAD_INPUT);
    ASSERT_CONTAINS(error.message, "unknown op 'sotr'; did you mean 'sort'?");
  }
  const char *newer = RULE("ops: [new], torch: '>=9', expect: skip, reason: r");
  ASSERT_OK(dg_profile_check_ops(profile_in(newer, NULL, "acme"), &ops, &error), error);
}

TEST(torch_ranges_compare_the_parts_they_spell) {
  ck_assert(dg_torch_range_holds(">=2.9, <2.13", "2.12.1+cu130"));
  ck_assert(dg_torch_range_holds("<=2.12", "2.12.1") && dg_torch_range_holds("2.12.*", "2.12.0a0"));
  ck_assert(!dg_torch_range_holds(">2.12", "2.12.1") && !dg_torch_range_holds("2.1", "2.10.0"));
  ck_assert(!dg_torch_range_holds("!=2.12.1", "2.12.1") && dg_torch_range_holds("<3", "2.99.0"));
  ck_assert(!dg_torch_range_is_valid("") && !dg_torch_range_is_valid(">=2.10 <2.12"));
}

TEST(any_set_of_dtypes_can_be_spelt) {
  ASSERT_OK(load_layers("", NULL), error);
  for (int round = 0; round < 500; round++) {
    dg_dtypes wanted = (dg_dtypes)unit_random() & (DG_DTYPE_BIT(DG_DTYPE_COUNT) - 2);
    dg_strings names = {0};
    dg_dtypes got = 0;
    dg_dtypes_spell(registry, wanted, &arena, &names);
    ASSERT_OK(dg_registry_dtypes(registry, &names, (dg_location){0}, &got, &error), error);
    ck_assert_uint_eq(got, wanted);
  }
}

TEST(a_resolved_profile_reads_back_as_itself) {
  const char *rules =
      "devices: {acme: {rules: [{match: [a, b], ops: c, tests: d, dtypes: reduced, torch: '>2',"
      " expect: xfail, error: e, strict: no, tolerance: {atol: 1}, add_backends: f, reason: r,"
      " remove_backends: g, link: l, expires: 2030-01-31}]}}";
  json_t *before = dg_profile_json(profile_in(family, rules, "acme"));
  json_t *keys = json_deep_copy(before);
  json_t *file = json_pack("{s{ss}s{sO}s{so}}", "capabilities", "warp", "w", "dtypes", "acme",
                           json_object_get(before, "dtypes"), "devices", "acme", keys);
  json_object_del(keys, "dtypes");
  json_object_del(keys, "rules_digest");
  char *text = json_dumps(file, 0);
  json_t *after = dg_profile_json(profile_in(text, NULL, "acme"));
  ck_assert(json_equal(before, after));
  ck_assert_uint_eq(json_object_size(json_array_get(json_object_get(after, "rules"), 0)), 14);
  free(text);
  json_decref(file);
  json_decref(before);
  json_decref(after);
}

TEST(a_damaged_file_loads_or_is_refused_with_its_place) {
  static const char marks[] = "{}[]:,&*-'\"\n #<~\xff";
  size_t loaded = 0;
  for (int round = 0; round < 300; round++) {
    char *text = dg_arena_strdup(&arena, family);
    for (uint64_t edits = 1 + unit_random() % 2; edits > 0; edits--) {
      text[unit_random() % strlen(family)] = marks[unit_random() % strlen(marks)];
    }
    dg_status status = load_layers(text, NULL);
    loaded += status == DG_OK;
    if (status != DG_OK) ASSERT_CONTAINS(error.message, "a.yaml:");
  }
  ck_assert(loaded > 0 && loaded < 300);
}
