/* The expressions in which the op table writes arguments. docs/op-table.md gives the syntax. */
#ifndef DG_OPINFO_EXPR_H
#define DG_OPINFO_EXPR_H

#include "base/text.h"
#include "base/yaml.h"
#include "bridge/bridge.h"

typedef enum dg_expr_kind {
  DG_EXPR_CONSTANT,
  DG_EXPR_NAME,
  DG_EXPR_LIST,
  DG_EXPR_SPREAD, /* `*list`, inside a list; `...` is `*batch` */
  DG_EXPR_CALL,
  DG_EXPR_OPERATOR,  /* two items; unary minus is a product with -1 */
  DG_EXPR_SUBSCRIPT, /* a list and an index */
} dg_expr_kind;

typedef struct dg_expr {
  dg_expr_kind kind;
  const char *name;    /* of a name, a function or an operator */
  const char *keyword; /* when it is an argument passed by keyword */
  dg_value constant;
  DG_LIST_OF(const struct dg_expr *) items;
  int ordinal;    /* tells a call from the others in its expression, so each draws its own values */
  dg_location at; /* of a whole expression; its parts have none */
} dg_expr;

DG_MUST_CHECK dg_status dg_expr_parse(const char *text, dg_location at, dg_arena *arena,
                                      const dg_expr **expr, dg_error *error);
/* Adds the node as expression text, with no spaces between a list's items. */
DG_MUST_CHECK dg_status dg_expr_spell(const dg_yaml *node, dg_text *text, dg_error *error);
/* The call's positional argument at `position` or the one named `keyword`; NULL if it has neither.
 */
const dg_expr *dg_expr_argument(const dg_expr *call, size_t position, const char *keyword);

#endif
