/* A diagnosis may end at a second fault of the op, and two faults may have one trigger. So the
 * failures that stand out in a cluster get clusters of their own, which may go elsewhere. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "reports/causes/clusters.h"

enum { LOOKS = DG_SYMPTOM_COUNT * DG_PATTERN_COUNT };

static int by_twin(const void *a, const void *b) {
  const dg_failure *left = *(dg_failure *const *)a, *right = *(dg_failure *const *)b;
  if (left->twin != right->twin) return left->twin > right->twin ? 1 : -1;
  return (int)left->record.dtype - (int)right->record.dtype;
}

static void meet_twins(const dg_site *site, dg_arena *arena) {
  const size_t count = site->failures.count;
  dg_failure **all = DG_NEW(arena, dg_failure *, count);
  for (size_t i = 0; i < count; i++) all[i] = site->failures.items[i];
  qsort(all, count, sizeof(dg_failure *), by_twin);
  for (size_t i = 0, first = 0; i < count; i++) {
    dg_failure *failure = all[i];
    if (all[first]->twin != failure->twin) first = i;
    for (size_t k = first; k < count && k < first + DG_DTYPE_COUNT && all[k]->twin == failure->twin;
         k++)
      failure->has_twin |= k != i && all[k]->cluster == failure->cluster;
  }
}

static int look_of(const dg_failure *failure) {
  const dg_failure_evidence *evidence = &failure->record.evidence;
  const dg_pattern pattern = evidence->extent.pattern;
  const bool of_long_call = (failure->given.traits & ~failure->needed.traits & DG_HAS(LONG)) &&
                            16 * evidence->extent.wrong < evidence->extent.total;
  const bool tells = pattern == DG_ONLY_LAST || pattern == DG_ALL_EQUAL ||
                     (pattern == DG_ONLY_TAIL && of_long_call);
  return (int)evidence->symptom * DG_PATTERN_COUNT + (tells ? (int)pattern : 0);
}

/* Of three in four, or -1. */
static int usual_look(const dg_failures *failures) {
  size_t counts[LOOKS] = {0};
  for (size_t i = 0; i < failures->count; i++) {
    const int look = look_of(failures->items[i]);
    if (4 * ++counts[look] >= 3 * failures->count) return look;
  }
  return -1;
}

static int form_of(const dg_failure *failure) {
  return failure->given.traits & DG_HAS(OUT) ? 1 : failure->given.traits & DG_HAS(IN_PLACE) ? 2 : 0;
}

/* Only where the wrong values tell nothing by themselves. */
static bool may_mix(const dg_cluster *cluster) {
  return !cluster->indirect && !cluster->foundation && !(cluster->ignored & DG_IGNORES(OPTION)) &&
         !cluster->failures.items[0]->unsteady && dg_is_wrong_result(cluster->effect);
}

static dg_dtypes dtypes_of(const dg_failures *failures) {
  dg_dtypes dtypes = 0;
  for (size_t i = 0; i < failures->count; i++)
    dtypes |= DG_DTYPE_BIT(failures->items[i]->record.dtype);
  return dtypes;
}

/* Whether it may be of a fault in its dtype alone: the cluster has just two, or the same call or
 * form does not fail in the cluster's others. */
static bool is_alone_in_dtype(const dg_failure *failure, dg_dtypes all, const dg_dtypes *of_form) {
  const dg_dtypes own = DG_DTYPE_BIT(failure->record.dtype);
  return __builtin_popcount(all) == 2 ||
         (!failure->has_twin && (dg_passing_twins(failure) & all)) ||
         (of_form[form_of(failure)] == own && of_form[0] != own);
}

/* `triggers` has, for each dtype, those on which the op fails. `sole` are the dtypes that have a
 * fault to themselves. */
static void part_strays(dg_cluster *cluster, const uint64_t *triggers, dg_dtypes sole,
                        dg_arena *arena) {
  const dg_failures all = cluster->failures;
  const int look = usual_look(&all);
  const dg_dtypes dtypes = dtypes_of(&all);
  const bool by_dtype = cluster->trigger != DG_ON_WIDE && cluster->trigger != DG_ON_HISTORY;
  dg_dtypes of_form[3] = {0};
  for (size_t i = 0; i < all.count; i++)
    of_form[form_of(all.items[i])] |= DG_DTYPE_BIT(all.items[i]->record.dtype);
  dg_map by_key = {0};
  cluster->failures = (dg_failures){0};
  const dg_cluster blank = *cluster;
  for (size_t i = 0; i < all.count; i++) {
    dg_failure *failure = all.items[i];
    const dg_dtype dtype = failure->record.dtype;
    const uint64_t needless =
        blank.ignored ? 0 : dg_triggers_in(failure->given.traits & ~failure->needed.traits);
    const uint64_t rivals = needless & DG_TELLING & triggers[dtype] & ~(1ULL << blank.trigger);
    const uint64_t odd =
        look < 0 || look == look_of(failure) ? 0 : needless & (DG_TELLING | 1ULL << DG_ON_BACKWARD);
    char key[64];
    (void)snprintf(
        key, sizeof key, "%d %x %" PRIx64 " %" PRIx64 " %d",
        by_dtype && is_alone_in_dtype(failure, dtypes, of_form) ? (int)dtype : 0,
        (unsigned)(failure->given.others & sole), rivals, odd,
        odd ? look_of(failure) : failure->record.evidence.extent.pattern == DG_ONLY_LAST);
    dg_cluster *own = dg_map_get(&by_key, key);
    if (!own) {
      own = i ? DG_NEW(arena, dg_cluster, 1) : cluster;
      *own = blank;
      own->stray |= odd || rivals;
      own->rivals = rivals;
      dg_map_put(&by_key, dg_arena_strdup(arena, key), own);
      if (i) DG_PUSH(arena, &blank.site->clusters, own);
    }
    failure->cluster = own;
    DG_PUSH(arena, &own->failures, failure);
  }
  dg_map_free(&by_key);
}

void dg_part_strays(dg_site *site, dg_arena *arena) {
  uint64_t triggers[DG_DTYPE_COUNT] = {0};
  dg_dtypes sole = 0;
  meet_twins(site, arena);
  for (size_t i = 0; i < site->clusters.count; i++) {
    dg_cluster *cluster = site->clusters.items[i];
    const dg_dtypes dtypes = dtypes_of(&cluster->failures);
    if (!may_mix(cluster) || cluster->explained || cluster->failures.count < 3) continue;
    if (__builtin_popcount(dtypes) == 1 && cluster->trigger == DG_ON_PLAIN) sole |= dtypes;
    for (int dtype = 0; dtype < DG_DTYPE_COUNT; dtype++) {
      if ((dtypes & DG_DTYPE_BIT(dtype)) || __builtin_popcount(dtypes) > 2)
        triggers[dtype] |= 1ULL << cluster->trigger;
    }
  }
  for (size_t i = site->clusters.count; i-- > 0;) {
    if (may_mix(site->clusters.items[i]))
      part_strays(site->clusters.items[i], triggers, sole, arena);
  }
}
