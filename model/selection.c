#include "model/selection.h"

#include <string.h>

static const char *shipped[] = {"core", "modules", "dynamo", "distributed", "models", "trace"};
const dg_strings dg_shipped_suites = {shipped, DG_COUNT(shipped), DG_COUNT(shipped)};

static const char *const depth_names[] = {"smoke", "standard", "deep"};
static const char *const level_names[] = {NULL, "bringup", "inference", "training"};

bool dg_selection_has_suite(const dg_selection *selection, const char *suite) {
  return selection->suites.count == 0 || dg_strings_contain(&selection->suites, suite);
}

bool dg_op_selects(const char *selected, const char *op) {
  if (!op || !dg_starts_with(op, selected)) return false;
  const char *rest = op + strlen(selected);
  return !*rest || dg_equal(rest, "_backward") || dg_starts_with(rest, "_backward_");
}

bool dg_selection_has_op(const dg_selection *selection, const char *op) {
  for (size_t i = 0; i < selection->ops.count; i++) {
    if (dg_op_selects(selection->ops.items[i], op)) return true;
  }
  return selection->ops.count == 0;
}

static bool may_match(const char *pattern, const char *prefix) {
  for (; *prefix && *pattern != '*'; pattern++, prefix++) {
    if (*pattern != *prefix && *pattern != '?') return false;
  }
  return true;
}

bool dg_selection_may_have(const dg_selection *selection, const char *prefix) {
  for (size_t i = 0; i < selection->cases.count; i++) {
    if (may_match(selection->cases.items[i], prefix)) return true;
  }
  return selection->cases.count == 0;
}

bool dg_selection_has(const dg_selection *selection, const dg_case *test) {
  if (!dg_selection_has_suite(selection, test->suite)) return false;
  if (!dg_selection_has_op(selection, test->op)) return false;
  if (selection->dtypes && !(selection->dtypes & DG_DTYPE_BIT(test->dtype))) return false;
  for (size_t i = 0; i < selection->cases.count; i++) {
    if (dg_glob_matches(selection->cases.items[i], test->id)) return true;
  }
  return selection->cases.count == 0;
}

const char *dg_depth_name(dg_depth depth) { return depth_names[depth]; }

bool dg_depth_parse(const char *name, dg_depth *depth) {
  for (size_t i = 0; i < DG_COUNT(depth_names); i++) {
    if (!dg_equal(name, depth_names[i])) continue;
    *depth = (dg_depth)i;
    return true;
  }
  return false;
}

const char *dg_level_name(dg_level level) { return level_names[level]; }

bool dg_level_parse(const char *name, dg_level *level) {
  for (size_t i = DG_BRINGUP; i < DG_COUNT(level_names); i++) {
    if (!dg_equal(name, level_names[i])) continue;
    *level = (dg_level)i;
    return true;
  }
  return false;
}
