/* Unites clusters: first the side effects of a fault within its op, then like faults across ops. */
#include <stdlib.h>
#include <string.h>

#include "reports/causes/clusters.h"

/* Bounds the work for each cluster. */
enum { MOST_CANDIDATES = 64, FEW = 4 };

#define ON(name) (1ULL << DG_ON_##name)

/* A call with one trigger often meets others on its way: a gradient's formula transposes and
 * expands, a history changes layouts, and large values overflow. For each trigger, those of the
 * faults that it also brings out. */
static const uint64_t BRINGS_OUT[DG_TRIGGER_COUNT] = {
    [DG_ON_NEG] = ON(FREED),
    [DG_ON_CONJ] = ON(FREED),
    [DG_ON_RESIZED] = ON(EMPTY),
    [DG_ON_NAN] = ON(INF),
    [DG_ON_INF] = ON(NAN),
    [DG_ON_HUGE] = ON(INF) | ON(DENORMAL),
    [DG_ON_TINY] = ON(DENORMAL),
    [DG_ON_DENORMAL] = ON(ZEROS),
    [DG_ON_TIES] = ON(ZEROS),
    [DG_ON_HOST] = ON(ZERO_DIM),
    [DG_ON_OUT_STRIDES] = ON(OUT_OFFSET),
    [DG_ON_OUT_OFFSET] = ON(OUT_STRIDES),
    [DG_ON_STRIDES] = ON(OUT_STRIDES),
    [DG_ON_OFFSET] = ON(OUT_OFFSET),
    [DG_ON_BROADCAST] = ON(STRIDES),
    [DG_ON_HISTORY] = ON(STRIDES) | ON(OFFSET),
    [DG_ON_HIGH_RANK] = ON(STRIDES),
    [DG_ON_OPTION] =
        ON(NAN) | ON(INF) | ON(LONG) | ON(ZEROS) | ON(EMPTY) | ON(ZERO_DIM) | ON(WIDE) | ON(HUGE),
    [DG_ON_RANK] = ON(STRIDES),
    [DG_ON_BACKWARD] =
        ON(STRIDES) | ON(ZERO_DIM) | ON(OUT_STRIDES) | ON(CONJ) | ON(OFFSET) | ON(FREED),
};

/* In how many ops each pair of triggers gives wrong results. */
typedef struct company {
  size_t ops[DG_TRIGGER_COUNT][DG_TRIGGER_COUNT];
} company;

static bool is_single(dg_dtypes dtypes) { return !(dtypes & (dtypes - 1)); }

static bool is_wrong_result(dg_effect effect) {
  return effect <= DG_GIVES_STRAY_WRITE || effect == DG_GIVES_SMALL_ERRORS ||
         effect == DG_GIVES_WRONG_DISTRIBUTION;
}

/* What a kernel may also do when it misreads an operand. */
static bool is_fallout(dg_effect effect) {
  return is_wrong_result(effect) || effect == DG_GIVES_CRASH || effect == DG_GIVES_HANG ||
         effect == DG_GIVES_EXCEPTION || effect == DG_GIVES_NO_ERROR ||
         effect == DG_GIVES_CHANGED_INPUT || effect == DG_GIVES_WRONG_STRIDES;
}

static bool is_confined(const dg_cluster *cluster) {
  return is_single(cluster->failing_dtypes) && cluster->spared_dtypes;
}

/* Whether `other` fails where a fault that is confined to one dtype is known not to. */
static bool escapes(const dg_cluster *other, const dg_cluster *confined) {
  return is_confined(confined) && (other->failing_dtypes & confined->spared_dtypes);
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
  if (part->trigger == DG_ON_OPTION)
    return part->failures.count <= host->failures.count &&
           (!is_confined(part) || is_confined(host));
  if (!dg_trigger_is_telling(part->trigger)) return true;
  if (seen->ops[part->trigger][part->trigger] >= both + 2) return false;
  return part->failures.count < FEW || seen->ops[host->trigger][host->trigger] < both + 3;
}

static bool is_side_effect(const dg_cluster *part, const dg_cluster *host, const company *seen) {
  bool brought_out = BRINGS_OUT[part->trigger] >> host->trigger & 1;
  if (host->effect == DG_GIVES_CRASH || host->effect == DG_GIVES_HANG)
    return part->effect == host->effect && dg_equal(part->key, host->key) && brought_out;
  if (host->effect == DG_GIVES_FALLBACK) return part->effect == DG_GIVES_WRONG_DEVICE;
  if (!is_wrong_result(host->effect) || !is_fallout(part->effect) || escapes(part, host) ||
      part->foundation || host->foundation)
    return false;
  if (host->effect == DG_GIVES_SMALL_ERRORS && host->narrowed && host->trigger == DG_ON_PLAIN)
    return is_wrong_result(part->effect) && !(part->failing_dtypes & ~host->failing_dtypes);
  if (dg_trigger_is_telling(host->trigger) && all_have(part, dg_triggers[host->trigger].traits) &&
      (part->trigger == host->trigger || part->effect == DG_GIVES_EXCEPTION ||
       part->effect == DG_GIVES_NO_ERROR))
    return true;
  if (!is_wrong_result(part->effect)) return false;
  if (part->trigger == host->trigger) return part->failing_dtypes & host->failing_dtypes;
  if (part->pattern == DG_ONLY_LAST && host->pattern != DG_ONLY_LAST && part->failures.count >= FEW)
    return false;
  return brought_out && travels_with(part, host, seen);
}

static void adopt(dg_cluster *host, dg_cluster *part) {
  host = dg_cluster_root(host);
  if (host == part) return;
  part->parent = host;
  host->cases += part->cases;
}

static void join_within(const dg_site *site, const company *seen) {
  const dg_clusters *all = &site->clusters;
  for (size_t i = all->count; i-- > 0;) {
    dg_cluster *part = all->items[i];
    for (size_t k = 0; k < all->count && k < MOST_CANDIDATES && !part->parent; k++) {
      dg_cluster *host = all->items[k];
      if (k != i && !part->indirect && !host->indirect && is_side_effect(part, host, seen))
        adopt(host, part);
    }
  }
}

static void meet(const dg_site *site, company *seen) {
  uint64_t triggers = 0;
  for (size_t i = 0; i < site->clusters.count; i++) {
    dg_cluster *cluster = site->clusters.items[i];
    cluster->cases = cluster->failures.count;
    if (!cluster->indirect && is_wrong_result(cluster->effect))
      triggers |= 1ULL << cluster->trigger;
  }
  for (int a = 0; a < DG_TRIGGER_COUNT; a++) {
    for (int b = 0; b < DG_TRIGGER_COUNT && (triggers >> a & 1); b++)
      seen->ops[a][b] += triggers >> b & 1;
  }
}

/* A few failures that nothing in another op resembles, beside a far larger fault of the same op. */
static void join_stray(dg_cluster *part, const dg_clusters *roots) {
  const dg_clusters *all = &part->site->clusters;
  if (part->parent || part->sites > 1 || part->foundation || !is_wrong_result(part->effect)) return;
  for (size_t k = 0; k < all->count && k < MOST_CANDIDATES && !part->parent; k++) {
    dg_cluster *host = all->items[k];
    if (host == part || !is_wrong_result(host->effect) || host->effect == DG_GIVES_SMALL_ERRORS ||
        host->foundation || escapes(part, host))
      continue;
    bool everywhere = !dg_trigger_is_telling(host->trigger) && !is_single(host->failing_dtypes) &&
                      !(part->failing_dtypes & host->failing_dtypes &
                        -(dg_dtypes)(part->effect != DG_GIVES_SMALL_ERRORS));
    bool same_dtype = is_confined(host) && is_confined(part) &&
                      part->failing_dtypes == host->failing_dtypes &&
                      !(host->failing_dtypes & DG_DTYPE_BIT(DG_FLOAT32));
    bool patchy = part->passes_with > 4 * part->cases && part->trigger >= DG_ON_BROADCAST;
    if (dg_cluster_root(host)->cases >= (same_dtype ? 1 : 8) * part->cases &&
        (everywhere || same_dtype || patchy))
      adopt(host, part);
  }
  if (dg_trigger_is_telling(part->trigger) || part->trigger == DG_ON_PLAIN || !is_confined(part) ||
      part->cases >= FEW)
    return;
  for (size_t k = 0; k < roots->count && k < MOST_CANDIDATES && !part->parent; k++) {
    dg_cluster *host = roots->items[k];
    if (host->sites >= FEW && !host->foundation && host->effect == part->effect &&
        is_confined(host) && host->failing_dtypes == part->failing_dtypes &&
        (BRINGS_OUT[part->trigger] >> host->trigger & 1))
      adopt(host, part);
  }
}

static size_t stem_length(const char *op) {
  const char *backward = strstr(op, "_backward");
  return backward ? (size_t)(backward - op) : strlen(op);
}

/* Kernels go wrong on any strides, or only on one sort. */
static int layout_class(const dg_cluster *cluster) {
  dg_traits layouts = cluster->fails & DG_HAS_STRIDES;
  if (cluster->trigger != DG_ON_STRIDES) return 0;
  if (cluster->needs & DG_HAS(HIGH_RANK)) return 1;
  if (cluster->indirect || !(cluster->spares & DG_HAS_STRIDES)) return 0;
  return layouts == DG_HAS(CHANNELS_LAST) ? 2 : layouts == DG_HAS(EXPANDED) ? 3 : 0;
}

/* Clusters with the same key may be one cause. */
static void add_key(const dg_cluster *cluster, dg_text *key) {
  dg_effect effect = cluster->effect;
  bool told = effect == DG_GIVES_EXCEPTION || effect >= DG_GIVES_NO_ERROR;
  bool telling = dg_trigger_is_telling(cluster->trigger);
  dg_text_clear(key);
  dg_text_printf(key, "%d %s", (int)(telling && is_wrong_result(effect) ? 0 : effect),
                 cluster->key);
  if (cluster->foundation) dg_text_printf(key, " under %d", (int)cluster->foundation);
  if (told || cluster->foundation ||
      (effect >= DG_GIVES_CHANGED_INPUT && effect <= DG_GIVES_REPEATS))
    return;
  if (effect == DG_GIVES_WRONG_STRIDES || effect == DG_GIVES_STRAY_WRITE) {
    dg_text_printf(key, " %d", (int)effect);
  } else if (telling) {
    dg_text_printf(key, " on %d %d", (int)cluster->trigger, layout_class(cluster));
  } else if (cluster->returned) {
    dg_text_printf(key, " as %d", (int)cluster->returned);
  } else if (cluster->narrowed) {
    dg_text_add(key, " narrowed");
  } else if (cluster->pattern != DG_NO_PATTERN) {
    dg_text_printf(key, " like %d", (int)cluster->pattern);
  } else if (is_confined(cluster) && cluster->trigger == DG_ON_PLAIN &&
             cluster->failures.count > FEW) {
    dg_text_printf(key, " of %u", (unsigned)cluster->failing_dtypes);
  } else {
    dg_text_printf(key, " in %.*s", (int)stem_length(cluster->site->name), cluster->site->name);
  }
}

static bool contradicts(const dg_cluster *a, const dg_cluster *b) {
  if (a->effect >= DG_GIVES_NO_KERNEL || a->effect == DG_GIVES_EXCEPTION) return false;
  if (a->site == b->site) return !a->indirect && !b->indirect;
  if (escapes(a, b) || escapes(b, a)) return !a->narrowed;
  dg_traits telling = a->trigger == DG_ON_STRIDES ? DG_HAS(GAPS) : 0;
  if (a->trigger == DG_ON_HUGE) telling = DG_HAS(FAR);
  return ((a->fails & b->spares) | (b->fails & a->spares)) & telling;
}

typedef struct joiner {
  dg_map by_key;      /* of dg_clusters: the roots */
  dg_cluster *widest; /* of those with wrong results */
  size_t ops;         /* that were tested */
  dg_text key;
  dg_arena *arena;
} joiner;

static dg_clusters *peers_of(joiner *state, const dg_cluster *cluster) {
  add_key(cluster, &state->key);
  dg_clusters *peers = dg_map_get(&state->by_key, state->key.data);
  if (peers) return peers;
  peers = DG_NEW(state->arena, dg_clusters, 1);
  dg_map_put(&state->by_key, dg_arena_strdup(state->arena, state->key.data), peers);
  return peers;
}

static dg_cluster *peer_of(joiner *state, const dg_cluster *cluster) {
  const dg_clusters *peers = peers_of(state, cluster);
  dg_cluster *best = NULL;
  for (size_t i = 0; i < peers->count && i < MOST_CANDIDATES; i++) {
    dg_cluster *peer = peers->items[i];
    if (!contradicts(cluster, peer) && (!best || peer->sites > best->sites)) best = peer;
  }
  return best;
}

static void join_across(joiner *state, dg_cluster *cluster) {
  dg_cluster *peer = peer_of(state, cluster);
  if (peer) {
    adopt(peer, cluster);
    peer->sites++;
    if (!peer->foundation && is_wrong_result(peer->effect) &&
        (!state->widest || peer->sites > state->widest->sites))
      state->widest = peer;
  } else {
    dg_clusters *peers = peers_of(state, cluster);
    DG_PUSH(state->arena, peers, cluster);
  }
}

/* Of the culprit's own clusters, the likeliest to have failed these calls. */
static dg_cluster *host_of(const dg_cluster *part, bool same_trigger) {
  const dg_clusters *all = &part->site->clusters;
  dg_cluster *best = NULL;
  int best_score = -1;
  for (size_t i = 0; i < all->count && i < MOST_CANDIDATES; i++) {
    dg_cluster *host = all->items[i];
    if (host->indirect && (host == part || !host->sites)) continue;
    if (host->effect != part->effect &&
        !(is_wrong_result(host->effect) && is_fallout(part->effect)))
      continue;
    if (escapes(part, host) || (same_trigger && host->trigger != part->trigger)) continue;
    int score = 4 * (host->pattern && host->pattern == part->pattern) +
                2 * (int)(BRINGS_OUT[part->trigger] >> host->trigger & 1) +
                (host->effect == part->effect);
    if (score > best_score) best = host, best_score = score;
  }
  return best;
}

/* A fault of most of the ops that were tested is taken to be in those that were not. */
static dg_cluster *pervasive_host_of(const joiner *state, const dg_cluster *part) {
  dg_cluster *wide = state->widest;
  if (!wide || part->site->passes.count || wide->sites < FEW || 3 * wide->sites < state->ops)
    return NULL;
  return is_fallout(part->effect) && !escapes(part, wide) ? wide : NULL;
}

static void place_indirect(joiner *state, dg_cluster *part) {
  dg_cluster *host = host_of(part, true);
  bool lazy = part->trigger == DG_ON_NEG || part->trigger == DG_ON_CONJ;
  if (!host && dg_trigger_is_telling(part->trigger)) host = peer_of(state, part);
  if (!host && !lazy) host = host_of(part, false);
  if (!host && !lazy) host = pervasive_host_of(state, part);
  part->sites = 1;
  if (host) adopt(host, part);
  if (!host) join_across(state, part);
}

static int in_order(const void *a, const void *b) {
  const dg_cluster *left = *(dg_cluster *const *)a, *right = *(dg_cluster *const *)b;
  if (left->indirect != right->indirect) return left->indirect ? 1 : -1;
  if (dg_trigger_is_telling(left->trigger) != dg_trigger_is_telling(right->trigger))
    return dg_trigger_is_telling(left->trigger) ? -1 : 1;
  if (left->failures.count != right->failures.count)
    return left->failures.count > right->failures.count ? -1 : 1;
  return strcmp(left->failures.items[0]->record.id, right->failures.items[0]->record.id);
}

void dg_clusters_join(const struct dg_evidence *evidence, dg_arena *arena) {
  dg_clusters roots = {0};
  company *seen = DG_NEW(arena, company, 1);
  for (size_t i = 0; i < evidence->sites.count; i++) meet(evidence->sites.items[i], seen);
  for (size_t i = 0; i < evidence->sites.count; i++) {
    const dg_site *site = evidence->sites.items[i];
    join_within(site, seen);
    for (size_t k = 0; k < site->clusters.count; k++) {
      dg_cluster *cluster = site->clusters.items[k];
      if (cluster->indirect) cluster->sites = 0;
      if (!cluster->parent) DG_PUSH(arena, &roots, cluster);
    }
  }
  if (roots.count) qsort(roots.items, roots.count, sizeof(dg_cluster *), in_order);
  joiner state = {.arena = arena};
  for (size_t i = 0; i < evidence->sites.count; i++)
    state.ops += evidence->sites.items[i]->passes.count > 0;
  for (size_t i = 0; i < roots.count; i++)
    (roots.items[i]->indirect ? place_indirect : join_across)(&state, roots.items[i]);
  for (size_t i = roots.count; i-- > 0;) join_stray(roots.items[i], &roots);
  dg_text_free(&state.key);
  dg_map_free(&state.by_key);
}
