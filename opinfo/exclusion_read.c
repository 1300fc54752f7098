/* Reads a row's `only`, `include` and `exclude`. */
#include <string.h>

#include "opinfo/exclusion.h"
#include "opinfo/scenario.h"
#include "opinfo/sizes.h"

/* A filter has the first ones, and a rule that excludes has all. */
static const char *const KEYS[] = {"ops",       "forms",    "dtypes", "backward", "words",
                                   "with",      "operands", "given",  "dims",     "sizes",
                                   "size_over", "except",   "reason", "cpu_wrong"};
enum { FILTER_KEYS = DG_COUNT(KEYS) - 2 };

typedef struct reader {
  const dg_registry *registry;
  dg_arena *arena;
  dg_row *row;
  dg_error *error;
} reader;

/* An empty list would select every case, though it reads as none. */
static dg_status read_list(const reader *r, const dg_yaml *map, const char *key,
                           dg_strings *strings) {
  const dg_yaml *node = dg_yaml_get(map, key);
  if (!node) return DG_OK;
  DG_TRY(dg_yaml_strings(node, r->arena, strings, r->error));
  return strings->count ? DG_OK : DG_FAIL_AT(r->error, node->at, "`%s` is empty", key);
}

static dg_status read_forms(const reader *r, const dg_yaml *map, dg_case_filter *filter) {
  static const char *const NAMES[DG_FORM_COUNT] = {"functional", "in_place", "out"};
  const dg_yaml *node = dg_yaml_get(map, "forms");
  filter->forms = node ? 0 : ~0U;
  for (size_t i = 0, form = 0; i < dg_yaml_length(node); i++) {
    DG_TRY(dg_yaml_choice(dg_yaml_item(node, i), "form", NAMES, DG_FORM_COUNT, &form, r->error));
    filter->forms |= 1U << form;
  }
  return DG_OK;
}

static dg_status read_given(const reader *r, const dg_yaml *map, dg_case_filter *filter) {
  DG_TRY(read_list(r, map, "given", &filter->given));
  for (size_t i = 0; i < filter->given.count; i++) {
    const char *name = filter->given.items[i];
    if (dg_equal(name, "any") || dg_equal(name, "strided") || dg_is_operand_word(name)) continue;
    dg_strings known = dg_operand_words(r->arena);
    DG_PUSH(r->arena, &known, "strided");
    return DG_FAIL_UNKNOWN(r->error, dg_yaml_item(dg_yaml_get(map, "given"), i)->at,
                           "kind of operand", name, known.items, known.count);
  }
  return DG_OK;
}

static dg_status read_sizes(const reader *r, const dg_yaml *map, dg_case_filter *filter) {
  const char *known[DG_COUNT(DG_NAMED_SIZES) + 3] = {"any", "empty", "largest"};
  for (size_t i = 0; i < DG_COUNT(DG_NAMED_SIZES); i++) known[i + 3] = DG_NAMED_SIZES[i].name;
  const dg_yaml *node = dg_yaml_get(map, "sizes");
  for (size_t i = 0, index = 0; i < dg_yaml_length(node); i++)
    DG_TRY(dg_yaml_choice(dg_yaml_item(node, i), "size", known, DG_COUNT(known), &index, r->error));
  DG_TRY(read_list(r, map, "sizes", &filter->sizes));
  double over = -1;
  node = dg_yaml_get(map, "size_over");
  if (node) DG_TRY(dg_yaml_range(node, 0, 0x1p62, &over, r->error));
  filter->size_over = (int64_t)over;
  return read_list(r, map, "dims", &filter->dims);
}

static dg_status read_filter(const reader *r, const dg_yaml *map, size_t keys,
                             dg_case_filter *filter) {
  if (map->kind != DG_YAML_MAP)
    return dg_yaml_expected(map, "a rule, such as {given: [nan], reason: ...}", r->error);
  DG_TRY(dg_yaml_check_keys(map, KEYS, keys, r->error));
  *filter = (dg_case_filter){.node = map, .dtypes = ~(dg_dtypes)0};
  dg_strings dtypes = {0};
  DG_TRY(read_list(r, map, "dtypes", &dtypes));
  if (dtypes.count) {
    DG_TRY(dg_registry_dtypes(r->registry, &dtypes, dg_yaml_get(map, "dtypes")->at, &filter->dtypes,
                              r->error));
  }
  const dg_yaml *node = dg_yaml_get(map, "backward");
  if (node) DG_TRY(dg_yaml_bool(node, &filter->backward, r->error));
  if (node && !filter->backward)
    return DG_FAIL_AT(r->error, node->at, "for forward cases, write `except: {backward: true}`");
  DG_TRY(read_list(r, map, "ops", &filter->ops));
  DG_TRY(read_list(r, map, "words", &filter->words));
  DG_TRY(read_list(r, map, "with", &filter->with));
  DG_TRY(read_list(r, map, "operands", &filter->operands));
  DG_TRY(read_forms(r, map, filter));
  DG_TRY(read_given(r, map, filter));
  DG_TRY(read_sizes(r, map, filter));
  node = dg_yaml_get(map, "except");
  for (size_t i = 0; i < dg_yaml_length(node); i++) {
    dg_case_filter spared;
    DG_TRY(read_filter(r, dg_yaml_item(node, i), FILTER_KEYS, &spared));
    DG_PUSH(r->arena, &filter->except, spared);
  }
  return DG_OK;
}

static dg_status read_reasoned(const reader *r, const dg_yaml *map, dg_exclusion *rule) {
  *rule = (dg_exclusion){0};
  DG_TRY(read_filter(r, map, DG_COUNT(KEYS), &rule->filter));
  const dg_yaml *reason = dg_yaml_get(map, "reason"), *wrong = dg_yaml_get(map, "cpu_wrong");
  if (!reason || reason->kind != DG_YAML_SCALAR || !reason->text[strspn(reason->text, " \t\n")])
    return DG_FAIL_AT(r->error, map->at, "a rule that leaves cases out needs a `reason`");
  rule->reason = reason->text;
  if (map->count == 1 + (wrong != NULL))
    return DG_FAIL_AT(r->error, map->at, "the rule does not say which cases it is for");
  return wrong ? dg_yaml_bool(wrong, &rule->cpu_wrong, r->error) : DG_OK;
}

/* Excludes every case, and then includes those that it selects. */
static dg_status read_only(const reader *r, const dg_yaml *map) {
  dg_exclusion rule;
  DG_TRY(read_reasoned(r, map, &rule));
  dg_exclusion kept = {.filter = rule.filter};
  rule.filter =
      (dg_case_filter){.node = map, .dtypes = ~(dg_dtypes)0, .forms = ~0U, .size_over = -1};
  DG_PUSH(r->arena, &r->row->exclusions, rule);
  DG_PUSH(r->arena, &r->row->exclusions, kept);
  return DG_OK;
}

dg_status dg_exclusions_read(const dg_yaml *layer, const dg_registry *registry, dg_arena *arena,
                             dg_row *row, dg_error *error) {
  const reader r = {registry, arena, row, error};
  const dg_yaml *node = dg_yaml_get(layer, "only");
  if (node) DG_TRY(read_only(&r, node));
  node = dg_yaml_get(layer, "include");
  for (size_t i = 0; i < dg_yaml_length(node); i++) {
    dg_exclusion rule = {0};
    DG_TRY(read_filter(&r, dg_yaml_item(node, i), FILTER_KEYS, &rule.filter));
    DG_PUSH(arena, &row->exclusions, rule);
  }
  node = dg_yaml_get(layer, "exclude");
  for (size_t i = 0; i < dg_yaml_length(node); i++) {
    dg_exclusion rule;
    DG_TRY(read_reasoned(&r, dg_yaml_item(node, i), &rule));
    DG_PUSH(arena, &row->exclusions, rule);
  }
  return DG_OK;
}
