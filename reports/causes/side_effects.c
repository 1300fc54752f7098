/* One fault shows in several ways in its op. This gives each such cluster back to its fault. */
#include "reports/causes/clusters.h"

#define ON(name) (1ULL << DG_ON_##name)

/* A call with one trigger often meets others on its way: a gradient's formula transposes and
 * expands, a history changes layouts, and large values overflow. For each trigger, those of the
 * faults that it also brings out. */
static const uint64_t BRINGS_OUT[DG_TRIGGER_COUNT] = {
    [DG_ON_NEG] = ON(FREED),
    [DG_ON_CONJ] = ON(FREED),
    [DG_ON_RESIZED] = ON(EMPTY),
    [DG_ON_HOST] = ON(ZERO_DIM),
    [DG_ON_NAN] = ON(INF),
    [DG_ON_INF] = ON(NAN),
    [DG_ON_DENORMAL] = ON(ZEROS),
    [DG_ON_HUGE] = ON(INF) | ON(DENORMAL),
    [DG_ON_OUT_STRIDES] = ON(OUT_OFFSET),
    [DG_ON_OUT_OFFSET] = ON(OUT_STRIDES),
    [DG_ON_STRIDES] = ON(OUT_STRIDES),
    [DG_ON_OFFSET] = ON(OUT_OFFSET),
    [DG_ON_HISTORY] = ON(STRIDES) | ON(OFFSET),
    [DG_ON_TINY] = ON(DENORMAL),
    [DG_ON_TIES] = ON(ZEROS),
    [DG_ON_BROADCAST] = ON(STRIDES),
    [DG_ON_HIGH_RANK] = ON(STRIDES),
    /* An option may set sizes or values. */
    [DG_ON_OPTION] = ON(NAN) | ON(INF) | ON(LONG) | ON(ZEROS) | ON(EMPTY) | ON(ZERO_DIM) |
                     ON(WIDE) | ON(HUGE) | ON(STRIDES),
    [DG_ON_RANK] = ON(STRIDES),
    [DG_ON_BACKWARD] =
        ON(STRIDES) | ON(ZERO_DIM) | ON(OUT_STRIDES) | ON(CONJ) | ON(OFFSET) | ON(FREED),
};

static const uint64_t RANGE = ON(HUGE) | ON(DENORMAL) | ON(TINY) | ON(INF) | ON(ZEROS) | ON(TIES);

/* In how many ops each pair of triggers gives wrong results. */
typedef struct company {
  size_t ops[DG_TRIGGER_COUNT][DG_TRIGGER_COUNT];
} company;

bool dg_brings_out(const dg_cluster *part, const dg_cluster *host) {
  return BRINGS_OUT[part->trigger] >> host->trigger & 1;
}

void dg_cluster_adopt(dg_cluster *host, dg_cluster *part) {
  host = dg_cluster_root(host);
  if (host == part) return;
  part->parent = host;
  host->cases += part->cases;
}

static bool all_have(const dg_cluster *cluster, dg_traits traits) {
  for (size_t i = 0; i < cluster->failures.count; i++) {
    const dg_failure *failure = cluster->failures.items[i];
    if (!((failure->given.traits | failure->needed.traits) & traits)) return false;
  }
  return true;
}

/* Two triggers that are each seen without the other in several ops are those of two faults. */
static bool travels_with(const dg_cluster *part, const dg_cluster *host, const company *seen) {
  size_t both = seen->ops[part->trigger][host->trigger];
  if (part->trigger == DG_ON_OPTION) {
    return 2 * part->failures.count <= host->failures.count &&
           (!dg_is_confined(part) || dg_is_confined(host));
  }
  if (!dg_trigger_is_telling(part->trigger)) return true;
  if (seen->ops[part->trigger][part->trigger] >= both + 2) return false;
  return part->failures.count < DG_FEW || host->trigger == DG_ON_FREED ||
         seen->ops[host->trigger][host->trigger] < both + 3;
}

/* Of a fault that does not itself show as a wrong result. */
static bool follows_from(const dg_cluster *part, const dg_cluster *host) {
  switch (host->effect) {
    case DG_GIVES_CRASH:
    case DG_GIVES_HANG:
      return part->effect == host->effect && dg_equal(part->key, host->key) &&
             (dg_brings_out(part, host) || dg_brings_out(host, part));
    case DG_GIVES_FALLBACK: return part->effect == DG_GIVES_WRONG_DEVICE;
    case DG_GIVES_ALIAS: return part->trigger == DG_ON_ALIAS;
    case DG_GIVES_CHANGED_INPUT:
      return dg_is_wrong_result(part->effect) && all_have(part, DG_HAS(BACKWARD) | DG_HAS(HISTORY));
    case DG_GIVES_UNSEEDED:
    case DG_GIVES_REPEATS: return part->effect == DG_GIVES_WRONG_DISTRIBUTION;
    default: return false;
  }
}

/* float32 has less range than float64 too. */
static bool follows_narrowing(const dg_cluster *part, const dg_cluster *host) {
  if (!dg_is_wrong_result(part->effect) || (part->failing_dtypes & ~host->failing_dtypes))
    return false;
  if (part->effect == DG_GIVES_SMALL_ERRORS) return true;
  bool slight =
      part->trigger >= DG_ON_OPTION && 4 * part->cases < host->cases && part->symptom != DG_NAN;
  return !(host->failing_dtypes & ~DG_DOUBLES) && (slight || (RANGE >> part->trigger & 1));
}

static bool is_side_effect(const dg_cluster *part, const dg_cluster *host, const company *seen) {
  if (part->foundation || host->foundation || dg_is_beside_nan(part, host)) return false;
  if (part->trigger == DG_ON_DTYPES && host->trigger == DG_ON_PLAIN && dg_is_confined(host) &&
      (part->involved & host->failing_dtypes))
    return part->effect == host->effect ||
           (part->effect == DG_GIVES_SMALL_ERRORS && dg_is_wrong_result(host->effect));
  if (dg_escapes(part, host)) return false;
  if (!dg_is_wrong_result(host->effect)) return follows_from(part, host);
  /* A misread operand crashes now and then. */
  if (!dg_is_fallout(part->effect) || part->effect == DG_GIVES_WRONG_STRIDES ||
      (dg_ends_worker(part->effect) && part->failures.count >= DG_FEW))
    return false;
  if (part->band && host->band && part->band != host->band && part->failures.count >= DG_FEW &&
      host->failures.count >= DG_FEW)
    return false;
  if (host->effect == DG_GIVES_SMALL_ERRORS && host->trigger == DG_ON_PLAIN && host->narrowed &&
      follows_narrowing(part, host))
    return true;
  /* Small errors must not hide gross ones. */
  if (host->effect == DG_GIVES_SMALL_ERRORS && part->effect != host->effect &&
      !dg_trigger_is_telling(host->trigger))
    return false;
  bool told = dg_effect_tells(part->effect);
  if ((dg_trigger_is_telling(host->trigger) || host->trigger == DG_ON_OPTION) &&
      (told || part->trigger == host->trigger) && all_have(part, dg_triggers[host->trigger].traits))
    return host->trigger != DG_ON_OPTION ||
           ((part->options & host->options) && part->effect != DG_GIVES_NO_ERROR);
  if (!dg_is_wrong_result(part->effect)) return false;
  if (part->trigger == host->trigger ||
      (part->effect == DG_GIVES_WRONG_DISTRIBUTION && host->trigger == DG_ON_PLAIN))
    return part->failing_dtypes & host->failing_dtypes;
  bool special = part->trigger == DG_ON_NAN || part->trigger == DG_ON_INF;
  if (part->failures.count >= DG_FEW &&
      ((part->pattern == DG_ONLY_LAST && host->pattern != DG_ONLY_LAST) ||
       (special && (part->symptom == DG_NAN) != (host->symptom == DG_NAN))))
    return false;
  return dg_brings_out(part, host) && travels_with(part, host, seen);
}

static void meet(const dg_site *site, bool confined, company *seen) {
  uint64_t triggers = 0;
  for (size_t i = 0; i < site->clusters.count; i++) {
    const dg_cluster *cluster = site->clusters.items[i];
    if (!cluster->indirect && dg_is_wrong_result(cluster->effect) &&
        dg_is_confined(cluster) == confined)
      triggers |= 1ULL << cluster->trigger;
  }
  for (int a = 0; a < DG_TRIGGER_COUNT; a++) {
    for (int b = 0; b < DG_TRIGGER_COUNT && (triggers >> a & 1); b++)
      seen->ops[a][b] += triggers >> b & 1;
  }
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
  return_lost_writes(evidence, "slice", DG_HAS(OUT_STRIDED) | DG_HAS(OUT_OFFSET));
  return_lost_writes(evidence, "view", DG_HAS(OUT_STRIDED) | DG_HAS(OUT_OFFSET));
  return_lost_writes(evidence, "permute", DG_HAS(OUT_STRIDED));
  company seen[2] = {0}; /* of faults in several dtypes, and of those confined to one */
  for (size_t i = 0; i < evidence->sites.count; i++) {
    meet(evidence->sites.items[i], false, &seen[0]);
    meet(evidence->sites.items[i], true, &seen[1]);
  }
  for (size_t i = 0; i < evidence->sites.count; i++) {
    const dg_clusters *all = &evidence->sites.items[i]->clusters;
    for (size_t p = all->count; p-- > 0;) {
      dg_cluster *part = all->items[p];
      for (size_t h = 0; h < all->count && h < DG_MOST_CANDIDATES && !part->parent; h++) {
        dg_cluster *host = all->items[h];
        /* A side effect of one fault takes no far larger cluster along, which may be another's. */
        bool lesser = host->parent && 4 * host->failures.count < part->failures.count;
        if (h != p && !lesser && !part->indirect && !host->indirect &&
            is_side_effect(part, host, &seen[dg_is_confined(part)]))
          dg_cluster_adopt(host, part);
      }
    }
  }
}

/* Beside a far larger fault of the same op, or one that is confined to the same rare dtype. */
static bool strays_from(const dg_cluster *part, dg_cluster *host) {
  if (host == part || dg_is_beside_nan(part, host) || !dg_is_wrong_result(host->effect) ||
      host->foundation || host->indirect || dg_escapes(part, host))
    return false;
  if (host->effect == DG_GIVES_SMALL_ERRORS && part->effect != host->effect &&
      !dg_trigger_is_telling(host->trigger))
    return false;
  size_t cases = dg_cluster_root(host)->cases;
  if (dg_is_confined(host) && (dg_is_confined(part) || !dg_is_wrong_result(part->effect)) &&
      part->failing_dtypes == host->failing_dtypes &&
      host->failing_dtypes != DG_DTYPE_BIT(DG_FLOAT32))
    return cases >= part->cases;
  if (!dg_is_wrong_result(part->effect)) return false;
  /* Some dtypes hide a fault on plain inputs, and show it on others. */
  bool hidden =
      !dg_trigger_is_telling(dg_cluster_root(host)->trigger) &&
      !dg_trigger_is_telling(host->trigger) && __builtin_popcount(host->failing_dtypes) > 1 &&
      (part->effect == DG_GIVES_SMALL_ERRORS || !(part->failing_dtypes & host->failing_dtypes));
  bool shares_option = host->trigger == DG_ON_OPTION && (part->options & host->options);
  if (part->cases < DG_FEW && dg_trigger_is_telling(part->trigger) && dg_brings_out(part, host))
    return true;
  bool patchy = part->passes_with > 4 * part->cases && part->trigger >= DG_ON_BROADCAST;
  return cases >= 8 * part->cases && (hidden || shares_option || patchy);
}

/* Of a fault that many ops have. */
static bool is_fringe_of(const dg_cluster *part, const dg_cluster *host) {
  if (host->sites < DG_FEW || host->foundation || !dg_is_wrong_result(host->effect)) return false;
  /* In an op whose values are not compared, only the guard bands show a misplaced write. */
  if (part->effect == DG_GIVES_STRAY_WRITE && part->sites == 1 &&
      host->effect == DG_GIVES_WRONG_VALUES)
    return (host->trigger == DG_ON_OUT_OFFSET || host->trigger == DG_ON_OUT_STRIDES) &&
           !dg_escapes(part, host) && all_have(part, dg_triggers[host->trigger].traits);
  if (!dg_is_confined(part) || part->failing_dtypes != host->failing_dtypes) return false;
  if (!dg_is_wrong_result(part->effect)) return false;
  if (part->trigger == host->trigger && part->effect == host->effect && !host->narrowed)
    return part->sites < host->sites;
  if (host->narrowed) return follows_narrowing(part, host);
  return part->sites == 1 && !dg_trigger_is_telling(part->trigger) && part->cases < DG_FEW &&
         dg_is_confined(host) && dg_brings_out(part, host);
}

void dg_stray_return(dg_cluster *part, const dg_clusters *roots) {
  if (part->foundation ||
      !(dg_is_wrong_result(part->effect) || part->effect == DG_GIVES_EXCEPTION ||
        part->effect == DG_GIVES_NO_ERROR))
    return;
  const dg_clusters *near = &part->site->clusters;
  for (size_t i = 0; i < near->count && i < DG_MOST_CANDIDATES && !part->parent; i++) {
    if (part->sites == 1 && strays_from(part, near->items[i]))
      dg_cluster_adopt(near->items[i], part);
  }
  for (size_t i = 0; i < roots->count && i < (size_t)4 * DG_MOST_CANDIDATES && !part->parent; i++) {
    if (is_fringe_of(part, roots->items[i])) dg_cluster_adopt(roots->items[i], part);
  }
}
