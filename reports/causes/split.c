/* Parts the failures of one op by what goes wrong and by what triggers it. */
#include <inttypes.h>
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
  if (failure->ignored && !(known->ignored & failure->ignored)) return false;
  if (known->unsteady != failure->unsteady ||
      (known->stands && !known->cleared && failure->cleared))
    return false;
  if ((known->effect != failure->effect && !lesser) || !dg_equal(known->key, failure->key) ||
      (known->needed.traits & ~failure->needed.traits & ~DG_HAS(LIKE_LAYOUTS)) ||
      (known->needed.options & ~failure->given.options))
    return false;
  /* Some wrong values tell of a fault of their own. */
  if ((known->needed.traits & DG_HAS(LONG)) && known->reorders != failure->reorders &&
      !(failure->given.traits & DG_HAS(BACKWARD)))
    return false;
  if (failure->widens && !known->widens && (failure->needed.traits & DG_HAS(ZERO_DIM)))
    return false;
  if (failure->lost & ~known->lost & DG_HAS(DENORMAL)) return false;
  const dg_extent *extent = &failure->record.evidence.extent;
  const bool needs_more = failure->diagnosed && (failure->needed.traits & ~known->needed.traits);
  if (needs_more && extent->pattern == DG_ONLY_LAST && extent->total > 16 && spoils_many(known))
    return false;
  if (needs_more && spoils_one(known) && known->record.evidence.extent.total > 16 &&
      spoils_many(failure))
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

static uint64_t further_triggers(const dg_failure *failure, const dg_failure *simpler) {
  return dg_triggers_in(failure->needed.traits) & ~dg_triggers_in(simpler->needed.traits) &
         DG_TELLING;
}

/* A failure takes the conditions and the effect of a simpler one that accounts for it. If its
 * diagnosis needs a further trigger, the clues decide between the two. */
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
    if (failure->diagnosed && !failure->unsteady && dg_is_wrong_result(failure->effect) &&
        further_triggers(failure, simpler[i])) {
      failure->simpler = simpler[i];
      continue;
    }
    failure->needed = simpler[i]->needed;
    failure->effect = simpler[i]->effect;
  }
}

/* Whether a call passes with just that trigger, and none fails. */
static bool is_harmless(const dg_failure *failure, int trigger, const size_t *here) {
  return (failure->home->passing[trigger] & DG_DTYPE_BIT(failure->record.dtype)) && !here[trigger];
}

/* Those on which a kernel would go wrong that ignores what this one does. */
static uint64_t triggers_by_ignored(const dg_failure *failure) {
  const unsigned ignored = failure->ignored;
  const bool is_given = (failure->given.traits | failure->met.traits) & DG_HAS(OUT_STRIDED);
  uint64_t found = 0;
  if (ignored & DG_IGNORES(OPTION)) found |= 1ULL << DG_ON_OPTION;
  if (ignored & (DG_IGNORES(STRIDES) | DG_IGNORES(UNLIKE))) found |= 1ULL << DG_ON_STRIDES;
  if (ignored & DG_IGNORES(OFFSET)) found |= 1ULL << DG_ON_OFFSET;
  if (ignored & DG_IGNORES(OUT_STRIDES))
    found |= 1ULL << (is_given ? DG_ON_OUT_STRIDES : DG_ON_STRIDES);
  if (ignored & DG_IGNORES(OUT_OFFSET)) found |= 1ULL << DG_ON_OUT_OFFSET;
  return found;
}

/* Of several, the one that most often suffices: in this op, or else in the run. */
static dg_trigger trigger_of(const dg_failure *failure, const size_t *here,
                             const size_t *anywhere) {
  uint64_t among =
      failure->ignored ? triggers_by_ignored(failure) : dg_triggers_among(failure->needed.traits);
  if (failure->effect == DG_GIVES_WRONG_DTYPE && (among >> DG_ON_DTYPES & 1)) return DG_ON_DTYPES;
  if (failure->simpler && !failure->ignored) among = further_triggers(failure, failure->simpler);
  if (among >> DG_ON_STRIDES & 1) among &= ~(1ULL << DG_ON_HIGH_RANK);
  int best = __builtin_ctzll(among);
  for (int i = best + 1; i < DG_TRIGGER_COUNT; i++) {
    if (!(among >> i & 1)) continue;
    const bool harmless = is_harmless(failure, i, here);
    if (here[i] != here[best]                          ? here[i] > here[best]
        : harmless != is_harmless(failure, best, here) ? !harmless
                                                       : anywhere[i] > anywhere[best])
      best = i;
  }
  return (dg_trigger)best;
}

static int largest_first(const void *a, const void *b) {
  const dg_cluster *left = *(dg_cluster *const *)a, *right = *(dg_cluster *const *)b;
  if (left->indirect != right->indirect) return left->indirect ? 1 : -1;
  if (left->failures.count != right->failures.count)
    return left->failures.count > right->failures.count ? -1 : 1;
  return strcmp(left->failures.items[0]->record.id, right->failures.items[0]->record.id);
}

/* It may then go wrong in any way, whatever its trigger. */
static bool meets_cache(const dg_failure *failure) {
  return failure->unsteady && !failure->foundation && !is_indirect(failure) &&
         dg_is_fallout(failure->effect) && !dg_ends_worker(failure->effect);
}

/* That too shows in many ways. */
static bool ignores_option(const dg_failure *failure) {
  return (failure->ignored & DG_IGNORES(OPTION)) && !failure->unsteady && !is_indirect(failure);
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
    if (failure->simpler) dg_text_printf(&key, "%p ", (void *)failure->simpler->cluster);
    /* Each way in which other ops call it may meet another of its faults. */
    if (indirect)
      dg_text_printf(&key, "%" PRIx64 " %x ", failure->met.traits,
                     (unsigned)dg_dtypes_met(failure, true));
    dg_text_printf(&key, "%d %u %u %d %d %d %d %s",
                   failure->stands + failure->cleared - failure->unsteady, variety,
                   failure->ignored, (int)failure->foundation, (int)failure->effect,
                   told ? -1 : (int)trigger, indirect, failure->key);
    const char *name = meets_cache(failure)      ? "unsteady"
                       : ignores_option(failure) ? "option"
                                                 : key.data;
    dg_cluster *cluster = dg_map_get(&by_key, name);
    if (!cluster) {
      cluster = DG_NEW(arena, dg_cluster, 1);
      *cluster = (dg_cluster){.site = site,
                              .effect = failure->effect,
                              .key = failure->key,
                              .trigger = trigger,
                              .variety = variety,
                              .ignored = failure->unsteady ? 0 : failure->ignored,
                              .indirect = indirect,
                              .stands = failure->stands,
                              .cleared = failure->cleared,
                              .foundation = failure->foundation};
      cluster->stray = cluster->explained = failure->simpler && name == key.data;
      cluster->origin = cluster->explained ? failure->simpler->cluster->origin : cluster;
      dg_map_put(&by_key, dg_arena_strdup(arena, name), cluster);
      DG_PUSH(arena, &site->clusters, cluster);
    }
    if (cluster->trigger != trigger && !cluster->ignored &&
        !(failure->given.traits & dg_triggers[cluster->trigger].traits))
      cluster->trigger = DG_ON_PLAIN;
    if (cluster->effect == DG_GIVES_NO_ERROR) { /* the least of the symptoms that it may have */
      cluster->effect = failure->effect;
      cluster->key = failure->key;
    }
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
    const dg_failure *failure = site->failures.items[i];
    if (!failure->simpler) dg_count_sole_trigger(failure, here);
    if (dg_has_single_precision(&failure->record.evidence.extent))
      site->in_float32 |= DG_DTYPE_BIT(failure->record.dtype) & DG_DOUBLES;
  }
  gather(site, here, evidence->support, arena);
  dg_part_strays(site, arena);
  qsort(site->clusters.items, site->clusters.count, sizeof(dg_cluster *), largest_first);
  dg_site_tally(site);
}
