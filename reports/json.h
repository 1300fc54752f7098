/* JSON as other tools write it, read into text that is safe to print. */
#ifndef DG_REPORTS_JSON_H
#define DG_REPORTS_JSON_H

#include <jansson.h>

#include "base/text.h"

/* As json_loadb, but bad UTF-8 and lone surrogates in strings are spelled out, not refused. */
json_t *dg_json_load(const char *bytes, size_t length, json_error_t *error);
/* A string's value in `arena`, as dg_text_add_clean gives it; NULL for any other node. */
const char *dg_json_text(const json_t *node, dg_arena *arena);
/* A new string of any bytes, or null for NULL. */
json_t *dg_json_string(const char *string);

#endif
