/* Op tables for tests, over a torch that has only add. */
#ifndef DG_TESTS_SUPPORT_OP_TABLES_H
#define DG_TESTS_SUPPORT_OP_TABLES_H

#include "opinfo/table.h"
#include "tests/support/profiles.h"

static dg_schemas *schemas;
static dg_table table;

#define ADD_PARAMETERS                                                                            \
  "[\"self\",\"Tensor\",\"\",null],[\"other\",\"Tensor\",\"\",null],[\"alpha\",\"Scalar\",\"k\"," \
  "\"1\"]"

/* As t.yaml, with torch 2.10.0. */
static inline dg_status load_table(const char *text) {
  unit_file("schemas.json",
            "{\"version\":1,\"torch\":\"2.10.0\",\"schemas\":["
            "[\"add.Tensor\",\"add\",\"\",[" ADD_PARAMETERS
            "],[[\"\",\"Tensor\",\"\",null]]],"
            "[\"add.out\",\"add\",\"\",[" ADD_PARAMETERS
            ",[\"out\",\"Tensor\",\"kwo\",null]],"
            "[[\"\",\"Tensor\",\"w\",null]]]]}");
  unit_file("t.yaml", text);
  unsetenv("DEVGAUGE_REGISTRY");
  ASSERT_OK(dg_schemas_load(unit_path(""), &schemas, &error), error);
  ASSERT_OK(dg_registry_load(&(dg_strings){0}, &registry, &error), error);
  return dg_table_load(unit_path(""), registry, schemas, &table, &error);
}

/* `row` is the inside of the entry for add.Tensor, which is on line 2. */
static inline dg_status load_row(const char *row) {
  return load_table(dg_arena_printf(&arena, "ops:\n  add.Tensor: {%s}\n", row));
}

#define SOUND_ROW "dtypes: [floating], dims: {m: 5, n: [7, 1, 100000]}, args: {Tensor: [m, n]}"

#endif
