#include "registry/layers.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"

typedef struct source {
  const char *path;     /* as the user wrote it, for messages */
  const char *absolute; /* to tell when two are the same */
  const char *origin;   /* where a path came from, unless from the command line */
  size_t layer;
} source;
typedef DG_LIST_OF(source) sources;

/* A pipe has no real path; a missing file is reported when it is read. */
static source make_source(dg_arena *arena, const char *path, const char *origin, size_t layer) {
  char absolute[PATH_MAX];
  return (source){dg_arena_strdup(arena, path),
                  dg_arena_strdup(arena, realpath(path, absolute) ? absolute : path), origin,
                  layer};
}

static void add_variable(dg_arena *arena, const char *name, const char *origin, sources *layers) {
  for (const char *rest = getenv(name); rest && *rest; rest += strspn(rest, ":")) {
    size_t length = strcspn(rest, ":");
    if (length > 0) {
      const char *path = dg_arena_strndup(arena, rest, length);
      DG_PUSH(arena, layers, make_source(arena, path, origin, layers->count));
    }
    rest += length;
  }
}

static bool comes_again(const sources *all, size_t index) {
  for (size_t i = index + 1; i < all->count; i++) {
    if (dg_equal(all->items[i].absolute, all->items[index].absolute)) return true;
  }
  return false;
}

static dg_status list_files(const source *layer, dg_arena *arena, sources *files, dg_error *error) {
  if (!dg_is_folder(layer->path)) {
    DG_PUSH(arena, files, *layer);
    return DG_OK;
  }
  dg_strings paths = {0};
  DG_TRY(dg_folder_list(layer->path, "*.y*ml", arena, &paths, error));
  size_t before = files->count;
  for (size_t i = 0; i < paths.count; i++) {
    const char *path = paths.items[i];
    if (!dg_ends_with(path, ".yaml") && !dg_ends_with(path, ".yml")) continue;
    DG_PUSH(arena, files, make_source(arena, path, layer->origin, layer->layer));
  }
  if (files->count > before) return DG_OK;
  return DG_FAIL(error, DG_BAD_INPUT, "%s: the folder holds no .yaml or .yml file", layer->path);
}

static dg_status check_file(const dg_yaml *root, dg_error *error) {
  static const char *const keys[] = {"version", "devices", "dtypes", "capabilities",
                                     "dtype_groups"};
  const dg_yaml *version = dg_yaml_get(root, "version");
  double number = 1;
  if (version) DG_TRY(dg_yaml_number(version, &number, error));
  if (version && number != 1) {
    return DG_FAIL_AT(error, version->at, "registry version %g; this devgauge reads version 1",
                      number);
  }
  for (size_t i = 0; root->kind == DG_YAML_MAP && i < root->count; i++) {
    const dg_yaml *key = root->keys[i];
    bool named = !dg_equal(key->text, "devices") && dg_yaml_get(root->items[i], "device_type");
    if (named || dg_equal(key->text, "device_type")) {
      return DG_FAIL_AT(error, key->at,
                        "a profile goes under 'devices' and its name, as in "
                        "devices: {NAME: {device_type: ...}}");
    }
  }
  return dg_yaml_check_keys(root, keys, DG_COUNT(keys), error);
}

static dg_status read_file(const source *file, dg_arena *arena, dg_layers *layers,
                           dg_error *error) {
  const dg_yaml *root = NULL;
  dg_status status = dg_yaml_load(file->path, arena, &root, error);
  if (status != DG_OK && file->origin) {
    const char *cause = dg_arena_strdup(arena, error->message);
    dg_error_set(error, "%s (a registry from %s)", cause, file->origin);
  }
  if (status != DG_OK || root->kind == DG_YAML_NULL) return status;
  DG_TRY(check_file(root, error));
  DG_PUSH(arena, &layers->files, (dg_registry_file){root, file->layer});
  return DG_OK;
}

dg_status dg_layers_read(const dg_strings *given, dg_arena *arena, dg_layers *layers,
                         dg_error *error) {
  sources all = {0};
  const char *shipped = dg_arena_printf(arena, "%s/registry", dg_data_folder());
  DG_PUSH(arena, &all, make_source(arena, shipped, "devgauge's own installation", 0));
  add_variable(arena, "DEVGAUGE_INSTALLED_REGISTRY", "an installed package's entry point", &all);
  size_t first_given = all.count;
  add_variable(arena, "DEVGAUGE_REGISTRY", "DEVGAUGE_REGISTRY", &all);
  for (size_t i = 0; given && i < given->count; i++) {
    DG_PUSH(arena, &all, make_source(arena, given->items[i], NULL, all.count));
  }

  sources files = {0};
  for (size_t i = 0; i < all.count; i++) {
    if (i > 0 && !comes_again(&all, i)) DG_PUSH(arena, &layers->paths, all.items[i].absolute);
    if (i < first_given) layers->installed = layers->paths.count;
    DG_TRY(list_files(&all.items[i], arena, &files, error));
  }
  for (size_t i = 0; i < files.count; i++) {
    if (!comes_again(&files, i)) DG_TRY(read_file(&files.items[i], arena, layers, error));
  }
  return DG_OK;
}
