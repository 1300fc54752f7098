/* Several faults have the same trigger: a kernel may go wrong on any strides, or only on
 * channels_last. A cluster gets a bit for each sort that fits its failures and its op's passes, and
 * two clusters can be one fault only while they share a bit. */
#include <string.h>

#include "reports/causes/clusters.h"

enum { ANY_STRIDES = 1, CHANNELS_LAST = 2, EXPANDED = 4, HIGH_RANK = 8, UNLIKE = 16, RESULT = 32 };
enum { LEAKED = 1, DROPPED = 2, CLAMPED = 4 };
enum { FIRST = 1, SECOND = 2 };
enum { WITH_SCALAR = 1, WIDENED_FOR_SCALAR }; /* varieties of mixed dtypes */
enum { SHUFFLED = 8 };                        /* that of a long call, beside the bands of sizes */

/* Sizes at which a block ends, at which 16 bits overflow, and at which a grid does. */
static unsigned band_of(int64_t size) { return size < 1 << 14 ? 1 : size < DG_GRID_FROM ? 2 : 4; }

unsigned dg_variety_of(const dg_failure *failure, dg_trigger trigger) {
  const dg_traits layouts = failure->needed.traits & DG_HAS_STRIDES;
  if (!dg_is_wrong_result(failure->effect)) return 0;
  if (trigger == DG_ON_DTYPES && (failure->given.traits & DG_HAS(ZERO_DIM)))
    return failure->widens ? WIDENED_FOR_SCALAR : WITH_SCALAR;
  if (dg_family_of(trigger) == DG_ON_NAN) return failure->record.evidence.symptom == DG_NAN;
  if (dg_trigger_is_of_range(trigger))
    return !!(failure->home->in_float32 & DG_DTYPE_BIT(failure->record.dtype));
  if (trigger == DG_ON_STRIDES) return (unsigned)(layouts & -layouts);
  if (trigger == DG_ON_LONG && failure->reorders) return SHUFFLED;
  if (trigger == DG_ON_LONG && failure->threshold) return band_of(failure->threshold);
  /* These free temporaries, and freed memory holds something else. */
  return (dg_trigger_is_lazy(trigger) || trigger == DG_ON_BACKWARD) &&
         failure->record.evidence.extent.pattern == DG_ALL_EQUAL;
}

static unsigned sorts_by_ignored(unsigned ignored) {
  return (ignored & DG_IGNORES(STRIDES) ? ANY_STRIDES | CHANNELS_LAST | EXPANDED : 0) |
         (ignored & DG_IGNORES(UNLIKE) ? UNLIKE : 0) |
         (ignored & DG_IGNORES(OUT_STRIDES) ? RESULT : 0);
}

static unsigned sorts_of_strides(dg_cluster *cluster) {
  if (cluster->indirect || (cluster->usual & DG_HAS(BACKWARD))) return DG_ANY_SORT;
  dg_traits fails = 0, given = 0;
  const dg_clusters *all = &cluster->site->clusters;
  for (size_t i = 0; i < all->count && i < DG_MOST_CANDIDATES; i++) {
    const dg_cluster *other = all->items[i];
    if (other->trigger != DG_ON_STRIDES || other->indirect || dg_escapes(cluster, other)) continue;
    fails |= other->usual & DG_HAS(BACKWARD) ? 0 : other->fails;
    given |= other->given;
  }
  const dg_traits spares = cluster->spares & ~fails, has = cluster->usual | cluster->operands;
  const bool only_unlike = spares & ~given & DG_HAS(LIKE_LAYOUTS), seen = cluster->operands;
  unsigned sorts = 0;
  cluster->failing_layouts = fails & DG_HAS_STRIDES;
  cluster->spared_layouts = spares & DG_HAS_STRIDES;
  if (!only_unlike && !(spares & DG_HAS(GAPS))) sorts |= ANY_STRIDES;
  if (only_unlike || (has & DG_HAS(UNLIKE_LAYOUTS))) sorts |= UNLIKE;
  if (has & DG_HAS(CHANNELS_LAST)) sorts |= CHANNELS_LAST;
  if (has & DG_HAS(EXPANDED)) sorts |= EXPANDED;
  if ((cluster->usual & DG_HAS(PERMUTED)) && (!seen || (has & DG_HAS(HIGH_RANK))))
    sorts |= HIGH_RANK;
  if (!only_unlike &&
      (seen ? has & DG_HAS(STRIDED_RESULT) : !((fails & DG_HAS(GAPS)) | (has & DG_HAS(EXPANDED)))))
    sorts |= RESULT;
  const unsigned shown = sorts_by_ignored(cluster->ignored);
  if (shown) return sorts & shown ? sorts & shown : shown;
  return sorts ? sorts : DG_ANY_SORT;
}

/* A 0-dim operand may count for too much in promotion, or the first operand may. Only one that is
 * not the first tells these apart. */
static unsigned sorts_of_dtypes(const dg_cluster *cluster) {
  const dg_failures *all = &cluster->site->failures;
  if (!cluster->variety) return SECOND;
  if (cluster->indirect ||
      (cluster->variety == WITH_SCALAR && cluster->effect == DG_GIVES_WRONG_DTYPE))
    return DG_ANY_SORT;
  for (size_t i = 0; i < all->count; i++) {
    const dg_failure *failure = all->items[i];
    if (failure->widens && strstr(failure->record.id, "=scalar") &&
        !strstr(failure->record.id, "self=scalar"))
      return FIRST;
  }
  return DG_ANY_SORT;
}

/* A cache's key may lack the strides, an option or the dtype. A kernel for another dtype leaves
 * nothing of use. */
static unsigned sorts_of_unsteady(const dg_cluster *cluster) {
  size_t unwritten = 0, strided = 0, twinned = 0, misplaced = 0;
  unsigned ignored = 0;
  const size_t count = cluster->failures.count;
  for (size_t i = 0; i < count; i++) {
    const dg_failure *failure = cluster->failures.items[i];
    const dg_failure_evidence *evidence = &failure->record.evidence;
    unwritten += evidence->extent.pattern == DG_ALL_EQUAL || evidence->symptom == DG_NOT_WRITTEN;
    strided += !!(failure->given.traits & DG_HAS_STRIDES);
    misplaced += evidence->extent.pattern == DG_MISPLACED;
    twinned += !!dg_passing_twins(failure);
    ignored |= failure->ignored;
  }
  const bool in_turn = count > 64 && 2 * twinned > count && 5 * strided < 3 * count &&
                       !(ignored & DG_IGNORES(OPTION));
  if (2 * unwritten > count || in_turn) return DG_STALE_DTYPE;
  if (ignored & DG_IGNORES(OPTION)) return DG_STALE_OPTION;
  /* Dense calls fail too, once a strided one has come first. */
  const bool misreads = (ignored & DG_IGNORES(STRIDES)) || 8 * misplaced > count;
  return (5 * strided >= 2 * count || misreads ? DG_STALE_STRIDES : 0) |
         (5 * strided <= 3 * count ? DG_STALE_OPTION : 0);
}

dg_traits dg_layouts_at_fault(const dg_cluster *cluster) {
  const bool in_result = cluster->operands && (cluster->sorts & (RESULT | ANY_STRIDES)) == RESULT;
  if (cluster->sorts == ANY_STRIDES) return DG_HAS_STRIDES;
  return (cluster->fails & DG_HAS_STRIDES) | (in_result ? DG_HAS(STRIDED_RESULT) : 0);
}

static unsigned sorts_of(dg_cluster *cluster) {
  const bool gives_nan = cluster->symptom == DG_NAN;
  if (cluster->unsteady) return sorts_of_unsteady(cluster);
  if (!dg_is_wrong_result(cluster->effect) || dg_effect_tells(cluster->effect)) return DG_ANY_SORT;
  switch (cluster->trigger) {
    case DG_ON_STRIDES: return sorts_of_strides(cluster);
    case DG_ON_OUT_STRIDES:
      if (cluster->ignored) return SECOND;
      /* Not every record says that its destination was left as it was. */
      if (cluster->symptom == DG_NOT_WRITTEN) return FIRST;
      return !cluster->compared || (cluster->share > 0.95 && cluster->pattern != DG_MISPLACED)
                 ? DG_ANY_SORT
                 : SECOND;
    /* With a second fault, it fails at an aligned offset too. */
    case DG_ON_OFFSET:
      if (cluster->unaligned) return FIRST;
      return cluster->failures.items[0]->diagnosed && !cluster->over_other ? SECOND : DG_ANY_SORT;
    case DG_ON_DTYPES: return sorts_of_dtypes(cluster);
    /* A destination starts as NaN, so a NaN in it looks unwritten. */
    case DG_ON_NAN:
      if (!cluster->symptom) return DG_ANY_SORT;
      return gives_nan || cluster->symptom == DG_NOT_WRITTEN ? LEAKED : DROPPED;
    /* Infinity turns into NaN on its way. */
    case DG_ON_INF:
      return CLAMPED | (gives_nan ? LEAKED : cluster->pattern == DG_LEFT_ZERO ? DROPPED : 0);
    case DG_ON_HUGE:
      return cluster->fails & DG_HAS(FAR)    ? FIRST
             : cluster->spares & DG_HAS(FAR) ? SECOND
                                             : DG_ANY_SORT;
    case DG_ON_LONG:
      return cluster->variety | band_of(cluster->least_size) |
             (cluster->operands ? band_of(cluster->least_operand) : 0);
    default: return DG_ANY_SORT;
  }
}

void dg_find_sorts(dg_cluster *cluster) { cluster->sorts = sorts_of(cluster); }
