#include "opinfo/user_table.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "registry/vocabulary.h"

enum { LONGEST_SOURCE = 16 << 20 };

static dg_status read_imports(const dg_reading *reading, dg_user_table *table) {
  const dg_yaml *node = dg_yaml_get(table->root, "import");
  for (size_t i = 0; i < dg_yaml_length(node); i++) {
    const char *name = NULL;
    DG_TRY(dg_read_name(reading, dg_yaml_item(node, i), ".", "a Python module's name", &name));
    DG_PUSH(reading->arena, &table->imports, name);
  }
  return DG_OK;
}

/* Of a map of rows, families or variants. */
static dg_status find_references(const dg_reading *reading, const dg_yaml *rows,
                                 dg_user_table *table) {
  for (size_t i = 0; rows && rows->kind == DG_YAML_MAP && i < rows->count; i++) {
    const dg_yaml *node = dg_yaml_get(rows->items[i], "reference");
    const char *name = NULL;
    if (dg_is_given(node)) {
      DG_TRY(dg_read_callable(reading, node, &name));
      DG_PUSH(reading->arena, &table->references, node);
    }
    DG_TRY(find_references(reading, dg_yaml_get(rows->items[i], "variants"), table));
  }
  return DG_OK;
}

/* A module that lies elsewhere belongs to a package, whose version the run keeps. */
static uint64_t digest_module(const dg_user_table *table, const char *reference, uint64_t digest,
                              dg_arena *arena) {
  char *module = dg_arena_strndup(arena, reference, strcspn(reference, ":"));
  for (char *dot = module; (dot = strchr(dot, '.'));) *dot = '/';
  dg_text source = {0};
  dg_error absent;
  if (dg_file_read(dg_arena_printf(arena, "%s/%s.py", table->folder, module), LONGEST_SOURCE,
                   &source, &absent) == DG_OK)
    digest = dg_hash(digest, dg_text_string(&source), source.length);
  dg_text_free(&source);
  return digest;
}

static const char *identity_of(const dg_user_table *table, dg_arena *arena) {
  const char *contents = dg_yaml_as_json(table->root, arena);
  uint64_t digest = dg_hash(0, contents, strlen(contents));
  for (size_t i = 0; i < table->references.count; i++)
    digest = digest_module(table, table->references.items[i]->text, digest, arena);
  return dg_arena_printf(arena, "%s@%016" PRIx64, strrchr(table->path, '/') + 1, digest);
}

static dg_status declare_ops(const dg_user_table *table, dg_schemas *schemas, dg_error *error) {
  const dg_yaml *list = dg_yaml_get(table->root, "schemas");
  for (size_t i = 0; i < dg_yaml_length(list); i++) {
    const dg_yaml *item = dg_yaml_item(list, i);
    dg_schema schema;
    if (item->kind != DG_YAML_SCALAR) return dg_yaml_expected(item, "an op's schema", error);
    DG_TRY(dg_schema_parse(item->text, item->at, dg_schemas_arena(schemas), &schema, error));
    if (dg_starts_with(schema.name, "aten::"))
      return DG_FAIL_AT(error, item->at, "ATen's schemas are the installed torch's; leave it out");
    const dg_schema *other = dg_schemas_find(schemas, schema.name);
    if (!other) {
      dg_schemas_add(schemas, &schema);
    } else if (!table->may_overlap && !dg_equal(other->text, schema.text)) {
      return DG_FAIL_AT(error, item->at, "%s has another schema at %s:%d", schema.name,
                        other->at.file, other->at.line);
    }
  }
  return DG_OK;
}

dg_status dg_user_table_add(dg_schemas *schemas, const char *path, bool may_overlap,
                            dg_error *error) {
  static const char *const KEYS[] = {"torch", "import", "schemas", "families", "ops", "left_out"};
  char absolute[PATH_MAX];
  if (!realpath(path, absolute))
    return DG_FAIL(error, DG_BAD_INPUT, "%s: %s", path, strerror(errno));
  for (size_t i = 0; i < schemas->tables.count; i++) {
    if (dg_equal(schemas->tables.items[i]->path, absolute)) return DG_OK;
  }
  dg_arena *arena = dg_schemas_arena(schemas);
  const dg_reading reading = {.arena = arena, .error = error};
  dg_user_table *table = DG_NEW(arena, dg_user_table, 1);
  table->path = dg_arena_strdup(arena, absolute);
  table->folder = dg_arena_strndup(arena, absolute, (size_t)(strrchr(absolute, '/') - absolute));
  table->may_overlap = may_overlap;
  DG_TRY(dg_yaml_load(table->path, arena, &table->root, error));
  DG_TRY(dg_yaml_check_keys(table->root, KEYS, DG_COUNT(KEYS), error));
  const dg_yaml *ops = dg_yaml_get(table->root, "ops");
  if (!ops || ops->kind != DG_YAML_MAP || ops->count == 0)
    return DG_FAIL_AT(error, ops ? ops->at : table->root->at, "expected `ops`, a map of rows");
  DG_TRY(read_imports(&reading, table));
  DG_TRY(find_references(&reading, dg_yaml_get(table->root, "families"), table));
  DG_TRY(find_references(&reading, ops, table));
  DG_TRY(declare_ops(table, schemas, error));
  table->identity = identity_of(table, arena);
  DG_PUSH(arena, &schemas->tables, table);
  return DG_OK;
}

static void add_placed(json_t *list, const dg_yaml *node) {
  json_array_append_new(list, json_pack("[si]", node->text, node->at.line));
}

static json_t *placed_items(const dg_user_table *table, const char *key) {
  const dg_yaml *node = dg_yaml_get(table->root, key);
  json_t *list = json_array();
  for (size_t i = 0; i < dg_yaml_length(node); i++) add_placed(list, dg_yaml_item(node, i));
  return list;
}

json_t *dg_user_tables_json(const dg_schemas *schemas) {
  json_t *tables = json_array();
  for (size_t i = 0; i < schemas->tables.count; i++) {
    const dg_user_table *table = schemas->tables.items[i];
    json_t *references = json_array();
    for (size_t j = 0; j < table->references.count; j++)
      add_placed(references, table->references.items[j]);
    json_array_append_new(
        tables, json_pack("{so so so so}", "path", json_string_nocheck(table->path), "import",
                          placed_items(table, "import"), "schemas", placed_items(table, "schemas"),
                          "references", references));
  }
  return tables;
}
