#include "opinfo/row.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

#include "base/locale/c_locale.h"
#include "opinfo/exclusion.h"
#include "opinfo/sizes.h"
#include "opinfo/values.h"

static const char *const KEYS[] = {
    "family",        "torch",          "overloads",      "variants", "dtypes",    "in_place",
    "backward",      "batch",          "ranks",          "dims",     "domain",    "args",
    "let",           "options",        "errors",         "exclude",  "needs",     "broadcast",
    "promotes",      "differentiable", "differentiated", "mutates",  "host",      "oracle",
    "compare",       "holds",          "length",         "steps",    "mixes",     "signed_zero",
    "keeps_strides", "read_with",      "unwidened",      "spreads",  "may_alias", "scales",
    "usual",         "slowness",       "forward",        "saved",    "saves",     "only_torch",
    "makes_complex", "results",        "include",        "only",     "reference"};

size_t dg_row_dim_count(const dg_row *row) { return row->batch.count + row->dims.count; }

const dg_dim *dg_row_dim(const dg_row *row, size_t index) {
  return index < row->batch.count ? &row->batch.items[index]
                                  : &row->dims.items[index - row->batch.count];
}

int dg_row_even_size(const dg_row *row) {
  size_t count = dg_row_dim_count(row);
  return count <= 3 ? 64 : count == 4 ? 16 : 8;
}

int dg_parameter_index(const dg_schema *schema, const char *name) {
  for (size_t i = 0; i < schema->parameters.count; i++) {
    if (dg_equal(schema->parameters.items[i].name, name)) return (int)i;
  }
  return -1;
}

bool dg_parameter_takes_tensors(const dg_parameter *parameter) {
  return dg_starts_with(parameter->type, "Tensor");
}

const dg_expr *dg_binding_find(const dg_bindings *bindings, const char *name) {
  for (size_t i = bindings->count; i-- > 0;) {
    if (dg_equal(bindings->items[i].name, name)) return bindings->items[i].expr;
  }
  return NULL;
}

const dg_choice *dg_choice_find(const dg_choices *choices, const char *name) {
  for (size_t i = 0; i < choices->count; i++) {
    if (dg_equal(choices->items[i].name, name)) return &choices->items[i];
  }
  return NULL;
}

bool dg_row_is_view(const dg_row *row) {
  const dg_schema *schema = row->schema;
  return schema->results.count && schema->results.items[0].aliased &&
         !schema->results.items[0].written;
}

const dg_yaml *dg_row_setting(const dg_row_layers *layers, const char *key) {
  for (size_t i = 0; i < layers->count; i++) {
    const dg_yaml *node = dg_yaml_get(layers->maps[i], key);
    if (node) return node->kind == DG_YAML_NULL ? NULL : node;
  }
  return NULL;
}

typedef struct reader {
  const dg_row_layers *layers;
  const dg_registry *registry;
  dg_arena *arena;
  dg_row *row;
  dg_error *error;
} reader;

static dg_status read_flag(const reader *r, const char *key, bool *flag) {
  const dg_yaml *node = dg_row_setting(r->layers, key);
  return node ? dg_yaml_bool(node, flag, r->error) : DG_OK;
}

static dg_status read_strings(const reader *r, const dg_yaml *node, dg_strings *strings) {
  return node ? dg_yaml_strings(node, r->arena, strings, r->error) : DG_OK;
}

/* Reads a number, or a list of at most `most` numbers; `numbers` holds the defaults. */
static dg_status read_numbers(const reader *r, const dg_yaml *node, size_t most, double *numbers) {
  dg_strings words = {0};
  DG_TRY(read_strings(r, node, &words));
  for (size_t i = 0; node && i < words.count; i++) {
    char *end = NULL;
    double number = strtod_l(words.items[i], &end, dg_c_locale());
    if (*end || i >= most)
      return DG_FAIL_AT(r->error, node->at, "expected %zu numbers at most", most);
    numbers[i] = number;
  }
  return DG_OK;
}

/* Narrows `dtypes` to the key's list, when the row has that key. */
static dg_status read_dtypes(const reader *r, const char *key, dg_dtypes *dtypes) {
  const dg_yaml *node = dg_row_setting(r->layers, key);
  dg_strings names = {0};
  dg_dtypes listed = 0;
  if (!node) return DG_OK;
  DG_TRY(read_strings(r, node, &names));
  if (names.count) DG_TRY(dg_registry_dtypes(r->registry, &names, node->at, &listed, r->error));
  *dtypes &= listed;
  return DG_OK;
}

static dg_status read_all_dtypes(const reader *r) {
  dg_row *row = r->row;
  if (!dg_row_setting(r->layers, "dtypes"))
    return DG_FAIL_AT(r->error, row->at, "no dtypes: give `dtypes`, or a `family` that has them");
  row->dtypes = ~(dg_dtypes)0;
  DG_TRY(read_dtypes(r, "dtypes", &row->dtypes));
  row->in_place_dtypes = row->dtypes;
  for (int dtype = DG_FLOAT16; dtype <= DG_COMPLEX128 && row->differentiable; dtype++) {
    row->backward_dtypes |= row->dtypes & DG_DTYPE_BIT(dtype);
  }
  DG_TRY(read_dtypes(r, "in_place", &row->in_place_dtypes));
  return read_dtypes(r, "backward", &row->backward_dtypes);
}

static dg_status read_size(const reader *r, const dg_yaml *node, int64_t *size) {
  const char *names[DG_COUNT(DG_NAMED_SIZES)];
  for (size_t i = 0; i < DG_COUNT(names); i++) names[i] = DG_NAMED_SIZES[i].name;
  if (node->kind == DG_YAML_SCALAR && isalpha_l((unsigned char)node->text[0], dg_c_locale())) {
    size_t index = 0;
    DG_TRY(dg_yaml_choice(node, "size", names, DG_COUNT(names), &index, r->error));
    *size = DG_NAMED_SIZES[index].size;
    return DG_OK;
  }
  double number = 0;
  DG_TRY(dg_yaml_range(node, 0, 0x1p62, &number, r->error));
  *size = (int64_t)number;
  return (double)*size == number ? DG_OK : dg_yaml_expected(node, "a whole number", r->error);
}

static dg_status read_dim(const reader *r, const char *name, const dg_yaml *node, dg_dim *dim) {
  *dim = (dg_dim){.name = name, .most = (int64_t)1 << 62U};
  int64_t *sizes[] = {&dim->size, &dim->least, &dim->most};
  size_t count = dg_yaml_length(node);
  if (count == 0 || count > DG_COUNT(sizes))
    return DG_FAIL_AT(r->error, node->at, "expected a size, or at most [size, least, most]");
  for (size_t i = 0; i < count; i++) DG_TRY(read_size(r, dg_yaml_item(node, i), sizes[i]));
  if (dim->least <= dim->size && dim->size <= dim->most) return DG_OK;
  return DG_FAIL_AT(r->error, node->at, "expected [size, least, most]");
}

static dg_status read_shapes(const reader *r) {
  dg_row *row = r->row;
  const dg_yaml *batch = dg_row_setting(r->layers, "batch");
  const dg_yaml *dims = dg_row_setting(r->layers, "dims");
  if (batch && (batch->kind != DG_YAML_LIST || batch->count > DG_MAX_BATCH)) {
    return DG_FAIL_AT(r->error, batch->at, "expected a list of at most %d sizes", DG_MAX_BATCH);
  }
  if (dims && (dims->kind != DG_YAML_MAP || dims->count > DG_MAX_DIMS)) {
    return DG_FAIL_AT(r->error, dims->at, "expected a map of at most %d sizes", DG_MAX_DIMS);
  }
  dg_dim dim;
  for (size_t i = 0; batch && i < batch->count; i++) {
    DG_TRY(read_dim(r, dg_arena_printf(r->arena, "d%zu", i), batch->items[i], &dim));
    DG_PUSH(r->arena, &row->batch, dim);
  }
  for (size_t i = 0; dims && i < dims->count; i++) {
    DG_TRY(read_dim(r, dims->keys[i]->text, dims->items[i], &dim));
    DG_PUSH(r->arena, &row->dims, dim);
  }
  double ranks[] = {0, batch ? DG_MAX_BATCH : 0};
  if (batch) DG_TRY(read_numbers(r, dg_row_setting(r->layers, "ranks"), 2, ranks));
  row->least_rank = (int)ranks[0];
  row->most_rank = (int)fmin(ranks[1], DG_MAX_BATCH);
  row->domain[0] = -INFINITY;
  row->domain[1] = INFINITY;
  return read_numbers(r, dg_row_setting(r->layers, "domain"), 2, row->domain);
}

/* Reads a list of parameter names, or `true` for every parameter that takes tensors. */
static dg_status read_parameters(const reader *r, const char *key, dg_parameters *set) {
  const dg_schema *schema = r->row->schema;
  const dg_yaml *node = dg_row_setting(r->layers, key);
  dg_strings names = {0};
  bool all = false;
  if (!node) return DG_OK;
  DG_TRY(node->kind == DG_YAML_LIST ? read_strings(r, node, &names) : read_flag(r, key, &all));
  for (size_t i = 0; i < schema->parameters.count; i++) {
    const dg_parameter *parameter = &schema->parameters.items[i];
    if (dg_parameter_takes_tensors(parameter) &&
        (all || dg_strings_contain(&names, parameter->name))) {
      *set |= DG_PARAMETER_BIT(i);
    }
  }
  return DG_OK;
}

/* Reads a list of positions as a bit for each, when the row has that key. */
static dg_status read_positions(const reader *r, const char *key, uint32_t *set) {
  const dg_yaml *node = dg_row_setting(r->layers, key);
  double positions[DG_MAX_PARAMETERS] = {0};
  DG_TRY(read_numbers(r, node, DG_COUNT(positions), positions));
  if (node) *set = 0;
  for (size_t i = 0; node && i < node->count; i++)
    *set |= (uint32_t)1 << ((unsigned)positions[i] % 32);
  return DG_OK;
}

static dg_status read_roles(const reader *r) {
  dg_row *row = r->row;
  DG_TRY(read_parameters(r, "broadcast", &row->broadcast));
  DG_TRY(read_parameters(r, "promotes", &row->promotes));
  DG_TRY(read_parameters(r, "differentiable", &row->differentiable));
  DG_TRY(read_parameters(r, "mutates", &row->mutates));
  DG_TRY(read_parameters(r, "unwidened", &row->unwidened));
  DG_TRY(read_parameters(r, "scales", &row->scales));
  DG_TRY(read_parameters(r, "host", &row->host));
  for (size_t i = 0; i < row->schema->parameters.count; i++) {
    if (row->schema->parameters.items[i].written) row->mutates |= DG_PARAMETER_BIT(i);
  }
  row->differentiated = ~(uint32_t)0;
  return read_positions(r, "differentiated", &row->differentiated);
}

static dg_status read_expr(const reader *r, const char *key, const dg_expr **expr) {
  const dg_yaml *node = dg_row_setting(r->layers, key);
  if (!node) return DG_OK;
  dg_text text = {0};
  dg_status status = dg_expr_spell(node, &text, r->error);
  if (status == DG_OK)
    status = dg_expr_parse(dg_text_string(&text), node->at, r->arena, expr, r->error);
  dg_text_free(&text);
  return status;
}

static dg_status read_saved(const reader *r) {
  dg_row *row = r->row;
  const dg_yaml *node = dg_row_setting(r->layers, "saved");
  DG_TRY(read_expr(r, "forward", &row->forward));
  DG_TRY(read_strings(r, node, &row->saved));
  if (!row->forward != !node || (row->forward && row->forward->kind != DG_EXPR_CALL))
    return DG_FAIL_AT(r->error, row->at, "`forward`, a call of an op, and `saved` go together");
  for (size_t i = 0; node && i < row->saved.count; i++) {
    const char *name = row->saved.items[i];
    if (!dg_equal(name, "_") && dg_parameter_index(row->schema, name) < 0)
      return DG_FAIL_AT(r->error, node->at, "%s has no parameter %s", row->schema->name, name);
  }
  return read_positions(r, "saves", &row->saves);
}

static dg_status read_usual(const reader *r) {
  const dg_yaml *node = dg_row_setting(r->layers, "usual");
  size_t set = DG_ORDINARY;
  if (node) {
    DG_TRY(dg_yaml_choice(node, "kind of values", dg_value_set_names, DG_VALUE_SET_COUNT, &set,
                          r->error));
  }
  r->row->usual = (uint8_t)set;
  return DG_OK;
}

static dg_status read_oracle(const reader *r) {
  static const char *const NAMES[] = {"float64", "own", "exact", "random", "metadata"};
  dg_row *row = r->row;
  const dg_yaml *node = dg_row_setting(r->layers, "oracle");
  size_t oracle = DG_ORACLE_FLOAT64;
  if (node) DG_TRY(dg_yaml_choice(node, "oracle", NAMES, DG_COUNT(NAMES), &oracle, r->error));
  row->oracle = (dg_oracle)oracle;
  row->reference = dg_row_setting(r->layers, "reference");
  if (!row->reference && row->schema->text) {
    return DG_FAIL_AT(r->error, row->at, "%s needs `reference: MODULE:CALLABLE`",
                      row->schema->name);
  }
  node = dg_row_setting(r->layers, "read_with");
  if (node) DG_TRY(dg_yaml_string(node, &row->read_with, r->error));
  DG_TRY(read_expr(r, "compare", &row->compare));
  DG_TRY(read_expr(r, "holds", &row->holds));
  DG_TRY(read_expr(r, "length", &row->length));
  DG_TRY(read_numbers(r, dg_row_setting(r->layers, "steps"), 1, &row->steps));
  DG_TRY(read_numbers(r, dg_row_setting(r->layers, "slowness"), 1, &row->slowness));
  DG_TRY(read_flag(r, "mixes", &row->mixes));
  DG_TRY(read_flag(r, "may_alias", &row->may_alias));
  DG_TRY(read_flag(r, "makes_complex", &row->makes_complex));
  DG_TRY(read_flag(r, "spreads", &row->spreads));
  DG_TRY(read_flag(r, "signed_zero", &row->signed_zero));
  return read_flag(r, "keeps_strides", &row->keeps_strides);
}

static dg_status read_needs(const reader *r) {
  const dg_yaml *node = dg_row_setting(r->layers, "needs");
  const dg_strings *known = dg_registry_capabilities(r->registry);
  for (size_t i = 0, index = 0; i < dg_yaml_length(node); i++) {
    DG_TRY(dg_yaml_choice(dg_yaml_item(node, i), "capability", known->items, known->count, &index,
                          r->error));
  }
  return read_strings(r, node, &r->row->needs);
}

dg_status dg_row_read(const dg_row_layers *layers, const dg_registry *registry, dg_arena *arena,
                      dg_row *row, dg_error *error) {
  const reader r = {layers, registry, arena, row, error};
  row->at = layers->maps[0]->at;
  if (row->schema->parameters.count > DG_MAX_PARAMETERS) {
    return DG_FAIL_AT(error, row->at, "more than %d parameters", DG_MAX_PARAMETERS);
  }
  for (size_t i = layers->count; i-- > 0;) {
    DG_TRY(dg_yaml_check_keys(layers->maps[i], KEYS, DG_COUNT(KEYS), error));
    DG_TRY(dg_exclusions_read(layers->maps[i], registry, arena, row, error));
  }
  DG_TRY(read_needs(&r));
  const dg_yaml *results = dg_row_setting(layers, "results");
  DG_TRY(read_strings(&r, results, &row->results));
  if (results && row->results.count != row->schema->results.count)
    return DG_FAIL_AT(error, results->at, "`results` needs a name for each result of %s",
                      row->schema->name);
  DG_TRY(read_roles(&r));
  DG_TRY(read_all_dtypes(&r));
  DG_TRY(read_shapes(&r));
  DG_TRY(read_saved(&r));
  DG_TRY(read_usual(&r));
  DG_TRY(read_oracle(&r));
  return dg_row_read_arguments(layers, arena, row, error);
}
