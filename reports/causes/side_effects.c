/* One fault shows in several ways. This tells whether a cluster's fault accounts for another's
 * failures: it does if those calls have all that it needs, and can go wrong as they did. */
#include <string.h>

#include "reports/causes/clusters.h"

#define VALUES \
  (DG_HAS(NAN) | DG_HAS(INF) | DG_HAS(ZEROS) | DG_HAS(WIDE) | DG_HAS(FAR) | DG_HAS(HUGE))
#define DESTINATION (DG_HAS(OUT_STRIDED) | DG_HAS(OUT_OFFSET))

/* What a call with one trigger often meets on its way: large values overflow, a lazy bit is
 * resolved into a temporary, and a gradient's formula transposes. */
static const struct {
  dg_traits unseen;
  dg_traits in_operands; /* which are guessed only where the records do not list them */
} MEETS[DG_TRIGGER_COUNT] = {
    [DG_ON_NEG] = {DG_HAS(FREED), 0},
    [DG_ON_CONJ] = {DG_HAS(FREED), 0},
    [DG_ON_RESIZED] = {DG_HAS(EMPTY), 0},
    [DG_ON_HOST] = {DG_HAS(ZERO_DIM), 0},
    [DG_ON_DENORMAL] = {DG_HAS(ZEROS), 0},
    [DG_ON_HUGE] = {DG_HAS(INF) | DG_HAS(DENORMAL) | DG_HAS(ZEROS), 0},
    [DG_ON_INF] = {DG_HAS(ZEROS), 0},
    [DG_ON_ZEROS] = {DG_HAS(INF), 0},
    [DG_ON_OUT_STRIDES] = {0, DG_HAS(OUT_OFFSET)},
    [DG_ON_OUT_OFFSET] = {0, DG_HAS(OUT_STRIDED)},
    [DG_ON_HISTORY] = {0, DG_HAS_STRIDES | DG_HAS(OFFSET)},
    [DG_ON_TINY] = {DG_HAS(DENORMAL) | DG_HAS(ZEROS), 0},
    [DG_ON_TIES] = {DG_HAS(ZEROS), 0},
    [DG_ON_BROADCAST] = {0, DG_HAS_STRIDES},
    [DG_ON_HIGH_RANK] = {0, DG_HAS_STRIDES},
    [DG_ON_OPTION] = {VALUES, DG_HAS(LONG) | DG_HAS(EMPTY) | DG_HAS(ZERO_DIM) | DG_HAS_STRIDES},
    [DG_ON_RANK] = {0, DG_HAS_STRIDES},
    [DG_ON_BACKWARD] = {DG_HAS(CONJ) | DG_HAS(FREED),
                        DG_HAS_STRIDES | DG_HAS(ZERO_DIM) | DG_HAS(OUT_STRIDED) | DG_HAS(OFFSET)},
};

/* The triggers that test a dtype's range. */
static const uint64_t RANGE = 1ULL << DG_ON_HUGE | 1ULL << DG_ON_DENORMAL | 1ULL << DG_ON_TINY |
                              1ULL << DG_ON_INF | 1ULL << DG_ON_ZEROS | 1ULL << DG_ON_TIES;
/* Up to this share of a value, an error may come of rounding and cancellation. */
static const double SLIGHT_ERROR = 0.2;

void dg_cluster_adopt(dg_cluster *host, dg_cluster *part) {
  host = dg_cluster_root(host);
  if (host == part) return;
  part->parent = host;
  host->cases += part->cases;
}

/* Whether the kernel is given what another has computed from the case's values. */
static bool is_downstream(const dg_cluster *part) {
  return part->indirect || (part->usual & DG_HAS(BACKWARD)) ||
         strstr(part->site->name, "_backward");
}

static dg_traits may_meet(const dg_cluster *part) {
  dg_traits traits = part->meets | (part->indirect ? part->operands : 0);
  for (uint64_t left = part->required | 1ULL << part->trigger; left; left &= left - 1) {
    const int trigger = __builtin_ctzll(left);
    traits |= MEETS[trigger].unseen | (part->operands ? 0 : MEETS[trigger].in_operands);
  }
  if (is_downstream(part) && (part->usual & VALUES & ~DG_HAS(NAN)))
    traits |= VALUES & ~DG_HAS(WIDE);
  if (part->indirect) traits |= DG_HAS(FREED);
  /* A long operand holds any value somewhere. */
  if (part->trigger == DG_ON_LONG && part->scattered) traits |= DG_HAS(DENORMAL) | DG_HAS(ZEROS);
  if (part->rare) traits |= part->always;
  return traits;
}

static bool has_needs(const dg_cluster *part, dg_traits traits, const dg_cluster *host) {
  if (traits & DG_HAS(LONG) && part->operands && host->trigger == DG_ON_LONG &&
      part->least_operand <= (host->threshold ? host->threshold : host->least_size - 1))
    return false;
  for (uint64_t left = host->required | 1ULL << host->trigger; left; left &= left - 1) {
    const dg_trigger trigger = (dg_trigger)__builtin_ctzll(left);
    const dg_traits needed =
        trigger == DG_ON_STRIDES ? dg_layouts_at_fault(host) : dg_triggers[trigger].traits;
    if ((dg_trigger_is_telling(trigger) || trigger == DG_ON_BACKWARD) && !(traits & needed))
      return false;
  }
  return true;
}

/* Whether the wrong values look so different that a guess is not enough. */
static bool looks_unlike(const dg_cluster *part, const dg_cluster *host) {
  if (host->trigger == DG_ON_FREED)
    return host->pattern == DG_ALL_EQUAL && part->pattern != DG_ALL_EQUAL && part->compared &&
           part->effect != DG_GIVES_WRONG_SHAPE && !part->indirect &&
           !(part->usual & DG_HAS(BACKWARD));
  if (part->trigger == DG_ON_OPTION && !part->indirect) {
    return (dg_triggers[host->trigger].unusual && part->symptom != host->symptom) ||
           (dg_is_confined(part) && !dg_is_confined(host));
  }
  if (part->trigger == DG_ON_LONG && dg_triggers[host->trigger].unusual && !part->indirect &&
      !part->rare)
    return !dg_looks_like(part, host);
  if (host->symptom == DG_ZERO_SIGN) return part->symptom != DG_ZERO_SIGN && !part->indirect;
  if (part->indirect || !dg_triggers[host->trigger].unusual || !dg_triggers[part->trigger].unusual)
    return false;
  if (part->symptom == DG_ZERO_SIGN) return host->trigger != DG_ON_DENORMAL;
  return host->symptom == DG_NAN ? part->symptom != DG_NAN || !is_downstream(part)
                                 : part->symptom == DG_NAN;
}

/* Of a fault that does not itself show as a wrong result. */
static bool follows_from(const dg_cluster *part, const dg_cluster *host) {
  switch (host->effect) {
    case DG_GIVES_FALLBACK: return part->effect == DG_GIVES_WRONG_DEVICE;
    case DG_GIVES_ALIAS: return part->trigger == DG_ON_ALIAS;
    case DG_GIVES_CHANGED_INPUT:
      return dg_is_wrong_result(part->effect) &&
             (part->indirect || (part->always & (DG_HAS(BACKWARD) | DG_HAS(HISTORY))));
    case DG_GIVES_UNSEEDED:
    case DG_GIVES_REPEATS:
      return part->effect == DG_GIVES_WRONG_DISTRIBUTION && has_needs(part, part->meets, host);
    default: return false;
  }
}

static bool is_single_precision(const dg_cluster *cluster) {
  return cluster->narrowed && !(cluster->failing_dtypes & ~DG_DOUBLES);
}

/* A kernel that misreads an operand may do nearly anything, but crashes only now and then. */
static bool may_result(const dg_cluster *part, const dg_cluster *host) {
  if (part->effect == host->effect) return dg_equal(part->key, host->key);
  if (!dg_is_wrong_result(host->effect) || host->effect == DG_GIVES_STRAY_WRITE) return false;
  if (dg_is_beside_nan(part, host) &&
      !(is_single_precision(host) && !(part->failing_dtypes & ~DG_DOUBLES)))
    return false;
  if (part->effect == DG_GIVES_WRONG_STRIDES) return false;
  if (dg_ends_worker(part->effect))
    return !part->indirect && (part->failures.count < DG_FEW ||
                               (part->trigger == host->trigger && part->variety == 0 &&
                                (part->usual & host->fails & dg_triggers[host->trigger].traits) &&
                                4 * part->failures.count < host->cases));
  if (part->effect == DG_GIVES_UNSEEDED || part->effect == DG_GIVES_REPEATS)
    return dg_trigger_is_telling(host->trigger);
  return dg_is_fallout(part->effect);
}

/* Of a fault that needs nothing telling. A diagnosis would have found it in the part's calls, had
 * they failed alike. */
static dg_link link_to_plain(const dg_cluster *part, const dg_cluster *host) {
  const bool shares_dtype = (part->failing_dtypes | part->involved) & host->failing_dtypes;
  if (host->trigger == DG_ON_OPTION && !(part->options & host->options)) return DG_UNRELATED;
  if (!has_needs(part, part->always, host)) return DG_UNRELATED;
  if (host->effect == DG_GIVES_SMALL_ERRORS && part->effect != host->effect) {
    /* float32 has less range than float64 too. Otherwise small errors must not hide gross ones. */
    const bool doubles = is_single_precision(host);
    const bool slight = part->error > 0 && part->error < SLIGHT_ERROR && part->symptom != DG_NAN;
    const bool few = 4 * part->cases < host->cases;
    if (part->effect == DG_GIVES_EXCEPTION && doubles && dg_is_confined(part) && shares_dtype &&
        (RANGE >> part->trigger & 1))
      return DG_MAY_EXPLAIN;
    return dg_is_wrong_result(part->effect) && shares_dtype && host->narrowed &&
                   (slight || (doubles && (part->indirect || (RANGE >> part->trigger & 1) ||
                                           (few && part->trigger >= DG_ON_OPTION))))
               ? DG_MAY_EXPLAIN
               : DG_UNRELATED;
  }
  if (host->trigger == DG_ON_OPTION && (part->always & DG_HAS(OPTION)) &&
      (dg_effect_tells(part->effect) || part->trigger == DG_ON_OPTION))
    return part->effect == DG_GIVES_NO_ERROR ? DG_UNRELATED : DG_EXPLAINS;
  if (!dg_is_wrong_result(part->effect)) return DG_UNRELATED;
  if (part->indirect && shares_dtype) return DG_EXPLAINS;
  if (part->indirect) return part->site == host->site ? DG_UNRELATED : DG_MAY_EXPLAIN;
  if (shares_dtype && part->trigger == host->trigger && part->variety != host->variety)
    return DG_COINCIDES;
  if (shares_dtype &&
      (part->trigger == host->trigger || part->effect == DG_GIVES_WRONG_DISTRIBUTION ||
       (part->trigger == DG_ON_DTYPES && dg_is_confined(host) && host->trigger == DG_ON_PLAIN)))
    return DG_EXPLAINS;
  if (part->effect == DG_GIVES_SMALL_ERRORS && host->narrowed && shares_dtype)
    return DG_MAY_EXPLAIN;
  /* Some values hide a fault on plain inputs, and others show it. */
  if (part->effect != host->effect && part->effect != DG_GIVES_SMALL_ERRORS &&
      dg_trigger_is_telling(part->trigger))
    return DG_UNRELATED;
  return 8 * part->cases <= host->cases && (part->pattern == host->pattern ||
                                            part->cases < DG_FEW || host->trigger == DG_ON_OPTION)
             ? DG_MAY_EXPLAIN
             : DG_UNRELATED;
}

/* A call that meets a stale cache goes wrong in any way, and its diagnosis is chance. */
static dg_link link_to_unsteady(const dg_cluster *part, const dg_cluster *host) {
  if (!host->unsteady || host->site != part->site) return DG_UNRELATED;
  if (part->unsteady) return DG_EXPLAINS;
  /* It is another fault's if it has a dtype that no unsteady call has, or a mark of its own. */
  const dg_dtypes unsteady = part->site->unsteady_dtypes;
  if (!(part->failing_dtypes & unsteady) ||
      (__builtin_popcount(unsteady) == 1 && part->failing_dtypes != unsteady) ||
      (part->effect == DG_GIVES_SMALL_ERRORS && part->narrowed && part->failures.count > DG_FEW))
    return DG_UNRELATED;
  if (part->trigger == host->trigger && part->effect == host->effect) return DG_EXPLAINS;
  const bool marked = part->pattern != host->pattern &&
                      (part->pattern == DG_ONLY_TAIL || part->pattern == DG_ONLY_LAST);
  return dg_is_fallout(part->effect) && !dg_ends_worker(part->effect) && !marked &&
                 part->effect != DG_GIVES_STRAY_WRITE && part->effect != DG_GIVES_CHANGED_INPUT &&
                 part->trigger != DG_ON_DTYPES
             ? DG_MAY_EXPLAIN
             : DG_UNRELATED;
}

static dg_link link_by_needs(const dg_cluster *part, const dg_cluster *host) {
  if (follows_from(part, host)) return part->indirect ? DG_MAY_EXPLAIN : DG_EXPLAINS;
  /* What is kept from call to call may also grow. */
  if (part->effect == DG_GIVES_LEAK && host->trigger == DG_ON_HISTORY) return DG_MAY_EXPLAIN;
  if (part->effect == DG_GIVES_WRONG_STRIDES && host->trigger == DG_ON_ALIAS)
    return host->effect == DG_GIVES_WRONG_VALUES ? DG_MAY_EXPLAIN : DG_UNRELATED;
  if (!may_result(part, host) || (part->rare && !host->rare && part->indirect)) return DG_UNRELATED;
  if (!dg_trigger_is_telling(host->trigger)) return link_to_plain(part, host);
  if (dg_family_of(part->trigger) == dg_family_of(host->trigger) && !part->indirect &&
      (part->trigger == host->trigger || (part->symptom == DG_NAN && host->symptom == DG_NAN))) {
    const dg_cluster *whole =
        host->parent && host->parent->trigger == host->trigger ? host->parent : host;
    if (part->variety != host->variety && dg_trigger_is_lazy(part->trigger)) return DG_UNRELATED;
    if (dg_effect_tells(part->effect) && !has_needs(part, part->meets, host)) return DG_UNRELATED;
    return part->sorts & whole->sorts ? DG_EXPLAINS : DG_UNRELATED;
  }
  if (part->pattern == DG_ONLY_LAST && host->pattern != DG_ONLY_LAST &&
      part->failures.count >= DG_FEW)
    return DG_UNRELATED;
  if (has_needs(part, part->meets, host)) return DG_EXPLAINS;
  if (!dg_is_wrong_result(part->effect) && part->effect != host->effect && !part->indirect &&
      !(host->trigger == DG_ON_FREED && dg_trigger_is_lazy(part->trigger)))
    return DG_UNRELATED;
  return has_needs(part, may_meet(part), host) && !looks_unlike(part, host) ? DG_MAY_EXPLAIN
                                                                            : DG_UNRELATED;
}

/* Two faults of one op are seldom confined to the same dtype, so it takes two telling triggers to
 * part them. A long sum that is kept in 16 bits also has their range. */
static bool shares_confinement(const dg_cluster *part, const dg_cluster *host) {
  if (part->site != host->site || !dg_is_confined(part) || !dg_is_confined(host) ||
      part->failing_dtypes != host->failing_dtypes || dg_ends_worker(part->effect))
    return false;
  if (host->trigger == DG_ON_LONG && host->pattern != DG_ONLY_TAIL && (RANGE >> part->trigger & 1))
    return dg_is_wrong_result(part->effect) && (host->failing_dtypes & DG_HALVES);
  if (dg_trigger_is_telling(host->trigger) && dg_trigger_is_telling(part->trigger) &&
      part->trigger != host->trigger)
    return false;
  return part->cases <= host->cases && may_result(part, host) &&
         (host->effect != DG_GIVES_SMALL_ERRORS || part->effect == host->effect ||
          dg_trigger_is_telling(host->trigger));
}

dg_link dg_link_of(const dg_cluster *part, const dg_cluster *host) {
  if (part == host || part->foundation || host->foundation) return DG_UNRELATED;
  if (part->unsteady || host->unsteady) return link_to_unsteady(part, host);
  const bool alike =
      part->site == host->site && part->effect == host->effect && dg_equal(part->key, host->key);
  /* A statistical test passes now and then, whatever the call. */
  if (alike && part->effect == DG_GIVES_WRONG_DISTRIBUTION && part->cases < DG_FEW)
    return DG_EXPLAINS;
  if (alike && part->trigger == host->trigger && part->variety == host->variety &&
      part->in_one_of_two && host->in_one_of_two)
    return DG_COINCIDES;
  if (dg_escapes(part, host)) return DG_UNRELATED;
  /* A crash is not diagnosed, and so an option or a mistake may hide its trigger. */
  if (alike && dg_ends_worker(part->effect) && !dg_trigger_is_telling(part->trigger) &&
      dg_trigger_is_telling(host->trigger))
    return DG_MAY_EXPLAIN;
  const dg_link link = link_by_needs(part, host);
  const bool refuses = dg_ends_worker(part->effect) || part->effect == DG_GIVES_EXCEPTION;
  if (link && refuses && part->effect != host->effect) return DG_MAY_EXPLAIN;
  return link ? link : shares_confinement(part, host) ? DG_COINCIDES : DG_UNRELATED;
}

dg_cluster *dg_likeliest_host(const dg_cluster *part, const dg_clusters *hosts, dg_link *link) {
  dg_cluster *best = NULL;
  int best_score = 0;
  *link = DG_UNRELATED;
  for (size_t i = 0; i < hosts->count && i < DG_MOST_CANDIDATES; i++) {
    dg_cluster *host = hosts->items[i];
    /* A side effect of one fault takes no far larger cluster along, which may be another's. */
    const bool lesser = host->parent && host->parent->trigger != host->trigger &&
                        4 * host->failures.count < part->failures.count;
    if (!host->sites || lesser || dg_cluster_root(host) == part) continue;
    if (host->site != part->site && dg_is_refuted(host, part)) continue;
    const dg_link found = dg_link_of(part, host);
    const int score = 32 * (int)found + 16 * host->unsteady + 8 * dg_looks_like(part, host) +
                      4 * (dg_is_confined(host) && (part->involved & host->failing_dtypes)) +
                      2 * (host->trigger == part->trigger) + (host->effect == part->effect);
    if (!found || score <= best_score) continue;
    best = host;
    best_score = score;
    *link = found;
  }
  return best;
}

/* We lay destinations out with these views. Where one gives a copy, writes through it are lost. */
static void return_lost_writes(const struct dg_evidence *evidence, const char *view,
                               dg_traits layouts) {
  const dg_site *site = dg_map_get(&evidence->by_name, view);
  dg_cluster *copying = NULL;
  for (size_t i = 0; site && i < site->clusters.count && !copying; i++) {
    if (site->clusters.items[i]->trigger == DG_ON_ALIAS) copying = site->clusters.items[i];
  }
  for (size_t i = 0; copying && i < evidence->sites.count; i++) {
    const dg_clusters *all = &evidence->sites.items[i]->clusters;
    for (size_t k = 0; k < all->count; k++) {
      dg_cluster *part = all->items[k];
      if (part->parent || part->site == site || part->effect != DG_GIVES_WRONG_VALUES ||
          part->foundation || (dg_escapes(part, copying) && !part->unwritten) ||
          !(part->usual & layouts))
        continue;
      dg_cluster_adopt(copying, part);
      part->excused = true;
    }
  }
}

void dg_side_effects_return(const struct dg_evidence *evidence) {
  return_lost_writes(evidence, "slice", DESTINATION);
  return_lost_writes(evidence, "view", DESTINATION);
  return_lost_writes(evidence, "permute", DG_HAS(OUT_STRIDED));
  for (size_t i = 0; i < evidence->sites.count; i++) {
    const dg_clusters *all = &evidence->sites.items[i]->clusters;
    for (size_t k = all->count; k-- > 0;) {
      dg_cluster *part = all->items[k];
      dg_link link = DG_UNRELATED;
      dg_cluster *host =
          part->parent || part->indirect ? NULL : dg_likeliest_host(part, all, &link);
      if (link != DG_EXPLAINS) {
        part->suspect = host;
        part->suspicion = link;
        continue;
      }
      if (host->trigger == part->trigger) dg_cluster_widen(host, part);
      dg_cluster_adopt(host, part);
    }
  }
}
