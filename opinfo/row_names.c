#include "opinfo/row_names.h"

#include <string.h>

#include "opinfo/exclusion.h"
#include "opinfo/sample.h"
#include "opinfo/user_table.h"

enum { DEEPEST_NAME = 32 };

typedef struct checker {
  dg_name_check *check;
  const dg_row *row;
  const dg_schemas *schemas;
  dg_strings parameters, dims;
  dg_strings settable; /* parameters and `let` names */
  dg_strings names;    /* those and the dimensions */
  dg_ids sound;        /* expressions that are done with, by option */
  dg_error *error;
} checker;

static uint64_t key_of(const void *pointer, const void *other) {
  return dg_hash((uintptr_t)other, (const void *)&pointer, sizeof pointer) | 1U;
}

static dg_strings with(const checker *c, dg_strings names, const char *name) {
  names.capacity = names.count; /* so that the push copies */
  DG_PUSH(&c->check->arena, &names, name);
  return names;
}

static void note(const checker *c, const dg_yaml *node, bool fits, const char *what,
                 dg_strings known) {
  dg_name_check *check = c->check;
  const int earlier = dg_ids_get(&check->fits, key_of(node, NULL));
  dg_ids_put(&check->fits, key_of(node, NULL), fits || earlier > 0);
  if (fits || earlier >= 0) return;
  dg_error error;
  dg_error_unknown(&error, node->at, what, node->text, known.items, known.count);
  DG_PUSH(&check->arena, &check->misfits,
          (dg_misfit){node, dg_arena_strdup(&check->arena, error.message)});
}

static void note_among(const checker *c, const dg_yaml *node, const char *what, dg_strings known) {
  note(c, node, dg_strings_contain(&known, node->text), what, known);
}

static void note_list(const checker *c, const dg_yaml *list, const char *what, dg_strings known) {
  for (size_t i = 0; i < dg_yaml_length(list); i++)
    note_among(c, dg_yaml_item(list, i), what, known);
}

static void note_arguments(const checker *c, const dg_yaml *map) {
  const dg_schema *schema = c->row->schema;
  for (size_t i = 0; map && map->kind == DG_YAML_MAP && i < map->count; i++) {
    bool fits = dg_strings_contain(&c->parameters, map->keys[i]->text);
    for (size_t j = 0; j < schema->parameters.count; j++)
      fits |= dg_equal(schema->parameters.items[j].type, map->keys[i]->text);
    note(c, map->keys[i], fits, "parameter", c->parameters);
  }
}

static void note_choices(const checker *c, const dg_yaml *map) {
  for (size_t i = 0; map && map->kind == DG_YAML_MAP && i < map->count; i++) {
    const dg_yaml *choice = map->items[i];
    if (choice->kind == DG_YAML_LIST) note_among(c, map->keys[i], "parameter", c->settable);
    for (size_t j = 0; choice->kind == DG_YAML_MAP && j < choice->count; j++) {
      note_among(c, choice->keys[j], j ? "name" : "parameter, which the first name must be,",
                 j ? c->names : c->settable);
    }
  }
}

static void note_globs(const checker *c, const dg_yaml *list, const char *what, dg_strings known,
                       bool are_words) {
  for (size_t i = 0; i < dg_yaml_length(list); i++) {
    const dg_yaml *node = dg_yaml_item(list, i);
    dg_scenario scenario = dg_scenario_plain(c->row, DG_FORM_OWN, DG_FLOAT32, 0);
    dg_error unfit;
    bool fits = are_words && !strchr(node->text, ',') &&
                dg_scenario_apply(&scenario, node->text, &unfit) == DG_OK;
    for (size_t j = 0; j < known.count; j++) fits |= dg_glob_matches(node->text, known.items[j]);
    note(c, node, fits, what, known);
  }
}

static void note_rules(const checker *c, const dg_yaml *rules) {
  static const char *common[] = {"dense", "alias", "strides", "history", "stream",
                                 "freed", "saved", "rank=0",  "dims=1",  "error=dtype"};
  const dg_row *row = c->row;
  dg_strings words = {common, DG_COUNT(common), DG_COUNT(common)}, forms = {0};
  for (size_t i = 0; i < row->options.count; i++)
    words = with(c, words, row->options.items[i].name);
  for (size_t i = 0; i < row->errors.count; i++) words = with(c, words, row->errors.items[i].name);
  for (int form = 0; form < DG_FORM_COUNT; form++) {
    if (row->forms[form]) forms = with(c, forms, row->forms[form]->name);
  }
  const dg_strings operands = with(c, with(c, with(c, c->parameters, "all"), "out"), "incoming");
  for (size_t i = 0; i < dg_yaml_length(rules); i++) {
    const dg_yaml *rule = dg_yaml_item(rules, i);
    note_list(c, dg_yaml_get(rule, "operands"), "operand", operands);
    note_list(c, dg_yaml_get(rule, "dims"), "dimension", with(c, c->dims, "batch"));
    note_globs(c, dg_yaml_get(rule, "words"), "word", words, true);
    note_globs(c, dg_yaml_get(rule, "with"), "word", words, true);
    note_globs(c, dg_yaml_get(rule, "ops"), "op", forms, false);
    note_rules(c, dg_yaml_get(rule, "except"));
  }
}

static void note_layer(const checker *c, const dg_yaml *layer) {
  static const char *const ROLES[] = {"broadcast", "promotes",  "differentiable", "mutates",
                                      "host",      "unwidened", "scales"};
  static const char *const RULES[] = {"only", "include", "exclude"};
  note_arguments(c, dg_yaml_get(layer, "args"));
  note_choices(c, dg_yaml_get(layer, "options"));
  note_choices(c, dg_yaml_get(layer, "errors"));
  for (size_t i = 0; i < DG_COUNT(ROLES); i++) {
    const dg_yaml *list = dg_yaml_get(layer, ROLES[i]);
    if (list && list->kind == DG_YAML_LIST) note_list(c, list, "parameter", c->parameters);
  }
  for (size_t i = 0; i < DG_COUNT(RULES); i++) note_rules(c, dg_yaml_get(layer, RULES[i]));
}

/* They become words of case ids, beside those that every row has. */
static dg_status check_labels(const dg_yaml *layer, dg_error *error) {
  static const char *const MAPS[] = {"dims", "variants", "options", "errors"};
  static const char *taken[] = {"rank", "total", "dims", "reach", "dense", "backward"};
  static const char LETTERS[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
  for (size_t i = 0; i < DG_COUNT(MAPS); i++) {
    const dg_yaml *map = dg_yaml_get(layer, MAPS[i]);
    for (size_t j = 0; map && map->kind == DG_YAML_MAP && j < map->count; j++) {
      const dg_yaml *key = map->keys[j];
      if (!*key->text || key->text[strspn(key->text, LETTERS)])
        return dg_yaml_expected(key, "a name of letters, digits and _", error);
      const bool stands_alone = i == 0 || (i < 3 && map->items[j]->kind == DG_YAML_MAP);
      if (stands_alone && dg_strings_contain(&(dg_strings){taken, DG_COUNT(taken), 0}, key->text))
        return DG_FAIL_AT(error, key->at, "'%s' is a word of every op's scenarios", key->text);
    }
  }
  return DG_OK;
}

static dg_status check_function(const checker *c, const dg_expr *call, dg_location at) {
  size_t count = 0;
  if (dg_is_built_in_function(call) || dg_schemas_find(c->schemas, call->name) ||
      dg_ends_with(call->name, ".default") || dg_schemas_of(c->schemas, call->name, &count))
    return DG_OK;
  dg_strings known = with(c, with(c, c->schemas->bases, "values"), "indices");
  return DG_FAIL_UNKNOWN(c->error, at, "function", call->name, known.items, known.count);
}

static bool has_value(const dg_input_spec *spec, const char *name) {
  dg_workspace space = {0};
  dg_evaluate_name(&(dg_sampler){.space = &space, .spec = spec}, name);
  dg_workspace_free(&space);
  return space.status == DG_CALL_OK;
}

static dg_status check_expr(checker *c, const dg_input_spec *spec, const dg_expr *expr,
                            dg_location at, int depth) {
  if (!expr || dg_ids_get(&c->sound, key_of(expr, spec->choice)) >= 0) return DG_OK;
  if (expr->at.file) at = expr->at;
  if (expr->kind == DG_EXPR_CALL) DG_TRY(check_function(c, expr, at));
  for (size_t i = 0; i < expr->items.count; i++)
    DG_TRY(check_expr(c, spec, expr->items.items[i], at, depth));
  if (expr->kind == DG_EXPR_NAME) {
    const dg_expr *bound = dg_input_spec_binding(spec, expr->name);
    if (depth == DEEPEST_NAME) return DG_FAIL_AT(c->error, at, "%s depends on itself", expr->name);
    if (bound && !(bound == expr && dg_strings_contain(&c->dims, expr->name))) {
      DG_TRY(check_expr(c, spec, bound, at, depth + 1));
    } else if (!dg_equal(expr->name, "out") && !dg_strings_contain(&c->parameters, expr->name) &&
               !has_value(spec, expr->name)) {
      return DG_FAIL_UNKNOWN(c->error, at, "name", expr->name, c->names.items, c->names.count);
    }
  }
  dg_ids_put(&c->sound, key_of(expr, spec->choice), 0);
  return DG_OK;
}

static dg_status check_call(checker *c, const dg_choice *choice) {
  const dg_row *row = c->row;
  dg_input_spec spec = dg_scenario_plain(row, DG_FORM_OWN, DG_FLOAT32, 0).spec;
  spec.choice = choice;
  for (size_t i = 0; i < c->parameters.count; i++)
    DG_TRY(check_expr(c, &spec, dg_input_spec_binding(&spec, c->parameters.items[i]), row->at, 0));
  const dg_expr *others[] = {row->compare, row->holds, row->length, row->forward};
  for (size_t i = 0; i < DG_COUNT(others); i++) DG_TRY(check_expr(c, &spec, others[i], row->at, 0));
  return DG_OK;
}

static dg_status check_calls(checker *c) {
  const dg_row *row = c->row;
  DG_TRY(check_call(c, NULL));
  for (size_t i = 0; i < row->options.count; i++) DG_TRY(check_call(c, &row->options.items[i]));
  for (size_t i = 0; i < row->errors.count; i++) DG_TRY(check_call(c, &row->errors.items[i]));
  return DG_OK;
}

/* A misspelt key of `args` is the likelier cause, so this waits its turn behind those. */
static void note_unset(const checker *c) {
  const dg_row *row = c->row;
  for (size_t i = 0; i < c->parameters.count; i++) {
    const dg_parameter *parameter = &row->schema->parameters.items[i];
    if (parameter->default_text || dg_binding_find(&row->bindings, parameter->name)) continue;
    dg_error error;
    dg_error_at(&error, row->at, "`args` has no value for %s of %s", parameter->name,
                row->schema->name);
    DG_PUSH(&c->check->arena, &c->check->misfits,
            (dg_misfit){NULL, dg_arena_strdup(&c->check->arena, error.message)});
  }
}

dg_status dg_name_check_row(dg_name_check *check, const dg_row *row, const dg_row_layers *layers,
                            const dg_schemas *schemas, dg_error *error) {
  checker c = {.check = check, .row = row, .schemas = schemas, .error = error};
  for (size_t i = 0; i < row->schema->parameters.count; i++)
    DG_PUSH(&check->arena, &c.parameters, row->schema->parameters.items[i].name);
  c.settable = c.parameters;
  for (size_t i = 0; i < row->bindings.count; i++)
    c.settable = with(&c, c.settable, row->bindings.items[i].name);
  c.names = c.settable;
  for (size_t i = 0; i < dg_row_dim_count(row); i++) {
    DG_PUSH(&check->arena, &c.dims, dg_row_dim(row, i)->name);
    if (i >= row->batch.count) c.names = with(&c, c.names, dg_row_dim(row, i)->name);
  }
  for (size_t i = 0; i < layers->count; i++) {
    if (!dg_equal(layers->maps[i]->at.file, row->table->path)) continue;
    DG_TRY(check_labels(layers->maps[i], error));
    note_layer(&c, layers->maps[i]);
  }
  note_unset(&c);
  dg_status status = check_calls(&c);
  dg_ids_free(&c.sound);
  return status;
}

dg_status dg_name_check_end(const dg_name_check *check, dg_error *error) {
  for (size_t i = 0; i < check->misfits.count; i++) {
    const dg_misfit *misfit = &check->misfits.items[i];
    if (dg_ids_get(&check->fits, key_of(misfit->node, NULL)) <= 0)
      return DG_FAIL(error, DG_BAD_INPUT, "%s", misfit->message);
  }
  return DG_OK;
}

void dg_name_check_free(dg_name_check *check) {
  dg_ids_free(&check->fits);
  dg_arena_free(&check->arena);
}
