#include "opinfo/schemas.h"

#include <jansson.h>
#include <string.h>

#include "base/map.h"
#include "base/text.h"

/* python/devgauge/_schemas.py writes the file, and describes it. */
enum { FORMAT_VERSION = 1 };

struct dg_schema_index {
  dg_arena arena;
  dg_map by_name, by_base;
};

static const char *text_at(dg_arena *arena, const json_t *row, size_t index) {
  const char *text = json_string_value(json_array_get(row, index));
  return text ? dg_arena_strdup(arena, text) : NULL;
}

static bool has_flag(const json_t *row, char letter) {
  const char *flags = json_string_value(json_array_get(row, 2));
  return flags && strchr(flags, letter);
}

static bool read_parameter(dg_arena *arena, const json_t *row, dg_parameter *parameter) {
  *parameter = (dg_parameter){
      .name = text_at(arena, row, 0),
      .type = text_at(arena, row, 1),
      .default_text = text_at(arena, row, 3),
      .keyword_only = has_flag(row, 'k'),
      .written = has_flag(row, 'w'),
      .aliased = has_flag(row, 'a'),
      .out = has_flag(row, 'o'),
  };
  return parameter->name && parameter->type;
}

static bool read_parameters(dg_arena *arena, const json_t *rows, dg_parameter **items,
                            size_t *count) {
  *count = json_array_size(rows);
  *items = DG_NEW(arena, dg_parameter, *count);
  for (size_t i = 0; i < *count; i++)
    if (!read_parameter(arena, json_array_get(rows, i), &(*items)[i])) return false;
  return json_is_array(rows);
}

static bool read_schema(dg_arena *arena, const json_t *row, dg_schema *schema) {
  schema->name = text_at(arena, row, 0);
  schema->base = text_at(arena, row, 1);
  if (!schema->name || !schema->base) return false;
  schema->function = dg_arena_strndup(arena, schema->name, strcspn(schema->name, "."));
  schema->core = has_flag(row, 'c');
  schema->generated = has_flag(row, 'g');
  schema->cpu_kernel = has_flag(row, 'k');
  schema->inductor_fallback = has_flag(row, 'i');
  return read_parameters(arena, json_array_get(row, 3), &schema->parameters.items,
                         &schema->parameters.count) &&
         read_parameters(arena, json_array_get(row, 4), &schema->results.items,
                         &schema->results.count);
}

static void index_from(dg_schemas *schemas, size_t first) {
  struct dg_schema_index *index = schemas->index;
  for (size_t i = first; i < schemas->all.count; i++) {
    dg_schema *schema = &schemas->all.items[i];
    dg_map_put(&index->by_name, schema->name, schema);
    if (i && dg_equal(schema[-1].base, schema->base)) continue;
    if (!dg_map_put(&index->by_base, schema->base, schema))
      DG_PUSH(&index->arena, &schemas->bases, schema->base);
  }
}

static bool read_document(const json_t *document, dg_schemas *schemas) {
  struct dg_schema_index *index = schemas->index;
  const json_t *rows = json_object_get(document, "schemas");
  const char *torch = json_string_value(json_object_get(document, "torch"));
  if (json_integer_value(json_object_get(document, "version")) != FORMAT_VERSION || !torch)
    return false;
  schemas->torch_version = dg_arena_strdup(&index->arena, torch);
  schemas->all.count = schemas->all.capacity = json_array_size(rows);
  schemas->all.items = DG_NEW(&index->arena, dg_schema, schemas->all.count);
  for (size_t i = 0; i < schemas->all.count; i++) {
    if (!read_schema(&index->arena, json_array_get(rows, i), &schemas->all.items[i])) return false;
  }
  index_from(schemas, 0);
  return schemas->all.count > 0;
}

static dg_schemas *schemas_new(void) {
  dg_arena arena = {0};
  dg_schemas *schemas = DG_NEW(&arena, dg_schemas, 1);
  schemas->index = DG_NEW(&arena, struct dg_schema_index, 1);
  schemas->index->arena = arena;
  return schemas;
}

dg_status dg_schemas_load(const char *cache, dg_schemas **schemas, dg_error *error) {
  dg_schemas *loaded = schemas_new();
  const char *path = dg_arena_printf(&loaded->index->arena, "%s/schemas.json", cache);
  json_error_t cause;
  json_t *document = json_load_file(path, 0, &cause);
  bool read = document && read_document(document, loaded);
  if (!read) {
    dg_error_set(error, "%s: %s; delete %s/.. and run `devgauge build`", path,
                 document ? "not a table of schemas" : cause.text, cache);
    dg_schemas_free(loaded);
  }
  json_decref(document);
  *schemas = read ? loaded : NULL;
  return read ? DG_OK : DG_UNAVAILABLE;
}

void dg_schemas_free(dg_schemas *schemas) {
  if (!schemas) return;
  struct dg_schema_index index = *schemas->index;
  dg_map_free(&index.by_name);
  dg_map_free(&index.by_base);
  dg_arena_free(&index.arena);
}

dg_arena *dg_schemas_arena(dg_schemas *schemas) { return &schemas->index->arena; }

void dg_schemas_add(dg_schemas *schemas, const dg_schema *schema) {
  size_t count = 0;
  const dg_schema *old = schemas->all.items, *kin = dg_schemas_of(schemas, schema->base, &count);
  const size_t place = kin ? (size_t)(kin - old) + count : schemas->all.count;
  DG_PUSH(&schemas->index->arena, &schemas->all, *schema);
  dg_schema *items = schemas->all.items;
  memmove(items + place + 1, items + place, (schemas->all.count - 1 - place) * sizeof *items);
  items[place] = *schema;
  index_from(schemas, items == old ? place : 0);
}

const dg_schema *dg_schemas_find(const dg_schemas *schemas, const char *name) {
  return dg_map_get(&schemas->index->by_name, name);
}

const dg_schema *dg_schemas_of(const dg_schemas *schemas, const char *base, size_t *count) {
  const dg_schema *first = dg_map_get(&schemas->index->by_base, base);
  const dg_schema *end = schemas->all.items + schemas->all.count;
  *count = 0;
  while (first && first + *count < end && dg_equal(first[*count].base, base)) ++*count;
  return first;
}
