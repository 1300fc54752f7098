/* What speaks for or against one cluster's fault accounting for the failures of another.
 *
 * Each clue has points for a host in the same op, and for one in another. To add a clue, guess its
 * points and run bench/causes_fit.py, which rewrites them all. */
#include <math.h>

#include "reports/causes/clusters.h"

static void clue(dg_clues *c, bool holds, int in_same_op, int in_other_op) {
  holds = holds && !c->muted;
  if (c->count < DG_MOST_CLUES) c->held[c->count++] = holds;
  if (holds) c->points += c->same_op ? in_same_op : in_other_op;
}

static bool is_in_many_dtypes(const dg_cluster *cluster) {
  return __builtin_popcount(cluster->failing_dtypes) > 2;
}

static bool is_offset(dg_trigger trigger) {
  return trigger == DG_ON_OFFSET || trigger == DG_ON_OUT_OFFSET;
}

/* A sum that is kept in 16 bits is inaccurate, stalls when it is long, and has their range. */
static bool is_half_sum(const dg_cluster *cluster) {
  return dg_is_confined(cluster) && (cluster->failing_dtypes & DG_HALVES) &&
         cluster->pattern != DG_ONLY_TAIL && cluster->pattern != DG_ONLY_LAST &&
         (cluster->trigger == DG_ON_LONG || cluster->trigger == DG_ON_INF ||
          cluster->effect == DG_GIVES_SMALL_ERRORS);
}

/* Small errors are no part of an overflow, whether on ordinary inputs or on large ones. */
static bool is_beside_nan(const dg_cluster *small, const dg_cluster *other) {
  return small->effect == DG_GIVES_SMALL_ERRORS && other->symptom == DG_NAN &&
         dg_triggers[other->trigger].unusual &&
         (small->trigger == DG_ON_HUGE || !dg_trigger_is_telling(small->trigger));
}

/* Whether the part's op is seen to pass where the host's fault would show. */
static bool is_refuted(const dg_cluster *host, const dg_cluster *part) {
  if (host->trigger == DG_ON_LONG && part->site->longest_pass < host->least_size) return false;
  const dg_dtypes dtypes = dg_is_confined(host) ? host->failing_dtypes : part->failing_dtypes;
  const bool gradient = !dg_trigger_is_telling(host->trigger) && (part->usual & DG_HAS(BACKWARD));
  return !(dtypes & ~part->site->passing[gradient ? DG_ON_BACKWARD : host->trigger]);
}

/* Whether what the host does wrong leads to what the part sees. */
static bool follows_from(const dg_cluster *part, const dg_cluster *host) {
  switch (host->effect) {
    case DG_GIVES_ALIAS: return part->trigger == DG_ON_ALIAS && part->site == host->site;
    case DG_GIVES_WRONG_VALUES:
      return part->effect == DG_GIVES_WRONG_STRIDES && host->trigger == DG_ON_ALIAS;
    case DG_GIVES_CHANGED_INPUT:
      return dg_is_wrong_result(part->effect) &&
             (part->indirect || (part->always & (DG_HAS(BACKWARD) | DG_HAS(HISTORY))));
    case DG_GIVES_UNSEEDED:
    case DG_GIVES_REPEATS:
      return part->effect == DG_GIVES_WRONG_DISTRIBUTION && dg_has_needs(part, part->meets, host);
    default: return false;
  }
}

static void weigh_effects(dg_clues *c, const dg_cluster *part, const dg_cluster *host) {
  const dg_effect mine = part->effect, its = host->effect;
  const bool same = mine == its && dg_equal(part->key, host->key);
  const bool follows = follows_from(part, host), leak = mine == DG_GIVES_LEAK;
  const bool random = mine >= DG_GIVES_UNSEEDED && mine <= DG_GIVES_WRONG_DISTRIBUTION;
  const bool unchecked = !same && mine == DG_GIVES_NO_ERROR;
  clue(c, true, -4, -20);
  clue(c, same, 2, 2);
  clue(c, same && (dg_effect_tells(mine) || leak || dg_ends_worker(mine)), 17, 16);
  clue(c, same && mine == DG_GIVES_WRONG_DISTRIBUTION, 23, 17);
  clue(c, mine == its && !same, 7, 6);
  clue(c, mine == DG_GIVES_SMALL_ERRORS && mine != its && dg_is_wrong_result(its), 2, -3);
  clue(c, mine == DG_GIVES_EXCEPTION && dg_is_wrong_result(its), 1, -4);
  clue(c, !same && dg_ends_worker(its), -14, -14);
  clue(c, !same && dg_ends_worker(mine) && is_in_many_dtypes(part), -17, -19);
  clue(c, !same && mine == DG_GIVES_WRONG_DTYPE, -6, -8);
  clue(c, !same && random, -11, -11);
  clue(c,
       !same && ((mine >= DG_GIVES_STRAY_WRITE && mine <= DG_GIVES_ALIAS) ||
                 mine == DG_GIVES_WRONG_STRIDES),
       -6, -11);
  clue(c, !same && dg_effect_tells(its) && !follows, -11, -12);
  clue(c, follows, 21, 6);
  clue(c, unchecked, -4, -6);
  clue(c, unchecked && part->kin->sites > 1, -9, 0);
  /* A wrong option may make an invalid call valid, but it checks no index or dtype. */
  clue(c, unchecked && !dg_starts_with(part->key, "shape") && host->trigger != DG_ON_DTYPES, -8,
       -7);
  /* What is kept from call to call may also grow. */
  clue(c, leak && (host->unsteady || (host->usual & DG_HAS(HISTORY))), 8, 13);
  clue(c, leak && (part->kin->where & host->kin->where), 2, 1);
  clue(c, !same && (leak || its == DG_GIVES_LEAK), -8, -4);
}

static void weigh_same_trigger(dg_clues *c, const dg_cluster *part, const dg_cluster *host) {
  const dg_trigger mine = part->trigger;
  const bool same = mine == host->trigger, telling = dg_trigger_is_telling(mine);
  const bool other_sort =
      dg_family_of(mine) == dg_family_of(host->trigger) && !(part->sorts & host->sorts);
  const bool refuses = part->effect == DG_GIVES_EXCEPTION || part->effect == DG_GIVES_CRASH;
  const bool strides = same && !dg_is_downstream(part) && !dg_is_downstream(host);
  const int64_t from = same ? part->threshold : 0, its_from = from ? host->threshold : 0;
  clue(c, same && telling, 5, 4);
  clue(c, same && !telling, 7, 0);
  clue(c, same && mine == DG_ON_HISTORY, 28, 28);
  /* A kernel that misreads an operand may also find it invalid. */
  clue(c, same && telling && refuses && dg_is_wrong_result(host->effect) && host->kin->sites > 2, 2,
       9);
  clue(c, other_sort, -19, -11);
  clue(c, other_sort && part->failures.count < 3, 4, 8);
  clue(c, same && part->variety != host->variety && mine != DG_ON_STRIDES, -5, -7);
  clue(c, strides && (part->spared_layouts & host->failing_layouts), -14, -8);
  clue(c, strides && (host->spared_layouts & part->failing_layouts), -11, 0);
  clue(c, its_from && from == its_from, 9, 8);
  clue(c, its_from && (from < its_from / 2 || its_from < from / 2), 0, -17);
}

static void weigh_needs(dg_clues *c, const dg_cluster *part, const dg_cluster *host) {
  const dg_trigger mine = part->trigger, its = host->trigger;
  const bool same = mine == its, unrelated = dg_family_of(mine) != dg_family_of(its);
  const bool telling = dg_trigger_is_telling(mine), needs = dg_trigger_is_telling(its);
  const bool meets = needs && dg_has_needs(part, part->meets, host);
  const bool has = needs && dg_has_needs(part, part->always, host);
  const bool may = needs && dg_has_needs(part, dg_may_meet(part), host);
  const bool shares_option = part->options & host->options, rival = part->rivals >> its & 1;
  const bool half_sum =
      is_half_sum(part) && is_half_sum(host) && part->failing_dtypes == host->failing_dtypes;
  const bool spills =
      part->effect == DG_GIVES_STRAY_WRITE || part->effect == DG_GIVES_CHANGED_INPUT;
  clue(c, meets, 3, 9);
  clue(c, meets && !same, 8, 10);
  clue(c, meets && part->indirect, 3, 0);
  clue(c, may && !meets, 9, 10);
  clue(c, may && !meets && dg_trigger_is_of_values(its), -14, -4);
  clue(c, needs && unrelated && !has && !may, -10, -1);
  clue(c, !same && telling && dg_has_needs(host, host->meets, part), 12, 13);
  clue(c, unrelated && telling && needs, -7, -7);
  clue(c, !same && telling && is_in_many_dtypes(part) && part->kin != host->kin, -2, -3);
  clue(c, !same && dg_trigger_is_of_values(its) && dg_is_downstream(part), 7, 4);
  clue(c, its == DG_ON_PLAIN, 3, 4);
  clue(c, !same && mine == DG_ON_PLAIN, 3, 0);
  clue(c, !same && mine == DG_ON_OPTION, -4, -1);
  clue(c, its == DG_ON_OPTION && shares_option, 9, 0);
  clue(c, !same && mine == DG_ON_OPTION && shares_option && (host->always & DG_HAS(OPTION)), 17,
       11);
  /* A history changes the scalars, as options do. */
  clue(c,
       (mine == DG_ON_HISTORY && its == DG_ON_OPTION) ||
           (mine == DG_ON_OPTION && its == DG_ON_HISTORY),
       25, 27);
  clue(c, part->usual & ~host->usual & DG_HAS(BACKWARD), 0, 1);
  clue(c, rival, 5, 3);
  clue(c, part->rivals && !rival, -8, -7);
  /* A lazy bit is resolved into a temporary. */
  clue(c, its == DG_ON_FREED && dg_trigger_is_lazy(mine) && part->pattern != DG_ALL_NEGATED, 16,
       12);
  clue(c, spills && has && (its == DG_ON_OUT_OFFSET || its == DG_ON_OUT_STRIDES), 14, 15);
  clue(c, !same && is_offset(mine) && is_offset(its) && (part->usual & DG_HAS(IN_PLACE)), 15, 22);
  clue(c, half_sum && !same && (mine == DG_ON_INF || its == DG_ON_INF), 17, 16);
  /* A complex gradient's formula conjugates. */
  clue(c, may && its == DG_ON_CONJ && dg_is_downstream(part), 7, 15);
}

static void weigh_history(dg_clues *c, const dg_cluster *part, const dg_cluster *host) {
  const bool both = host->unsteady && part->unsteady, cache = host->unsteady && !part->unsteady;
  clue(c, both, 22, 26);
  clue(c, both && !(part->sorts & host->sorts), -15, -20);
  clue(c, part->unsteady && !both, -15, -9);
  clue(c, cache, 5, -8);
  clue(c, cache && part->stands, -10, -10);
  /* These make their own history. */
  clue(c, cache && (part->always & DG_HAS(BACKWARD)), 9, 5);
  clue(c, cache && (part->always & (DG_HAS(HISTORY) | DG_HAS(REPEATS))), 12, 11);
  clue(c,
       cache && !(host->usual & DG_HAS_STRIDES) &&
           (part->always & (DG_HAS(OPTION) | DG_HAS(MISTAKE))),
       12, 13);
}

static void weigh_dtypes(dg_clues *c, const dg_cluster *part, const dg_cluster *host) {
  const dg_dtypes mine = part->failing_dtypes, its = host->failing_dtypes;
  const bool shared = (mine | part->involved) & its, confined = dg_is_confined(host);
  const bool widely = confined && host->close_kin->sites > 2;
  clue(c, !shared, -7, -2);
  clue(c, dg_escapes(part, host), -12, -9);
  clue(c,
       confined && !shared && host->close_kin->sites > 1 && (mine & host->close_kin->spared_dtypes),
       -17, -8);
  /* Only some dtypes are fine or coarse enough to show what happens to a value. */
  clue(c,
       dg_escapes(part, host) && dg_trigger_is_of_values(host->trigger) &&
           host->trigger != DG_ON_NAN,
       10, 2);
  clue(c, dg_escapes(host, part), -5, -10);
  clue(c, dg_escapes(host, part) && __builtin_popcount(part->spared_dtypes) > DG_FEW, -6, -9);
  clue(c, confined && dg_is_confined(part) && mine == its, 8, 3);
  clue(c, confined && !shared, -3, -2);
  clue(c, confined && is_in_many_dtypes(part), -7, -12);
  clue(c, widely && shared, 0, 8);
  clue(c, widely && !shared, -4, 0);
}

static void weigh_wrong_values(dg_clues *c, const dg_cluster *part, const dg_cluster *host) {
  const dg_pattern mine = part->pattern, its = host->pattern;
  const bool both = part->compared && host->compared, sized = part->error > 0 && host->error > 0;
  const double decades = sized ? fabs(log10(part->error / host->error)) : 0;
  clue(c, mine && mine == its, 6, 10);
  clue(c, mine == DG_ONLY_LAST && mine == its, 0, 5);
  clue(c, mine == DG_ONLY_LAST && mine != its, -7, -11);
  clue(c,
       (mine == DG_ONLY_TAIL && its == DG_MISPLACED) ||
           (mine == DG_MISPLACED && its == DG_ONLY_TAIL),
       -7, -8);
  clue(c, both && mine != its && mine == DG_ALL_EQUAL, -5, -10);
  clue(c, both && mine != its && its == DG_ALL_EQUAL, -1, -6);
  clue(c, both && part->symptom == host->symptom && part->symptom > DG_WRONG_VALUES, 8, 9);
  clue(c, both && part->worst == host->worst && part->worst != 0, 4, 7);
  clue(c, both && part->share > 8 * host->share, -5, -6);
  clue(c, both && 8 * part->share < host->share, -7, -6);
  clue(c, part->compared != host->compared && part->effect == host->effect, -5, -4);
  clue(c, sized && decades < 1 && part->error < 0.02, 9, 7);
  clue(c, decades > 3, -2, -10);
  clue(c, part->narrowed && !host->narrowed, -2, -5);
  /* float32 has less range than float64 too. */
  clue(c, host->in_float32 && (part->involved & DG_DOUBLES), 11, 4);
  clue(c, is_beside_nan(part, host) || is_beside_nan(host, part), -16, -12);
}

static void weigh_kin(dg_clues *c, const dg_cluster *part, const dg_cluster *host, size_t ops) {
  const dg_site *site = part->site;
  const size_t count = part->failures.count, its_count = host->failures.count;
  const size_t width = host->kin->sites;
  const bool kin = part->kin == host->kin;
  bool in_op = false;
  for (size_t i = 0; i < site->clusters.count && i < DG_MOST_CANDIDATES; i++)
    in_op |= site->clusters.items[i] != part && site->clusters.items[i]->kin == host->kin;
  clue(c, kin, 4, 9);
  clue(c, part->close_kin == host->close_kin, 3, 13);
  clue(c, part->origin == host->origin, 9, 11);
  clue(c, in_op, 3, 0);
  clue(c, !site->passes.count, 20, 0);
  clue(c, site->clusters.items[0] != part, -1, -9);
  clue(c, !kin && part->passes_with > 4 * count, 1, 3);
  clue(c, its_count > 8 * count, 3, 0);
  clue(c, host->trigger == DG_ON_PLAIN && its_count > 8 && its_count > 2 * host->passes_with, 6, 5);
  clue(c, !kin && width > 2, 0, 6);
  /* A fault of many of the ops that were tested is likely to be in the others. */
  clue(c, width >= DG_FEW && 3 * width >= ops, 0, 3);
  clue(c, !kin && is_refuted(host, part), -1, -3);
}

static bool is_exact(const dg_cluster *cluster) {
  return cluster->foundation || cluster->effect > DG_GIVES_NO_DTYPE;
}

/* Where the records leave nothing to weigh. */
static dg_certainty certainty_of(const dg_cluster *part, const dg_cluster *host) {
  const dg_effect mine = part->effect, its = host->effect;
  const bool kin = part->kin == host->kin, same_op = part->site == host->site;
  if (host->foundation == DG_BLAME_VIEW && part->trigger == DG_ON_ALIAS &&
      mine == DG_GIVES_WRONG_VALUES)
    return DG_ALWAYS;
  if (same_op && its == DG_GIVES_FALLBACK && mine == DG_GIVES_WRONG_DEVICE) return DG_ALWAYS;
  if (is_exact(part) || is_exact(host)) return kin ? DG_ALWAYS : DG_NEVER;
  if ((mine == DG_GIVES_NO_DTYPE) != (its == DG_GIVES_NO_DTYPE)) return DG_NEVER;
  if (same_op && mine == DG_GIVES_CRASH && its == mine && dg_equal(part->key, host->key))
    return DG_ALWAYS;
  if (kin && !same_op && dg_are_written_together(part->site, host->site) && !dg_escapes(part, host))
    return DG_ALWAYS;
  if (kin && !part->site->has_history && !host->site->has_history &&
      (mine == DG_GIVES_ALIAS || mine == DG_GIVES_CHANGED_INPUT || mine == DG_GIVES_NO_ERROR))
    return DG_ALWAYS;
  return its == DG_GIVES_NO_ERROR && !kin ? DG_NEVER : DG_PERHAPS;
}

dg_clues dg_clues_for(const dg_cluster *part, const dg_cluster *host, size_t ops) {
  dg_clues found = {.same_op = part->site == host->site, .certainty = certainty_of(part, host)};
  if (found.certainty != DG_PERHAPS) return found;
  weigh_effects(&found, part, host);
  /* The trigger of a call that meets a stale cache is chance. */
  found.muted = part->unsteady || host->unsteady;
  weigh_same_trigger(&found, part, host);
  weigh_needs(&found, part, host);
  found.muted = false;
  weigh_history(&found, part, host);
  weigh_dtypes(&found, part, host);
  weigh_wrong_values(&found, part, host);
  weigh_kin(&found, part, host, ops);
  return found;
}
