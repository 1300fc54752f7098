/* Unites like clusters of different ops, and gives those seen through other ops to their culprit.
 */
#include <stdlib.h>
#include <string.h>

#include "reports/causes/clusters.h"

typedef struct joiner {
  dg_map by_key;         /* of dg_clusters: the roots */
  dg_cluster *widest;    /* of those with wrong results */
  dg_cluster *conjugate; /* the first that ignores that bit */
  size_t ops;            /* that were tested */
  dg_text key;
  dg_arena *arena;
} joiner;

/* Kernels go wrong on any strides, or only on one sort. */
static const char *sort_of_strides(const dg_cluster *cluster) {
  if (cluster->usual & DG_HAS(HIGH_RANK)) return "high rank";
  if (cluster->indirect || (cluster->fails & DG_HAS(GAPS)) || !(cluster->spares & DG_HAS_STRIDES))
    return cluster->spares & ~cluster->given & DG_HAS(LIKE_LAYOUTS) && !cluster->indirect ? "unlike"
                                                                                          : "";
  if (cluster->usual & DG_HAS(CHANNELS_LAST)) return "channels_last";
  if (cluster->usual & DG_HAS(EXPANDED)) return "expanded";
  return cluster->spares & DG_HAS(GAPS) ? "reordered" : "";
}

/* What tells two faults with the same trigger apart. */
static const char *sort_of(const dg_cluster *cluster) {
  static const char *const BANDS[] = {"block", "16 bits", "grid"};
  if (!dg_is_wrong_result(cluster->effect)) return "";
  switch (cluster->trigger) {
    case DG_ON_STRIDES: return sort_of_strides(cluster);
    case DG_ON_OUT_STRIDES: return cluster->symptom == DG_NOT_WRITTEN ? "lost" : "";
    case DG_ON_NAN:
    case DG_ON_INF: return cluster->symptom == DG_NAN ? "leaks" : "";
    case DG_ON_DTYPES: return cluster->usual & DG_HAS(ZERO_DIM) ? "0-dim" : "";
    case DG_ON_LONG: return BANDS[dg_size_band(cluster->least_size) - 1];
    default: return "";
  }
}

static int stem_length(const char *op) {
  const char *backward = strstr(op, "_backward");
  return (int)(backward ? (size_t)(backward - op) : strlen(op));
}

/* Failing on plain inputs is nothing in common, so there must be some other mark. */
static void add_mark(const dg_cluster *cluster, dg_text *key) {
  bool doubles = !(cluster->failing_dtypes & ~DG_DOUBLES);
  bool small = cluster->effect == DG_GIVES_SMALL_ERRORS && cluster->pattern != DG_ONLY_LAST;
  if (cluster->returned) {
    dg_text_printf(key, " as %d", (int)cluster->returned);
  } else if (small && (cluster->narrowed || doubles)) {
    dg_text_printf(key, " narrowed %d", doubles);
  } else if (cluster->unwritten) {
    dg_text_add(key, " unwritten");
  } else if (cluster->pattern != DG_NO_PATTERN && cluster->pattern != DG_LEFT_ZERO &&
             cluster->pattern != DG_MISPLACED) {
    dg_text_printf(key, " like %d", (int)cluster->pattern);
  } else if (dg_is_confined(cluster) && cluster->trigger == DG_ON_PLAIN &&
             cluster->failures.count > DG_FEW) {
    dg_text_printf(key, " of %u", (unsigned)cluster->failing_dtypes);
  } else {
    dg_text_printf(key, " in %.*s", stem_length(cluster->site->name), cluster->site->name);
  }
}

/* Clusters with the same key may be one cause. */
static void write_key(const dg_cluster *cluster, dg_text *key) {
  dg_effect effect = cluster->effect;
  dg_trigger trigger = cluster->trigger;
  bool told = cluster->foundation || dg_effect_tells(effect);
  bool telling = !told && dg_trigger_is_telling(trigger);
  if (!dg_is_wrong_result(effect) && trigger == DG_ON_RESIZED) trigger = DG_ON_EMPTY;
  if (!told && (telling || cluster->pattern == DG_ONLY_LAST) && dg_is_wrong_result(effect))
    effect = DG_GIVES_WRONG_VALUES;
  dg_text_clear(key);
  dg_text_printf(key, "%d %d %s", (int)cluster->foundation, (int)effect, cluster->key);
  if (cluster->rare) dg_text_add(key, " rare");
  if (telling) dg_text_printf(key, " on %d %s", (int)trigger, sort_of(cluster));
  if (!telling && !told) add_mark(cluster, key);
}

/* Whether the passes of one show that it is not the other's fault. */
static bool contradicts(const dg_cluster *a, const dg_cluster *b) {
  if (a->effect >= DG_GIVES_NO_KERNEL || a->effect == DG_GIVES_EXCEPTION) return false;
  if (a->site == b->site) return !a->indirect && !b->indirect;
  if (dg_is_beside_nan(a, b)) return true;
  if (dg_escapes(a, b) || dg_escapes(b, a)) return !a->narrowed;
  dg_traits differing = (a->fails & b->spares) | (b->fails & a->spares);
  return a->trigger == DG_ON_HUGE && (differing & DG_HAS(FAR));
}

static dg_clusters *peers_of(joiner *state, const dg_cluster *cluster) {
  write_key(cluster, &state->key);
  dg_clusters *peers = dg_map_get(&state->by_key, state->key.data);
  if (peers) return peers;
  peers = DG_NEW(state->arena, dg_clusters, 1);
  dg_map_put(&state->by_key, dg_arena_strdup(state->arena, state->key.data), peers);
  return peers;
}

static dg_cluster *peer_of(joiner *state, const dg_cluster *cluster) {
  const dg_clusters *peers = peers_of(state, cluster);
  dg_cluster *best = NULL;
  for (size_t i = 0; i < peers->count && i < DG_MOST_CANDIDATES; i++) {
    dg_cluster *peer = peers->items[i];
    if (!contradicts(cluster, peer) && (!best || peer->sites > best->sites)) best = peer;
  }
  return best;
}

static void join_across(joiner *state, dg_cluster *cluster) {
  dg_cluster *peer = peer_of(state, cluster);
  if (!peer) {
    dg_clusters *peers = peers_of(state, cluster);
    DG_PUSH(state->arena, peers, cluster);
    if (!state->conjugate && cluster->trigger == DG_ON_CONJ && dg_is_wrong_result(cluster->effect))
      state->conjugate = cluster;
    return;
  }
  dg_cluster_adopt(peer, cluster);
  peer->sites++;
  peer->failing_dtypes |= cluster->failing_dtypes;
  peer->spared_dtypes = (peer->spared_dtypes | cluster->spared_dtypes) & ~peer->failing_dtypes;
  if (!peer->foundation && dg_is_wrong_result(peer->effect) &&
      (!state->widest || peer->sites > state->widest->sites))
    state->widest = peer;
}

/* Of the culprit's own clusters, the likeliest to have failed these calls. */
static dg_cluster *host_of(const dg_cluster *part, bool same_trigger) {
  const dg_clusters *all = &part->site->clusters;
  dg_cluster *best = NULL;
  int best_score = -1;
  for (size_t i = 0; i < all->count && i < DG_MOST_CANDIDATES; i++) {
    dg_cluster *host = all->items[i];
    bool spoils = dg_is_wrong_result(host->effect) || host->effect == DG_GIVES_CHANGED_INPUT;
    if (!host->sites || host->foundation || dg_escapes(part, host) || (part->rare && !host->rare) ||
        (host->effect != part->effect &&
         !(spoils && dg_is_fallout(part->effect) && !dg_ends_worker(part->effect))) ||
        (same_trigger && host->trigger != part->trigger))
      continue;
    bool reached = (host->failing_dtypes & part->failing_dtypes) &&
                   !(host->usual & ~part->given & DG_HAS(HIGH_RANK));
    int score = 16 * reached + 8 * (host->pattern && host->pattern == part->pattern) +
                4 * dg_brings_out(part, host) + 2 * !dg_trigger_is_telling(host->trigger) +
                (host->effect == part->effect);
    if (score <= best_score) continue;
    best = host;
    best_score = score;
  }
  return best;
}

/* A fault of many of the ops that were tested is taken to be in those that were not. */
static dg_cluster *pervasive_host_of(const joiner *state, const dg_cluster *part) {
  dg_cluster *wide = state->widest;
  if (!wide || part->site->passes.count || wide->sites < DG_FEW || 3 * wide->sites < state->ops)
    return NULL;
  return dg_is_fallout(part->effect) && !dg_escapes(part, wide) ? wide : NULL;
}

/* The formula of a complex gradient conjugates its operands lazily. */
static bool meets_conjugates(const dg_cluster *part, const dg_cluster *host) {
  return host && dg_is_wrong_result(part->effect) && (part->usual & DG_HAS(BACKWARD)) &&
         !(part->failing_dtypes & ~host->failing_dtypes);
}

static void place_indirect(joiner *state, dg_cluster *part) {
  bool lazy = part->trigger == DG_ON_NEG || part->trigger == DG_ON_CONJ;
  dg_cluster *host =
      meets_conjugates(part, state->conjugate) ? state->conjugate : host_of(part, true);
  if (!host && dg_trigger_is_telling(part->trigger)) host = peer_of(state, part);
  if (!host && !lazy) host = host_of(part, false);
  if (!host && !lazy) host = pervasive_host_of(state, part);
  part->sites = 1;
  if (host) {
    dg_cluster_adopt(host, part);
  } else {
    join_across(state, part);
  }
}

static int in_order(const void *a, const void *b) {
  const dg_cluster *left = *(dg_cluster *const *)a, *right = *(dg_cluster *const *)b;
  if (left->indirect != right->indirect) return left->indirect ? 1 : -1;
  if (dg_trigger_is_telling(left->trigger) != dg_trigger_is_telling(right->trigger))
    return dg_trigger_is_telling(left->trigger) ? -1 : 1;
  bool small = left->effect == DG_GIVES_SMALL_ERRORS;
  if (small != (right->effect == DG_GIVES_SMALL_ERRORS)) return small ? 1 : -1;
  if (left->failures.count != right->failures.count)
    return left->failures.count > right->failures.count ? -1 : 1;
  return strcmp(left->failures.items[0]->record.id, right->failures.items[0]->record.id);
}

void dg_clusters_join(const struct dg_evidence *evidence, dg_arena *arena) {
  joiner state = {.arena = arena};
  dg_clusters roots = {0};
  for (size_t i = 0; i < evidence->sites.count; i++) {
    const dg_site *site = evidence->sites.items[i];
    state.ops += site->passes.count > 0;
    for (size_t k = 0; k < site->clusters.count; k++) {
      if (!site->clusters.items[k]->parent) DG_PUSH(arena, &roots, site->clusters.items[k]);
    }
  }
  if (roots.count) qsort(roots.items, roots.count, sizeof(dg_cluster *), in_order);
  for (size_t i = 0; i < roots.count; i++)
    (roots.items[i]->indirect ? place_indirect : join_across)(&state, roots.items[i]);
  for (size_t i = roots.count; i-- > 0;) dg_stray_return(roots.items[i], &roots);
  dg_text_free(&state.key);
  dg_map_free(&state.by_key);
}
