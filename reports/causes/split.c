/* Parts the failures of one op by what goes wrong and by what triggers it. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "reports/causes/clusters.h"

/* Bounds the work for each failure. */
enum { MOST_EXPLANATIONS = 256 };

/* A failure that no simpler one explains. */
typedef struct explanation {
  const dg_failure *failure;
  dg_dtypes passing; /* in which the same call passes */
} explanation;

static bool is_indirect(const dg_failure *failure) {
  bool has_words = dg_starts_with(failure->record.id, "core/");
  return !dg_equal(failure->culprit, failure->op) || (!has_words && failure->home->is_op);
}

static bool spoils_one(const dg_failure *failure) {
  const dg_extent *extent = &failure->record.evidence.extent;
  return extent->wrong == 1 && extent->total > 1;
}

static bool spoils_many(const dg_failure *failure) {
  return failure->record.evidence.extent.wrong > 4;
}

static bool explains(const explanation *simpler, const dg_failure *failure) {
  const dg_failure *known = simpler->failure;
  bool overflows = known->record.evidence.symptom == DG_NAN &&
                   (known->needed.traits & dg_triggers[DG_ON_HUGE].traits);
  bool lesser = known->effect == DG_GIVES_WRONG_VALUES &&
                failure->effect == DG_GIVES_SMALL_ERRORS && !overflows;
  if ((known->effect != failure->effect && !lesser) || !dg_equal(known->key, failure->key) ||
      (known->needed.traits & ~failure->needed.traits & ~DG_HAS(LIKE_LAYOUTS)) ||
      (known->needed.options & ~failure->given.options))
    return false;
  if (spoils_one(known) && spoils_many(failure) && known->record.evidence.extent.total > 16 &&
      failure->diagnosed && (failure->needed.traits & ~known->needed.traits))
    return false;
  if (known->record.dtype == failure->record.dtype) return !lesser || known->needed.traits;
  if (lesser || (simpler->passing & DG_DTYPE_BIT(failure->record.dtype))) return false;
  return !failure->diagnosed;
}

static explanation explanation_of(const dg_site *site, const dg_failure *failure) {
  explanation made = {.failure = failure};
  const dg_demands *needed = &failure->needed;
  for (size_t i = 0; i < site->passes.count; i++) {
    const dg_pass *pass = &site->passes.items[i];
    if ((pass->traits & needed->traits) == needed->traits &&
        (pass->options & needed->options) == needed->options &&
        dg_triggers_among(pass->traits) == dg_triggers_among(needed->traits))
      made.passing |= DG_DTYPE_BIT(pass->dtype);
  }
  return made;
}

static int simplest_first(const void *a, const void *b) {
  const dg_failure *left = *(dg_failure *const *)a, *right = *(dg_failure *const *)b;
  int order =
      __builtin_popcountll(left->needed.traits) - __builtin_popcountll(right->needed.traits);
  if (!order)
    order =
        __builtin_popcountll(left->needed.options) - __builtin_popcountll(right->needed.options);
  if (!order) order = (int)left->effect - (int)right->effect;
  return order ? order : strcmp(left->record.id, right->record.id);
}

/* Whether a call passes that has just what the failure is said to need. A diagnosis keeps an op's
 * variant without naming it, and a fault that depends on earlier calls misleads it. */
static bool is_refuted(const dg_site *site, const dg_failure *failure) {
  for (size_t i = 0; i < site->passes.count; i++) {
    const dg_pass *pass = &site->passes.items[i];
    if (pass->dtype == failure->record.dtype && !pass->options &&
        pass->traits == failure->needed.traits)
      return true;
  }
  return false;
}

static dg_trigger first_trigger(const dg_failure *failure) {
  return (dg_trigger)__builtin_ctzll(dg_triggers_among(failure->needed.traits));
}

/* A failure takes the conditions and the effect of a simpler one that accounts for it. */
static void simplify(dg_site *site, dg_arena *arena) {
  explanation known[MOST_EXPLANATIONS];
  const dg_failure **simpler = DG_NEW(arena, const dg_failure *, site->failures.count);
  dg_dtypes unexplained[DG_TRIGGER_COUNT] = {0};
  size_t count = 0;
  for (size_t i = 0; i < site->failures.count; i++) {
    dg_failure *failure = site->failures.items[i];
    if (is_indirect(failure)) continue;
    size_t k = 0;
    while (k < count && !explains(&known[k], failure)) k++;
    if (k < count) {
      simpler[i] = known[k].failure;
      continue;
    }
    if (count < MOST_EXPLANATIONS) known[count++] = explanation_of(site, failure);
    unexplained[first_trigger(failure)] |= DG_DTYPE_BIT(failure->record.dtype);
  }
  for (size_t i = 0; i < site->failures.count; i++) {
    dg_failure *failure = site->failures.items[i];
    dg_trigger own = first_trigger(failure);
    /* Its trigger is a fault's in other dtypes, and its diagnosis tells it from the simpler one. */
    if (!simpler[i] || (failure->diagnosed && !dg_trigger_is_telling(first_trigger(simpler[i])) &&
                        dg_trigger_is_telling(own) && __builtin_popcount(unexplained[own]) > 2))
      continue;
    failure->needed = simpler[i]->needed;
    failure->effect = simpler[i]->effect;
  }
}

/* Of several, the one that most often suffices: in this op, or else in the run. */
static dg_trigger trigger_of(const dg_failure *failure, const size_t *here,
                             const size_t *anywhere) {
  uint64_t among = dg_triggers_among(failure->needed.traits);
  if (failure->effect == DG_GIVES_WRONG_DTYPE && (among >> DG_ON_DTYPES & 1)) return DG_ON_DTYPES;
  int best = __builtin_ctzll(among);
  for (int i = best + 1; i < DG_TRIGGER_COUNT; i++) {
    if (!(among >> i & 1)) continue;
    if (here[i] != here[best] ? here[i] > here[best] : anywhere[i] > anywhere[best]) best = i;
  }
  return (dg_trigger)best;
}

/* The index of the count that is over half of `total`, or 0. */
static int majority(const size_t *counts, int kinds, size_t total) {
  while (--kinds > 0 && 2 * counts[kinds] <= total) continue;
  return kinds;
}

/* An inner op may be called in another dtype than the case's. */
static dg_dtypes dtypes_of(const dg_failure *failure, bool indirect) {
  const dg_dtypes own = DG_DTYPE_BIT(failure->record.dtype), met = failure->met.others;
  return indirect && met && !(met & own) ? met : own;
}

/* What its trigger may have brought about. The other traits of its operands are also those of a
 * simpler call, which passes. */
static dg_traits brought_about(const dg_cluster *cluster) {
  const dg_trigger trigger = cluster->trigger;
  const bool by_formula = cluster->usual & DG_HAS(BACKWARD);
  if (cluster->indirect) return ~(dg_traits)0;
  if (!dg_trigger_is_telling(trigger)) return by_formula ? ~(dg_traits)0 : ~DG_HAS(OTHER_DTYPE);
  if (trigger <= DG_ON_DTYPES || (trigger >= DG_ON_SAVED && trigger <= DG_ON_TIES)) return 0;
  return ~(DG_HAS(OTHER_DTYPE) | DG_HAS(LONG) | (by_formula ? 0 : DG_HAS(ZERO_DIM)));
}

static void sum_up_calls(dg_cluster *cluster) {
  dg_traits unasked = 0;
  bool seen = false;
  cluster->operands = cluster->always = ~(dg_traits)0;
  cluster->required = UINT64_MAX;
  cluster->least_operand = INT64_MAX;
  for (size_t i = 0; i < cluster->failures.count; i++) {
    const dg_failure *failure = cluster->failures.items[i];
    const dg_traits met = failure->met.traits;
    cluster->required &= dg_triggers_in(failure->needed.traits);
    unasked |= failure->needed.traits | (met & ~failure->given.traits & brought_about(cluster));
    if (failure->threshold && (!cluster->threshold || failure->threshold < cluster->threshold))
      cluster->threshold = failure->threshold;
    dg_traits has = failure->given.traits | failure->needed.traits | met;
    if (has & DG_HAS_STRIDES) has |= DG_HAS_STRIDES;
    cluster->always &= has;
    if (!met) continue;
    seen = true;
    cluster->operands &= met;
    if (failure->met.size < cluster->least_operand) cluster->least_operand = failure->met.size;
  }
  if (!seen) cluster->operands = 0;
  cluster->meets = (cluster->always | cluster->operands) & unasked;
}

static void sum_up(dg_cluster *cluster) {
  size_t patterns[DG_PATTERN_COUNT] = {0}, symptoms[DG_SYMPTOM_COUNT] = {0};
  size_t traits[DG_TRAIT_COUNT] = {0}, narrowed = 0, rare = 0, compared = 0, scattered = 0,
         count = cluster->failures.count;
  const dg_failure *first = cluster->failures.items[0];
  cluster->returned = first->returned;
  cluster->least_size = INT64_MAX;
  cluster->involved = ~(dg_dtypes)0;
  for (size_t i = 0; i < count; i++) {
    const dg_failure *failure = cluster->failures.items[i];
    const dg_failure_evidence *evidence = &failure->record.evidence;
    patterns[evidence->extent.pattern]++;
    symptoms[evidence->symptom]++;
    rare += failure->rare;
    scattered += dg_may_pass_by_chance(&evidence->extent, 0);
    compared += evidence->extent.total > 0;
    cluster->unsteady |= failure->unsteady && !cluster->indirect && dg_is_fallout(failure->effect);
    cluster->error = fmax(cluster->error, evidence->extent.error);
    narrowed += evidence->extent.precision && dg_dtype_table[failure->record.dtype].size > 2;
    for (dg_traits left = failure->needed.traits; left; left &= left - 1)
      traits[__builtin_ctzll(left)]++;
    if (failure->returned != first->returned) cluster->returned = DG_NO_DTYPE;
    if (failure->given.size < cluster->least_size) cluster->least_size = failure->given.size;
    cluster->given |= failure->given.traits;
    cluster->options |= failure->given.options;
    cluster->involved &= failure->given.others | DG_DTYPE_BIT(failure->record.dtype) |
                         (cluster->indirect ? failure->met.others : 0);
    /* With mixed dtypes, the case's own may not be the one that matters. */
    if (!failure->given.others || cluster->trigger == DG_ON_DTYPES)
      cluster->failing_dtypes |= dtypes_of(failure, cluster->indirect);
  }
  for (int trait = 0; trait < DG_TRAIT_COUNT; trait++) {
    cluster->fails |= (dg_traits)(traits[trait] > 0) << trait;
    cluster->usual |= (dg_traits)(2 * traits[trait] > count) << trait;
    cluster->needs |= (dg_traits)(traits[trait] == count) << trait;
  }
  if (!cluster->failing_dtypes) cluster->failing_dtypes = DG_DTYPE_BIT(first->record.dtype);
  cluster->pattern = (dg_pattern)majority(patterns, DG_PATTERN_COUNT, count);
  cluster->symptom = (dg_symptom)majority(symptoms, DG_SYMPTOM_COUNT, count);
  sum_up_calls(cluster);
  cluster->compared = 2 * compared > count;
  cluster->scattered = 2 * scattered > count;
  cluster->rare = 2 * rare > count;
  cluster->narrowed = 2 * narrowed > count && !cluster->rare;
  cluster->unwritten = 10 * symptoms[DG_NOT_WRITTEN] > count;
  cluster->cases = count;
  cluster->sites = !cluster->indirect;
}

static int by_twin(const void *a, const void *b) {
  const dg_pass *left = a, *right = b;
  return (left->twin > right->twin) - (left->twin < right->twin);
}

/* The dtypes in which the very same call passes. */
static dg_dtypes passing_twins(const dg_site *site, const dg_failure *failure) {
  const dg_pass *first = site->passes.items, *key = &(dg_pass){.twin = failure->twin};
  const dg_pass *at = first ? bsearch(key, first, site->passes.count, sizeof *key, by_twin) : NULL;
  const char *trigger = failure->record.evidence.texts[DG_TRIGGER];
  dg_dtypes found = trigger && strstr(trigger, "not=float32") ? DG_DTYPE_BIT(DG_FLOAT32) : 0;
  while (at && at > first && at[-1].twin == key->twin) at--;
  for (; at && at < first + site->passes.count && at->twin == key->twin; at++)
    found |= DG_DTYPE_BIT(at->dtype);
  return found;
}

static void find_spared_dtypes(dg_cluster *cluster) {
  for (size_t i = 0; i < cluster->failures.count && !cluster->indirect; i++) {
    const dg_failure *failure = cluster->failures.items[i];
    if (failure->home == cluster->site &&
        (!failure->given.others || cluster->trigger == DG_ON_DTYPES))
      cluster->spared_dtypes |= passing_twins(cluster->site, failure);
  }
  cluster->spared_dtypes &= ~cluster->failing_dtypes;
  /* Integers hide many faults of floats. */
  dg_dtypes inexact = 0;
  for (int dtype = DG_NO_DTYPE + 1; dtype < DG_DTYPE_COUNT; dtype++)
    inexact |= dg_dtype_is_inexact((dg_dtype)dtype) ? DG_DTYPE_BIT(dtype) : 0;
  if (cluster->failing_dtypes == DG_DTYPE_BIT(DG_FLOAT32) && !(cluster->spared_dtypes & inexact))
    cluster->spared_dtypes = 0;
}

static void find_spared(dg_cluster *cluster) {
  const dg_traits trigger = dg_triggers[cluster->trigger].traits,
                  besides = cluster->needs & ~trigger & ~DG_HAS(LIKE_LAYOUTS) &
                            ~DG_HAS(OTHER_RANK) & ~DG_HAS(HIGH_RANK);
  for (size_t i = 0; i < cluster->site->passes.count; i++) {
    const dg_pass *pass = &cluster->site->passes.items[i];
    if (!(cluster->failing_dtypes & DG_DTYPE_BIT(pass->dtype))) continue;
    bool with = !trigger || (pass->traits & trigger);
    ++*(with ? &cluster->passes_with : &cluster->passes_without);
    if (with && (pass->traits & besides) == besides) cluster->spares |= pass->traits;
  }
  cluster->spares &= ~cluster->fails;
}

static void sum_up_passes(dg_site *site) {
  if (site->passes.count) qsort(site->passes.items, site->passes.count, sizeof(dg_pass), by_twin);
  for (size_t i = 0; i < site->passes.count; i++) {
    const dg_pass *pass = &site->passes.items[i];
    const uint64_t among = dg_triggers_among(pass->traits);
    if (pass->size > site->longest_pass) site->longest_pass = pass->size;
    if (!(among & (among - 1))) site->passing[__builtin_ctzll(among)] |= DG_DTYPE_BIT(pass->dtype);
  }
}

static int largest_first(const void *a, const void *b) {
  const dg_cluster *left = *(dg_cluster *const *)a, *right = *(dg_cluster *const *)b;
  if (left->indirect != right->indirect) return left->indirect ? 1 : -1;
  if (left->failures.count != right->failures.count)
    return left->failures.count > right->failures.count ? -1 : 1;
  return strcmp(left->failures.items[0]->record.id, right->failures.items[0]->record.id);
}

static void gather(dg_site *site, const size_t *here, const size_t *anywhere, dg_arena *arena) {
  dg_map by_key = {0};
  dg_text key = {0};
  for (size_t i = 0; i < site->failures.count; i++) {
    dg_failure *failure = site->failures.items[i];
    dg_trigger trigger = trigger_of(failure, here, anywhere);
    bool told = dg_effect_tells(failure->effect) || failure->foundation;
    bool indirect = !told && is_indirect(failure);
    unsigned variety = told ? 0 : dg_variety_of(failure, trigger);
    dg_text_clear(&key);
    /* Each way in which other ops call it may meet another of its faults. */
    if (indirect)
      dg_text_printf(&key, "%" PRIx64 " %x ", failure->met.traits,
                     (unsigned)dtypes_of(failure, true));
    dg_text_printf(&key, "%u %d %d %d %d %s", variety, (int)failure->foundation,
                   (int)failure->effect, told ? -1 : (int)trigger, indirect, failure->key);
    dg_cluster *cluster = dg_map_get(&by_key, key.data);
    if (!cluster) {
      cluster = DG_NEW(arena, dg_cluster, 1);
      *cluster = (dg_cluster){.site = site,
                              .effect = failure->effect,
                              .key = failure->key,
                              .trigger = trigger,
                              .variety = variety,
                              .indirect = indirect,
                              .foundation = failure->foundation};
      dg_map_put(&by_key, dg_arena_strdup(arena, key.data), cluster);
      DG_PUSH(arena, &site->clusters, cluster);
    }
    if (cluster->trigger != trigger &&
        !(failure->given.traits & dg_triggers[cluster->trigger].traits))
      cluster->trigger = DG_ON_PLAIN;
    failure->cluster = cluster;
    DG_PUSH(arena, &cluster->failures, failure);
  }
  dg_text_free(&key);
  dg_map_free(&by_key);
}

/* Failures in just two dtypes may be of two faults, each of which other ops have in one. */
static void part_two_dtypes(dg_site *site, dg_cluster *cluster, dg_arena *arena) {
  dg_dtypes dtypes = 0;
  for (size_t i = 0; i < cluster->failures.count; i++)
    dtypes |= DG_DTYPE_BIT(cluster->failures.items[i]->record.dtype);
  if (__builtin_popcount(dtypes) != 2 || cluster->indirect || cluster->foundation ||
      cluster->effect > DG_GIVES_WRONG_SHAPE)
    return;
  const dg_failures all = cluster->failures;
  cluster->failures = (dg_failures){0};
  cluster->in_one_of_two = true;
  dg_cluster *second = DG_NEW(arena, dg_cluster, 1);
  *second = *cluster;
  DG_PUSH(arena, &site->clusters, second);
  for (size_t i = 0; i < all.count; i++) {
    dg_failure *failure = all.items[i];
    if (failure->record.dtype != all.items[0]->record.dtype) failure->cluster = second;
    DG_PUSH(arena, &failure->cluster->failures, failure);
  }
}

static void doubt_diagnoses(dg_site *site) {
  enum { UNKNOWN, SOUND, REFUTED };
  uint8_t known[DG_DTYPE_COUNT][8] = {0};
  for (size_t i = 0; i < site->failures.count; i++) {
    dg_failure *failure = site->failures.items[i];
    dg_traits traits = failure->needed.traits;
    if (!failure->diagnosed || failure->rare || is_indirect(failure) ||
        (traits & ~(DG_HAS(OTHER_RANK) | DG_HAS(HIGH_RANK) | DG_HAS(BACKWARD))))
      continue;
    uint8_t *state = &known[failure->record.dtype][!!(traits & DG_HAS(OTHER_RANK)) +
                                                   2 * !!(traits & DG_HAS(HIGH_RANK)) +
                                                   4 * !!(traits & DG_HAS(BACKWARD))];
    if (*state == UNKNOWN) *state = is_refuted(site, failure) ? REFUTED : SOUND;
    if (*state == SOUND) continue;
    failure->needed = failure->given;
    failure->diagnosed = false;
  }
}

void dg_site_split(dg_site *site, const struct dg_evidence *evidence, dg_arena *arena) {
  if (site->failures.count == 0) return;
  sum_up_passes(site);
  doubt_diagnoses(site);
  qsort(site->failures.items, site->failures.count, sizeof(dg_failure *), simplest_first);
  simplify(site, arena);
  size_t here[DG_TRIGGER_COUNT] = {0};
  for (size_t i = 0; i < site->failures.count; i++) {
    uint64_t among = dg_triggers_among(site->failures.items[i]->needed.traits);
    if (!(among & (among - 1))) here[__builtin_ctzll(among)]++;
  }
  gather(site, here, evidence->support, arena);
  for (size_t i = site->clusters.count; i-- > 0;)
    part_two_dtypes(site, site->clusters.items[i], arena);
  qsort(site->clusters.items, site->clusters.count, sizeof(dg_cluster *), largest_first);
  for (size_t i = 0; i < site->clusters.count; i++) {
    sum_up(site->clusters.items[i]);
    if (site->clusters.items[i]->unsteady)
      site->unsteady_dtypes |= site->clusters.items[i]->failing_dtypes;
    find_spared_dtypes(site->clusters.items[i]);
    if (i < MOST_EXPLANATIONS) find_spared(site->clusters.items[i]);
  }
  for (size_t i = 0; i < site->clusters.count; i++)
    site->clusters.items[i]->sorts = dg_sorts_of(site->clusters.items[i]);
}
