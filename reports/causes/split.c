/* Parts the failures of one op by what goes wrong and by what triggers it. */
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

static void sum_up(dg_cluster *cluster) {
  size_t patterns[DG_PATTERN_COUNT] = {0}, symptoms[DG_SYMPTOM_COUNT] = {0};
  size_t traits[DG_TRAIT_COUNT] = {0}, narrowed = 0, rare = 0, count = cluster->failures.count;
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
    narrowed += evidence->extent.precision && dg_dtype_table[failure->record.dtype].size > 2;
    for (dg_traits left = failure->needed.traits; left; left &= left - 1)
      traits[__builtin_ctzll(left)]++;
    if (failure->returned != first->returned) cluster->returned = DG_NO_DTYPE;
    if (failure->given.size < cluster->least_size) cluster->least_size = failure->given.size;
    cluster->given |= failure->given.traits;
    cluster->options |= failure->given.options;
    cluster->involved &= failure->given.others | DG_DTYPE_BIT(failure->record.dtype);
    /* With mixed dtypes, the case's own may not be the one that matters. */
    if (!failure->given.others || cluster->trigger == DG_ON_DTYPES)
      cluster->failing_dtypes |= DG_DTYPE_BIT(failure->record.dtype);
  }
  for (int trait = 0; trait < DG_TRAIT_COUNT; trait++) {
    cluster->fails |= (dg_traits)(traits[trait] > 0) << trait;
    cluster->usual |= (dg_traits)(2 * traits[trait] > count) << trait;
    cluster->needs |= (dg_traits)(traits[trait] == count) << trait;
  }
  if (!cluster->failing_dtypes) cluster->failing_dtypes = DG_DTYPE_BIT(first->record.dtype);
  cluster->pattern = (dg_pattern)majority(patterns, DG_PATTERN_COUNT, count);
  cluster->symptom = (dg_symptom)majority(symptoms, DG_SYMPTOM_COUNT, count);
  cluster->rare = 2 * rare > count;
  cluster->narrowed = 2 * narrowed > count && !cluster->rare;
  cluster->unwritten = 10 * symptoms[DG_NOT_WRITTEN] > count;
  cluster->cases = count;
  cluster->sites = !cluster->indirect;
}

static void find_spared(dg_cluster *cluster) {
  dg_traits trigger = dg_triggers[cluster->trigger].traits,
            needed = cluster->needs & ~DG_HAS(LIKE_LAYOUTS);
  for (size_t i = 0; i < cluster->site->passes.count; i++) {
    const dg_pass *pass = &cluster->site->passes.items[i];
    bool with = !trigger || (pass->traits & trigger);
    if (cluster->failing_dtypes & DG_DTYPE_BIT(pass->dtype))
      ++*(with ? &cluster->passes_with : &cluster->passes_without);
    if (!with) continue;
    if (cluster->failing_dtypes & DG_DTYPE_BIT(pass->dtype)) cluster->spares |= pass->traits;
    if ((pass->traits & needed) == needed &&
        (cluster->trigger != DG_ON_LONG || pass->size >= cluster->least_size) &&
        (!trigger || (pass->traits & trigger & cluster->fails)))
      cluster->spared_dtypes |= DG_DTYPE_BIT(pass->dtype);
  }
  cluster->spares &= ~cluster->fails;
  cluster->spared_dtypes &= ~cluster->failing_dtypes;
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
    int band =
        !told && trigger == DG_ON_LONG && failure->threshold ? dg_size_band(failure->threshold) : 0;
    dg_text_clear(&key);
    dg_text_printf(&key, "%d %d %d %d %d %s", band, (int)failure->foundation, (int)failure->effect,
                   told ? -1 : (int)trigger, indirect, failure->key);
    dg_cluster *cluster = dg_map_get(&by_key, key.data);
    if (!cluster) {
      cluster = DG_NEW(arena, dg_cluster, 1);
      *cluster = (dg_cluster){.site = site,
                              .effect = failure->effect,
                              .key = failure->key,
                              .trigger = trigger,
                              .band = band,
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
  doubt_diagnoses(site);
  qsort(site->failures.items, site->failures.count, sizeof(dg_failure *), simplest_first);
  simplify(site, arena);
  size_t here[DG_TRIGGER_COUNT] = {0};
  for (size_t i = 0; i < site->failures.count; i++) {
    uint64_t among = dg_triggers_among(site->failures.items[i]->needed.traits);
    if (!(among & (among - 1))) here[__builtin_ctzll(among)]++;
  }
  gather(site, here, evidence->support, arena);
  qsort(site->clusters.items, site->clusters.count, sizeof(dg_cluster *), largest_first);
  for (size_t i = 0; i < site->clusters.count; i++) {
    sum_up(site->clusters.items[i]);
    if (i < MOST_EXPLANATIONS) find_spared(site->clusters.items[i]);
  }
}
