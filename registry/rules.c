#include "registry/rules.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/text.h"
#include "model/suite.h"
#include "registry/backends.h"
#include "registry/tolerance.h"
#include "registry/torch_range.h"

const char *const dg_expect_names[DG_RULE_SILENT] = {"run", "xfail", "skip"};

static const char *const rule_keys[] = {
    "match",           "tests",     "ops",   "dtypes",  "torch",
    "expect",          "tolerance", "error", "strict",  "add_backends",
    "remove_backends", "reason",    "link",  "expires", "dangerous",
};

bool dg_pattern_needs_run(const char *pattern) {
  const dg_id id = dg_id_parse(pattern);
  return strchr(pattern, '/') && dg_suite_of(&id).needs_run;
}

bool dg_rule_needs_run(const dg_rule *rule) {
  for (size_t i = 0; i < dg_yaml_length(rule->match); i++) {
    if (!dg_pattern_needs_run(dg_yaml_item(rule->match, i)->text)) return false;
  }
  return rule->match != NULL;
}

bool dg_rule_has_expired(const dg_rule *rule) {
  if (!rule->expires) return false;
  char today[sizeof "YYYY-MM-DD"] = "";
  struct tm parts;
  time_t now = time(NULL);
  (void)strftime(today, sizeof today, "%Y-%m-%d", gmtime_r(&now, &parts));
  return strcmp(rule->expires, today) < 0;
}

/* Leaves `text` alone when `node` is NULL. */
static dg_status read_text(const dg_yaml *node, const char *what, const char **text,
                           dg_error *error) {
  if (!node) return DG_OK;
  if (!node->text || !node->text[strspn(node->text, " \t\n")]) {
    return dg_yaml_expected(node, what, error);
  }
  *text = node->text;
  return DG_OK;
}

/* An empty selector would read as "none" to some and as "all" to others. */
static dg_status check_selector(const dg_yaml *list, const char *what, dg_error *error) {
  if (list && dg_yaml_length(list) == 0) {
    return DG_FAIL_AT(error, list->at, "expected %s; an empty list selects nothing", what);
  }
  for (size_t i = 0; i < dg_yaml_length(list); i++) {
    const char *text = NULL;
    DG_TRY(read_text(dg_yaml_item(list, i), what, &text, error));
  }
  return DG_OK;
}

static dg_status read_selectors(const dg_reading *reading, const dg_yaml *map, dg_rule *rule) {
  dg_error *error = reading->error;
  rule->match = dg_yaml_get(map, "match");
  rule->ops = dg_yaml_get(map, "ops");
  rule->tests = dg_yaml_get(map, "tests");
  DG_TRY(check_selector(rule->tests, "a test's name", error));
  DG_TRY(check_selector(rule->match, "a pattern", error));
  DG_TRY(check_selector(rule->ops, "an op", error));
  const dg_yaml *dtypes = dg_yaml_get(map, "dtypes");
  if (dtypes) {
    DG_TRY(dg_read_dtypes(reading, dtypes, NULL, &rule->dtypes));
    if (!rule->dtypes) return DG_FAIL_AT(error, dtypes->at, "this list selects no dtype");
  }
  const dg_yaml *torch = dg_yaml_get(map, "torch");
  if (torch) {
    if (!torch->text || !dg_torch_range_is_valid(torch->text)) {
      return dg_yaml_expected(torch, "a quoted range such as \">=2.10, <2.13\"", error);
    }
    rule->torch = torch->text;
  }
  if (rule->match || rule->ops || rule->tests || dtypes || torch) return DG_OK;
  return DG_FAIL_AT(error, rule->at,
                    "a rule needs 'match', 'ops', 'dtypes' or 'torch'; match: \"*\" is every case");
}

static dg_status read_tolerance(const dg_yaml *map, dg_rule *rule, dg_error *error) {
  static const char *const keys[] = {"rtol", "atol"};
  DG_TRY(dg_yaml_check_keys(map, keys, DG_COUNT(keys), error));
  if (map->count == 0) return DG_FAIL_AT(error, map->at, "a tolerance needs 'rtol' or 'atol'");
  for (size_t i = 0; i < map->count; i++) {
    double *value = dg_equal(map->keys[i]->text, "rtol") ? &rule->rtol : &rule->atol;
    DG_TRY(dg_yaml_range(map->items[i], 0, DBL_MAX, value, error));
  }
  return dg_tolerance_check(rule->rtol, rule->atol, map->at, error);
}

static dg_status read_expectation(const dg_yaml *map, dg_rule *rule, dg_error *error) {
  const dg_yaml *expect = dg_yaml_get(map, "expect");
  if (expect) {
    size_t index = 0;
    DG_TRY(dg_yaml_choice(expect, "expectation", dg_expect_names, DG_RULE_SILENT, &index, error));
    rule->expect = (dg_expect)index;
  }
  const dg_yaml *strict = dg_yaml_get(map, "strict");
  rule->sets_strict = strict != NULL;
  if (strict) DG_TRY(dg_yaml_bool(strict, &rule->strict, error));
  DG_TRY(read_text(dg_yaml_get(map, "error"), "part of a message", &rule->error, error));
  if ((strict || rule->error) && expect && rule->expect != DG_RULE_XFAIL) {
    return DG_FAIL_AT(error, rule->at, "'error' and 'strict' go with 'expect: xfail'");
  }
  return DG_OK;
}

static dg_status read_effects(const dg_reading *reading, const dg_yaml *map, dg_rule *rule) {
  DG_TRY(read_expectation(map, rule, reading->error));
  const dg_yaml *dangerous = dg_yaml_get(map, "dangerous");
  rule->sets_dangerous = dangerous != NULL;
  if (dangerous) DG_TRY(dg_yaml_bool(dangerous, &rule->dangerous, reading->error));
  const dg_yaml *tolerance = dg_yaml_get(map, "tolerance");
  if (tolerance) DG_TRY(read_tolerance(tolerance, rule, reading->error));
  DG_TRY(dg_read_backends(reading, dg_yaml_get(map, "add_backends"), &rule->add_backends));
  DG_TRY(dg_read_backends(reading, dg_yaml_get(map, "remove_backends"), &rule->remove_backends));
  if (rule->expect != DG_RULE_SILENT || tolerance || dangerous || rule->sets_strict ||
      rule->error || rule->add_backends.count || rule->remove_backends.count) {
    return DG_OK;
  }
  return DG_FAIL_AT(
      reading->error, rule->at,
      "this rule does nothing; give it 'expect', 'tolerance', 'dangerous', 'add_backends' or "
      "'remove_backends'");
}

static bool is_date(const char *text) {
  static const char shape[] = "0000-00-00";
  static const long month_days[] = {31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
  for (size_t i = 0; i < sizeof shape; i++) {
    if (shape[i] == '0' ? text[i] < '0' || text[i] > '9' : text[i] != shape[i]) return false;
  }
  long month = strtol(text + strlen("0000-"), NULL, 10);
  long day = strtol(text + strlen("0000-00-"), NULL, 10);
  return month >= 1 && month <= (long)DG_COUNT(month_days) && day >= 1 &&
         day <= month_days[month - 1];
}

/* A reason is shown on one line, however it was folded in the file. */
static const char *one_line(const char *text, dg_arena *arena) {
  if (!strpbrk(text, "\r\n")) return text;
  char *line = dg_arena_strdup(arena, text);
  for (char *c = strpbrk(line, "\r\n"); c; c = strpbrk(c, "\r\n")) *c = ' ';
  for (size_t end = strlen(line); end > 0 && line[end - 1] == ' '; end--) line[end - 1] = '\0';
  return line;
}

static dg_status read_notes(const dg_reading *reading, const dg_yaml *map, dg_rule *rule) {
  dg_error *error = reading->error;
  DG_TRY(read_text(dg_yaml_get(map, "reason"), "a reason", &rule->reason, error));
  if (!rule->reason) return DG_FAIL_AT(error, rule->at, "a rule needs a 'reason'");
  rule->reason = one_line(rule->reason, reading->arena);
  if (rule->error) rule->error = one_line(rule->error, reading->arena);
  DG_TRY(read_text(dg_yaml_get(map, "link"), "a link", &rule->link, error));
  const dg_yaml *expires = dg_yaml_get(map, "expires");
  if (!expires) return DG_OK;
  rule->expires = expires->text;
  if (rule->expires && is_date(rule->expires)) return DG_OK;
  return dg_yaml_expected(expires, "a date as YYYY-MM-DD", error);
}

dg_status dg_read_rules(const dg_reading *reading, const dg_yaml *list, dg_rules *rules) {
  for (size_t i = 0; i < dg_yaml_length(list); i++) {
    const dg_yaml *map = dg_yaml_item(list, i);
    DG_TRY(dg_yaml_check_keys(map, rule_keys, DG_COUNT(rule_keys), reading->error));
    dg_rule *rule = DG_NEW(reading->arena, dg_rule, 1);
    *rule = (dg_rule){.at = map->at, .expect = DG_RULE_SILENT, .rtol = -1, .atol = -1};
    DG_TRY(read_selectors(reading, map, rule));
    DG_TRY(read_effects(reading, map, rule));
    DG_TRY(read_notes(reading, map, rule));
    DG_PUSH(reading->arena, rules, rule);
  }
  return DG_OK;
}
