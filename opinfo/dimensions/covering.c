/* Chooses each combined case as the best of some drafts, whose factors are set one after another,
 * partly at random and partly for what they newly cover. */
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "opinfo/dimensions/draft.h"

enum { DRAFTS = 24 };

/* A condition counts for more than a pair, and what is new to the op for more than what is only new
 * to the row. */
static const double PLAIN_GAIN = 1000, SINGLE = 10, ROW_SHARE = 0.3, VALUES = 1.5, HAZARD = 60;

struct dg_combiner {
  const dg_combination_limits *limits;
  dg_arena arena, scratch;
  dg_scenario_list values; /* the row's words that make no new signature */
  subject s;
  uint64_t op_key, row_key, draws;
  dg_ids allowed; /* what is known of single words */
  dg_combination best;
};

typedef struct attempt {
  dg_combiner *self;
  const dg_ids *covered;
  draft d;
  uint64_t keys[FACTOR_COUNT]; /* of the conditions that are to be covered */
  double weights[FACTOR_COUNT];
  int count;
  dg_combination made;
} attempt;

static uint64_t key_of(uint64_t seed, const char *text) {
  return dg_hash(seed, text, strlen(text)) | 1;
}

static double random_unit(dg_combiner *self) {
  return dg_values_unit(self->row_key, self->draws++);
}

static bool is_refused(const dg_combiner *self, const char *id) {
  for (size_t i = 0; i < self->limits->refused.count; i++) {
    if (dg_glob_matches(self->limits->refused.items[i], id)) return true;
  }
  return false;
}

static bool allows_form(dg_combiner *self, int form) {
  return !is_refused(self,
                     dg_arena_printf(&self->scratch, "core/%s/", self->s.row->forms[form]->name));
}

/* The device may refuse such a call, so it is asked for no error and no kernel. */
static bool only_mixes_dtypes(const dg_row *row, const char *words) {
  dg_scenario scenario = dg_scenario_plain(row, DG_FORM_OWN, DG_FLOAT32, 0);
  dg_error unfit;
  return dg_scenario_apply(&scenario, words, &unfit) == DG_OK &&
         dg_scenario_may_take_dtype(&scenario);
}

const char *dg_combiner_id(dg_combiner *combiner, dg_form_kind form, dg_dtype dtype,
                           const char *words) {
  const dg_row *row = combiner->s.row;
  dg_scenario_list list = {.row = row, .arena = &combiner->scratch};
  dg_scenario_list_add_case(&list, form, dtype, words);
  const dg_listed_scenario *item = list.items.items;
  if (!item || (item->risky && !only_mixes_dtypes(row, words)) || item->needs ||
      (dg_other_dtypes(row, item, dtype) & ~combiner->limits->other_dtypes))
    return NULL;
  const char *id = dg_arena_printf(&combiner->scratch, "core/%s/%s/%s", row->forms[form]->name,
                                   dg_dtype_table[dtype].name, item->text);
  return is_refused(combiner, id) ? NULL : id;
}

/* Each word must be allowed alone, since a row may include a whole scenario for one word. */
static bool allows_word(const attempt *a, dg_dtype dtype, const char *word) {
  dg_combiner *self = a->self;
  const dg_scenario *scenario = &a->d.scenario;
  bool backward = scenario->spec.backward;
  uint64_t key = key_of((dtype * DG_FORM_COUNT + scenario->form) * 2 + backward, word ? word : "");
  int known = dg_ids_get(&self->allowed, key);
  if (known >= 0) return known;
  const char *words = word ? word : backward ? "backward" : "dense";
  if (word && backward) words = dg_arena_printf(&self->scratch, "backward,%s", word);
  bool allowed = dg_combiner_id(self, scenario->form, dtype, words) &&
                 (!word || !dg_row_excludes(self->s.row, scenario->form, dtype, word));
  dg_ids_put(&self->allowed, key, allowed);
  return allowed;
}

static conditions allowed_conditions(const attempt *a, int factor) {
  conditions all = dg_conditions_of(&a->d, factor);
  size_t kept = 0;
  for (size_t i = 0; i < all.count; i++) {
    const condition *c = &all.items[i];
    dg_dtype dtype = factor == DTYPE_FACTOR ? (dg_dtype)c->value : a->d.scenario.spec.dtype;
    if (factor == FORM_FACTOR ? allows_form(a->self, c->value) : allows_word(a, dtype, c->word))
      all.items[kept++] = *c;
  }
  all.count = kept;
  return all;
}

static double gain_if_new(attempt *a, uint64_t key, double weight, bool keep) {
  if (dg_ids_get(a->covered, key | 1) >= 0) return 0;
  if (keep) DG_PUSH(&a->self->scratch, &a->made.covers, key | 1);
  return weight;
}

static double tuple_gain(attempt *a, uint64_t key, double weight, bool keep) {
  return gain_if_new(a, key + a->self->op_key, weight, keep) +
         gain_if_new(a, key + a->self->row_key, ROW_SHARE * weight, keep);
}

/* Of the condition's hazards: in the op, in this dtype, in this form, and in both. */
static double hazard_gain(attempt *a, int factor, const condition *c, bool keep) {
  const double unit = a->self->limits->hazards ? HAZARD : 0;
  if (unit == 0 && !keep) return 0;
  const hazards met = dg_hazards_of(&a->d, factor, c);
  const uint64_t dtype = 2 * a->d.scenario.spec.dtype + 1,
                 form = 2 * (DG_DTYPE_COUNT * 2 + 1) * (a->d.scenario.form + 1);
  double gain = 0;
  for (const hazard *one = met.items; one < met.items + met.count; one++) {
    const uint64_t key = one->key | 1, op = a->self->op_key;
    gain += gain_if_new(a, key + op, 3 * one->weight, keep) +
            gain_if_new(a, key * dtype + op, one->weight, keep) +
            gain_if_new(a, key * (form + 1) + op, 0.3 * one->weight, keep) +
            gain_if_new(a, key * (form + dtype) + op, 0.06 * one->weight, keep);
  }
  return unit * gain;
}

/* Of the condition alone, and of its pairs with those chosen before it. */
static double gain_of(attempt *a, int factor, const condition *c, bool keep) {
  double gain = hazard_gain(a, factor, c, keep);
  if (c->weight == 0) return gain;
  uint64_t key = key_of(0, c->name);
  double alone = SINGLE * c->weight * (a->self->limits->by_dtype && factor != DTYPE_FACTOR ? 3 : 1);
  gain += tuple_gain(a, key, alone, keep);
  for (int i = 0; i < a->count; i++)
    gain += tuple_gain(a, key * a->keys[i], c->weight * a->weights[i], keep);
  if (keep) {
    a->keys[a->count] = key;
    a->weights[a->count++] = c->weight;
  }
  return gain;
}

/* The leading factors decide what the later ones can be, so their own gain is a poor guide. */
static size_t pick(attempt *a, int factor, const conditions *list) {
  double u = factor < OPERANDS ? random_unit(a->self) : 1, most = -1;
  if (u < 0.15) return factor == ALL_FACTOR ? list->count > 1 : 0;
  if (u < 0.55) return (size_t)(random_unit(a->self) * (double)list->count);
  size_t best = 0;
  for (size_t i = 0; i < list->count; i++) {
    double gain = gain_of(a, factor, &list->items[i], false) + 1e-3 * random_unit(a->self);
    if (gain <= most) continue;
    most = gain;
    best = i;
  }
  return u < 0.8 && factor == ALL_FACTOR ? list->count > 1 : best;
}

static const condition *find_wanted(const conditions *list, dg_strings wanted) {
  for (const condition *c = list->items; c < list->items + list->count; c++) {
    for (size_t i = 0; i < wanted.count; i++) {
      if (dg_equal(c->name, wanted.items[i])) return c;
    }
  }
  return NULL;
}

static bool set_factors(attempt *a, bool plain, dg_strings wanted) {
  size_t found = 0;
  for (int factor = 0; factor < FACTOR_COUNT; factor++) {
    conditions list = allowed_conditions(a, factor);
    if (list.count == 0 && factor < OPERANDS) return false;
    if (list.count == 0) continue;
    const condition *chosen = find_wanted(&list, wanted);
    found += chosen != NULL;
    if (!chosen) chosen = &list.items[plain ? 0 : pick(a, factor, &list)];
    a->made.gain += gain_of(a, factor, chosen, true);
    dg_draft_choose(&a->d, factor, *chosen);
  }
  return found == wanted.count;
}

/* Values cost no compile. The call takes each kind that is new to the op in this dtype, or to the
 * row, or else one at random, which so meets other layouts and sizes. */
static void add_values(attempt *a) {
  dg_combiner *self = a->self;
  dg_dtype dtype = a->d.scenario.spec.dtype;
  const char *spare = NULL;
  double fitting = 0;
  for (size_t i = 0; i < self->values.items.count; i++) {
    const dg_listed_scenario *item = &self->values.items.items[i];
    const char *word = item->text + (self->s.row->variant ? strlen(self->s.row->variant) + 1 : 0);
    if (!(item->dtypes[DG_FORM_OWN] & DG_DTYPE_BIT(dtype)) || strchr(word, ',') ||
        dg_ends_with(word, "=denormal") || !dg_draft_takes_values(&a->d, word) ||
        !allows_word(a, dtype, word))
      continue;
    const char *size = dg_equal(word, "all=positive") ? a->d.chosen[SIZE_FACTOR].name : "";
    uint64_t key = key_of(key_of(0, size), word);
    uint64_t typed = key * (2 * dtype + 1);
    double gain = gain_if_new(a, typed + self->op_key, VALUES, true) +
                  gain_if_new(a, (self->limits->by_dtype ? typed : key) + self->row_key,
                              ROW_SHARE * VALUES, true);
    a->made.gain += gain;
    if (gain > 0) DG_PUSH(&self->scratch, &a->made.values, word);
    if (random_unit(self) * ++fitting < 1) spare = word;
  }
  if (spare && a->made.values.count == 0) DG_PUSH(&self->scratch, &a->made.values, spare);
}

/* False when the words do not go together, or make a case that there is already. */
static bool finish(attempt *a) {
  dg_form_kind form = a->d.scenario.form;
  dg_dtype dtype = a->d.scenario.spec.dtype;
  const char *words = a->d.words;
  a->made.id = dg_combiner_id(a->self, form, dtype, words ? words : "dense");
  if (!a->made.id || gain_if_new(a, dg_id_hash(a->made.id), 1, true) == 0) return false;
  dg_strings *values = &a->made.values;
  if (!words) return true;
  size_t kept = 0;
  for (size_t i = 0; i < values->count; i++) {
    const char *all = dg_arena_printf(a->d.arena, "%s,%s", words, values->items[i]);
    if (dg_combiner_id(a->self, form, dtype, all)) values->items[kept++] = values->items[i];
  }
  values->count = kept;
  return true;
}

static void try_draft(dg_combiner *self, const dg_ids *covered, bool plain, dg_strings wanted) {
  attempt a = {.self = self,
               .covered = covered,
               .d = {.s = &self->s,
                     .limits = self->limits,
                     .arena = &self->scratch,
                     .scenario = dg_scenario_plain(self->s.row, DG_FORM_OWN, DG_FLOAT32, 0)}};
  if (plain && (a.made.gain = gain_if_new(&a, self->row_key, PLAIN_GAIN, true)) == 0) return;
  if (!set_factors(&a, plain, wanted)) return;
  add_values(&a);
  if (a.made.gain > self->best.gain && finish(&a)) self->best = a.made;
}

static const dg_combination *first_draft(dg_combiner *self, const dg_ids *covered, bool plain,
                                         dg_strings wanted) {
  dg_arena_reset(&self->scratch);
  self->best = (dg_combination){0};
  try_draft(self, covered, plain, wanted);
  return self->best.id ? &self->best : NULL;
}

const dg_combination *dg_combiner_plain(dg_combiner *combiner, const dg_ids *covered) {
  return first_draft(combiner, covered, true, (dg_strings){0});
}

const dg_combination *dg_combiner_next(dg_combiner *combiner, const dg_ids *covered) {
  if (dg_combiner_plain(combiner, covered)) return &combiner->best;
  for (int i = 0; i < DRAFTS; i++) try_draft(combiner, covered, false, (dg_strings){0});
  return combiner->best.id ? &combiner->best : NULL;
}

const dg_combination *dg_combiner_with(dg_combiner *combiner, const dg_ids *covered,
                                       dg_strings wanted) {
  return first_draft(combiner, covered, false, wanted);
}

void dg_combination_cover(const dg_combination *combination, dg_ids *covered) {
  for (size_t i = 0; i < combination->covers.count; i++)
    dg_ids_put(covered, combination->covers.items[i], 0);
}

dg_combiner *dg_combiner_new(const dg_row *row, const dg_combination_limits *limits) {
  dg_combiner *self = dg_allocated(calloc(1, sizeof *self));
  self->limits = limits;
  self->values = (dg_scenario_list){.row = row, .depth = DG_STANDARD, .arena = &self->arena};
  self->s = dg_subject_of(&self->values);
  dg_add_special_values(&self->s);
  dg_add_ordering(&self->s);
  ADD(&self->s, FLOATING, DG_OWN_FORM, "all=positive");
  self->op_key = key_of(1, row->schema->base) << 1U;
  self->row_key = key_of(key_of(2, row->schema->name), row->variant ? row->variant : "") << 1U;
  try_draft(self, &(dg_ids){0}, true, (dg_strings){0});
  if (self->best.id && row->needs.count == 0) return self;
  dg_combiner_free(self);
  return NULL;
}

void dg_combiner_free(dg_combiner *combiner) {
  if (!combiner) return;
  dg_ids_free(&combiner->allowed);
  dg_arena_free(&combiner->arena);
  dg_arena_free(&combiner->scratch);
  free(combiner);
}
