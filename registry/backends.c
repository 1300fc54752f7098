#include "registry/backends.h"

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
  backend->options = dg_yaml_as_json(options, reading->arena);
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
