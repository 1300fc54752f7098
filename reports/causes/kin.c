/* Finds the clusters of different ops that have the same mark. */
#include <math.h>
#include <string.h>

#include "reports/causes/clusters.h"

static int stem_length(const char *op) {
  const char *end = strstr(op, "_backward");
  if (!end) end = strstr(op, "_forward");
  return (int)(end ? (size_t)(end - op) : strlen(op));
}

bool dg_are_written_together(const dg_site *a, const dg_site *b) {
  const int length = stem_length(a->name);
  return length == stem_length(b->name) && strncmp(a->name, b->name, (size_t)length) == 0;
}

static bool is_narrowed(const dg_cluster *cluster) {
  return cluster->effect == DG_GIVES_SMALL_ERRORS && cluster->pattern != DG_ONLY_LAST &&
         (cluster->in_float32 || (cluster->narrowed && (cluster->failing_dtypes & ~DG_DOUBLES)));
}

/* Failing on plain inputs is nothing in common, so there must be some other mark. */
static void add_mark(const dg_cluster *cluster, dg_text *key) {
  const dg_pattern pattern = cluster->pattern;
  if (cluster->returned) {
    dg_text_printf(key, " as %d", (int)cluster->returned);
  } else if (is_narrowed(cluster)) {
    dg_text_printf(key, " narrowed %d", cluster->in_float32);
  } else if (cluster->unwritten ||
             (pattern == DG_ALL_EQUAL && cluster->failing_dtypes != DG_DTYPE_BIT(DG_BOOL))) {
    dg_text_add(key, " unwritten");
  } else if (pattern && pattern != DG_LEFT_ZERO && pattern < DG_MISPLACED &&
             !(pattern == DG_ONLY_TAIL && dg_is_confined(cluster))) {
    dg_text_printf(key, " like %d", (int)pattern);
  } else if (dg_is_confined(cluster) && cluster->trigger == DG_ON_PLAIN &&
             cluster->failures.count > DG_FEW) {
    dg_text_printf(key, " of %u", (unsigned)cluster->failing_dtypes);
  } else {
    dg_text_printf(key, " in %.*s", stem_length(cluster->site->name), cluster->site->name);
  }
}

/* A kernel that cannot take some tensor crashes whether that is an input or its destination. */
static dg_trigger of_any_operand(dg_trigger trigger) {
  return trigger == DG_ON_RESIZED       ? DG_ON_EMPTY
         : trigger == DG_ON_OUT_STRIDES ? DG_ON_STRIDES
         : trigger == DG_ON_OUT_OFFSET  ? DG_ON_OFFSET
                                        : trigger;
}

static void write_mark(const dg_cluster *cluster, dg_text *key) {
  dg_effect effect = cluster->effect;
  dg_trigger trigger = dg_family_of(cluster->trigger);
  bool told = cluster->foundation || dg_effect_tells(effect);
  bool telling = !told && dg_trigger_is_telling(trigger) && cluster->pattern != DG_ONLY_LAST;
  bool absent = effect == DG_GIVES_NO_KERNEL || effect == DG_GIVES_FALLBACK;
  if (cluster->unsteady && !cluster->foundation && !dg_ends_worker(effect)) {
    dg_text_printf(key, "unsteady %s", cluster->site->is_op ? "" : cluster->key);
    return;
  }
  if (cluster->ignored & DG_IGNORES(OPTION)) {
    dg_text_add(key, "option");
    return;
  }
  if (!dg_is_wrong_result(effect)) trigger = of_any_operand(cluster->trigger);
  /* A misread value may be a small part of a sum, but these make an op inaccurate by themselves. */
  const bool apart =
      effect == DG_GIVES_SMALL_ERRORS &&
      (cluster->trigger == DG_ON_NAN || trigger == DG_ON_HUGE || trigger == DG_ON_DTYPES);
  if (!told && (telling || cluster->pattern == DG_ONLY_LAST) && dg_is_wrong_result(effect) &&
      !apart && (effect != DG_GIVES_WRONG_DTYPE || trigger == DG_ON_DTYPES))
    effect = DG_GIVES_WRONG_VALUES;
  dg_text_printf(key, "%d %d %.*s", (int)cluster->foundation, (int)effect,
                 absent ? stem_length(cluster->key) : (int)strlen(cluster->key), cluster->key);
  if (cluster->rare && cluster->effect == DG_GIVES_SMALL_ERRORS) dg_text_add(key, " rare");
  if (telling) dg_text_printf(key, " on %d", (int)trigger);
  if (trigger == DG_ON_HUGE && isnan(cluster->worst)) dg_text_add(key, " to NaN");
  if (!telling && !told && effect != DG_GIVES_LEAK) add_mark(cluster, key);
}

/* The clusters of one site come one after another. */
static dg_kin *enter(const dg_cluster *cluster, dg_map *by_key, const char *key, dg_arena *arena) {
  dg_kin *kin = dg_map_get(by_key, key);
  if (!kin) {
    kin = DG_NEW(arena, dg_kin, 1);
    dg_map_put(by_key, dg_arena_strdup(arena, key), kin);
  }
  if (cluster->explained) return kin;
  kin->sites += kin->last != cluster->site;
  kin->last = cluster->site;
  kin->spared_dtypes |= cluster->spared_dtypes;
  return kin;
}

void dg_find_kin(const struct dg_evidence *evidence, dg_arena *arena) {
  dg_map by_key = {0};
  dg_text key = {0};
  for (size_t i = 0; i < evidence->sites.count; i++) {
    dg_site *site = evidence->sites.items[i];
    const dg_clusters *all = &site->clusters;
    dg_text_clear(&key);
    dg_text_printf(&key, "%.*s", stem_length(site->name), site->name);
    if (!dg_equal(key.data, site->name)) site->forward = dg_map_get(&evidence->by_name, key.data);
    for (size_t k = 0; k < all->count; k++) {
      dg_cluster *cluster = all->items[k];
      dg_text_clear(&key);
      write_mark(cluster, &key);
      cluster->kin = enter(cluster, &by_key, key.data, arena);
      dg_text_printf(&key, "\n%d %d %x %x %d", cluster->indirect, cluster->stray, cluster->sorts,
                     dg_is_confined(cluster) ? (unsigned)cluster->failing_dtypes : 0,
                     cluster->unsteady ? -1 : (int)cluster->trigger);
      cluster->close_kin = enter(cluster, &by_key, key.data, arena);
    }
  }
  dg_text_free(&key);
  dg_map_free(&by_key);
}
