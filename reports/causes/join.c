/* Unites like clusters of different ops, and gives those seen through other ops to their culprit.
 */
#include <stdlib.h>
#include <string.h>

#include "reports/causes/clusters.h"

typedef struct joiner {
  dg_map by_key;    /* of dg_clusters: the roots */
  dg_clusters wide; /* the roots that several ops have, or a lazy bit; the widest first */
  size_t ops;       /* that were tested */
  dg_text key;
  dg_arena *arena;
} joiner;

/* An op and its backward op are written together. */
static int stem_length(const char *op) {
  const char *end = strstr(op, "_backward");
  if (!end) end = strstr(op, "_forward");
  return (int)(end ? (size_t)(end - op) : strlen(op));
}

static bool is_narrowed(const dg_cluster *cluster) {
  return cluster->effect == DG_GIVES_SMALL_ERRORS && cluster->pattern != DG_ONLY_LAST &&
         (cluster->narrowed || !(cluster->failing_dtypes & ~DG_DOUBLES));
}

/* Failing on plain inputs is nothing in common, so there must be some other mark. */
static void add_mark(const dg_cluster *cluster, dg_text *key) {
  const dg_pattern pattern = cluster->pattern;
  if (cluster->returned) {
    dg_text_printf(key, " as %d", (int)cluster->returned);
  } else if (is_narrowed(cluster)) {
    dg_text_printf(key, " narrowed %d", !(cluster->failing_dtypes & ~DG_DOUBLES));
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

/* Clusters with the same key may be one cause. */
static void write_key(const dg_cluster *cluster, dg_text *key) {
  dg_effect effect = cluster->effect;
  dg_trigger trigger = dg_family_of(cluster->trigger);
  bool told = cluster->foundation || dg_effect_tells(effect);
  bool telling = !told && dg_trigger_is_telling(trigger);
  bool absent = effect == DG_GIVES_NO_KERNEL || effect == DG_GIVES_FALLBACK;
  dg_text_clear(key);
  if (cluster->unsteady && !cluster->foundation && !dg_ends_worker(effect)) {
    dg_text_printf(key, "unsteady %s", cluster->site->is_op ? "" : cluster->key);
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
  if (cluster->rare) dg_text_add(key, " rare");
  if (telling) dg_text_printf(key, " on %d", (int)trigger);
  if (!telling && !told && effect != DG_GIVES_LEAK) add_mark(cluster, key);
}

static bool omits_end(const dg_cluster *cluster) {
  return cluster->pattern == DG_ONLY_TAIL && cluster->symptom != DG_NAN;
}

/* 16 bits run out in many ways, so it takes one threshold to show that it is the same way. */
static bool differ_in_threshold(const dg_cluster *a, const dg_cluster *b) {
  return a->trigger == DG_ON_LONG && !(a->failing_dtypes & ~DG_HALVES) && a->threshold &&
         b->threshold && !omits_end(a) && !omits_end(b) &&
         (2 * a->threshold < b->threshold || 2 * b->threshold < a->threshold);
}

/* Whether the passes of one show that it is not the other's fault. */
static bool contradicts(const dg_cluster *a, const dg_cluster *b) {
  if (a->effect == DG_GIVES_NO_DTYPE &&
      ((a->involved & b->failing_dtypes) || (b->involved & a->failing_dtypes)))
    return false;
  if (dg_effect_tells(a->effect) && a->effect != DG_GIVES_STRAY_WRITE &&
      a->effect != DG_GIVES_NO_DTYPE && !a->unsteady && !a->foundation)
    return false;
  if (a->effect == DG_GIVES_EXCEPTION && a->foundation) return false;
  if (!(a->sorts & b->sorts) || dg_is_beside_nan(a, b)) return true;
  if (a->site != b->site && differ_in_threshold(a, b)) return true;
  if (a->site == b->site && dg_family_of(a->trigger) != dg_family_of(b->trigger) &&
      !dg_ends_worker(a->effect))
    return !a->indirect && !b->indirect;
  return (dg_escapes(a, b) || dg_escapes(b, a)) && !a->narrowed && !a->unsteady;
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
    return;
  }
  dg_cluster_adopt(peer, cluster);
  dg_cluster_widen(peer, cluster);
  DG_PUSH(state->arena, &peer->peers, cluster);
  peer->sites += peer->site != cluster->site;
}

/* A guess that it is a side effect gives way when other ops fail alike, and have no such host. */
static bool has_better_peer(joiner *state, const dg_cluster *part) {
  const dg_cluster *peer = peer_of(state, part), *host = part->suspect;
  if (!peer || part->effect == DG_GIVES_LEAK) return false;
  if (host->unsteady) {
    return peer->sites >= 2 &&
           (peer->symptom == part->symptom ||
            (dg_is_confined(peer) && peer->failing_dtypes == part->failing_dtypes));
  }
  return dg_looks_like(part, peer) || !dg_looks_like(part, host);
}

static void settle_suspicion(joiner *state, dg_cluster *part) {
  dg_cluster *host = dg_cluster_root(part->suspect);
  const bool apart = host->sites > 1 && !host->unsteady && dg_escapes(part, host);
  if (host == part || apart || (part->suspicion == DG_COINCIDES && host->sites > 2) ||
      has_better_peer(state, part)) {
    join_across(state, part);
    return;
  }
  if (host->trigger == part->trigger) dg_cluster_widen(host, part);
  dg_cluster_adopt(host, part);
}

/* A fault of many of the ops that were tested is taken to be in those that were not. */
static bool is_pervasive(const joiner *state, const dg_cluster *host) {
  return host->sites >= DG_FEW && 3 * host->sites >= state->ops;
}

static bool is_covered(const joiner *state, const dg_cluster *part, const dg_cluster *host) {
  if (part->suspicion == DG_MAY_EXPLAIN && dg_cluster_root(part->suspect) == host) return true;
  if (host->unsteady) {
    return dg_is_confined(host) && part->failing_dtypes == host->failing_dtypes &&
           part->trigger == host->trigger && dg_is_wrong_result(part->effect);
  }
  if (!dg_trigger_is_telling(host->trigger)) {
    /* Only the dtype can tie it to a fault that needs nothing, unless that is everywhere. */
    const bool tied = dg_is_confined(host) || host->narrowed
                          ? (part->involved & host->failing_dtypes)
                          : is_pervasive(state, host);
    if (!tied || !dg_is_wrong_result(host->effect) || dg_effect_tells(host->effect) ||
        part->foundation || part->unsteady)
      return false;
    if (host->narrowed) return dg_link_of(part, host) >= DG_MAY_EXPLAIN;
    return dg_is_wrong_result(part->effect) && !is_narrowed(part) && !dg_is_refuted(host, part) &&
           (!dg_trigger_is_telling(part->trigger) || part->trigger == DG_ON_DTYPES) &&
           (part->pattern == DG_ONLY_LAST) <= (host->pattern == DG_ONLY_LAST);
  }
  if (dg_effect_tells(part->effect) && part->effect != DG_GIVES_STRAY_WRITE &&
      host->trigger != DG_ON_FREED)
    return false;
  /* In some ops, only one dtype is fine or coarse enough to show what happens to a value. */
  if (part->trigger == host->trigger && dg_trigger_is_of_values(part->trigger) &&
      (part->sorts & host->sorts) && part->symptom == host->symptom &&
      part->effect == host->effect && !(part->failing_dtypes & ~host->failing_dtypes))
    return true;
  /* An option or a gradient says little of what a kernel is given, and the dtype is a rare one. */
  if (part->trigger >= DG_ON_OPTION && part->trigger != DG_ON_PLAIN && dg_is_confined(part) &&
      dg_is_confined(host) && part->failing_dtypes == host->failing_dtypes &&
      part->effect == host->effect && part->pattern != DG_ONLY_LAST)
    return true;
  const dg_link link = dg_link_of(part, host);
  if (!link || (dg_family_of(part->trigger) == dg_family_of(host->trigger) &&
                (part->effect == host->effect || dg_trigger_is_of_values(part->trigger))))
    return false;
  if (link == DG_COINCIDES) return false;
  if (dg_looks_like(part, host)) return true;
  return !dg_is_refuted(host, part) &&
         (link == DG_EXPLAINS || is_pervasive(state, host) || part->effect == DG_GIVES_CRASH ||
          (dg_is_confined(host) && dg_is_confined(part)));
}

/* A cause is needless when a wider one accounts for it in each of its ops. */
static void drop_if_needless(const joiner *state, dg_cluster *root) {
  for (size_t i = 0; i < state->wide.count && i < DG_MOST_CANDIDATES && !root->parent; i++) {
    dg_cluster *host = state->wide.items[i];
    bool covered = !host->parent && host->sites > root->sites && is_covered(state, root, host);
    for (size_t k = 0; k < root->peers.count && covered; k++)
      covered = is_covered(state, root->peers.items[k], host);
    if (covered) dg_cluster_adopt(host, root);
  }
}

/* Its kernel was given what another op fails on, and their wrong values have the same mark. */
static void drop_if_seen_elsewhere(dg_cluster *root, const dg_clusters *roots) {
  if (root->sites > 1 || !root->operands) return;
  for (size_t i = 0; i < roots->count && i < DG_MOST_CANDIDATES && !root->parent; i++) {
    dg_cluster *host = roots->items[i];
    if (!host->parent && !host->indirect && dg_trigger_is_telling(host->trigger) &&
        dg_family_of(host->trigger) != dg_family_of(root->trigger) && dg_looks_like(root, host) &&
        dg_link_of(root, host) == DG_EXPLAINS)
      dg_cluster_adopt(host, root);
  }
}

/* Any fault of the op, since that is known to be at fault; at best a cause of the same dtype. */
static dg_cluster *any_host_of(const dg_cluster *part, const dg_clusters *hosts) {
  dg_cluster *first = NULL;
  for (size_t i = 0; i < hosts->count && i < DG_MOST_CANDIDATES; i++) {
    dg_cluster *host = hosts->items[i];
    const bool spoils = dg_is_wrong_result(host->effect) || host->effect == DG_GIVES_CHANGED_INPUT;
    const bool follows = spoils && dg_is_fallout(part->effect) && !dg_ends_worker(part->effect);
    if (!host->sites || host->foundation || dg_escapes(part, host) || (part->rare && !host->rare) ||
        (host->effect != part->effect && !follows))
      continue;
    if (dg_cluster_root(host)->failing_dtypes & part->failing_dtypes) return host;
    if (!first) first = host;
  }
  return first;
}

static void place_indirect(joiner *state, dg_cluster *part) {
  const bool lazy = dg_trigger_is_lazy(part->trigger);
  dg_link link = DG_UNRELATED, wide_link = DG_UNRELATED;
  dg_cluster *host = dg_likeliest_host(part, &part->site->clusters, &link);
  dg_cluster *wide = dg_likeliest_host(part, &state->wide, &wide_link);
  dg_cluster *peer = dg_trigger_is_telling(part->trigger) ? peer_of(state, part) : NULL;
  if (wide && (wide_link != DG_EXPLAINS || !dg_trigger_is_telling(wide->trigger)) &&
      !is_pervasive(state, wide) && wide->trigger != DG_ON_CONJ && !dg_looks_like(part, wide))
    wide = NULL;
  /* Many faults need a long call, so the op's own is the likelier, unless an end is left out. */
  if (peer && part->trigger == DG_ON_LONG && !omits_end(peer) &&
      any_host_of(part, &part->site->clusters))
    peer = NULL;
  if (!host && wide && dg_looks_like(part, wide)) host = wide;
  if (!host) host = peer ? peer : wide;
  if (!host && !lazy) host = any_host_of(part, &part->site->clusters);
  if (!host && !lazy && !part->site->passes.count && state->wide.count &&
      is_pervasive(state, state->wide.items[0]))
    host = any_host_of(part, &(dg_clusters){.items = state->wide.items, .count = 1});
  if (host) {
    dg_cluster_adopt(host, part);
  } else {
    part->sites = 1;
    join_across(state, part);
  }
}

static int widest_first(const void *a, const void *b) {
  const dg_cluster *left = *(dg_cluster *const *)a, *right = *(dg_cluster *const *)b;
  if (left->sites != right->sites) return left->sites > right->sites ? -1 : 1;
  return strcmp(left->failures.items[0]->record.id, right->failures.items[0]->record.id);
}

static void list_wide(joiner *state, const dg_clusters *roots) {
  for (size_t i = 0; i < roots->count; i++) {
    dg_cluster *root = roots->items[i];
    if (!root->parent && !root->foundation && !root->indirect &&
        (root->effect <= DG_GIVES_CRASH || root->effect == DG_GIVES_SMALL_ERRORS) &&
        (root->sites > 2 || root->trigger == DG_ON_CONJ))
      DG_PUSH(state->arena, &state->wide, root);
  }
  if (state->wide.count)
    qsort(state->wide.items, state->wide.count, sizeof(dg_cluster *), widest_first);
}

static int in_order(const void *a, const void *b) {
  const dg_cluster *left = *(dg_cluster *const *)a, *right = *(dg_cluster *const *)b;
  if (left->indirect != right->indirect) return left->indirect ? 1 : -1;
  if (dg_trigger_is_telling(left->trigger) != dg_trigger_is_telling(right->trigger))
    return dg_trigger_is_telling(left->trigger) ? -1 : 1;
  bool small = left->effect == DG_GIVES_SMALL_ERRORS;
  if (small != (right->effect == DG_GIVES_SMALL_ERRORS)) return small ? 1 : -1;
  if (left->cases != right->cases) return left->cases > right->cases ? -1 : 1;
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
  for (size_t i = 0; i < roots.count; i++) {
    if (!roots.items[i]->indirect && !roots.items[i]->suspect) join_across(&state, roots.items[i]);
  }
  for (size_t i = 0; i < roots.count; i++) {
    if (roots.items[i]->suspect && has_better_peer(&state, roots.items[i]))
      join_across(&state, roots.items[i]);
  }
  for (size_t i = 0; i < roots.count; i++) {
    if (roots.items[i]->suspect && !roots.items[i]->parent)
      settle_suspicion(&state, roots.items[i]);
  }
  list_wide(&state, &roots);
  for (size_t i = roots.count; i-- > 0;) {
    if (roots.items[i]->indirect) continue;
    drop_if_needless(&state, roots.items[i]);
    drop_if_seen_elsewhere(roots.items[i], &roots);
  }
  for (size_t i = 0; i < roots.count; i++) {
    if (roots.items[i]->indirect) place_indirect(&state, roots.items[i]);
  }
  dg_text_free(&state.key);
  dg_map_free(&state.by_key);
}
