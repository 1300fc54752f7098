#include "registry/review.h"

#include <string.h>

#include "base/match.h"
#include "base/text.h"
#include "registry/rules.h"
#include "registry/tolerance.h"

enum { MOST_LINES = 8 };

#define WARN(review, at, ...)                   \
  DG_PUSH((review)->arena, &(review)->warnings, \
          (dg_warning){(at), dg_arena_printf((review)->arena, __VA_ARGS__)})

static void review_identity(dg_review *review, const dg_profile *profile) {
  bool has_vendor = profile->imports.count || profile->setup;
  if (dg_profile_is_reference(profile) &&
      (has_vendor || !dg_equal(profile->name, profile->device_type))) {
    WARN(review, profile->at,
         "the device type of '%s' is cpu, so the CPU is compared with itself and no fallback can "
         "be seen; to test a device, give its 'device_type'",
         profile->name);
  }
  if (profile->foreign_ancestor) {
    WARN(review, profile->at,
         "'%s' inherits the rules of '%s', which excuse the faults of another device type; extend "
         "'privateuse1', or nothing",
         profile->name, profile->foreign_ancestor);
  }
}

/* Devices commonly lack 64-bit arithmetic. Anything more changes what a pass means. */
static void review_precision(dg_review *review, const dg_profile *profile) {
  for (int dtype = DG_NO_DTYPE + 1; dtype < DG_DTYPE_COUNT; dtype++) {
    const dg_dtype_info *from = &dg_dtype_table[dtype];
    const dg_dtype_info *to = &dg_dtype_table[profile->computed_as[dtype]];
    bool keeps_sign = (from->lowest < 0) == (to->lowest < 0);
    if (from == to || (dg_dtype_table[to->real].size >= sizeof(float) && keeps_sign)) continue;
    WARN(review, profile->narrowed_at[dtype],
         "%s is narrowed to %s, so its cases pass with only the range and precision of %s",
         from->name, to->name, to->name);
  }
}

static bool is_fraction(double percent) { return percent > 0 && percent <= 1; }

/* A name that is far from all the others may be a suite of tests that this command did not load. */
static dg_status review_suite(dg_review *review, const dg_thresholds *least, dg_error *error) {
  const dg_strings *known = &review->suites;
  if (!least->suite || dg_strings_contain(known, least->suite)) return DG_OK;
  const char *nearest = dg_nearest_spelling(least->suite, known->items, known->count);
  if (nearest && dg_is_misspelling(least->suite, nearest))
    return DG_FAIL_UNKNOWN(error, least->at, "suite", least->suite, &nearest, 1);
  WARN(review, least->at, "the gate names the suite '%s', which is not shipped or in any --tests",
       least->suite);
  return DG_OK;
}

static dg_status review_gate(dg_review *review, const dg_profile *profile, dg_error *error) {
  for (size_t i = 0; i < profile->gate.count; i++) {
    const dg_thresholds *least = &profile->gate.items[i];
    DG_TRY(review_suite(review, least, error));
    double low = 0;
    for (size_t key = 0; key < DG_THRESHOLD_COUNT && !is_fraction(low); key++)
      low = least->percent[key];
    if (!is_fraction(low)) continue;
    WARN(review, least->at, "a threshold is a percentage, so %g asks for %g%%; did you mean %g?",
         low, low, 100 * low);
  }
  return DG_OK;
}

/* In "core/add*", the op's name runs on into addmm. */
static void review_prefix(dg_review *review, const dg_yaml *pattern) {
  if (dg_pattern_needs_run(pattern->text)) return;
  const char *slash = strchr(pattern->text, '/');
  size_t length = slash ? strcspn(slash + 1, "*?/") : 0;
  if (length == 0 || slash[1 + length] != '*') return;
  const char *op = dg_arena_strndup(review->arena, slash + 1, length);
  if (!dg_strings_contain(&review->ops, op)) return;
  for (size_t i = 0; i < review->ops.count; i++) {
    const char *other = review->ops.items[i];
    if (!dg_starts_with(other, op) || !other[length]) continue;
    WARN(review, pattern->at, "'%s' also selects other ops, such as %s; 'ops: [%s]' selects one",
         pattern->text, other, op);
    return;
  }
}

static bool selects_every_case(const dg_rule *rule) {
  if (rule->ops || rule->tests || rule->dtypes) return false;
  for (size_t i = 0; i < dg_yaml_length(rule->match); i++) {
    const char *pattern = dg_yaml_item(rule->match, i)->text;
    if (!pattern[strspn(pattern, "*")]) return true;
  }
  return !rule->match;
}

/* A skip that selects too much shows in the coverage, and a strict xfail as an xpass. A tolerance
 * or `strict: false` that does turns failures into passes, or hides them. */
static void review_rule(dg_review *review, const dg_rule *rule) {
  const char *wide = dg_tolerance_warning(rule->rtol, rule->atol, review->arena);
  if (wide) WARN(review, rule->at, "%s", wide);
  if (review->expiry && dg_rule_has_expired(rule)) {
    WARN(review, rule->at, "the rule expired on %s, and still applies", rule->expires);
  }
  bool lenient = rule->sets_strict && !rule->strict && !rule->error;
  if (lenient && rule->expect == DG_RULE_XFAIL && selects_every_case(rule)) {
    WARN(review, rule->at, "this rule lets every case pass or fail, so no failure is unexpected");
  }
  if (rule->ops || !(lenient || rule->rtol > 0 || rule->atol > 0)) return;
  for (size_t i = 0; i < dg_yaml_length(rule->match); i++) {
    review_prefix(review, dg_yaml_item(rule->match, i));
  }
}

dg_status dg_review_profile(dg_review *review, const dg_profile *profile, dg_error *error) {
  review_identity(review, profile);
  review_precision(review, profile);
  DG_TRY(review_gate(review, profile, error));
  for (size_t i = 0; i < profile->rules->count; i++) review_rule(review, profile->rules->items[i]);
  return DG_OK;
}

dg_strings dg_review_lines(const dg_review *review) {
  dg_strings lines = {0};
  dg_text line = {0};
  for (size_t i = 0; i < review->warnings.count && i < MOST_LINES; i++) {
    const dg_warning *warning = &review->warnings.items[i];
    dg_error placed;
    dg_error_at(&placed, warning->at, "warning: %s", warning->message);
    dg_text_clear(&line);
    dg_text_add_clean(&line, placed.message, strlen(placed.message));
    DG_PUSH(review->arena, &lines, dg_arena_strdup(review->arena, dg_text_string(&line)));
  }
  dg_text_free(&line);
  if (review->warnings.count > MOST_LINES) {
    DG_PUSH(review->arena, &lines,
            dg_arena_printf(review->arena, "and %zu more warnings, which `devgauge check` lists",
                            review->warnings.count - MOST_LINES));
  }
  return lines;
}
