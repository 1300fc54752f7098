#include "opinfo/scenario.h"

#include <stdlib.h>
#include <string.h>

#include "opinfo/sample.h"

/* From LONG on, the dimensions that no word names shrink; from VERY_LONG on, all but one of them
 * are as small as can be. */
enum { LONG = 256, VERY_LONG = 16384, MAX_WORD = 128 };
static const int64_t MAX_NUMBER = (int64_t)1 << 34U, USUAL_REACH = (int64_t)1 << 32U;

static const char *const RESHAPE_NAMES[DG_RESHAPE_COUNT] = {"kept",   "column", "row",
                                                            "scalar", "host",   "mismatched"};

_Static_assert(sizeof(dg_input_spec) == offsetof(dg_input_spec, derived) + 1,
               "dg_input_spec has padding");

const dg_expr *dg_input_spec_binding(const dg_input_spec *spec, const char *name) {
  const dg_expr *chosen = spec->choice ? dg_binding_find(&spec->choice->bindings, name) : NULL;
  for (size_t i = 0; i < DG_MAX_EARLIER_CHOICES && spec->earlier[i] && !chosen; i++)
    chosen = dg_binding_find(&spec->earlier[i]->bindings, name);
  return chosen ? chosen : dg_binding_find(&spec->row->bindings, name);
}

bool dg_input_spec_has_choice(const dg_input_spec *spec, const char *word) {
  for (size_t i = 0; i < DG_MAX_EARLIER_CHOICES && spec->earlier[i]; i++) {
    if (dg_equal(spec->earlier[i]->name, word)) return true;
  }
  return spec->choice && dg_equal(spec->choice->name, word);
}

static const dg_expr *first_item(const dg_input_spec *spec, int parameter) {
  const dg_parameter *declared = &spec->row->schema->parameters.items[parameter];
  if (!dg_parameter_takes_tensors(declared)) return NULL;
  const dg_expr *expr = dg_input_spec_binding(spec, declared->name);
  if (!expr || expr->kind != DG_EXPR_LIST) return expr;
  for (size_t i = 0; i < expr->items.count; i++) {
    if (expr->items.items[i]->kind != DG_EXPR_CONSTANT) return expr->items.items[i];
  }
  return NULL;
}

const dg_expr *dg_input_spec_generator(const dg_input_spec *spec, int parameter) {
  const dg_expr *expr = first_item(spec, parameter);
  return expr && dg_is_generator(expr) ? expr : NULL;
}

dg_dtype dg_input_spec_foreign_dtype(const dg_input_spec *spec, int parameter) {
  bool promotes = (spec->row->promotes & DG_PARAMETER_BIT(parameter)) &&
                  dg_input_spec_generator(spec, parameter);
  return promotes ? DG_NO_DTYPE : spec->operand_specs[parameter].dtype;
}

bool dg_scenario_has_foreign_dtype(const dg_scenario *scenario) {
  for (int i = 0; i < (int)scenario->spec.row->schema->parameters.count; i++) {
    if (dg_input_spec_foreign_dtype(&scenario->spec, i)) return true;
  }
  return false;
}

bool dg_scenario_is_huge(const dg_scenario *scenario) {
  for (int i = 0; i < DG_OPERAND_COUNT; i++) {
    if (dg_layout_is_huge(scenario->layouts[i])) return true;
  }
  return false;
}

double dg_scenario_giant_bytes(const dg_scenario *scenario) {
  int count = 0;
  for (int i = 0; i < DG_OPERAND_COUNT; i++) count += scenario->layouts[i] == DG_GIANT;
  return count ? (count + 1) * (double)scenario->reach : 0;
}

bool dg_scenario_may_take_dtype(const dg_scenario *scenario) {
  return scenario->may_refuse && !scenario->must_raise &&
         (scenario->out_dtype || dg_scenario_has_foreign_dtype(scenario));
}

bool dg_input_spec_has_operand(const dg_input_spec *spec, int parameter) {
  const dg_expr *expr = first_item(spec, parameter);
  return expr && expr->kind != DG_EXPR_CONSTANT && !(spec->row->host & DG_PARAMETER_BIT(parameter));
}

bool dg_input_spec_has_case_dtype(const dg_input_spec *spec, int parameter) {
  const dg_expr *generator = dg_input_spec_generator(spec, parameter);
  return generator && dg_generator_has_case_dtype(generator);
}

bool dg_input_spec_is_data(const dg_input_spec *spec, int parameter) {
  return dg_input_spec_has_case_dtype(spec, parameter) &&
         !dg_expr_argument(dg_input_spec_generator(spec, parameter), 1, "low");
}

bool dg_input_spec_is_ranged(const dg_input_spec *spec, int parameter) {
  const dg_expr *generator = dg_input_spec_generator(spec, parameter);
  return generator && !dg_generator_is_whole(generator) &&
         !dg_input_spec_is_data(spec, parameter) &&
         !(spec->row->scales & DG_PARAMETER_BIT(parameter));
}

bool dg_input_spec_has_values(const dg_input_spec *spec, dg_value_set set) {
  for (int i = 0; i < (int)spec->row->schema->parameters.count; i++) {
    if (spec->operand_specs[i].set == set) return true;
  }
  return false;
}

bool dg_input_spec_has_special_values(const dg_input_spec *spec) {
  for (int i = 0; i < DG_MAX_PARAMETERS; i++) {
    if (spec->operand_specs[i].set >= DG_WITH_NAN && spec->operand_specs[i].set <= DG_WITH_LARGE)
      return true;
  }
  return false;
}

int64_t dg_input_spec_volume(const dg_input_spec *spec) {
  dg_array batch = {.rank = spec->rank}, dims = {.rank = (int)spec->row->dims.count + 1};
  memcpy(batch.sizes, spec->batch, sizeof spec->batch);
  memcpy(dims.sizes + 1, spec->dims, sizeof spec->dims);
  dims.sizes[0] = dg_array_count(&batch);
  return dg_array_count(&dims);
}

int64_t dg_input_spec_elements(const dg_input_spec *spec) {
  const dg_row *row = spec->row;
  int64_t most = -1;
  for (int i = 0; i < (int)row->schema->parameters.count; i++) {
    dg_array shape;
    if (!dg_input_spec_shape(spec, i, &shape) || shape.rank == 0) continue;
    if (dg_array_count(&shape) > most) most = dg_array_count(&shape);
  }
  return most >= 0 ? most : dg_input_spec_volume(spec);
}

dg_scenario dg_scenario_plain(const dg_row *row, dg_form_kind form, dg_dtype dtype, uint64_t seed) {
  dg_scenario scenario = {
      .spec = {.row = row,
               .dtype = (uint8_t)dtype,
               .seed = seed,
               .rank = (uint8_t)row->batch.count},
      .form = form,
      .reach = USUAL_REACH,
  };
  for (size_t i = 0; i < row->batch.count; i++) scenario.spec.batch[i] = row->batch.items[i].size;
  for (size_t i = 0; i < row->dims.count; i++) scenario.spec.dims[i] = row->dims.items[i].size;
  return scenario;
}

int64_t dg_input_spec_size(const dg_input_spec *spec, size_t index) {
  size_t batch = spec->row->batch.count;
  return index < batch ? spec->batch[index] : spec->dims[index - batch];
}

static int64_t *size_at(dg_input_spec *spec, size_t index) {
  size_t batch = spec->row->batch.count;
  return index < batch ? &spec->batch[index] : &spec->dims[index - batch];
}

static void set_size(dg_input_spec *spec, size_t index, int64_t size) {
  const dg_dim *dim = dg_row_dim(spec->row, index);
  *size_at(spec, index) = size < dim->least ? dim->least : size > dim->most ? dim->most : size;
}

static void resize_one(dg_scenario *scenario, size_t index, int64_t size) {
  dg_input_spec *spec = &scenario->spec;
  int64_t others = 2;
  scenario->named |= 1U << index;
  for (size_t i = dg_row_dim_count(spec->row); size >= LONG && i-- > 0;) {
    if (scenario->named & (1U << i)) continue;
    set_size(spec, i, others);
    if (size >= VERY_LONG) others = 1;
  }
  set_size(spec, index, size);
  if (size >= LONG) spec->long_size = size;
  scenario->may_raise |= size <= 1;
}

/* Lengthens the first dimension that has no limit until an operand has more than `total` elements.
 */
static bool grow_to(dg_input_spec *spec, int64_t total) {
  for (size_t i = 0; i < dg_row_dim_count(spec->row); i++) {
    if (dg_row_dim(spec->row, i)->most < total) continue;
    dg_input_spec trial = *spec;
    *size_at(&trial, i) = (int64_t)VERY_LONG * VERY_LONG;
    int64_t each = dg_input_spec_elements(&trial) / *size_at(&trial, i);
    if (each == 0) continue;
    spec->long_size = *size_at(spec, i) = (total / each + DG_FAR_END) | 1;
    spec->gigantic = total >= INT32_MAX;
    return true;
  }
  return false;
}

static bool set_rank(dg_scenario *scenario, int64_t rank) {
  static const int64_t LOW[] = {3, 5, 4, 7}, HIGH[] = {2, 3, 2, 2, 3, 2, 2, 3};
  dg_input_spec *spec = &scenario->spec;
  if (rank < spec->row->least_rank || rank > spec->row->most_rank) return false;
  spec->rank = (uint8_t)rank;
  for (int64_t i = 0; i < DG_MAX_BATCH; i++) {
    spec->batch[i] = i >= rank ? 0 : rank > 4 ? HIGH[i] : LOW[4 - rank + i];
  }
  scenario->may_raise |= rank == 0;
  return true;
}

static bool apply_number(dg_scenario *scenario, const char *key, int64_t number) {
  dg_input_spec *spec = &scenario->spec;
  if (dg_equal(key, "rank")) return set_rank(scenario, number);
  if (dg_equal(key, "total")) return grow_to(spec, number);
  if (dg_equal(key, "calls")) return (scenario->calls = number) > 0;
  if (dg_equal(key, "shapes")) return (scenario->shapes = number) > 0;
  if (dg_equal(key, "reach")) return (scenario->reach = number) > 0;
  /* `rank` may have added dimensions to the row's batch. */
  size_t added = key[0] == 'd' && key[1] && !key[2] ? (size_t)(key[1] - '0') : 0;
  if (added >= spec->row->batch.count && added < spec->rank && added) {
    scenario->may_raise |= number <= 1;
    spec->batch[added] = number;
    return true;
  }
  bool all = dg_equal(key, "dims");
  for (size_t i = 0; i < dg_row_dim_count(spec->row); i++) {
    if (all) set_size(spec, i, number);
    if (all || !dg_equal(key, dg_row_dim(spec->row, i)->name)) continue;
    resize_one(scenario, i, number);
    return true;
  }
  scenario->may_raise |= number <= 1;
  return all;
}

static int index_of(const char *word, const char *const *names, int count) {
  while (count-- > 0 && !dg_equal(word, names[count])) continue;
  return count;
}

static void lay_out(dg_scenario *scenario, int operand, dg_layout layout) {
  uint8_t *earlier = &scenario->layouts[operand];
  scenario->shifted[operand] = layout == DG_OFFSET && *earlier != DG_DENSE && *earlier != DG_OFFSET;
  if (!scenario->shifted[operand]) *earlier = (uint8_t)layout;
  if (dg_layout_repeats(layout)) scenario->spec.operand_specs[operand].repeat = (uint8_t)layout;
}

static void make_optional(dg_scenario *scenario) {
  scenario->may_raise = scenario->may_refuse = true;
}

static bool treat(dg_scenario *scenario, int operand, const char *word) {
  static const char SPREADING[] = "spreading_";
  dg_input_spec *spec = &scenario->spec;
  dg_operand_spec *operand_spec = &spec->operand_specs[operand];
  bool is_parameter = operand < DG_MAX_PARAMETERS;
  if (dg_starts_with(word, SPREADING)) {
    spec->spreads = true;
    word += strlen(SPREADING);
  } else if (dg_equal(word, "stray")) {
    make_optional(scenario);
    word = "host";
  }
  int found = 0;
  if ((found = dg_layout_parse(word)) >= 0) {
    lay_out(scenario, operand, found);
  } else if ((found = index_of(word, dg_value_set_names, DG_VALUE_SET_COUNT)) >= 0) {
    operand_spec->set = (uint8_t)found;
    scenario->must_raise |= found == DG_OUT_OF_RANGE;
    scenario->may_raise |= is_parameter && dg_input_spec_is_ranged(spec, operand);
  } else if ((found = index_of(word, RESHAPE_NAMES, DG_RESHAPE_COUNT)) >= 0) {
    operand_spec->reshape = (uint8_t)found;
    scenario->must_raise |= found == DG_SHAPE_MISMATCHED;
    if (found == DG_SHAPE_SCALAR && is_parameter &&
        !(spec->row->broadcast & DG_PARAMETER_BIT(operand)))
      make_optional(scenario);
  } else if ((found = dg_dtype_parse(word)) == DG_NO_DTYPE) {
    return false;
  } else {
    if (operand == DG_OUT_OPERAND) scenario->out_dtype = found;
    if (operand != DG_OUT_OPERAND) operand_spec->dtype = (uint8_t)found;
    scenario->may_raise = true;
    if (is_parameter ? dg_input_spec_foreign_dtype(spec, operand) : !spec->row->promotes)
      make_optional(scenario);
  }
  return true;
}

bool dg_is_operand_word(const char *word) {
  static const dg_row ANY;
  dg_scenario scenario = {.spec.row = &ANY};
  return treat(&scenario, DG_INCOMING_OPERAND, word);
}

dg_strings dg_operand_words(dg_arena *arena) {
  dg_strings words = {0};
  for (int i = 0; i < DG_LAYOUT_COUNT; i++) DG_PUSH(arena, &words, dg_layout_names[i]);
  for (int i = 0; i < DG_VALUE_SET_COUNT; i++) DG_PUSH(arena, &words, dg_value_set_names[i]);
  for (int i = 0; i < DG_RESHAPE_COUNT; i++) DG_PUSH(arena, &words, RESHAPE_NAMES[i]);
  for (int i = DG_BOOL; i < DG_DTYPE_COUNT; i++) DG_PUSH(arena, &words, dg_dtype_table[i].name);
  return words;
}

/* A layout goes to every operand, and values to every one that holds data. */
static bool treat_all(dg_scenario *scenario, const char *word) {
  dg_input_spec *spec = &scenario->spec;
  int set = index_of(word, dg_value_set_names, DG_VALUE_SET_COUNT);
  if (set >= 0) spec->scalar_set = (uint8_t)set;
  for (int i = 0; i < (int)spec->row->schema->parameters.count; i++) {
    bool takes_it = set >= 0 ? dg_input_spec_is_data(spec, i) : dg_input_spec_has_operand(spec, i);
    if (takes_it && !treat(scenario, i, word)) return false;
  }
  return true;
}

static bool choose(dg_input_spec *spec, const dg_choices *choices, const char *word) {
  const dg_choice *choice = dg_choice_find(choices, word);
  if (!choice || spec->earlier[DG_MAX_EARLIER_CHOICES - 1]) return false;
  for (size_t i = DG_MAX_EARLIER_CHOICES - 1; i > 0; i--) spec->earlier[i] = spec->earlier[i - 1];
  spec->earlier[0] = spec->choice;
  spec->choice = choice;
  return true;
}

static bool apply_pair(dg_scenario *scenario, const char *key, const char *value) {
  char *end = NULL;
  int64_t number = strtoll(value, &end, 10);
  if (end != value && !*end) {
    return number >= 0 && number <= MAX_NUMBER && apply_number(scenario, key, number);
  }
  if (dg_equal(key, "all")) return treat_all(scenario, value);
  int parameter = dg_parameter_index(scenario->spec.row->schema, key);
  if (parameter >= 0) return treat(scenario, parameter, value);
  if (dg_equal(key, "out")) return treat(scenario, DG_OUT_OPERAND, value);
  return dg_equal(key, "incoming") && treat(scenario, DG_INCOMING_OPERAND, value);
}

static bool apply_word(dg_scenario *scenario, char *word) {
  dg_input_spec *spec = &scenario->spec;
  const dg_row *row = spec->row;
  const struct {
    const char *word;
    bool *flag;
  } flags[] = {{"alias", &spec->scribble},
               {"strides", &scenario->strides},
               {"history", &scenario->history},
               {"stream", &scenario->stream},
               {"freed", &scenario->freed},
               {"threads", &scenario->threads},
               {"deterministic", &scenario->deterministic},
               {"error=dtype", &scenario->must_raise}};
  if (dg_equal(word, "dense") || dg_equal(word, row->variant)) return true;
  if (dg_equal(word, "backward")) return (spec->backward += !spec->backward) > 0;
  if (dg_equal(word, "any_stream")) return scenario->stream = scenario->any_stream = true;
  if (dg_equal(word, "twice")) return (spec->backward = 2) > 0;
  if (choose(spec, &row->options, word) || choose(spec, &row->workload_options, word)) return true;
  if (dg_equal(word, "saved")) return scenario->saved = row->saves != 0;
  if (choose(spec, &row->errors, word)) return scenario->must_raise = true;
  for (size_t i = 0; i < DG_COUNT(flags); i++) {
    if (dg_equal(word, flags[i].word)) return *flags[i].flag = true;
  }
  char *equals = strchr(word, '=');
  if (!equals) return false;
  *equals = '\0';
  return apply_pair(scenario, word, equals + 1);
}

dg_status dg_scenario_apply(dg_scenario *scenario, const char *text, dg_error *error) {
  for (const char *next = text; *next;) {
    char word[MAX_WORD] = {0};
    size_t length = strcspn(next, ",");
    memcpy(word, next, length < MAX_WORD ? length : 0);
    if (!apply_word(scenario, word)) {
      return DG_FAIL(error, DG_BAD_INPUT, "'%.*s' is not a scenario of %s", (int)length, next,
                     scenario->spec.row->schema->name);
    }
    next += length + (next[length] == ',');
  }
  bool writes = scenario->form != DG_FORM_OWN || scenario->spec.row->mutates;
  if (scenario->freed && (writes || scenario->spec.backward)) {
    return DG_FAIL(error, DG_BAD_INPUT, "'freed' needs a call that only reads its operands");
  }
  return DG_OK;
}
