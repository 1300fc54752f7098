#include "registry/backends.h"

#include <stdlib.h>
#include <strings.h>

#include "base/text.h"

enum { MOST_BACKENDS = 256 };

void dg_backends_put(dg_backends *backends, dg_backend backend, dg_arena *arena) {
  for (size_t i = 0; i < backends->count; i++) {
    if (!dg_equal(backends->items[i].name, backend.name)) continue;
    backends->items[i] = backend;
    return;
  }
  DG_PUSH(arena, backends, backend);
}

void dg_backends_remove(dg_backends *backends, const char *name) {
  size_t kept = 0;
  for (size_t i = 0; i < backends->count; i++) {
    if (!dg_equal(backends->items[i].name, name)) backends->items[kept++] = backends->items[i];
  }
  backends->count = kept;
}

static json_t *scalar_json(const dg_yaml *node) {
  if (node->quoted) return json_string(node->text);
  if (strcasecmp(node->text, "true") == 0) return json_true();
  if (strcasecmp(node->text, "false") == 0) return json_false();
  json_t *number = json_loads(node->text, JSON_DECODE_ANY, NULL);
  return number ? number : json_string(node->text);
}

/* NOLINTNEXTLINE(misc-no-recursion): the reader limits the depth */
static json_t *node_json(const dg_yaml *node) {
  if (node->kind == DG_YAML_NULL) return json_null();
  if (node->kind == DG_YAML_SCALAR) return scalar_json(node);
  json_t *all = node->kind == DG_YAML_MAP ? json_object() : json_array();
  for (size_t i = 0; i < node->count; i++) {
    if (node->kind == DG_YAML_MAP) {
      json_object_set_new(all, node->keys[i]->text, node_json(node->items[i]));
    } else {
      json_array_append_new(all, node_json(node->items[i]));
    }
  }
  return all;
}

static dg_status read_backend(const dg_reading *reading, const dg_yaml *item, dg_backend *backend) {
  static const char *const keys[] = {"name", "options"};
  const dg_yaml *name = item;
  if (item->kind == DG_YAML_MAP) {
    DG_TRY(dg_yaml_check_keys(item, keys, DG_COUNT(keys), reading->error));
    name = dg_yaml_get(item, "name");
    if (!name) return DG_FAIL_AT(reading->error, item->at, "a backend needs a 'name'");
  }
  DG_TRY(dg_read_name(reading, name, ".-:+", "a backend's name", &backend->name));

  const dg_yaml *options = dg_yaml_get(item, "options");
  DG_TRY(dg_expect_map(options, reading->error));
  if (!dg_is_given(options)) return DG_OK;
  json_t *json = node_json(options);
  char *text = json_dumps(json, JSON_COMPACT | JSON_SORT_KEYS);
  json_decref(json);
  if (!text) return DG_FAIL_AT(reading->error, options->at, "these options are not valid JSON");
  backend->options = dg_arena_strdup(reading->arena, text);
  free(text);
  return DG_OK;
}

dg_status dg_read_backends(const dg_reading *reading, const dg_yaml *list, dg_backends *backends) {
  *backends = (dg_backends){0};
  if (dg_yaml_length(list) > MOST_BACKENDS) {
    return DG_FAIL_AT(reading->error, list->at, "more than %d backends", MOST_BACKENDS);
  }
  for (size_t i = 0; i < dg_yaml_length(list); i++) {
    const dg_yaml *item = dg_yaml_item(list, i);
    dg_backend backend = {0};
    DG_TRY(read_backend(reading, item, &backend));
    dg_backends_put(backends, backend, reading->arena);
    if (backends->count == i) {
      return DG_FAIL_AT(reading->error, item->at, "the backend '%s' is listed twice", backend.name);
    }
  }
  return DG_OK;
}
