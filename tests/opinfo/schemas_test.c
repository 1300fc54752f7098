#include "opinfo/schemas.h"

#include "tests/support/unit.h"

TEST(schemas_are_found_by_name_and_by_base) {
  unit_file("schemas.json",
            "{\"version\":1,\"torch\":\"2.10.0\",\"schemas\":["
            "[\"abs\",\"abs\",\"c\",[[\"self\",\"Tensor\",\"\",null]],[]],"
            "[\"add.out\",\"add\",\"k\",[[\"alpha\",\"Scalar\",\"k\",\"1\"],"
            "[\"out\",\"Tensor\",\"kwo\",null]],[[\"\",\"Tensor\",\"w\",null]]],"
            "[\"add_.Tensor\",\"add\",\"\",[],[]]]}");
  dg_schemas *schemas = NULL;
  dg_error error;
  ASSERT_OK(dg_schemas_load(unit_path(""), &schemas, &error), error);
  size_t count = 0;
  const dg_schema *first = dg_schemas_of(schemas, "add", &count);
  ck_assert(count == 2 && first == dg_schemas_find(schemas, "add.out"));
  ck_assert_str_eq(first[1].function, "add_");
  ck_assert(first->cpu_kernel && !first->core && first->results.items[0].written);
  ck_assert_str_eq(first->parameters.items[0].default_text, "1");
  ck_assert(first->parameters.items[1].out && !first->parameters.items[1].default_text);
  ck_assert(!dg_schemas_of(schemas, "sub", &count) && count == 0 && schemas->bases.count == 2);
  dg_schemas_free(schemas);
}

static const char *const damaged[] = {
    "",
    "{\"version\":1,\"torch\":\"2.10.0\",\"schemas\":[[\"abs\",\"ab",
    "{\"version\":2,\"torch\":\"2.10.0\",\"schemas\":[[\"abs\",\"abs\",\"\",[],[]]]}",
    "{\"version\":1,\"torch\":\"2.10.0\",\"schemas\":[[\"abs\",\"abs\",\"\",[7],[]]]}",
};

TEST_EACH(a_damaged_table_is_refused, DG_COUNT(damaged)) {
  unit_file("schemas.json", damaged[_i]);
  dg_schemas *schemas = NULL;
  dg_error error;
  ck_assert_int_eq(dg_schemas_load(unit_path(""), &schemas, &error), DG_UNAVAILABLE);
  ASSERT_CONTAINS(error.message, "schemas.json");
}
