#include "harness/ops/wording.h"

#include <inttypes.h>
#include <string.h>

typedef struct speller {
  dg_judge *judge;
  const dg_scenario *scenario;
  const dg_execution *done;
  dg_text text;
} speller;

/* By the row or the schema, unless the caller passed it by a name that says more than "out1". */
static const char *name_of_result(const dg_scenario *scenario, const dg_execution *done,
                                  size_t position) {
  const dg_row *row = scenario->spec.row;
  const char *given = done->names.items[position];
  const bool numbered = dg_starts_with(given, "result ") ||
                        (dg_starts_with(given, "out") && given[3] >= '0' && given[3] <= '9');
  if (!numbered || position >= row->schema->results.count) return given;
  const char *own = position < row->results.count ? row->results.items[position]
                                                  : row->schema->results.items[position].name;
  return own && *own ? own : given;
}

static bool is_call(const dg_expr *expr, const char *name, size_t count) {
  return expr->kind == DG_EXPR_CALL && dg_equal(expr->name, name) && expr->items.count == count;
}

/* Without the calls that only choose what is compared, or in what dtype. */
static const dg_expr *bare(const speller *s, const dg_expr *expr) {
  if (is_call(expr, "type_as", 2)) return bare(s, expr->items.items[0]);
  dg_workspace *space = &s->judge->space;
  if (!is_call(expr, "pick", 3) || space->status != DG_CALL_OK) return expr;
  const dg_value condition = dg_evaluate_on_results(space, &s->scenario->spec, expr->items.items[0],
                                                    &s->judge->reference.inputs, s->done->results);
  space->status = DG_CALL_OK;
  return dg_is_number(condition) ? bare(s, expr->items.items[dg_real(condition) != 0 ? 1 : 2])
                                 : expr;
}

/* A negative number is parsed as a product with -1. */
static bool integer_of(const dg_expr *expr, int64_t *integer) {
  int64_t other = 0;
  if (expr->kind == DG_EXPR_OPERATOR && dg_equal(expr->name, "*") &&
      integer_of(expr->items.items[0], integer) && integer_of(expr->items.items[1], &other)) {
    *integer *= other;
    return true;
  }
  *integer = expr->constant.integer;
  return expr->kind == DG_EXPR_CONSTANT && expr->constant.kind == DG_VALUE_INT;
}

/* For `out[i]`; otherwise NULL. */
static const char *result_in(const speller *s, const dg_expr *expr) {
  int64_t position = 0;
  const int64_t count = (int64_t)s->done->names.count;
  if (expr->kind != DG_EXPR_SUBSCRIPT || expr->items.items[0]->kind != DG_EXPR_NAME ||
      !dg_equal(expr->items.items[0]->name, "out") ||
      !integer_of(expr->items.items[1], &position) || position < -count || position >= count)
    return NULL;
  return name_of_result(s->scenario, s->done, (size_t)(position < 0 ? position + count : position));
}

static void spell(speller *s, const dg_expr *expr);

static void spell_items(speller *s, const dg_expr *expr, size_t first, const char *open,
                        const char *close) {
  dg_text_add(&s->text, open);
  for (size_t i = first; i < expr->items.count; i++) {
    const dg_expr *item = expr->items.items[i];
    if (i > first) dg_text_add(&s->text, ", ");
    if (item->keyword) dg_text_printf(&s->text, "%s=", item->keyword);
    spell(s, item);
  }
  dg_text_add(&s->text, close);
}

static void spell_operand(speller *s, const dg_expr *expr) {
  int64_t integer = 0;
  const bool grouped = bare(s, expr)->kind == DG_EXPR_OPERATOR && !integer_of(expr, &integer);
  dg_text_add(&s->text, grouped ? "(" : "");
  spell(s, expr);
  dg_text_add(&s->text, grouped ? ")" : "");
}

static void spell_constant(speller *s, dg_value value) {
  if (value.kind == DG_VALUE_BOOL) {
    dg_text_add(&s->text, value.integer ? "True" : "False");
  } else if (dg_is_number(value)) {
    dg_text_printf(&s->text, "%g", dg_real(value));
  } else {
    dg_text_add(&s->text, value.kind == DG_VALUE_NONE ? "None" : "...");
  }
}

static void spell(speller *s, const dg_expr *expr) {
  expr = bare(s, expr);
  const char *result = result_in(s, expr);
  int64_t integer = 0;
  if (result) {
    dg_text_add(&s->text, dg_equal(result, "the result") ? "result" : result);
  } else if (integer_of(expr, &integer)) {
    dg_text_printf(&s->text, "%" PRId64, integer);
  } else if (expr->kind == DG_EXPR_CONSTANT) {
    spell_constant(s, expr->constant);
  } else if (expr->kind == DG_EXPR_OPERATOR) {
    spell_operand(s, expr->items.items[0]);
    dg_text_printf(&s->text, " %s ", expr->name);
    spell_operand(s, expr->items.items[1]);
  } else if (expr->kind == DG_EXPR_SUBSCRIPT) {
    spell_operand(s, expr->items.items[0]);
    spell_items(s, expr, 1, "[", "]");
  } else if (expr->kind == DG_EXPR_LIST) {
    spell_items(s, expr, 0, "[", "]");
  } else if (expr->kind == DG_EXPR_SPREAD) {
    spell_items(s, expr, 0, "*", "");
  } else {
    dg_text_add(&s->text, expr->name);
    if (expr->kind == DG_EXPR_CALL) spell_items(s, expr, 0, "(", ")");
  }
}

/* Of a row's `compare` or `holds`. A name may stand for one of the row's own expressions. */
static const char *item_spelled(dg_judge *judge, const dg_scenario *scenario,
                                const dg_execution *done, const dg_expr *list, int index) {
  speller s = {judge, scenario, done, {0}};
  const dg_expr *expr = bare(&s, list->kind == DG_EXPR_LIST && (size_t)index < list->items.count
                                     ? list->items.items[index]
                                     : list);
  const dg_expr *bound =
      expr->kind == DG_EXPR_NAME ? dg_input_spec_binding(&scenario->spec, expr->name) : NULL;
  if (bound) expr = bare(&s, bound);
  const char *result = result_in(&s, expr);
  if (result) return result;
  spell(&s, expr);
  result = dg_arena_strdup(&judge->space.arena, dg_text_string(&s.text));
  dg_text_free(&s.text);
  return result;
}

/* `*former` is its name in release 0.1.0. */
static const char *name_among_results(dg_judge *judge, const dg_scenario *scenario,
                                      const dg_execution *done, int index, const char **former) {
  for (int i = 0; i < done->results.count; i++) {
    const int count = dg_flattened(&judge->space, done->results.items[i]).count;
    if (index < count) {
      const char *item =
          count > 1 ? dg_arena_printf(&judge->space.arena, "item %d of ", index) : "";
      *former = dg_arena_printf(&judge->space.arena, "%s%s", item, done->names.items[i]);
      return dg_arena_printf(&judge->space.arena, "%s%s", item,
                             name_of_result(scenario, done, (size_t)i));
    }
    index -= count;
  }
  return *former = "the result";
}

bool dg_scenario_saves(const dg_scenario *scenario, int index) {
  return !scenario->spec.backward && index < DG_MAX_PARAMETERS &&
         (scenario->spec.row->saves & DG_PARAMETER_BIT(index));
}

const char *dg_name_compared(dg_judge *judge, const dg_scenario *scenario, const dg_execution *done,
                             int index, dg_observation *seen) {
  const dg_row *row = scenario->spec.row;
  const char *former = dg_arena_printf(&judge->space.arena, "compared value %d", index);
  const char *name = row->compare && !scenario->spec.backward
                         ? item_spelled(judge, scenario, done, row->compare, index)
                         : name_among_results(judge, scenario, done, index, &former);
  if (dg_scenario_saves(scenario, index))
    name = dg_arena_printf(&judge->space.arena, "the saved %s",
                           dg_starts_with(name, "save_") ? name + strlen("save_") : name);
  dg_observe_renaming(seen, name, former);
  return name;
}

const char *dg_name_broken_property(dg_judge *judge, const dg_scenario *scenario,
                                    const dg_execution *done, int index, dg_observation *seen) {
  const char *words =
      dg_arena_printf(&judge->space.arena, "the result does not satisfy %s",
                      item_spelled(judge, scenario, done, scenario->spec.row->holds, index));
  dg_observe_renaming(
      seen, words,
      dg_arena_printf(&judge->space.arena, "the result lacks property %d of its row", index));
  return words;
}
