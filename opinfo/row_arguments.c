/* A row's arguments, and the options and mistakes that replace them. */
#include <string.h>

#include "opinfo/row.h"

typedef struct reader {
  const dg_row_layers *layers;
  dg_arena *arena;
  dg_row *row;
  dg_error *error;
} reader;

static dg_status spell(const reader *r, const dg_yaml *node, const char **spelling) {
  dg_text text = {0};
  dg_status status = dg_expr_spell(node, &text, r->error);
  *spelling = dg_arena_strdup(r->arena, dg_text_string(&text));
  dg_text_free(&text);
  return status;
}

static dg_status bind_text(const reader *r, const char *name, const char *text, dg_location at,
                           dg_bindings *bindings) {
  const dg_schema *schema = r->row->schema;
  int index = dg_parameter_index(schema, name);
  const char *type = index < 0 ? "" : schema->parameters.items[index].type;
  /* A list given for one tensor is its shape. */
  if (text[0] == '[' && (dg_equal(type, "Tensor") || dg_equal(type, "Tensor?"))) {
    text = dg_arena_printf(r->arena, "values(%s)", text);
  }
  dg_binding binding = {.name = name};
  DG_TRY(dg_expr_parse(text, at, r->arena, &binding.expr, r->error));
  DG_PUSH(r->arena, bindings, binding);
  return DG_OK;
}

static dg_status bind(const reader *r, const char *name, const dg_yaml *node,
                      dg_bindings *bindings) {
  const char *text = NULL;
  DG_TRY(spell(r, node, &text));
  return bind_text(r, name, text, node->at, bindings);
}

/* The entry of the map `key`, as the nearest layer that has it gives it. */
static const dg_yaml *entry(const reader *r, const char *key, const char *name) {
  for (size_t i = 0; i < r->layers->count; i++) {
    const dg_yaml *node = dg_yaml_get(dg_yaml_get(r->layers->maps[i], key), name);
    if (node) return node;
  }
  return NULL;
}

typedef dg_status (*entry_reader)(const reader *r, const char *name, const dg_yaml *node);

/* Visits the map `key` as the layers merge it: the nearest wins, and null removes. */
static dg_status each_entry(const reader *r, const char *key, entry_reader read) {
  for (size_t i = r->layers->count; i-- > 0;) {
    const dg_yaml *map = dg_yaml_get(r->layers->maps[i], key);
    if (map && map->kind != DG_YAML_MAP) return DG_FAIL_AT(r->error, map->at, "expected a map");
    for (size_t j = 0; map && j < map->count; j++) {
      const char *name = map->keys[j]->text;
      if (map->items[j]->kind == DG_YAML_NULL || entry(r, key, name) != map->items[j]) continue;
      DG_TRY(read(r, name, map->items[j]));
    }
  }
  return DG_OK;
}

static dg_status read_let(const reader *r, const char *name, const dg_yaml *node) {
  return bind(r, name, node, &r->row->bindings);
}

static bool is_factory(const dg_schema *schema) {
  for (size_t i = 0; i < schema->parameters.count; i++) {
    if (dg_parameter_takes_tensors(&schema->parameters.items[i])) return false;
  }
  return true;
}

/* What a parameter that the row does not mention gets, or NULL for the schema's default. */
static const char *implied(const dg_row *row, const dg_parameter *parameter) {
  for (size_t i = 0; i < row->dims.count; i++) {
    if (dg_equal(row->dims.items[i].name, parameter->name)) return parameter->name;
  }
  if (is_factory(row->schema)) {
    if (dg_starts_with(parameter->type, "Device")) return "tested_device";
    if (dg_starts_with(parameter->type, "ScalarType")) return "T";
  }
  return !parameter->default_text && dg_ends_with(parameter->type, "?") ? "None" : NULL;
}

static dg_status read_argument(const reader *r, const dg_parameter *parameter) {
  dg_row *row = r->row;
  const dg_yaml *node = entry(r, "args", parameter->name);
  if (!node && !parameter->default_text) node = entry(r, "args", parameter->type);
  if (node && node->kind != DG_YAML_NULL) return bind(r, parameter->name, node, &row->bindings);
  const char *text = implied(row, parameter);
  return text ? bind_text(r, parameter->name, text, row->at, &row->bindings) : DG_OK;
}

/* Families serve overloads with different parameters, so a choice may not apply. */
static bool can_bind(const dg_row *row, const char *name) {
  return dg_parameter_index(row->schema, name) >= 0 || dg_binding_find(&row->bindings, name);
}

/* A named choice applies when the first name that it sets does. */
static dg_status read_named(const reader *r, const char *name, const dg_yaml *map,
                            dg_choices *choices) {
  if (map->kind != DG_YAML_MAP) return DG_FAIL_AT(r->error, map->at, "expected a map of arguments");
  if (map->count && !can_bind(r->row, map->keys[0]->text)) return DG_OK;
  dg_choice choice = {.name = name};
  for (size_t i = 0; i < map->count; i++) {
    DG_TRY(bind(r, map->keys[i]->text, map->items[i], &choice.bindings));
  }
  DG_PUSH(r->arena, choices, choice);
  return DG_OK;
}

/* A word of a case id has no comma, slash, quote, space or glob character. */
static const char *option_word(dg_arena *arena, const char *name, const char *text) {
  char *word = dg_arena_printf(arena, "%s=%s", name, text), *end = word;
  for (const char *c = word; *c; c++) {
    if (!strchr(" '\"", *c)) *end++ = strchr(",/*?", *c) ? (char)':' : *c;
  }
  *end = '\0';
  return word;
}

static dg_status add_option(const reader *r, const char *name, const char *text, dg_location at) {
  dg_choice choice = {.name = option_word(r->arena, name, text)};
  DG_TRY(bind_text(r, name, text, at, &choice.bindings));
  DG_PUSH(r->arena, &r->row->options, choice);
  return DG_OK;
}

static dg_status read_option(const reader *r, const char *name, const dg_yaml *node) {
  if (node->kind != DG_YAML_LIST) return read_named(r, name, node, &r->row->options);
  for (size_t i = 0; i < node->count && can_bind(r->row, name); i++) {
    const char *text = NULL;
    DG_TRY(spell(r, node->items[i], &text));
    DG_TRY(add_option(r, name, text, node->at));
  }
  return DG_OK;
}

static dg_status read_error(const reader *r, const char *name, const dg_yaml *node) {
  return read_named(r, dg_arena_printf(r->arena, "error=%s", name), node, &r->row->errors);
}

static dg_status flip_switch(const reader *r, const dg_parameter *parameter) {
  if (!dg_equal(parameter->type, "bool") || entry(r, "options", parameter->name)) return DG_OK;
  const dg_expr *bound = dg_binding_find(&r->row->bindings, parameter->name);
  if (bound && bound->kind != DG_EXPR_CONSTANT) return DG_OK;
  bool on = bound ? bound->constant.integer : dg_equal(parameter->default_text, "True");
  return add_option(r, parameter->name, on ? "false" : "true", r->row->at);
}

static dg_status add_bad_dim(const reader *r) {
  const dg_schema *schema = r->row->schema;
  int index = dg_parameter_index(schema, "dim");
  if (index < 0 || entry(r, "errors", "dim")) return DG_OK;
  const char *text = strchr(schema->parameters.items[index].type, '[') ? "[17]" : "17";
  dg_choice choice = {.name = "error=dim"};
  DG_TRY(bind_text(r, "dim", text, r->row->at, &choice.bindings));
  DG_PUSH(r->arena, &r->row->errors, choice);
  return DG_OK;
}

dg_status dg_row_read_arguments(const dg_row_layers *layers, dg_arena *arena, dg_row *row,
                                dg_error *error) {
  const reader r = {layers, arena, row, error};
  const dg_schema *schema = row->schema;
  DG_TRY(each_entry(&r, "let", read_let));
  for (size_t i = 0; i < schema->parameters.count; i++) {
    DG_TRY(read_argument(&r, &schema->parameters.items[i]));
    DG_TRY(flip_switch(&r, &schema->parameters.items[i]));
  }
  DG_TRY(each_entry(&r, "options", read_option));
  DG_TRY(each_entry(&r, "errors", read_error));
  return add_bad_dim(&r);
}

dg_status dg_row_read_workload_options(const dg_yaml *map, dg_arena *arena, dg_row *row,
                                       dg_error *error) {
  const reader r = {NULL, arena, row, error};
  if (map->kind != DG_YAML_MAP) return DG_FAIL_AT(error, map->at, "expected a map");
  for (size_t i = 0; i < map->count; i++) {
    const char *name = map->keys[i]->text;
    if (dg_choice_find(&row->options, name) || dg_choice_find(&row->workload_options, name))
      return DG_FAIL_AT(error, map->keys[i]->at, "%s already has the option %s", row->schema->name,
                        name);
    DG_TRY(read_named(&r, name, map->items[i], &row->workload_options));
  }
  return DG_OK;
}
