/* The common conditions, and which of them make a valid call together. The sizes are those of the
 * single conditions, so that shapes are reused. Rare conditions would mask these, and are left out.
 */
#include <math.h>
#include <string.h>

#include "opinfo/dimensions/draft.h"

typedef struct offer {
  const draft *d;
  conditions list;
} offer;

#define WORD(o, ...) dg_arena_printf((o)->d->arena, __VA_ARGS__)

static void add(offer *o, const char *word, const char *name, double weight, int value) {
  DG_PUSH(o->d->arena, &o->list, (condition){word, name ? name : word, weight, value});
}

static size_kind size_of(const draft *d) { return (size_kind)d->chosen[SIZE_FACTOR].value; }

/* Layouts would add nothing to an empty call, and would not show behind an option that masks. */
static bool stays_plain(const draft *d) {
  return size_of(d) == EMPTY_SIZE || d->chosen[OPTION_FACTOR].value;
}

/* A form that torch generates is no kernel, and no program calls it. */
static void forms(offer *o) {
  static const char *const NAMES[DG_FORM_COUNT] = {"own", "in place", "out"};
  static const double WEIGHTS[DG_FORM_COUNT] = {1.3, 0.9, 0.6};
  const dg_row *row = o->d->s->row;
  for (int form = 0; form < DG_FORM_COUNT; form++) {
    if (row->forms[form] && !row->forms[form]->generated)
      add(o, NULL, NAMES[form], WEIGHTS[form], form);
  }
  if (o->d->limits->gradients && row->backward_dtypes) add(o, "backward", NULL, 1.25, DG_FORM_OWN);
}

static void dtypes(offer *o) {
  const draft *d = o->d;
  const dg_row *row = d->s->row;
  dg_dtypes held = d->limits->dtypes & row->dtypes;
  if (d->scenario.spec.backward) held &= row->backward_dtypes;
  if (d->scenario.form == DG_FORM_IN_PLACE) held &= row->in_place_dtypes;
  for (int turn = 0; turn < 2; turn++) {
    for (int dtype = DG_DTYPE_COUNT - 1; dtype >= DG_BOOL; dtype--) {
      dg_dtypes bit = DG_DTYPE_BIT(dtype);
      if (!(held & bit) || ((bit & d->s->list->primary) != 0) != (turn == 0)) continue;
      double weight = (bit & FLOATING ? 1.9 : 1.6) * (d->limits->by_dtype ? 2.5 : 1);
      add(o, NULL, dg_dtype_table[dtype].name, weight, dtype);
    }
  }
}

static void sizes_of(offer *o, const dg_dim *dim, double share) {
  static const struct {
    int size;
    size_kind kind;
    double weight;
  } SIZES[] = {{PAST_1024, LONG_SIZE, 0.8},
               {PAST_4096, LONG_SUM, 0.6},
               {PAST_65536, VERY_LONG_SIZE, 1},
               {1, THIN_SIZE, 0.2},
               {0, EMPTY_SIZE, 0.5}};
  const subject *s = o->d->s;
  bool sums = s->row->mixes && s->data_count && !o->d->scenario.spec.backward;
  for (size_t i = 0; i < DG_COUNT(SIZES); i++) {
    if (!reaches(dim, SIZES[i].size) || (SIZES[i].kind == LONG_SUM && !sums)) continue;
    add(o, WORD(o, "%s=%d", dim->name, SIZES[i].size), NULL, share * SIZES[i].weight,
        (int)SIZES[i].kind);
  }
}

/* Four dimensions in all make room for channels_last, and six for a high rank. */
static void ranks(offer *o) {
  const subject *s = o->d->s;
  int batch = (int)s->row->batch.count, rest = s->rank - batch;
  for (int rank = 0; rank <= 6 && batch; rank++) {
    if (rank < batch && rank < 2) {
      add(o, WORD(o, "rank=%d", rank), NULL, rank ? 0.2 : 0.6, THIN_SIZE);
    } else if (rank > batch && (rank + rest == 4 || rank + rest == 6)) {
      add(o, WORD(o, "rank=%d", rank), NULL, 0.7, OTHER_RANK);
    }
  }
}

static void sizes(offer *o) {
  const draft *d = o->d;
  const subject *s = d->s;
  add(o, NULL, "usual", 0.9, USUAL_SIZE);
  if (s->dims.count == 0) return;
  int tile = dg_row_even_size(s->row);
  add(o, WORD(o, "dims=%d", tile), NULL, 0.7, TILE_SIZE);
  add(o, WORD(o, "dims=%d", tile + 1), NULL, 0.6, TILE_SIZE);
  ranks(o);
  for (size_t i = 0; i < s->dims.count; i++)
    sizes_of(o, &s->dims.items[i], fmin(1, sqrt(2 / (double)s->dims.count)));
}

/* Whether it holds a number that may be a size, or a place that a smaller tensor lacks. */
static bool counts_elements(const dg_expr *expr) {
  if (expr->kind == DG_EXPR_CONSTANT)
    return expr->constant.kind == DG_VALUE_INT && expr->constant.integer > 2;
  for (size_t i = 0; i < expr->items.count; i++) {
    if (counts_elements(expr->items.items[i])) return true;
  }
  return false;
}

/* An option that sets only numbers and switches fits any size. One that has to do with shapes
 * fits the larger dimensions of a tile, unless it names sizes of its own. */
bool dg_option_fits_size(const dg_row *row, const dg_choice *option, size_kind size) {
  if (size == USUAL_SIZE) return true;
  for (size_t i = 0; i < option->bindings.count; i++) {
    const dg_binding *binding = &option->bindings.items[i];
    int index = dg_parameter_index(row->schema, binding->name);
    if (index < 0) return false;
    const char *type = row->schema->parameters.items[index].type;
    if (!dg_starts_with(type, "Tensor") && !dg_starts_with(type, "int")) continue;
    bool is_none =
        binding->expr->kind == DG_EXPR_CONSTANT && binding->expr->constant.kind == DG_VALUE_NONE;
    if (!is_none && (size != TILE_SIZE || counts_elements(binding->expr))) return false;
  }
  return size < THIN_SIZE;
}

/* Whether it may keep an operand from the result: a factor of zero, an infinite bound, or a fixed
 * tensor in a drawn one's place. */
static bool masks(const dg_row *row, const dg_choice *option) {
  dg_input_spec plain = dg_scenario_plain(row, DG_FORM_OWN, DG_FLOAT32, 0).spec, spec = plain;
  spec.choice = option;
  for (size_t i = 0; i < option->bindings.count; i++) {
    const dg_expr *expr = option->bindings.items[i].expr;
    int index = dg_parameter_index(row->schema, option->bindings.items[i].name);
    if (index < 0) continue;
    if (dg_input_spec_is_data(&plain, index) && dg_input_spec_has_operand(&spec, index) &&
        !dg_input_spec_generator(&spec, index))
      return true;
    if (!dg_equal(row->schema->parameters.items[index].type, "Scalar") ||
        expr->kind != DG_EXPR_CONSTANT || !dg_is_number(expr->constant))
      continue;
    if (dg_real(expr->constant) == 0 || isinf(dg_real(expr->constant))) return true;
  }
  return false;
}

/* A value of 1 says that the option masks. */
static void options(offer *o) {
  const dg_row *row = o->d->s->row;
  add(o, NULL, "no option", row->options.count ? 0.7 : 0, 0);
  for (size_t i = 0; i < row->options.count; i++) {
    const dg_choice *option = &row->options.items[i];
    bool masking = masks(row, option);
    if (masking ? size_of(o->d) != USUAL_SIZE : !dg_option_fits_size(row, option, size_of(o->d)))
      continue;
    add(o, option->name, NULL, fmin(0.6, 1 / sqrt((double)row->options.count)), masking);
  }
}

/* Promotion, and that a view shares its base's memory. */
static void extras(offer *o) {
  const draft *d = o->d;
  const subject *s = d->s;
  const dg_input_spec *spec = &d->scenario.spec;
  add(o, NULL, "no extra", s->row->promotes && s->count > 1 ? 0.9 : 0, 0);
  if (stays_plain(d) || spec->backward) return;
  if (dg_row_is_view(s->row) && !s->row->mutates && d->scenario.form == DG_FORM_OWN)
    add(o, "alias", NULL, 0.3, 0);
  bool in_place = d->scenario.form == DG_FORM_IN_PLACE;
  if (spec->choice || s->count < 2 || spec->dtype == DG_BOOL) return;
  if (in_place && !dg_dtype_is_inexact(spec->dtype)) return;
  double share = d->limits->by_dtype ? 1.5 : 1;
  EACH_OPERAND(s, one) {
    if (!one->drawn || !(s->row->promotes & DG_PARAMETER_BIT(one->index))) continue;
    dg_dtypes others = (BIT(INT64) | BIT(BFLOAT16) | BIT(FLOAT32)) & s->row->dtypes;
    for (int dtype = DG_BOOL; dtype < DG_DTYPE_COUNT && (one->index || !in_place); dtype++) {
      if (!(others & DG_DTYPE_BIT(dtype)) || dtype == spec->dtype) continue;
      add(o, WORD(o, "%s=%s", one->name, dg_dtype_table[dtype].name), NULL, share * 0.15, 0);
    }
    /* A 0-dim operand does not widen the result. */
    if (!in_place && size_of(d) != THIN_SIZE && (DG_DTYPE_BIT(spec->dtype) & DG_HALVES) &&
        (s->row->broadcast & DG_PARAMETER_BIT(one->index)))
      add(o, WORD(o, "%s=scalar,%s=float32", one->name, one->name), NULL, share * 0.25, 0);
  }
}

/* A computed operand, a result and a gradient are taken to be like the first drawn operand. */
static dg_array shape_of(const draft *d, int which) {
  const dg_input_spec *spec = &d->scenario.spec;
  dg_array shape;
  if (which < DG_MAX_PARAMETERS && dg_input_spec_shape(spec, which, &shape)) return shape;
  EACH_OPERAND(d->s, one) {
    if (!spec->operand_specs[one->index].reshape && dg_input_spec_shape(spec, one->index, &shape))
      return shape;
  }
  return (dg_array){.rank = d->s->rank + spec->rank - (int)d->s->row->batch.count, .sizes = {2}};
}

/* Fast kernels are chosen when all operands are alike, which the operands' own factors seldom
 * bring about. A value of 1 says that they are. */
static void all_operands(offer *o) {
  const draft *d = o->d;
  if (stays_plain(d)) {
    add(o, NULL, "plain", 0, 1);
    return;
  }
  add(o, NULL, "all=dense", 0.8, 1);
  add(o, NULL, "mixed", 0, 0);
  if (d->s->count < 2 - (d->scenario.form == DG_FORM_OUT)) return;
  int rank = shape_of(d, DG_OUT_OPERAND).rank;
  if (rank >= 2) add(o, has_images(rank) ? "all=channels_last" : "all=transposed", NULL, 0.4, 1);
}

/* NULL when the call has no such operand. */
static const char *name_of(const draft *d, int which) {
  const dg_input_spec *spec = &d->scenario.spec;
  const dg_schema *schema = spec->row->schema;
  if (which == DG_OUT_OPERAND) return d->scenario.form == DG_FORM_OUT ? "out" : NULL;
  if (which == DG_INCOMING_OPERAND) return spec->backward ? "incoming" : NULL;
  bool has = which < (int)schema->parameters.count && dg_input_spec_has_operand(spec, which);
  return has ? schema->parameters.items[which].name : NULL;
}

static bool has_reshaped_operand(const draft *d, dg_reshape least) {
  for (int i = 0; i < DG_MAX_PARAMETERS; i++) {
    if (d->scenario.spec.operand_specs[i].reshape >= least) return true;
  }
  return false;
}

/* Less for a destination, or its form would have most to cover and take most of the cases. */
static double operand_weight(const draft *d, int which) {
  return which == DG_OUT_OPERAND ? 0.3 : 0.7 / sqrt(fmax(d->s->count, 1));
}

/* One operand at most, or the result would shrink with them. */
static void broadcasts(offer *o, int which, const char *name, int rank) {
  const draft *d = o->d;
  double weight = 0.8 * operand_weight(d, which);
  if (!(d->s->row->broadcast & DG_PARAMETER_BIT(which)) || d->s->count < 2 ||
      has_reshaped_operand(d, DG_SHAPE_COLUMN))
    return;
  if (rank >= 1) add(o, WORD(o, "%s=column", name), NULL, weight, 0);
  if (rank >= 2) add(o, WORD(o, "%s=row", name), NULL, weight, 0);
  if (rank >= 1) add(o, WORD(o, "%s=scalar", name), NULL, weight, 0);
  if (!d->scenario.spec.backward && !d->chosen[EXTRA_FACTOR].word && rank >= 1)
    add(o, WORD(o, "%s=host", name), NULL, 1.5 * weight, 0);
}

static void layouts(offer *o, int which) {
  const draft *d = o->d;
  const char *name = name_of(d, which), *alike = d->chosen[ALL_FACTOR].word;
  if (!name) return;
  if (d->chosen[ALL_FACTOR].value) {
    if (alike && which >= DG_OUT_OPERAND)
      add(o, WORD(o, "%s%s", name, strchr(alike, '=')), NULL, 0, 0);
    return;
  }
  dg_array shape = shape_of(d, which);
  double weight = operand_weight(d, which);
  add(o, NULL, WORD(o, "%s=dense", name), 0.6 * weight, 0);
  add(o, WORD(o, "%s=offset", name), NULL, weight, 0);
  if (shape.rank >= 6) {
    add(o, WORD(o, "%s=permuted", name), NULL, 1.5 * weight, 0);
    return;
  }
  if (shape.rank >= 1) add(o, WORD(o, "%s=sliced", name), NULL, weight, 0);
  if (shape.rank >= 2) add(o, WORD(o, "%s=transposed", name), NULL, weight, 0);
  if (shape.rank >= 2) add(o, WORD(o, "%s=padded", name), NULL, 0.5 * weight, 0);
  if (has_images(shape.rank)) add(o, WORD(o, "%s=channels_last", name), NULL, 1.5 * weight, 0);
  if (which == DG_INCOMING_OPERAND) add(o, "incoming=constant", NULL, weight, 0);
  if (which >= DG_OUT_OPERAND || (which == 0 && d->scenario.form == DG_FORM_IN_PLACE)) return;
  bool drawn = dg_input_spec_generator(&d->scenario.spec, which);
  if (shape.rank >= 1 && shape.sizes[0] > 1 && (drawn || which == d->s->operands[0].index))
    add(o, WORD(o, "%s=expanded", name), NULL, weight, 0);
  if (drawn) broadcasts(o, which, name, shape.rank);
}

static void offsets(offer *o, int which) {
  const draft *d = o->d;
  const char *laid = d->chosen[OPERANDS + 2 * which].word;
  if (!laid || d->chosen[ALL_FACTOR].value || dg_ends_with(laid, "=offset") ||
      dg_ends_with(laid, "=host"))
    return;
  const char *name = name_of(d, which);
  add(o, NULL, WORD(o, "%s=unshifted", name), 0.3 * operand_weight(d, which), 0);
  add(o, WORD(o, "%s=offset", name), WORD(o, "%s=shifted", name), 0.6 * operand_weight(d, which),
      0);
}

conditions dg_conditions_of(const draft *d, int factor) {
  static void (*const LEADING[OPERANDS])(offer *) = {forms,   dtypes, sizes,
                                                     options, extras, all_operands};
  offer o = {.d = d};
  if (factor < OPERANDS) {
    LEADING[factor](&o);
  } else {
    ((factor - OPERANDS) % 2 ? offsets : layouts)(&o, (factor - OPERANDS) / 2);
  }
  return o.list;
}

void dg_draft_choose(draft *d, int factor, condition chosen) {
  dg_error unfit; /* the words were tried one by one, and are tried again together */
  d->chosen[factor] = chosen;
  if (factor == FORM_FACTOR) d->scenario.form = (dg_form_kind)chosen.value;
  if (factor == DTYPE_FACTOR) d->scenario.spec.dtype = (uint8_t)chosen.value;
  if (!chosen.word || dg_scenario_apply(&d->scenario, chosen.word, &unfit) != DG_OK) return;
  d->words = d->words ? dg_arena_printf(d->arena, "%s,%s", d->words, chosen.word) : chosen.word;
}

bool dg_draft_takes_values(const draft *d, const char *word) {
  const dg_input_spec *spec = &d->scenario.spec;
  const dg_row *row = spec->row;
  size_kind size = size_of(d);
  if (!strchr(word, '=')) return !d->words && d->scenario.form == DG_FORM_OWN;
  /* One special value in a 0-dim operand would be every result's. */
  if (spec->backward || d->chosen[EXTRA_FACTOR].word || has_reshaped_operand(d, DG_SHAPE_SCALAR))
    return false;
  if (dg_equal(word, "all=positive"))
    return size == LONG_SUM && row->oracle != DG_ORACLE_EXACT && !spec->choice;
  if (size >= VERY_LONG_SIZE) return false;
  if (spec->choice) {
    return !row->spreads && size == USUAL_SIZE &&
           (dg_equal(word, "all=nan") || dg_equal(word, "all=inf"));
  }
  /* A longer sum of far or huge values is more than the row has allowed for. */
  return size == USUAL_SIZE || !row->mixes || row->oracle == DG_ORACLE_EXACT ||
         dg_equal(word, "all=nan");
}
