/* Sums up what the failures of a cluster have in common, and what passes beside them. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "reports/causes/clusters.h"

/* Bounds the work for each site. */
enum { MOST_COMPARED = 256 };

/* The index of the count that is over half of `total`, or 0. */
static int majority(const size_t *counts, int kinds, size_t total) {
  while (--kinds > 0 && 2 * counts[kinds] <= total) continue;
  return kinds;
}

/* What its trigger may have brought about. The other traits of its operands are also those of a
 * simpler call, which passes. */
static dg_traits brought_about(const dg_cluster *cluster) {
  const dg_trigger trigger = cluster->trigger;
  const bool by_formula = cluster->usual & DG_HAS(BACKWARD);
  if (cluster->indirect) return ~(dg_traits)0;
  if (!dg_trigger_is_telling(trigger)) return by_formula ? ~(dg_traits)0 : ~DG_HAS(OTHER_DTYPE);
  if (trigger == DG_ON_HOST) return DG_HAS(ZERO_DIM);
  if (trigger <= DG_ON_DTYPES || (trigger >= DG_ON_SAVED && trigger <= DG_ON_TIES)) return 0;
  return ~(DG_HAS(OTHER_DTYPE) | DG_HAS(LONG) | (by_formula ? 0 : DG_HAS(ZERO_DIM)));
}

/* The least in the commonest octave, or 0. A diagnosis may end early by chance. */
static int64_t usual_threshold(const dg_failures *failures) {
  size_t counts[64] = {0}, most = 0;
  int64_t least[64] = {0};
  for (size_t i = 0; i < failures->count; i++) {
    const int64_t threshold = failures->items[i]->threshold;
    if (threshold <= 0) continue;
    const size_t octave = 63 - (size_t)__builtin_clzll((uint64_t)threshold);
    if (!counts[octave]++ || threshold < least[octave]) least[octave] = threshold;
    if (counts[octave] > counts[most] || (counts[octave] == counts[most] && octave < most))
      most = octave;
  }
  return least[most];
}

static void sum_up_calls(dg_cluster *cluster) {
  dg_traits unasked = 0;
  bool seen = false;
  cluster->operands = cluster->always = ~(dg_traits)0;
  cluster->required = UINT64_MAX;
  cluster->least_operand = INT64_MAX;
  cluster->threshold = usual_threshold(&cluster->failures);
  for (size_t i = 0; i < cluster->failures.count; i++) {
    const dg_failure *failure = cluster->failures.items[i];
    const dg_traits met = failure->met.traits;
    cluster->required &= dg_triggers_in(failure->needed.traits);
    unasked |= failure->needed.traits | (met & ~failure->given.traits & brought_about(cluster));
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
  /* What is due in its result was there on the way. */
  if (cluster->symptom == DG_NAN_LOST && cluster->downstream)
    cluster->meets |= DG_HAS(NAN) | DG_HAS(INF);
}

static void sum_up(dg_cluster *cluster) {
  size_t patterns[DG_PATTERN_COUNT] = {0}, symptoms[DG_SYMPTOM_COUNT] = {0};
  size_t traits[DG_TRAIT_COUNT] = {0}, narrowed = 0, rare = 0, compared = 0, scattered = 0,
         single = 0, over_other = 0, unaligned = 0, count = cluster->failures.count;
  const dg_failure *first = cluster->failures.items[0];
  cluster->returned = first->returned;
  cluster->worst = cluster->failures.items[count / 2]->worst;
  cluster->least_size = INT64_MAX;
  cluster->involved = ~(dg_dtypes)0;
  for (size_t i = 0; i < count; i++) {
    const dg_failure *failure = cluster->failures.items[i];
    const dg_failure_evidence *evidence = &failure->record.evidence;
    single += evidence->extent.total == 1;
    patterns[evidence->extent.pattern] += evidence->extent.total != 1;
    symptoms[evidence->symptom]++;
    rare += failure->rare;
    over_other += failure->over_other;
    unaligned += failure->unaligned;
    cluster->in_float32 |= dg_has_single_precision(&evidence->extent);
    if (evidence->extent.total)
      cluster->share += (double)evidence->extent.wrong / (double)evidence->extent.total;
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
      cluster->failing_dtypes |= dg_dtypes_met(failure, cluster->indirect);
  }
  for (int trait = 0; trait < DG_TRAIT_COUNT; trait++) {
    cluster->fails |= (dg_traits)(traits[trait] > 0) << trait;
    cluster->usual |= (dg_traits)(2 * traits[trait] > count) << trait;
    cluster->needs |= (dg_traits)(traits[trait] == count) << trait;
  }
  if (!cluster->failing_dtypes) cluster->failing_dtypes = DG_DTYPE_BIT(first->record.dtype);
  cluster->in_float32 &= !(cluster->failing_dtypes & ~DG_DOUBLES);
  cluster->pattern = (dg_pattern)majority(patterns, DG_PATTERN_COUNT, count - single);
  cluster->single = single == count;
  cluster->symptom = (dg_symptom)majority(symptoms, DG_SYMPTOM_COUNT, count);
  cluster->downstream = cluster->indirect || (cluster->usual & DG_HAS(BACKWARD)) ||
                        strstr(cluster->site->name, "_backward");
  sum_up_calls(cluster);
  cluster->compared = 2 * compared > count;
  cluster->scattered = 2 * scattered > count;
  cluster->over_other = 2 * over_other > count;
  cluster->unaligned = 2 * unaligned > count;
  cluster->rare = 2 * rare > count;
  cluster->narrowed = 2 * narrowed > count && !cluster->rare;
  cluster->unwritten = 10 * symptoms[DG_NOT_WRITTEN] > count;
  if (compared) cluster->share /= (double)compared;
}

static int by_twin(const void *a, const void *b) {
  const dg_pass *left = a, *right = b;
  return (left->twin > right->twin) - (left->twin < right->twin);
}

dg_dtypes dg_passing_twins(const dg_failure *failure) {
  const dg_site *site = failure->home;
  const dg_pass *first = site->passes.items, *key = &(dg_pass){.twin = failure->twin};
  const dg_pass *at = first ? bsearch(key, first, site->passes.count, sizeof *key, by_twin) : NULL;
  const char *trigger = failure->record.evidence.texts[DG_TRIGGER];
  dg_dtypes found = trigger && strstr(trigger, "not=float32") ? DG_DTYPE_BIT(DG_FLOAT32) : 0;
  while (at && at > first && at[-1].twin == key->twin) at--;
  for (; at && at < first + site->passes.count && at->twin == key->twin; at++)
    found |= at->later && failure->unsteady ? 0 : DG_DTYPE_BIT(at->dtype);
  return found;
}

static void find_spared_dtypes(dg_cluster *cluster) {
  for (size_t i = 0; i < cluster->failures.count && !cluster->indirect; i++) {
    const dg_failure *failure = cluster->failures.items[i];
    if (failure->home == cluster->site &&
        (!failure->given.others || cluster->trigger == DG_ON_DTYPES))
      cluster->spared_dtypes |= dg_passing_twins(failure);
  }
  cluster->spared_dtypes &= ~cluster->failing_dtypes;
  /* Only some dtypes hold large integers, or show a scalar that differs in a late digit. */
  if (cluster->trigger == DG_ON_WIDE)
    cluster->spared_dtypes &= DG_DTYPE_BIT(DG_INT32) | DG_DTYPE_BIT(DG_INT64);
  if (cluster->trigger == DG_ON_HISTORY && cluster->effect == DG_GIVES_SMALL_ERRORS)
    cluster->spared_dtypes = 0;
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
  cluster->complete = !cluster->indirect && cluster->failures.count > 2 &&
                      8 * cluster->passes_with <= cluster->failures.count;
}

void dg_site_sum_up_passes(dg_site *site) {
  if (site->passes.count) qsort(site->passes.items, site->passes.count, sizeof(dg_pass), by_twin);
  for (size_t i = 0; i < site->passes.count; i++) {
    const dg_pass *pass = &site->passes.items[i];
    const uint64_t among = dg_triggers_among(pass->traits);
    if (pass->size > site->longest_pass) site->longest_pass = pass->size;
    if (!(among & (among - 1))) site->passing[__builtin_ctzll(among)] |= DG_DTYPE_BIT(pass->dtype);
  }
}

void dg_site_tally(dg_site *site) {
  for (size_t i = 0; i < site->clusters.count; i++) {
    dg_cluster *cluster = site->clusters.items[i];
    sum_up(cluster);
    site->has_history |= cluster->unsteady;
    find_spared_dtypes(cluster);
    if (i < MOST_COMPARED) find_spared(cluster);
  }
  for (size_t i = 0; i < site->clusters.count; i++) dg_find_sorts(site->clusters.items[i]);
}
