#include "opinfo/user_table.h"

#include "tests/support/op_tables.h"

#define SCALE "acme::scale(Tensor x, float by=2.) -> Tensor"
#define ROW "reference: m:f, dtypes: [floating], dims: {n: 5}, args: {x: [n]}"

/* As u.yaml, over a shipped table with add.Tensor and the family `shipped`. */
static dg_status load_users(const char *text) {
  ASSERT_OK(load_table("families: {base: {steps: 2}, shipped: {family: base}}\n"
                       "ops: {add.Tensor: {" SOUND_ROW "}}"),
            error);
  dg_table_free(&table);
  table = (dg_table){0};
  unit_file("u.yml", text);
  DG_TRY(dg_user_table_add(schemas, unit_path("u.yml"), false, &error));
  return dg_table_load(unit_path(""), registry, schemas, &table, &error);
}

static const char *described(const dg_parameter *items, size_t count) {
  const char *text = "";
  for (const dg_parameter *p = items; p < items + count; p++) {
    text = dg_arena_printf(&arena, "%s%s %s%s%s%s%s%s;", text, p->type, p->name,
                           p->default_text ? "=" : "", p->default_text ? p->default_text : "",
                           p->written ? " written" : "", p->aliased ? " aliased" : "",
                           p->out ? " out" : "");
  }
  return text;
}

static const char *const texts[][4] = {
    {"a::f() -> ()", "a::f", "", ""},
    {"a::f_.v(Tensor($0! -> ) x, Tensor!? y, SymInt[2] n=[1, 2]) -> Tensor(a)[]", "a::f",
     "Tensor x written;Tensor? y written;int[] n=[1, 2];", "Tensor[]  aliased;"},
    {"a::f(Tensor?[] x, str s=\"a,\\\")\", *, Tensor(a!) out) -> (Tensor(a!) y, int)", "a::f",
     "Tensor?[] x;str s=\"a,\\\")\";Tensor out written out;", "Tensor y written;int ;"},
};

TEST_EACH(a_schema_is_read_as_torch_prints_it, DG_COUNT(texts)) {
  dg_schema schema;
  ASSERT_OK(dg_schema_parse(texts[_i][0], (dg_location){0}, &arena, &schema, &error), error);
  ck_assert_str_eq(schema.base, texts[_i][1]);
  ck_assert_str_eq(described(schema.parameters.items, schema.parameters.count), texts[_i][2]);
  ck_assert_str_eq(described(schema.results.items, schema.results.count), texts[_i][3]);
}

TEST(no_part_of_a_schema_is_one) {
  const char *whole = texts[2][0];
  for (size_t length = 0; length < strlen(whole); length++) {
    dg_schema schema;
    ck_assert_int_eq(dg_schema_parse(dg_arena_strndup(&arena, whole, length), (dg_location){0},
                                     &arena, &schema, &error),
                     DG_BAD_INPUT);
  }
}

TEST(an_op_gets_its_forms_in_whatever_order_they_are_declared) {
  ASSERT_OK(load_users("schemas:\n- " SCALE "\n- acme::other() -> ()\n"
                       "- acme::scale_(Tensor(a!) x, float by=2.) -> Tensor(a!)\n"
                       "ops: {acme::scale: {" ROW "}}"),
            error);
  dg_form_kind form = DG_FORM_OWN;
  const dg_row *row = dg_table_find(&table, "acme::scale_", "", &form);
  ck_assert(row && form == DG_FORM_IN_PLACE && dg_equal(row->reference->text, "m:f"));
  ck_assert_str_eq(dg_schemas_find(schemas, "acme::other")->name, "acme::other");
  ck_assert_str_eq(dg_schemas_find(schemas, "add.out")->name, "add.out");
}

TEST(a_users_family_hides_a_shipped_one_from_the_users_rows_alone) {
  ASSERT_OK(
      load_users("schemas: '" SCALE "'\nfamilies: {base: {steps: 7}}\n"
                 "ops: {acme::scale: {family: base, variants: {v: {family: shipped}}, " ROW "}}"),
      error);
  ck_assert(table.rows.items[1]->steps == 7 && table.rows.items[2]->steps == 2);
}

static const char *const mistakes[][2] = {
    {"acme::scale: {" ROW ", variants: {a/b: {steps: 2}}}", "letters, digits and _"},
    {"acme::scale: {" ROW ", variants: {v: {dims: {total: 3}}}}", "a word of every op's"},
    {"acme::scael: {" ROW "}", "did you mean 'acme::scale'?"},
    {"aten::add.Tensor: {" SOUND_ROW "}", "already has a row"},
    {"acme::scale: {dtypes: [floating], args: {x: [3]}}", "needs `reference"},
    {"acme::scale: {reference: m.f, dtypes: [floating]}", "MODULE:ATTRIBUTE"},
    {"acme::scale: {reference: m:f, dtypes: [floating]}", "no value for x"},
    {"acme::scale: {reference: m:f, dtypes: [floating], args: {xx: [3]}}", "did you mean 'x'?"},
    {"acme::scale: {" ROW ", family: shiped}", "did you mean 'shipped'?"},
    {"acme::scale: {" ROW ", options: {bye: [3]}}", "did you mean 'by'?"},
    {"acme::scale: {" ROW ", errors: {e: {x: [nn]}}}", "unknown name 'nn'; did you mean 'n'?"},
    {"acme::scale: {" ROW ", options: {o: {n: 9}}}", "which the first name must be"},
    {"acme::scale: {" ROW ", compare: ['valeus([n])']}", "did you mean 'values'?"},
    {"acme::scale: {" ROW ", let: {a: b, b: a}, length: a}", "depends on itself"},
    {"acme::scale: {" ROW ", differentiable: [xx]}", "did you mean 'x'?"},
    {"acme::scale: {" ROW ", needs: [stream]}", "did you mean 'streams'?"},
    {"acme::scale: {" ROW ", exclude: {operands: [xx], reason: r}}", "did you mean 'x'?"},
    {"acme::scale: {" ROW ", exclude: {words: [histroy], reason: r}}", "did you mean 'history'?"},
};

TEST_EACH(a_mistake_in_a_row_is_located, DG_COUNT(mistakes)) {
  const char *text = dg_arena_printf(&arena, "schemas: '" SCALE "'\nops:\n  %s", mistakes[_i][0]);
  ck_assert_int_eq(load_users(text), DG_BAD_INPUT);
  ASSERT_CONTAINS(error.message, "u.yml:3");
  ASSERT_CONTAINS(error.message, mistakes[_i][1]);
}

TEST(a_family_may_name_what_only_some_of_its_ops_have) {
  ASSERT_OK(load_users("schemas: ['acme::plain(Tensor x) -> Tensor', '" SCALE "']\n"
                       "families: {f: {" ROW ", options: {by: [3]}}}\n"
                       "ops: {acme::plain: {family: f}, acme::scale: {family: f}}"),
            error);
}
