#include "decorators/rule_index.h"

#include <stdlib.h>

#include "base/map.h"
#include "decorators/glob_set.h"
#include "registry/torch_range.h"

struct dg_rule_index {
  dg_arena arena;
  dg_map by_op; /* of dg_glob_set */
  dg_glob_set *any_op;
  dg_glob_hits hits;
  dg_selectors all, found;
};

static void add_selector(dg_rule_index *index, const dg_selector *selector) {
  const dg_rule *rule = selector->rule;
  const char *pattern = selector->pattern ? selector->pattern->text : "*";
  /* Indexing each of many patterns under each of many ops would take their product in memory. */
  if (!rule->ops || dg_yaml_length(rule->match) > 1) {
    dg_glob_set_add(index->any_op, pattern, selector);
    return;
  }
  for (size_t i = 0; i < dg_yaml_length(rule->ops); i++) {
    const char *op = dg_yaml_item(rule->ops, i)->text;
    dg_glob_set *set = dg_map_get(&index->by_op, op);
    if (!set) {
      set = dg_glob_set_new(&index->arena);
      dg_map_put(&index->by_op, op, set);
    }
    dg_glob_set_add(set, pattern, selector);
  }
}

dg_rule_index *dg_rule_index_new(const dg_rules *rules, const char *torch_version) {
  dg_arena arena = {0};
  dg_rule_index *index = DG_NEW(&arena, dg_rule_index, 1);
  index->arena = arena;
  index->any_op = dg_glob_set_new(&index->arena);
  for (size_t r = 0; r < rules->count; r++) {
    const dg_rule *rule = rules->items[r];
    if (rule->torch && torch_version && !dg_torch_range_holds(rule->torch, torch_version)) continue;
    size_t count = rule->match ? dg_yaml_length(rule->match) : 1;
    for (size_t i = 0; i < count; i++) {
      dg_selector *selector = DG_NEW(&index->arena, dg_selector, 1);
      *selector = (dg_selector){rule, rule->match ? dg_yaml_item(rule->match, i) : NULL, r,
                                index->all.count};
      DG_PUSH(&index->arena, &index->all, selector);
      add_selector(index, selector);
    }
  }
  return index;
}

void dg_rule_index_free(dg_rule_index *index) {
  if (!index) return;
  dg_map_free(&index->by_op);
  dg_arena arena = index->arena;
  dg_arena_free(&arena);
}

const dg_selectors *dg_rule_index_all(const dg_rule_index *index) { return &index->all; }

/* A rule that lacks a selector admits every name. */
static bool admits(const dg_yaml *names, const char *name) {
  for (size_t i = 0; i < dg_yaml_length(names); i++) {
    if (dg_equal(dg_yaml_item(names, i)->text, name)) return true;
  }
  return !names;
}

static int compare_selectors(const void *a, const void *b) {
  size_t left = (*(const dg_selector *const *)a)->number;
  size_t right = (*(const dg_selector *const *)b)->number;
  return (left > right) - (left < right);
}

const dg_selectors *dg_rule_index_find(dg_rule_index *index, const dg_case *test) {
  index->hits.count = index->found.count = 0;
  dg_glob_set *of_op = test->op ? dg_map_get(&index->by_op, test->op) : NULL;
  if (of_op) dg_glob_set_match(of_op, test->id, &index->hits);
  size_t op_known = index->hits.count;
  dg_glob_set_match(index->any_op, test->id, &index->hits);

  for (size_t i = 0; i < index->hits.count; i++) {
    const dg_selector *selector = index->hits.items[i];
    const dg_rule *rule = selector->rule;
    if (rule->dtypes && !(rule->dtypes & DG_DTYPE_BIT(test->dtype))) continue;
    if (!admits(rule->tests, test->function ? test->function : test->op)) continue;
    if (i < op_known || admits(rule->ops, test->op))
      DG_PUSH(&index->arena, &index->found, selector);
  }
  if (index->found.count > 1) {
    qsort(index->found.items, index->found.count, sizeof(dg_selector *), compare_selectors);
  }
  return &index->found;
}
