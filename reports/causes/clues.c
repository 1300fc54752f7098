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

/* What is not written holds one value. */
static dg_pattern pattern_of(const dg_cluster *cluster) {
  return cluster->symptom == DG_NOT_WRITTEN && cluster->pattern != DG_ONLY_TAIL ? DG_ALL_EQUAL
                                                                                : cluster->pattern;
}

static bool look_alike(const dg_cluster *a, const dg_cluster *b) {
  return pattern_of(a) == pattern_of(b) && a->symptom == b->symptom;
}

/* A destination starts as NaN. */
static bool has_only_nan(const dg_cluster *cluster) {
  return cluster->error == 0 && (cluster->symptom == DG_NAN || cluster->symptom == DG_NOT_WRITTEN);
}

static bool is_offset(dg_trigger trigger) {
  return trigger == DG_ON_OFFSET || trigger == DG_ON_OUT_OFFSET;
}

/* A sum that is kept in 16 bits is inaccurate, stalls when it is long, and has their range. */
static bool is_half_sum(const dg_cluster *cluster) {
  return dg_is_confined(cluster) && (cluster->failing_dtypes & DG_HALVES) &&
         cluster->pattern != DG_ONLY_TAIL && cluster->pattern != DG_ONLY_LAST &&
         (cluster->symptom != DG_NAN || cluster->trigger != DG_ON_INF) &&
         (cluster->trigger == DG_ON_LONG || cluster->trigger == DG_ON_INF ||
          cluster->trigger == DG_ON_HUGE || cluster->effect == DG_GIVES_SMALL_ERRORS);
}

/* Small errors are no part of an overflow, whether on ordinary inputs or on large ones. */
static bool is_beside_nan(const dg_cluster *small, const dg_cluster *other) {
  return small->effect == DG_GIVES_SMALL_ERRORS && other->symptom == DG_NAN &&
         dg_triggers[other->trigger].unusual &&
         (small->trigger == DG_ON_HUGE || !dg_trigger_is_telling(small->trigger));
}

/* A sum of squares overflows to infinity, and its inverse to zero. A formula in which infinities
 * meet gives NaN. */
static bool overflows_otherwise(const dg_cluster *to_nan, const dg_cluster *other) {
  return to_nan->trigger == DG_ON_HUGE && other->trigger == DG_ON_HUGE && isnan(to_nan->worst) &&
         other->compared && !isnan(other->worst);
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
    case DG_GIVES_WRONG_VALUES: /* a view that is a copy */
      return host->trigger == DG_ON_ALIAS && part->site == host->site &&
             (part->effect == DG_GIVES_WRONG_STRIDES || part->downstream);
    case DG_GIVES_CHANGED_INPUT:
      return dg_is_wrong_result(part->effect) &&
             (part->indirect || (part->always & (DG_HAS(BACKWARD) | DG_HAS(HISTORY))));
    case DG_GIVES_UNSEEDED:
    case DG_GIVES_REPEATS:
      return part->effect == DG_GIVES_WRONG_DISTRIBUTION && dg_has_needs(part, part->meets, host);
    default: return false;
  }
}

static bool has_wrong_options(const dg_cluster *cluster) {
  return (cluster->ignored & DG_IGNORES(OPTION)) ||
         (cluster->unsteady && (cluster->sorts & DG_STALE_OPTION));
}

static void weigh_effects(dg_clues *c, const dg_cluster *part, const dg_cluster *host) {
  const dg_effect mine = part->effect, its = host->effect;
  const bool same =
      mine == its && (dg_equal(part->key, host->key) ||
                      dg_equal(part->failures.items[0]->reason, host->failures.items[0]->reason));
  const bool follows = follows_from(part, host), leak = mine == DG_GIVES_LEAK;
  const bool random = mine >= DG_GIVES_UNSEEDED && mine <= DG_GIVES_WRONG_DISTRIBUTION;
  const bool unchecked = !same && mine == DG_GIVES_NO_ERROR;
  clue(c, true, -3, -24);
  clue(c, same, 6, 6);
  clue(c, same && (dg_effect_tells(mine) || leak || dg_ends_worker(mine)), 18, 19);
  clue(c, same && mine == DG_GIVES_WRONG_DISTRIBUTION, 20, 17);
  clue(c, mine == DG_GIVES_SMALL_ERRORS && mine != its && dg_is_wrong_result(its), 4, 0);
  clue(c, mine == DG_GIVES_EXCEPTION && dg_is_wrong_result(its), 4, 2);
  clue(c, !same && dg_ends_worker(its), -13, -13);
  clue(c, !same && dg_ends_worker(mine) && part->close_kin->sites > 2, -10, -10);
  clue(c, !same && dg_ends_worker(mine) && is_in_many_dtypes(part), -13, -11);
  clue(c, !same && mine == DG_GIVES_WRONG_DTYPE, -8, -6);
  clue(c,
       !same && mine == DG_GIVES_WRONG_DTYPE && part->trigger == DG_ON_DTYPES &&
           host->trigger != DG_ON_DTYPES,
       -13, -10);
  /* Values may decide a shape, and a kernel that copies an operand loses its strides. */
  clue(c,
       (mine == DG_GIVES_WRONG_SHAPE || mine == DG_GIVES_WRONG_STRIDES) &&
           dg_is_wrong_result(its) && dg_is_confined(part) && dg_is_confined(host) &&
           part->failing_dtypes == host->failing_dtypes,
       11, 13);
  clue(c,
       mine == DG_GIVES_WRONG_STRIDES && dg_is_wrong_result(its) && host->close_kin->sites > 2 &&
           dg_is_confined(host) && part->failing_dtypes == host->failing_dtypes,
       12, 13);
  clue(c, !same && random, -9, -8);
  const bool own_kind = !same && !follows && dg_effect_tells(mine) && mine != DG_GIVES_EXCEPTION &&
                        mine != DG_GIVES_STRAY_WRITE;
  clue(c, own_kind && its == DG_GIVES_SMALL_ERRORS, -12, -12);
  clue(c, own_kind && part->kin->sites > 1, -6, -6);
  clue(c, own_kind && dg_is_confined(part) && dg_is_confined(host), -6, -6);
  clue(c, same && (mine == DG_GIVES_ALIAS || mine == DG_GIVES_CHANGED_INPUT), 6, 6);
  clue(c, same && mine == DG_GIVES_NO_DTYPE && (part->failing_dtypes & host->failing_dtypes), 8, 8);
  clue(c,
       !same && ((mine >= DG_GIVES_STRAY_WRITE && mine <= DG_GIVES_ALIAS) ||
                 mine == DG_GIVES_WRONG_STRIDES),
       -7, -7);
  clue(c, !same && dg_effect_tells(its) && !follows, -8, -10);
  clue(c,
       !same && mine == DG_GIVES_EXCEPTION && mine == its &&
           !(part->failing_dtypes & host->failing_dtypes),
       -12, -12);
  clue(c, follows, 20, 14);
  clue(c, unchecked, -6, -4);
  clue(c, unchecked && part->kin->sites > 1, -8, -7);
  /* A wrong option may make an invalid call valid, but it checks no index or dtype. */
  clue(c, unchecked && !dg_starts_with(part->key, "shape") && host->trigger != DG_ON_DTYPES, -9,
       -7);
  clue(c,
       unchecked && has_wrong_options(host) && !dg_equal(part->key, "index") &&
           !dg_equal(part->key, "dtype"),
       22, 15);
  /* What is kept from call to call may also grow. */
  const bool keeps = host->unsteady || (host->usual & DG_HAS(HISTORY));
  clue(c, leak && keeps, 21, 22);
  clue(c, leak && host->unsteady && !part->site->has_history, -8, -14);
  clue(c, !same && (leak || its == DG_GIVES_LEAK), -8, -6);
  clue(c, !same && leak && !keeps, -12, -12);
  /* A kernel that misread channels_last and died would not survive other strides. */
  clue(c,
       !same && mine == DG_GIVES_CRASH && (part->fails & DG_HAS_STRIDES) == DG_HAS(CHANNELS_LAST),
       -12, -12);
  /* A stale option may be what makes its call valid. */
  clue(c,
       same && mine == DG_GIVES_NO_ERROR && (part->stands || host->stands) &&
           dg_starts_with(part->key, "shape"),
       0, -14);
}

static void weigh_same_trigger(dg_clues *c, const dg_cluster *part, const dg_cluster *host) {
  const dg_trigger mine = part->trigger;
  const bool same = mine == host->trigger, telling = dg_trigger_is_telling(mine);
  const bool other_sort =
      dg_family_of(mine) == dg_family_of(host->trigger) && !(part->sorts & host->sorts);
  const bool refuses = part->effect == DG_GIVES_EXCEPTION || part->effect == DG_GIVES_CRASH;
  const bool strides = same && !part->downstream && !host->downstream;
  const bool by_count = part->operands && part->least_operand >= DG_GRID_FROM;
  const int64_t from = same ? part->threshold : 0, its_from = from ? host->threshold : 0;
  clue(c, same && telling, 2, 3);
  clue(c, same && !telling, 7, 2);
  clue(c, same && mine == DG_ON_HISTORY, 16, 16);
  clue(c, same && dg_trigger_is_lazy(mine), 4, 4);
  clue(c,
       same && dg_trigger_is_of_values(mine) && part->symptom == host->symptom &&
           (part->failing_dtypes & host->failing_dtypes) && !dg_escapes(host, part),
       4, 3);
  /* A kernel that misreads an operand may also find it invalid. */
  clue(c, same && telling && refuses && dg_is_wrong_result(host->effect) && host->kin->sites > 2, 7,
       11);
  clue(c,
       same && telling && part->effect != host->effect &&
           dg_are_written_together(part->site, host->site),
       3, 6);
  /* What lies beside an index's own elements is out of range. */
  clue(c,
       same && part->effect == DG_GIVES_CRASH && dg_is_wrong_result(host->effect) &&
           (part->usual & (DG_HAS(OFFSET) | DG_HAS(GAPS))),
       17, 15);
  clue(c, other_sort, -19, -18);
  clue(c, other_sort && part->failures.count < 3, 8, 7);
  /* A fault that spoils few values shows at another size in each dtype. */
  clue(c,
       other_sort && mine == DG_ON_LONG && !is_in_many_dtypes(part) &&
           part->pattern != DG_ONLY_TAIL && host->pattern != DG_ONLY_TAIL,
       10, 6);
  clue(c, same && part->variety != host->variety && mine != DG_ON_STRIDES, -6, -7);
  clue(c, strides && (part->spared_layouts & host->failing_layouts), -8, -6);
  clue(c, strides && (host->spared_layouts & part->failing_layouts), -6, -4);
  clue(c, its_from && from == its_from, 7, 6);
  clue(c,
       its_from && from != its_from && __builtin_popcountll(from) == 1 &&
           __builtin_popcountll(its_from) == 1,
       -6, -4);
  clue(c,
       same && mine == DG_ON_LONG &&
           part->failures.items[0]->reorders != host->failures.items[0]->reorders,
       -8, -8);
  clue(c,
       same && mine == DG_ON_DTYPES && part->failures.items[0]->widens && part->variety &&
           !host->variety,
       -8, -5);
  clue(c, its_from && !by_count && !part->indirect && (from < its_from / 2 || its_from < from / 2),
       -6, -19);
}

static void weigh_needs(dg_clues *c, const dg_cluster *part, const dg_cluster *host) {
  const dg_trigger mine = part->trigger, its = host->trigger;
  const bool same = mine == its, overlap = part->required & host->required & DG_TELLING;
  const bool unrelated = dg_family_of(mine) != dg_family_of(its) && !overlap;
  const bool telling = dg_trigger_is_telling(mine), needs = dg_trigger_is_telling(its);
  const bool meets = needs && dg_has_needs(part, part->meets, host);
  const bool has = needs && dg_has_needs(part, part->always, host);
  const bool may = needs && dg_has_needs(part, dg_may_meet(part), host);
  const bool shares_option = part->options & host->options, rival = part->rivals >> its & 1;
  const bool half_sum =
      is_half_sum(part) && is_half_sum(host) && part->failing_dtypes == host->failing_dtypes;
  const bool spills =
      part->effect == DG_GIVES_STRAY_WRITE || part->effect == DG_GIVES_CHANGED_INPUT;
  clue(c, meets, 10, 12);
  clue(c, meets && !same, 5, 4);
  clue(c, meets && mine == DG_ON_PLAIN && host->kin->sites > 2, 0, 3);
  clue(c,
       telling && its == DG_ON_PLAIN && part->kin->sites > 2 &&
           dg_has_needs(host, host->meets, part),
       7, 12);
  clue(c, may && !meets, 10, 10);
  clue(c, may && !meets && dg_trigger_is_of_values(its), -9, -5);
  clue(c, needs && unrelated && !has && !may, -9, -7);
  clue(c, !same && telling && dg_has_needs(host, host->meets, part), 6, 5);
  clue(c, unrelated && telling && needs, -8, -4);
  clue(c, !same && telling && is_in_many_dtypes(part) && part->kin != host->kin, -4, -4);
  clue(c, !same && dg_trigger_is_of_values(its) && part->downstream, 1, 3);
  clue(c, !same && mine == DG_ON_RESIZED && part->effect == DG_GIVES_WRONG_SHAPE, -10, -10);
  clue(c, its == DG_ON_PLAIN, 6, 5);
  clue(c, !same && mine == DG_ON_PLAIN, 3, 2);
  clue(c, its == DG_ON_OPTION && shares_option && !(part->always & DG_HAS(REPEATS)), 11, 16);
  clue(c, !same && mine == DG_ON_OPTION && shares_option && (host->always & DG_HAS(OPTION)), 14,
       11);
  /* A history changes the scalars, as options do. */
  clue(c,
       (mine == DG_ON_HISTORY && its == DG_ON_OPTION) ||
           (mine == DG_ON_OPTION && its == DG_ON_HISTORY),
       18, 17);
  /* Such a call fails in any case. */
  clue(c, (rival || (has && !same)) && host->complete, 7, 5);
  clue(c, rival && host->complete && (part->operands & dg_triggers[its].traits), 13, 7);
  clue(c, rival, 5, 6);
  clue(c, part->rivals && !rival, -5, -6);
  /* A formula frees its temporaries, and a lazy bit is resolved into one. */
  clue(c, its == DG_ON_FREED && part->downstream && part->pattern == DG_ALL_EQUAL, 8, 8);
  clue(c, its == DG_ON_FREED && dg_trigger_is_lazy(mine) && part->pattern != DG_ALL_NEGATED, 16,
       14);
  clue(c, spills && has && (its == DG_ON_OUT_OFFSET || its == DG_ON_OUT_STRIDES), 14, 14);
  clue(c, !same && is_offset(mine) && is_offset(its) && (part->usual & DG_HAS(IN_PLACE)), 9, 11);
  clue(c, half_sum && !same && (dg_trigger_is_of_values(mine) || dg_trigger_is_of_values(its)), 18,
       15);
  clue(c, half_sum && its == DG_ON_HUGE && host->symptom == DG_NAN && host->kin->sites > 2, -10,
       -10);
  /* A complex gradient's formula conjugates. */
  clue(c, may && its == DG_ON_CONJ && part->downstream, 11, 13);
}

static void weigh_history(dg_clues *c, const dg_cluster *part, const dg_cluster *host) {
  const bool both = host->unsteady && part->unsteady, cache = host->unsteady && !part->unsteady;
  const bool of_cache = (host->parent ? host->parent : host)->unsteady;
  const bool may_spoil = part->stands && !part->cleared; /* the cache, for its own later calls */
  clue(c, both, 18, 20);
  clue(c, both && !(part->sorts & host->sorts), -13, -13);
  clue(c, both && !(part->sorts & host->sorts) && part->failures.count < DG_FEW, 10, 10);
  clue(c, part->unsteady && !both, -12, -11);
  clue(c, part->unsteady && !both && dg_is_confined(host), -8, -8);
  clue(c, may_spoil && !of_cache, -4, -3);
  clue(c, may_spoil && !of_cache && pattern_of(part) != pattern_of(host), -6, -6);
  clue(c, may_spoil && of_cache, 3, 2);
  clue(c, cache, 7, -2);
  clue(c, of_cache && part->cleared, -30, -30);
  clue(c, of_cache && !part->unsteady && part->failures.items[0]->unsteady, 20, 20);
  clue(c, of_cache && !cache && !both, -1, -1);
  clue(c,
       cache && dg_trigger_is_telling(part->trigger) && part->trigger != DG_ON_STRIDES &&
           (part->complete || part->pattern == DG_ONLY_TAIL),
       -8, -8);
  /* These make their own history. */
  clue(c, cache && (part->always & DG_HAS(BACKWARD)), 4, 5);
  clue(c, cache && (part->always & (DG_HAS(HISTORY) | DG_HAS(REPEATS))), 14, 13);
  clue(c,
       cache && !(host->usual & DG_HAS_STRIDES) &&
           (part->always & (DG_HAS(OPTION) | DG_HAS(MISTAKE))),
       4, 4);
}

static void weigh_dtypes(dg_clues *c, const dg_cluster *part, const dg_cluster *host) {
  const dg_dtypes mine = part->failing_dtypes, its = host->failing_dtypes;
  const bool shared = (mine | part->involved) & its, confined = dg_is_confined(host);
  const bool widely = confined && host->close_kin->sites > 2;
  clue(c, !shared, -6, -4);
  clue(c, dg_escapes(part, host), -15, -14);
  clue(c,
       confined && !shared && host->close_kin->sites > 1 && (mine & host->close_kin->spared_dtypes),
       -19, -16);
  /* Only some dtypes are fine or coarse enough to show what happens to a value. */
  clue(c,
       dg_escapes(part, host) && dg_trigger_is_of_values(host->trigger) &&
           host->trigger != DG_ON_NAN,
       9, 7);
  clue(c, dg_escapes(host, part), -8, -13);
  clue(c, dg_escapes(host, part) && __builtin_popcount(part->spared_dtypes) > DG_FEW, -7, -8);
  clue(c, confined && dg_is_confined(part) && mine == its, 7, 5);
  clue(c, confined && !shared, -9, -9);
  clue(c, confined && is_in_many_dtypes(part), -7, -5);
  clue(c, widely && shared, 1, 7);
  clue(c, widely && !shared, -4, -4);
  /* An operand's dtype may only select the faulty kernel. */
  clue(c,
       confined && part->trigger == DG_ON_DTYPES && host->trigger != DG_ON_DTYPES &&
           (part->involved & its & ~mine),
       9, 8);
}

static void weigh_wrong_values(dg_clues *c, const dg_cluster *part, const dg_cluster *host) {
  const dg_pattern mine = pattern_of(part), its = pattern_of(host);
  const bool compared = part->compared && host->compared, shaped = !part->single && !host->single;
  const bool both = compared && shaped && !part->indirect,
             sized = part->error > 0 && host->error > 0;
  const bool alike = look_alike(part, host);
  const bool out_of_range = host->in_float32 && dg_trigger_is_of_range(part->trigger) &&
                            !(part->failing_dtypes & ~host->failing_dtypes);
  const double decades = sized ? fabs(log10(part->error / host->error)) : 0;
  clue(c, mine && mine == its, 6, 7);
  clue(c,
       part->stray && part->origin == host->origin && !alike &&
           (mine || part->symptom > DG_WRONG_VALUES),
       -7, -4);
  clue(c, (part->rivals >> host->trigger & 1) && mine && mine == its, 7, 6);
  clue(c,
       both && mine == DG_ONLY_TAIL && mine != its && host->trigger != DG_ON_LONG &&
           (part->always & DG_HAS(LONG)),
       -5, -1);
  clue(c, mine == DG_ONLY_LAST && mine == its, 10, 10);
  clue(c,
       its == DG_ONLY_LAST && mine != its && shaped && !part->indirect &&
           !(part->usual & DG_HAS(BACKWARD)),
       -3, -5);
  clue(c, mine == DG_ONLY_LAST && mine != its && shaped, -6, -8);
  clue(c,
       (mine == DG_ONLY_TAIL && its == DG_MISPLACED) ||
           (mine == DG_MISPLACED && its == DG_ONLY_TAIL),
       -10, -13);
  clue(c, both && mine != its && mine == DG_ALL_EQUAL && its != DG_ONLY_TAIL, -4, -6);
  clue(c, both && mine != its && its == DG_ALL_EQUAL, -7, -5);
  clue(c, compared && part->symptom == host->symptom && part->symptom > DG_WRONG_VALUES, 6, 6);
  clue(c, compared && part->worst == host->worst && part->worst != 0, 8, 6);
  clue(c, both && part->share > 8 * host->share, -4, -6);
  clue(c, part->compared != host->compared && part->effect == host->effect, -5, -4);
  clue(c, sized && decades < 1 && part->error < 0.02, 6, 4);
  clue(c, decades > 3, -3, -6);
  clue(c, part->narrowed && !host->narrowed, -3, -3);
  /* float32 has less range than float64 too. */
  clue(c, host->in_float32 && (part->involved & DG_DOUBLES), 10, 9);
  clue(c, out_of_range, 18, 14);
  clue(c, host->in_float32 && part->in_float32, 6, 7);
  clue(c, part->single && its == DG_ONLY_LAST, 5, 4);
  clue(c, mine == DG_ONLY_LAST && its == DG_ONLY_TAIL && part->trigger == DG_ON_LONG, 14, 11);
  clue(c, has_only_nan(part) && has_only_nan(host), 4, 3);
  clue(c,
       has_only_nan(part) && has_only_nan(host) && !dg_trigger_is_telling(part->trigger) &&
           host->trigger == DG_ON_HUGE,
       6, 6);
  clue(c, overflows_otherwise(part, host) || overflows_otherwise(host, part), -2, -28);
  clue(c, has_only_nan(part) && host->error > 0, -2, -3);
  clue(c, has_only_nan(host) && part->error > 0, -3, -2);
  clue(c, !out_of_range && (is_beside_nan(part, host) || is_beside_nan(host, part)), -14, -11);
}

/* Whether its calls would have shown it, had their kernel ignored that. */
static bool would_show(const dg_cluster *cluster, unsigned ignored) {
  const unsigned in_writing = DG_IGNORES(OUT_STRIDES) | DG_IGNORES(OUT_OFFSET);
  const bool has_numbers = cluster->error > 0 && !(cluster->usual & DG_HAS(EXPANDED));
  return !cluster->ignored && !cluster->unsteady && !cluster->indirect &&
         dg_is_wrong_result(cluster->effect) && !(cluster->usual & DG_HAS(BACKWARD)) &&
         cluster->least_size < 1 << 14 &&
         ((ignored & (in_writing | DG_IGNORES(OPTION))) || (ignored && has_numbers));
}

static void weigh_ignored(dg_clues *c, const dg_cluster *part, const dg_cluster *host) {
  const unsigned mine = part->ignored, its = host->ignored, option = DG_IGNORES(OPTION);
  const bool together = dg_are_written_together(part->site, host->site);
  clue(c, (mine & its & ~option) && (part->trigger == host->trigger || part->downstream), 12, 10);
  clue(c, mine & its & option, 19, 15);
  clue(c,
       (its & option) && !mine && dg_trigger_is_telling(part->trigger) &&
           !(part->options & host->options),
       -6, -5);
  clue(c, mine && its && !(mine & its), -16, -16);
  clue(c, would_show(host, mine), -4, -6);
  clue(c,
       would_show(part, its & (DG_IGNORES(OUT_STRIDES) | DG_IGNORES(OUT_OFFSET))) &&
           part->trigger == host->trigger && part->pattern != DG_MISPLACED,
       -5, -7);
  clue(c, (its & option) && !mine && together && (part->always & DG_HAS(OPTION)), 11, 12);
  clue(c, ((mine | its) & option) && together && (part->downstream || host->downstream), 12, 17);
  clue(c,
       mine && host->unsteady &&
           (host->sorts & (mine & option ? DG_STALE_OPTION : DG_STALE_STRIDES)),
       13, 12);
  clue(c, host->unsteady && mine && !(mine & (option | DG_IGNORES(STRIDES) | DG_IGNORES(UNLIKE))),
       -14, -14);
}

static void weigh_kin(dg_clues *c, const dg_cluster *part, const dg_cluster *host, size_t ops) {
  const dg_site *site = part->site;
  const size_t count = part->failures.count, its_count = host->failures.count;
  const size_t width = host->kin->sites;
  const bool kin = part->kin == host->kin;
  clue(c, kin, 6, 8);
  clue(c, part->close_kin == host->close_kin, 9, 12);
  clue(c, kin && dg_are_written_together(site, host->site) && site != host->site, 10, 18);
  clue(c,
       kin && dg_family_of(part->trigger) == dg_family_of(host->trigger) &&
           (part->sorts & host->sorts) && dg_trigger_is_telling(part->trigger),
       4, 4);
  clue(c, kin && site->clusters.items[0] != part, -4, 0);
  clue(c, part->origin == host->origin, 13, 12);
  /* A gradient's formula may call its own op again, through another. */
  clue(c, part->indirect && part->failures.items[0]->home == host->site, 6, 6);
  clue(c, !site->passes.count, 13, 2);
  clue(c, site->clusters.items[0] != part, -3, -8);
  /* A host that may itself be a side effect says less. */
  clue(c, host->stray, -10, -11);
  clue(c, part->stray, -1, -2);
  clue(c, kin && host->close_kin->sites > 2, 4, 3);
  /* Each layout has a cluster, so these hosts are many. */
  clue(c, host->trigger == DG_ON_STRIDES, -3, -4);
  clue(c, !kin && part->passes_with > 4 * count, 4, 2);
  clue(c, its_count > 8 * count, 1, -2);
  clue(c, host->trigger == DG_ON_PLAIN && its_count > 8 && its_count > 2 * host->passes_with, 7, 6);
  clue(c, !kin && width > 2, -1, 6);
  /* A fault of many of the ops that were tested is likely to be in the others. */
  clue(c, width >= DG_FEW && 3 * width >= ops, 0, 4);
  clue(c, !kin && is_refuted(host, part), -1, -5);
}

/* A fault that depends on the values misleads a diagnosis, which then keeps needless words. */
static void weigh_explanation(dg_clues *c, const dg_cluster *part, const dg_cluster *host) {
  const bool by_host = part->explained && part->failures.items[0]->simpler->cluster == host;
  const bool alike = look_alike(part, host);
  const bool widely = part->kin->sites > 2;
  clue(c, by_host, 19, 20);
  clue(c, by_host && widely && !alike, -8, -8);
  clue(c, by_host && !alike, -4, -4);
  clue(c, by_host && widely && !dg_trigger_is_telling(host->trigger) && !part->over_other, -13,
       -12);
  clue(c, part->explained && !by_host && part->trigger == host->trigger && alike, 5, 4);
  clue(c, host->explained, -4, -4);
}

static bool is_exact(const dg_cluster *cluster) {
  return cluster->foundation || cluster->effect > DG_GIVES_NO_DTYPE;
}

/* Where the records leave nothing to weigh. */
static dg_certainty certainty_of(const dg_cluster *part, const dg_cluster *host) {
  const dg_effect mine = part->effect, its = host->effect;
  const bool kin = part->kin == host->kin, same_op = part->site == host->site;
  const bool alike_in_op = same_op && mine == its && dg_equal(part->key, host->key);
  if (host->foundation == DG_BLAME_VIEW && dg_equal(host->key, "write") && !host->unsteady &&
      part->trigger == DG_ON_ALIAS && mine == DG_GIVES_WRONG_VALUES)
    return DG_ALWAYS;
  /* A view that is a copy has other strides, and loses what is written through it. */
  if (same_op && host->parent && host->parent->foundation == DG_BLAME_VIEW &&
      host->trigger == DG_ON_ALIAS &&
      (mine == DG_GIVES_WRONG_STRIDES || (part->indirect && mine == its)))
    return DG_ALWAYS;
  if (same_op && its == DG_GIVES_FALLBACK && mine == DG_GIVES_WRONG_DEVICE) return DG_ALWAYS;
  if (is_exact(part) || is_exact(host)) return kin ? DG_ALWAYS : DG_NEVER;
  if ((mine == DG_GIVES_NO_DTYPE) != (its == DG_GIVES_NO_DTYPE)) return DG_NEVER;
  if (alike_in_op && mine == DG_GIVES_CRASH && (kin || host->kin->sites < DG_FEW)) return DG_ALWAYS;
  if ((kin || alike_in_op) && !part->site->has_history && !host->site->has_history &&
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
  found.muted = (host->unsteady && host->sorts == DG_STALE_DTYPE) || dg_raises_inside(part);
  weigh_dtypes(&found, part, host);
  found.muted = false;
  weigh_wrong_values(&found, part, host);
  weigh_ignored(&found, part, host);
  weigh_kin(&found, part, host, ops);
  weigh_explanation(&found, part, host);
  return found;
}
