/* A YAML tree as JSON, for Python to read. */
#include <jansson.h>
#include <stdlib.h>
#include <strings.h>

#include "base/locale/c_locale.h"
#include "base/yaml.h"

static json_t *scalar_json(const dg_yaml *node) {
  if (node->quoted) return json_string_nocheck(node->text);
  if (strcasecmp_l(node->text, "true", dg_c_locale()) == 0) return json_true();
  if (strcasecmp_l(node->text, "false", dg_c_locale()) == 0) return json_false();
  json_t *number = json_loads(node->text, JSON_DECODE_ANY, NULL);
  return number ? number : json_string_nocheck(node->text);
}

/* Recursive, as deep as the reader allows. */
static json_t *node_json(const dg_yaml *node) {
  if (node->kind == DG_YAML_NULL) return json_null();
  if (node->kind == DG_YAML_SCALAR) return scalar_json(node);
  json_t *all = node->kind == DG_YAML_MAP ? json_object() : json_array();
  for (size_t i = 0; i < node->count; i++) {
    if (node->kind == DG_YAML_MAP) {
      json_object_set_new_nocheck(all, node->keys[i]->text, node_json(node->items[i]));
    } else {
      json_array_append_new(all, node_json(node->items[i]));
    }
  }
  return all;
}

const char *dg_yaml_as_json(const dg_yaml *node, dg_arena *arena) {
  json_t *json = node_json(node);
  char *text = json_dumps(json, JSON_COMPACT | JSON_SORT_KEYS | JSON_ENCODE_ANY);
  const char *kept = dg_arena_strdup(arena, text ? text : "null");
  free(text);
  json_decref(json);
  return kept;
}
