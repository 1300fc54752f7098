/* Reads a schema as torch prints it, so that an op can be planned without its package. */
#include <string.h>

#include "base/text.h"
#include "opinfo/schemas.h"

static const char WORD[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
static const char SPACE[] = " \t\n";

typedef struct parser {
  const char *at;
  dg_arena *arena;
} parser;

static bool take(parser *p, const char *mark) {
  p->at += strspn(p->at, SPACE);
  if (!dg_starts_with(p->at, mark)) return false;
  p->at += strlen(mark);
  return true;
}

/* "" when there is none. */
static const char *take_word(parser *p) {
  p->at += strspn(p->at, SPACE);
  const char *start = p->at;
  p->at += strspn(p->at, WORD);
  return dg_arena_strndup(p->arena, start, (size_t)(p->at - start));
}

/* Up to the next comma or closing parenthesis that is outside quotes and brackets. */
static const char *take_default(parser *p) {
  const char *start = p->at + strspn(p->at, SPACE);
  char quote = 0;
  int depth = 0;
  for (p->at = start; *p->at && (quote || depth || !strchr(",)", *p->at)); p->at++) {
    if (quote && *p->at == '\\' && p->at[1]) {
      p->at++;
    } else if (quote ? *p->at == quote : strchr("\"'", *p->at) != NULL) {
      quote = (char)(quote ? 0 : *p->at);
    } else if (!quote) {
      depth += (*p->at == '[') - (*p->at == ']');
    }
  }
  return dg_arena_strndup(p->arena, start, (size_t)(p->at - start));
}

/* The alias marks and list lengths, which may follow any part of a type, are not kept in it. */
static bool take_type(parser *p, dg_parameter *parameter) {
  const char *type = take_word(p);
  if (!*type) return false;
  if (dg_equal(type, "SymInt")) type = "int";
  if (dg_equal(type, "SymBool")) type = "bool";
  while (*p->at && strchr("([?!", *p->at)) {
    const char mark = *p->at++;
    const size_t inside = mark == '(' ? strcspn(p->at, ")") : strspn(p->at, "0123456789");
    if (mark == '(' || mark == '!') {
      parameter->written |= mark == '!' || memchr(p->at, '!', inside);
      parameter->aliased = !parameter->written;
    } else {
      type = dg_arena_printf(p->arena, "%s%s", type, mark == '?' ? "?" : "[]");
    }
    if (mark != '(' && mark != '[') continue;
    p->at += inside;
    if (!take(p, mark == '(' ? ")" : "]")) return false;
  }
  parameter->type = type;
  return true;
}

static bool take_parameters(parser *p, dg_schema *schema) {
  bool keyword_only = false;
  if (!take(p, "(")) return false;
  if (take(p, ")")) return true;
  do {
    if (take(p, "*")) {
      keyword_only = true;
      continue;
    }
    dg_parameter parameter = {.keyword_only = keyword_only};
    if (!take_type(p, &parameter) || !*(parameter.name = take_word(p))) return false;
    if (take(p, "=") && !*(parameter.default_text = take_default(p))) return false;
    parameter.out = keyword_only && parameter.written;
    DG_PUSH(p->arena, &schema->parameters, parameter);
  } while (take(p, ","));
  return take(p, ")");
}

static bool take_results(parser *p, dg_schema *schema) {
  if (!take(p, "->")) return false;
  const bool several = take(p, "(");
  if (several && take(p, ")")) return true;
  do {
    dg_parameter result = {0};
    if (!take_type(p, &result)) return false;
    result.name = take_word(p);
    DG_PUSH(p->arena, &schema->results, result);
  } while (several && take(p, ","));
  return !several || take(p, ")");
}

static bool take_name(parser *p, dg_schema *schema) {
  const char *space = take_word(p);
  if (!*space || !take(p, "::")) return false;
  const char *function = take_word(p), *overload = take(p, ".") ? take_word(p) : NULL;
  if (!*function || dg_equal(overload, "")) return false;
  schema->name = schema->function = dg_arena_printf(p->arena, "%s::%s", space, function);
  if (overload) schema->name = dg_arena_printf(p->arena, "%s.%s", schema->function, overload);
  const bool in_place = dg_ends_with(function, "_") && !dg_ends_with(function, "__");
  schema->base = dg_arena_strndup(p->arena, schema->function, strlen(schema->function) - in_place);
  return true;
}

dg_status dg_schema_parse(const char *text, dg_location at, dg_arena *arena, dg_schema *schema,
                          dg_error *error) {
  parser p = {text, arena};
  *schema = (dg_schema){.text = text, .at = at};
  if (!take_name(&p, schema)) {
    return DG_FAIL_AT(error, at,
                      "expected a schema with its namespace, such as "
                      "\"acme::scale(Tensor x, float by=2.) -> Tensor\"");
  }
  if (take_parameters(&p, schema) && take_results(&p, schema) && !p.at[strspn(p.at, SPACE)])
    return DG_OK;
  if (!*p.at) {
    return DG_FAIL_AT(error, at, "the schema of %s is cut short; within [ ] it needs quotes",
                      schema->name);
  }
  return DG_FAIL_AT(error, at, "cannot read the schema of %s from '%.40s' on", schema->name, p.at);
}
