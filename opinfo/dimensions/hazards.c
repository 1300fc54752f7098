/* What a kernel most often gets wrong. Many conditions share a hazard: to a kernel that ignores
 * strides, a sliced operand is as good as a transposed one. Each dtype may have a kernel of its
 * own, so each should meet every hazard. */
#include <math.h>
#include <string.h>

#include "opinfo/dimensions/draft.h"

typedef struct finding {
  const draft *d;
  hazards *list;
} finding;

/* A gradient's count for less, since a backward kernel also has a row of its own. */
static void add(finding *f, double weight, const char *whose, const char *what) {
  const bool backward = f->d->scenario.spec.backward;
  uint64_t key = dg_hash(dg_hash(3 + backward, whose, strlen(whose)), what, strlen(what));
  if (f->list->count < MOST_HAZARDS)
    f->list->items[f->list->count++] = (hazard){key, backward ? 0.18 * weight : weight};
}

/* Whether the word lengthens the rows of an operand, and so gives them a tail. */
static bool lengthens_rows(const draft *d, const char *word) {
  dg_scenario trial = d->scenario;
  dg_error unfit;
  if (dg_scenario_apply(&trial, word, &unfit) != DG_OK) return false;
  EACH_OPERAND(d->s, one) {
    dg_array shape;
    if (one->in_case_dtype && dg_input_spec_shape(&trial.spec, one->index, &shape) && shape.rank &&
        shape.sizes[shape.rank - 1] > 1024)
      return true;
  }
  return d->s->count == 0 && trial.spec.batch[trial.spec.rank ? trial.spec.rank - 1 : 0] > 1024;
}

static void sizes(finding *f, const condition *c) {
  const subject *s = f->d->s;
  const size_kind size = (size_kind)c->value;
  const double share = 1 / (double)(s->dims.count ? s->dims.count : 1);
  if (size == EMPTY_SIZE && !is_elementwise(s->row)) add(f, fmin(0.5, 1.5 * share), c->word, "");
  if (dg_equal(c->word, "rank=0")) add(f, 1, "", "0-dim");
  if (size == OTHER_RANK) add(f, 0.3, c->word, "");
  if (size == VERY_LONG_SIZE) add(f, 2, "", "very long");
  if (size == LONG_SUM && s->row->oracle != DG_ORACLE_EXACT &&
      (DG_DTYPE_BIT(f->d->scenario.spec.dtype) & DG_HALVES))
    add(f, share, c->word, "");
  if (size >= LONG_SIZE && size <= VERY_LONG_SIZE && lengthens_rows(f->d, c->word))
    add(f, 2, "", "tail");
}

static void promotion(finding *f, const char *word) {
  const draft *d = f->d;
  const char *first = d->s->operands[0].name;
  bool is_first = dg_starts_with(word, first) && word[strlen(first)] == '=';
  if (d->scenario.form != DG_FORM_OWN || !dg_ends_with(word, "=float32")) return;
  if (strstr(word, "=scalar")) {
    add(f, 0.7, "", "wider 0-dim");
  } else if (!is_first) {
    add(f, 0.7, "", "wider");
  }
}

/* Of any operand, and of this one. */
static void add_read(finding *f, double weight, const char *name, const char *what) {
  add(f, 0.6 * weight, "", what);
  add(f, 0.4 * weight / fmax(f->d->s->count, 1) + 0.1, name, what);
}

static void layout(finding *f, int which, const char *name, const char *word) {
  static const char *const ALONE[] = {"channels_last", "expanded", "permuted", "scalar", "host"};
  const draft *d = f->d;
  const bool is_offset = dg_equal(word, "offset"), is_permuted = dg_equal(word, "permuted");
  const bool is_swapped = dg_equal(word, "transposed") || dg_equal(word, "channels_last");
  /* Strides do not show where there is one element, or one row. */
  const bool is_strided =
      d->chosen[SIZE_FACTOR].value != THIN_SIZE &&
      (is_swapped || is_permuted || dg_equal(word, "sliced") || dg_equal(word, "padded"));
  const bool is_mutated =
      which < DG_MAX_PARAMETERS && (d->s->row->mutates & DG_PARAMETER_BIT(which));
  if (which == DG_OUT_OPERAND || is_mutated ||
      (which == 0 && d->scenario.form == DG_FORM_IN_PLACE)) {
    if (is_strided) add(f, 2, "written", "strided");
    if (is_offset) add(f, 2, "written", "offset");
  }
  if (which == DG_OUT_OPERAND) return;
  if (is_strided) add_read(f, 1, name, "strided");
  if (is_offset) add_read(f, 2, name, "offset");
  for (size_t i = 0; i < DG_COUNT(ALONE); i++) {
    if (dg_equal(word, ALONE[i])) add_read(f, 1, name, word);
  }
  if (is_swapped && is_strided && d->scenario.form == DG_FORM_OWN &&
      which == d->s->operands[0].index)
    add(f, 1, "result", "strided");
}

hazards dg_hazards_of(const draft *d, int factor, const condition *c) {
  hazards list = {0};
  finding f = {d, &list};
  if (!c->word || factor <= DTYPE_FACTOR) return list;
  const char *value = strrchr(c->word, '=');
  if (factor == SIZE_FACTOR) {
    sizes(&f, c);
  } else if (factor == OPTION_FACTOR) {
    add(&f, fmin(0.5, 1.5 / (double)d->s->row->options.count), c->word, "option");
  } else if (factor == EXTRA_FACTOR) {
    if (value) promotion(&f, c->word);
  } else if (factor == ALL_FACTOR) {
    EACH_OPERAND(d->s, one) layout(&f, one->index, one->name, value + 1);
  } else {
    int which = (factor - OPERANDS) / 2;
    const dg_schema *schema = d->s->row->schema;
    layout(&f, which, which < DG_MAX_PARAMETERS ? schema->parameters.items[which].name : "",
           value + 1);
  }
  return list;
}
