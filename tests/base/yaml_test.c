#include "base/yaml.h"

#include <math.h>

#include "base/text.h"
#include "tests/support/unit.h"

static dg_arena arena;
static dg_error error;

static dg_status parse(const char *text, const dg_yaml **root) {
  return dg_yaml_parse("f.yaml", text, strlen(text), &arena, root, &error);
}

static const char *const read_as[][2] = {
    {"", "null"},
    {"# only a comment\n", "null"},
    {"---\na: 1\n...\n", "{\"a\":1}"},
    {"a: [x, '1', ~, 'null', True]\r\nb:\r\n",
     "{\"a\":[\"x\",\"1\",null,\"null\",true],\"b\":null}"},
    {"a: &x [1]\nb: *x", "{\"a\":[1],\"b\":[1]}"},
    {"- &a {x: 1, y: 1}\n- &b {y: 2, z: 2}\n- {<<: [*a, *b], x: 3}",
     "[{\"x\":1,\"y\":1},{\"y\":2,\"z\":2},{\"x\":3,\"y\":1,\"z\":2}]"},
    {"'<<': 1", "{\"<<\":1}"},
};

TEST_EACH(reads_what_people_write, DG_COUNT(read_as)) {
  const dg_yaml *root = NULL;
  ASSERT_OK(parse(read_as[_i][0], &root), error);
  ck_assert_str_eq(dg_yaml_as_json(root, &arena), read_as[_i][1]);
}

static const char *const refused[][2] = {
    {"a: 1\nb: 2\na: 3", "f.yaml:3:1: duplicate key 'a', first given on line 1"},
    {"{a,b,c,d,e,f,g,h,i,j,k,l,m,n,'c'}", "f.yaml:1:30: duplicate key 'c'"},
    {"a:\n\tb: 1", "indent with spaces"},
    {"match: *ties*", "quote text that starts with '*'"},
    {"match: *ties", "quote text that starts with '*'"},
    {"```yaml\na: 1\n```", "Markdown fence"},
    {"a: &x [*x]", "f.yaml:1:8: no finished anchor"},
    {"a: 1\n---\nb: 2", "f.yaml:2:1: a second YAML document"},
    {"a: 1\nb: caf\xe9 x", "f.yaml:2:8:"},
    {"a: \"x\\0y\"", "NUL"},
    {"a: \u201ccore/*\u201d", "curly quotes"},
    {"a:\n\u00a0\u00a0b: 1", "no-break space"},
    {"[a]: 1", "a key must be text"},
    {"<<: 1", "'<<' takes a map"},
    {"a: !=2.11 x", "unknown tag"},
    {"a: [1, 2\nb: 3", "starts on line 1"},
};

TEST_EACH(names_the_place_and_cause, DG_COUNT(refused)) {
  const dg_yaml *root = NULL;
  ck_assert_int_eq(parse(refused[_i][0], &root), DG_BAD_INPUT);
  ASSERT_CONTAINS(error.message, refused[_i][1]);
}

/* Each level holds the one before it `width` times. */
static void refuses_aliases(int levels, int width, const char *cause) {
  dg_text text = {0};
  dg_text_add(&text, "- &a0 [x]\n");
  for (int level = 1; level < levels; level++) {
    dg_text_printf(&text, "- &a%d [", level);
    for (int i = 0; i < width; i++) dg_text_printf(&text, "*a%d,", level - 1);
    dg_text_add(&text, "]\n");
  }
  const dg_yaml *root = NULL;
  ck_assert_int_eq(parse(dg_text_string(&text), &root), DG_BAD_INPUT);
  ASSERT_CONTAINS(error.message, cause);
  dg_text_free(&text);
}

TEST(limits_what_aliases_expand_to) {
  refuses_aliases(12, 9, "counting what aliases expand to");
  refuses_aliases(40, 1, "levels deep");
}

TEST_EACH(limits_depth_exactly, 2) {
  size_t depth = DG_YAML_MAX_DEPTH + (size_t)_i;
  char *text = DG_NEW(&arena, char, 2 * depth + 1);
  memset(text, '[', depth);
  memset(text + depth, ']', depth);
  const dg_yaml *root = NULL;
  ck_assert_int_eq(parse(text, &root), _i ? DG_BAD_INPUT : DG_OK);
}

TEST(reads_typed_values) {
  const dg_yaml *root = NULL;
  ASSERT_OK(parse("[1e-4, -.inf, Yes, '1,5', nan]", &root), error);
  double number = 0;
  bool truth = false;
  ASSERT_OK(dg_yaml_number(root->items[0], &number, &error), error);
  ck_assert(number == 1e-4);
  ASSERT_OK(dg_yaml_number(root->items[1], &number, &error), error);
  ck_assert(number == -INFINITY);
  ASSERT_OK(dg_yaml_bool(root->items[2], &truth, &error), error);
  ck_assert(truth);
  ck_assert_int_eq(dg_yaml_number(root->items[3], &number, &error), DG_BAD_INPUT);
  ck_assert_str_eq(error.message, "f.yaml:1:20: expected a number, found '1,5'");
  ck_assert_int_eq(dg_yaml_range(root->items[4], 0, 1, &number, &error), DG_BAD_INPUT);
}
