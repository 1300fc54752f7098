#include "opinfo/expr.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/locale/c_locale.h"

enum { MAX_NESTING = 40 };

typedef struct parser {
  const char *next;
  dg_arena *arena;
  const char *problem; /* the first one; `next` then stays where it was found */
  int depth, calls;
} parser;

/* Loosest first. Within a level, a longer operator comes before its prefix. */
static const char *const OPERATORS[][7] = {
    {"==", "!=", "<=", ">=", "<", ">"},
    {"+", "-"},
    {"*", "//", "/", "%", "@"},
};

static dg_expr *parse_level(parser *p, size_t level);

static dg_expr *node(parser *p, dg_expr_kind kind, const char *name) {
  dg_expr *expr = DG_NEW(p->arena, dg_expr, 1);
  expr->kind = kind;
  expr->name = name;
  return expr;
}

static dg_expr *constant(parser *p, dg_value value) {
  dg_expr *expr = node(p, DG_EXPR_CONSTANT, NULL);
  expr->constant = value;
  return expr;
}

static dg_expr *pair(parser *p, dg_expr_kind kind, const char *name, dg_expr *a, dg_expr *b) {
  dg_expr *expr = node(p, kind, name);
  DG_PUSH(p->arena, &expr->items, a);
  if (b) DG_PUSH(p->arena, &expr->items, b);
  return expr;
}

static dg_expr *fail(parser *p, const char *problem) {
  if (!p->problem) p->problem = problem;
  return constant(p, (dg_value){.kind = DG_VALUE_NONE});
}

static bool take(parser *p, const char *token) {
  if (p->problem) return false;
  while (isspace_l((unsigned char)*p->next, dg_c_locale())) p->next++;
  if (!dg_starts_with(p->next, token)) return false;
  p->next += strlen(token);
  return true;
}

static size_t name_length(const char *text) {
  if (!isalpha_l((unsigned char)*text, dg_c_locale()) && *text != '_') return 0;
  size_t length = 1;
  while (isalnum_l((unsigned char)text[length], dg_c_locale()) || text[length] == '_' ||
         text[length] == '.')
    length++;
  return length;
}

static dg_expr *parse_item(parser *p) {
  if (take(p, "...")) return pair(p, DG_EXPR_SPREAD, NULL, node(p, DG_EXPR_NAME, "batch"), NULL);
  if (take(p, "*")) return pair(p, DG_EXPR_SPREAD, NULL, parse_level(p, 0), NULL);
  size_t length = name_length(p->next);
  const char *keyword = NULL;
  if (length && p->next[length] == '=' && p->next[length + 1] != '=') {
    keyword = dg_arena_strndup(p->arena, p->next, length);
    p->next += length + 1;
  }
  dg_expr *item = parse_level(p, 0);
  item->keyword = keyword;
  return item;
}

static dg_expr *parse_items(parser *p, dg_expr *into, const char *closing) {
  if (take(p, closing)) return into;
  do {
    dg_expr *item = parse_item(p);
    DG_PUSH(p->arena, &into->items, item);
  } while (take(p, ","));
  return take(p, closing) ? into : fail(p, "expected a comma or a closing bracket");
}

static dg_expr *parse_number(parser *p) {
  char *integer_end = NULL, *end = NULL;
  int64_t integer = strtoll(p->next, &integer_end, 10);
  double number = strtod_l(p->next, &end, dg_c_locale());
  if (end == p->next) return fail(p, "expected a value");
  p->next = end;
  if (*end == 'j') {
    p->next++;
    return constant(p, (dg_value){.kind = DG_VALUE_COMPLEX, .number = {0, number}});
  }
  if (end == integer_end) return constant(p, (dg_value){.kind = DG_VALUE_INT, .integer = integer});
  return constant(p, (dg_value){.kind = DG_VALUE_FLOAT, .number = {number, 0}});
}

static dg_expr *parse_name(parser *p, size_t length) {
  static const struct {
    const char *name;
    dg_value value;
  } WORDS[] = {
      {"None", {.kind = DG_VALUE_NONE}},
      {"True", {.kind = DG_VALUE_BOOL, .integer = 1}},
      {"False", {.kind = DG_VALUE_BOOL}},
      {"true", {.kind = DG_VALUE_BOOL, .integer = 1}},
      {"false", {.kind = DG_VALUE_BOOL}},
      {"inf", {.kind = DG_VALUE_FLOAT, .number = {INFINITY, 0}}},
      {"nan", {.kind = DG_VALUE_FLOAT, .number = {NAN, 0}}},
  };
  const char *name = dg_arena_strndup(p->arena, p->next, length);
  p->next += length;
  if (take(p, "(")) {
    dg_expr *call = node(p, DG_EXPR_CALL, name);
    call->ordinal = p->calls++;
    return parse_items(p, call, ")");
  }
  for (size_t i = 0; i < DG_COUNT(WORDS); i++) {
    if (dg_equal(name, WORDS[i].name)) return constant(p, WORDS[i].value);
  }
  return node(p, DG_EXPR_NAME, name);
}

static dg_expr *parse_atom(parser *p) {
  if (take(p, "[")) return parse_items(p, node(p, DG_EXPR_LIST, NULL), "]");
  if (take(p, "(")) {
    dg_expr *inner = parse_level(p, 0);
    return take(p, ")") ? inner : fail(p, "expected a closing bracket");
  }
  if (take(p, "'") || take(p, "\"")) {
    const char *end = strchr(p->next, p->next[-1]);
    if (!end) return fail(p, "a string does not end");
    const char *string = dg_arena_strndup(p->arena, p->next, (size_t)(end - p->next));
    p->next = end + 1;
    return constant(p, (dg_value){.kind = DG_VALUE_STRING, .string = string});
  }
  if (p->problem) return fail(p, NULL);
  size_t length = name_length(p->next);
  return length ? parse_name(p, length) : parse_number(p);
}

static dg_expr *parse_operand(parser *p) {
  bool negative = take(p, "-");
  dg_expr *expr = parse_atom(p);
  while (take(p, "[")) {
    expr = pair(p, DG_EXPR_SUBSCRIPT, NULL, expr, parse_level(p, 0));
    if (!take(p, "]")) return fail(p, "expected a closing bracket");
  }
  if (!negative) return expr;
  dg_expr *minus_one = constant(p, (dg_value){.kind = DG_VALUE_INT, .integer = -1});
  return pair(p, DG_EXPR_OPERATOR, "*", expr, minus_one);
}

static const char *take_operator(parser *p, size_t level) {
  for (const char *const *name = OPERATORS[level]; *name; name++) {
    if (take(p, *name)) return *name;
  }
  return NULL;
}

static dg_expr *parse_level(parser *p, size_t level) {
  if (level == DG_COUNT(OPERATORS)) return parse_operand(p);
  if (level == 0 && ++p->depth > MAX_NESTING) return fail(p, "nested too deeply");
  dg_expr *left = parse_level(p, level + 1);
  for (const char *name = NULL; (name = take_operator(p, level));) {
    left = pair(p, DG_EXPR_OPERATOR, name, left, parse_level(p, level + 1));
  }
  if (level == 0) p->depth--;
  return left;
}

dg_status dg_expr_parse(const char *text, dg_location at, dg_arena *arena, const dg_expr **expr,
                        dg_error *error) {
  parser p = {.next = text, .arena = arena};
  dg_expr *whole = parse_level(&p, 0);
  whole->at = at;
  *expr = whole;
  if (take(&p, "") && *p.next) p.problem = "expected an operator";
  if (!p.problem) return DG_OK;
  return DG_FAIL_AT(error, at, "%s at character %d of \"%s\"", p.problem, (int)(p.next - text) + 1,
                    text);
}

dg_status dg_expr_spell(const dg_yaml *node, dg_text *text, dg_error *error) {
  if (node->kind == DG_YAML_SCALAR) {
    dg_text_add(text, node->text);
    return DG_OK;
  }
  if (node->kind != DG_YAML_LIST) return DG_FAIL_AT(error, node->at, "expected an expression");
  dg_text_add(text, "[");
  for (size_t i = 0; i < node->count; i++) {
    if (i) dg_text_add(text, ",");
    DG_TRY(dg_expr_spell(node->items[i], text, error));
  }
  dg_text_add(text, "]");
  return DG_OK;
}

const dg_expr *dg_expr_argument(const dg_expr *call, size_t position, const char *keyword) {
  for (size_t i = 0; i < call->items.count; i++) {
    const dg_expr *item = call->items.items[i];
    if (item->keyword ? dg_equal(item->keyword, keyword) : i == position) return item;
  }
  return NULL;
}
