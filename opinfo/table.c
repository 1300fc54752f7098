#include "opinfo/table.h"

#include <string.h>

#include "base/file.h"
#include "opinfo/row_names.h"
#include "opinfo/user_table.h"
#include "opinfo/workload.h"
#include "registry/torch_range.h"

typedef struct loader {
  const dg_registry *registry;
  const dg_schemas *schemas;
  dg_table *table;
  dg_map families;
  const dg_user_table *user; /* the table being read, or NULL for the shipped one */
  dg_map user_families;      /* its own, which hide shipped ones from its rows */
  dg_strings family_names;
  dg_name_check names;
  bool complete_torch; /* the table says that this torch has all its ops */
  dg_error *error;
} loader;

static bool is_tensor_option(const dg_parameter *parameter) {
  static const char *const NAMES[] = {"dtype", "layout", "device", "pin_memory"};
  for (size_t i = 0; i < DG_COUNT(NAMES); i++) {
    if (dg_equal(parameter->name, NAMES[i])) return true;
  }
  return false;
}

/* A factory's out= form takes its dtype and device from `out`, and so lacks those parameters. */
static bool takes_same_arguments(const dg_schema *own, const dg_schema *form) {
  bool is_factory = dg_parameter_index(own, "pin_memory") >= 0;
  size_t next = 0;
  for (size_t i = 0; i < own->parameters.count; i++) {
    const dg_parameter *parameter = &own->parameters.items[i];
    if (is_factory && is_tensor_option(parameter)) continue;
    if (next == form->parameters.count) return false;
    const dg_parameter *other = &form->parameters.items[next++];
    if (other->out || !dg_equal(other->type, parameter->type)) return false;
    if (next > 1 && other->written != parameter->written) return false;
  }
  return next == form->parameters.count || form->parameters.items[next].out;
}

static bool has_out(const dg_schema *schema) {
  return schema->parameters.count && schema->parameters.items[schema->parameters.count - 1].out;
}

static void find_forms(const dg_schemas *schemas, dg_row *row) {
  const dg_schema *own = row->schema;
  row->forms[DG_FORM_OWN] = own;
  if (!dg_equal(own->function, own->base) || has_out(own) || dg_row_is_view(row)) return;
  size_t count = 0;
  const dg_schema *siblings = dg_schemas_of(schemas, own->base, &count);
  for (const dg_schema *form = siblings; form < siblings + count; form++) {
    if (form == own || !takes_same_arguments(own, form)) continue;
    bool in_place = !dg_equal(form->function, form->base);
    if (form->generated && (in_place || row->read_with || row->forms[DG_FORM_OUT])) continue;
    if (in_place && row->in_place_dtypes) row->forms[DG_FORM_IN_PLACE] = form;
    if (!in_place && has_out(form)) row->forms[DG_FORM_OUT] = form;
  }
}

static dg_status index_row(loader *l, const dg_row *row) {
  dg_table *table = l->table;
  DG_PUSH(&table->arena, &table->rows, row);
  for (int kind = 0; kind < DG_FORM_COUNT; kind++) {
    if (!row->forms[kind]) continue;
    const char *name = row->forms[kind]->name;
    dg_rows *rows = dg_map_get(&table->by_form, name);
    if (rows && !row->variant) {
      dg_location first = rows->items[0]->at;
      return DG_FAIL_AT(l->error, row->at, "%s already has a row, at %s:%d", name, first.file,
                        first.line);
    }
    if (!rows) rows = DG_NEW(&table->arena, dg_rows, 1);
    dg_map_put(&table->by_form, name, rows);
    DG_PUSH(&table->arena, rows, row);
  }
  return DG_OK;
}

static dg_status find_family(const loader *l, const dg_yaml *node, const dg_yaml **family) {
  const char *name = NULL;
  DG_TRY(dg_yaml_string(node, &name, l->error));
  const bool is_users = l->user && dg_equal(node->at.file, l->user->path);
  *family = is_users ? dg_map_get(&l->user_families, name) : NULL;
  if (!*family) *family = dg_map_get(&l->families, name);
  if (*family) return DG_OK;
  return DG_FAIL_UNKNOWN(l->error, node->at, "family", name, l->family_names.items,
                         l->family_names.count);
}

/* Appends `map` and the families that it names. */
static dg_status add_layers(loader *l, const dg_yaml *map, dg_row_layers *layers) {
  while (map) {
    if (layers->count == DG_COUNT(layers->maps)) {
      return DG_FAIL_AT(l->error, map->at, "too many families, or a cycle of them");
    }
    layers->maps[layers->count++] = map;
    const dg_yaml *family = dg_yaml_get(map, "family");
    if (!family) break;
    DG_TRY(find_family(l, family, &map));
  }
  return DG_OK;
}

static dg_status add_row(loader *l, const dg_row_layers *layers, dg_row start) {
  dg_row *row = DG_NEW(&l->table->arena, dg_row, 1);
  *row = start;
  row->table = l->user;
  DG_TRY(dg_row_read(layers, l->registry, &l->table->arena, row, l->error));
  find_forms(l->schemas, row);
  if (l->user) DG_TRY(dg_name_check_row(&l->names, row, layers, l->schemas, l->error));
  return index_row(l, row);
}

/* Clears `*within` when there is a range, and this torch is outside it. */
static dg_status read_torch_range(const loader *l, const dg_yaml *node, bool *within) {
  if (!node) return DG_OK;
  if (node->kind != DG_YAML_SCALAR || !dg_torch_range_is_valid(node->text))
    return dg_yaml_expected(node, "torch versions, such as \">=2.14, <2.15\"", l->error);
  *within &= dg_torch_range_holds(node->text, l->schemas->torch_version);
  return DG_OK;
}

static dg_status unknown_overload(const loader *l, const char *name, dg_location at) {
  const bool is_aten = !strstr(name, "::");
  dg_strings names = {0};
  for (size_t i = 0; i < l->schemas->all.count; i++) {
    const dg_schema *schema = &l->schemas->all.items[i];
    if (is_aten || schema->text) DG_PUSH(&l->table->arena, &names, schema->name);
  }
  dg_error_unknown(l->error, at, "op", name, names.items, names.count);
  if (is_aten) return DG_BAD_INPUT;
  const char *cause = dg_arena_strdup(&l->table->arena, l->error->message);
  return DG_FAIL(l->error, DG_BAD_INPUT, "%s (an op outside ATen needs a line in `schemas`)",
                 cause);
}

static dg_status add_overload(loader *l, const dg_row_layers *layers, const char *name,
                              dg_location at, bool leads) {
  const dg_schema *schema = dg_schemas_find(l->schemas, name);
  const dg_yaml *range = dg_row_setting(layers, "torch");
  bool promised = range || l->complete_torch;
  DG_TRY(read_torch_range(l, range, &promised));
  if (!schema) return promised || strstr(name, "::") ? unknown_overload(l, name, at) : DG_OK;
  if (l->user && l->user->may_overlap && dg_map_get(&l->table->by_form, name)) return DG_OK;
  bool fits = true;
  DG_TRY(read_torch_range(l, dg_row_setting(layers, "only_torch"), &fits));
  if (!fits) return DG_OK;
  DG_TRY(add_row(l, layers, (dg_row){.schema = schema, .leads = leads}));
  const dg_yaml *variants = dg_row_setting(layers, "variants");
  if (variants && variants->kind != DG_YAML_MAP)
    return DG_FAIL_AT(l->error, variants->at, "expected a map");
  for (size_t i = 0; variants && i < variants->count; i++) {
    dg_row_layers deeper = {0};
    fits = true;
    DG_TRY(add_layers(l, variants->items[i], &deeper));
    DG_TRY(add_layers(l, layers->maps[0], &deeper));
    DG_TRY(read_torch_range(l, dg_row_setting(&deeper, "only_torch"), &fits));
    if (!fits) continue;
    DG_TRY(add_row(l, &deeper, (dg_row){.schema = schema, .variant = variants->keys[i]->text}));
  }
  return DG_OK;
}

static dg_status add_entry(loader *l, const dg_yaml *key, const dg_yaml *entry) {
  const char *name = key->text + (dg_starts_with(key->text, "aten::") ? strlen("aten::") : 0);
  dg_arena *arena = &l->table->arena;
  dg_row_layers layers = {0};
  DG_TRY(add_layers(l, entry, &layers));
  const dg_yaml *listed = dg_row_setting(&layers, "overloads");
  if (!listed || strchr(name, '.')) return add_overload(l, &layers, name, key->at, true);
  dg_strings overloads = {0};
  DG_TRY(dg_yaml_strings(listed, arena, &overloads, l->error));
  for (size_t i = 0; i < overloads.count; i++) {
    bool plain = dg_equal(overloads.items[i], "default");
    const char *full = plain ? name : dg_arena_printf(arena, "%s.%s", name, overloads.items[i]);
    DG_TRY(add_overload(l, &layers, full, key->at, i == 0));
  }
  return DG_OK;
}

static dg_status add_family(loader *l, const dg_yaml *key, const dg_yaml *family) {
  DG_PUSH(&l->table->arena, &l->family_names, key->text);
  if (!dg_map_put(l->user ? &l->user_families : &l->families, key->text, (void *)family))
    return DG_OK;
  return DG_FAIL_AT(l->error, family->at, "the family %s is defined twice", key->text);
}

/* Its `ops` are overloads, each with a variant after a space if it is meant. */
static dg_status add_workload(loader *l, const dg_yaml *key, const dg_yaml *entry) {
  dg_arena *arena = &l->table->arena;
  dg_workload *workload = DG_NEW(arena, dg_workload, 1);
  DG_TRY(dg_workload_read(entry, l->registry, arena, workload, l->error));
  for (size_t i = 0; i < workload->ops.count; i++) {
    const char *name = workload->ops.items[i], *space = strchr(name, ' ');
    const char *overload = dg_arena_strndup(arena, name, strcspn(name, " "));
    const char *variant = space ? space + 1 : "";
    dg_form_kind form = DG_FORM_OWN;
    /* The rows are still this loader's own. */
    dg_row *row = (dg_row *)dg_table_find(l->table, overload, variant, &form);
    if (row && form == DG_FORM_OWN && !row->variant == !space) {
      DG_TRY(dg_workload_add(workload, l->complete_torch, arena, row, l->error));
    } else if (l->complete_torch) {
      return DG_FAIL_AT(l->error, key->at, "the workload %s names %s, which has no row", key->text,
                        name);
    }
  }
  return DG_OK;
}

static dg_status each_entry(loader *l, const dg_yaml *map,
                            dg_status (*add)(loader *, const dg_yaml *, const dg_yaml *)) {
  if (map && map->kind != DG_YAML_MAP) return DG_FAIL_AT(l->error, map->at, "expected a map");
  for (size_t i = 0; map && i < map->count; i++) DG_TRY(add(l, map->keys[i], map->items[i]));
  return DG_OK;
}

static dg_status load_users(loader *l, const dg_user_table *user) {
  l->user = user;
  l->complete_torch = true;
  dg_map_free(&l->user_families);
  DG_TRY(read_torch_range(l, dg_yaml_get(user->root, "torch"), &l->complete_torch));
  DG_TRY(each_entry(l, dg_yaml_get(user->root, "families"), add_family));
  DG_TRY(each_entry(l, dg_yaml_get(user->root, "ops"), add_entry));
  /* On another torch, a name may be for an op or a parameter that it lacks. */
  dg_status status =
      l->complete_torch && !user->may_overlap ? dg_name_check_end(&l->names, l->error) : DG_OK;
  l->names.misfits.count = 0;
  return status;
}

static dg_status load(loader *l, const char *folder) {
  static const char *const KEYS[] = {"torch", "families", "ops", "left_out", "workloads"};
  dg_arena *arena = &l->table->arena;
  dg_strings paths = {0};
  DG_TRY(dg_folder_list(folder, "*.yaml", arena, &paths, l->error));
  const dg_yaml **files = DG_NEW(arena, const dg_yaml *, paths.count);
  for (size_t i = 0; i < paths.count; i++) {
    DG_TRY(dg_yaml_load(paths.items[i], arena, &files[i], l->error));
    DG_TRY(dg_yaml_check_keys(files[i], KEYS, DG_COUNT(KEYS), l->error));
    DG_TRY(read_torch_range(l, dg_yaml_get(files[i], "torch"), &l->complete_torch));
    DG_TRY(each_entry(l, dg_yaml_get(files[i], "families"), add_family));
  }
  for (size_t i = 0; i < paths.count; i++)
    DG_TRY(each_entry(l, dg_yaml_get(files[i], "ops"), add_entry));
  for (size_t i = 0; i < paths.count; i++)
    DG_TRY(each_entry(l, dg_yaml_get(files[i], "workloads"), add_workload));
  for (size_t i = 0; i < l->schemas->tables.count; i++)
    DG_TRY(load_users(l, l->schemas->tables.items[i]));
  return DG_OK;
}

dg_status dg_table_load(const char *folder, const dg_registry *registry, const dg_schemas *schemas,
                        dg_table *table, dg_error *error) {
  loader l = {.registry = registry,
              .schemas = schemas,
              .table = table,
              .complete_torch = true,
              .error = error};
  dg_status status = load(&l, folder);
  dg_map_free(&l.families);
  dg_map_free(&l.user_families);
  dg_name_check_free(&l.names);
  return status;
}

void dg_table_free(dg_table *table) {
  dg_map_free(&table->by_form);
  dg_arena_free(&table->arena);
}

const dg_row *dg_table_find(const dg_table *table, const char *name, const char *scenario,
                            dg_form_kind *form) {
  const dg_rows *rows = dg_map_get(&table->by_form, name);
  if (!rows) return NULL;
  const dg_row *row = rows->items[0];
  size_t length = strcspn(scenario, ",");
  for (size_t i = 0; i < rows->count; i++) {
    const char *variant = rows->items[i]->variant;
    if (variant && strlen(variant) == length && dg_starts_with(scenario, variant))
      row = rows->items[i];
  }
  *form = DG_FORM_OWN;
  while (!row->forms[*form] || !dg_equal(row->forms[*form]->name, name)) (*form)++;
  return row;
}
