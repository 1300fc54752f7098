/* Ranks the clusters, and gives each in turn to a group if the clues leave no doubt. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "reports/causes/groups.h"

/* A group's odds must be this many times those of none, and those of any other group. */
static const double OVER_NONE = 1000, OVER_OTHERS = 20;

static dg_traits harmful_in_many_ops(const dg_clusters *all) {
  dg_traits traits = 0;
  for (size_t i = 0; i < all->count; i++) {
    const dg_cluster *cluster = all->items[i];
    if (dg_trigger_is_telling(cluster->trigger) && cluster->kin->sites > 2)
      traits |= dg_triggers[cluster->trigger].traits;
  }
  return traits;
}

/* Higher for one that is likelier to show a fault itself, and not a side effect. */
static double standing_of(const dg_cluster *cluster, dg_traits harmful) {
  const dg_trigger trigger = cluster->trigger;
  const dg_effect effect = cluster->effect;
  double worth = cluster->unsteady ? 16 : dg_trigger_is_telling(trigger) ? 4 : 1;
  if (trigger == DG_ON_FREED || (trigger == DG_ON_ALIAS && effect == DG_GIVES_WRONG_VALUES) ||
      (trigger == DG_ON_HISTORY && !dg_ends_worker(effect)) ||
      (cluster->ignored & DG_IGNORES(OPTION)))
    worth *= 16;
  const bool on_the_way =
      trigger == DG_ON_PLAIN && !cluster->unsteady && (cluster->meets & harmful);
  if (on_the_way || (cluster->usual & DG_HAS(BACKWARD))) worth /= 8;
  if (dg_raises_inside(cluster)) worth /= 64;
  if ((effect >= DG_GIVES_CRASH && effect <= DG_GIVES_EXCEPTION) || effect == DG_GIVES_NO_ERROR)
    worth /= 8;
  return worth *
         (double)(cluster->failures.count * (cluster->close_kin->sites + cluster->kin->sites));
}

static int in_order(const void *a, const void *b) {
  const dg_cluster *left = *(dg_cluster *const *)a, *right = *(dg_cluster *const *)b;
  if (left->indirect != right->indirect) return left->indirect ? 1 : -1;
  if (!left->foundation != !right->foundation) return left->foundation ? -1 : 1;
  if (left->explained != right->explained) return left->explained ? 1 : -1;
  if (left->stray != right->stray) return left->stray ? 1 : -1;
  if (left->standing != right->standing) return left->standing > right->standing ? -1 : 1;
  return strcmp(left->failures.items[0]->record.id, right->failures.items[0]->record.id);
}

/* The first two of different ops speak for their close kin. */
static void list_leads(struct dg_evidence *evidence, dg_cluster *cluster, dg_arena *arena) {
  const dg_clusters *known = &cluster->close_kin->leads;
  if (known->count > 1 || (known->count && known->items[0]->site == cluster->site)) return;
  if (!known->count && !cluster->indirect && !cluster->stray)
    DG_PUSH(arena, &evidence->leads, cluster);
  DG_PUSH(arena, &cluster->kin->leads, cluster);
  DG_PUSH(arena, &cluster->close_kin->leads, cluster);
}

static void rank(struct dg_evidence *evidence, dg_arena *arena) {
  dg_clusters *all = &evidence->ranked;
  for (size_t i = 0; i < evidence->sites.count; i++) {
    dg_site *site = evidence->sites.items[i];
    evidence->ops += site->passes.count > 0;
    for (size_t k = 0; k < site->clusters.count; k++) DG_PUSH(arena, all, site->clusters.items[k]);
    site->clusters.count = 0;
  }
  const dg_traits harmful = harmful_in_many_ops(all);
  for (size_t i = 0; i < all->count; i++)
    all->items[i]->standing = standing_of(all->items[i], harmful);
  if (all->count) qsort(all->items, all->count, sizeof(dg_cluster *), in_order);
  for (size_t i = 0; i < all->count; i++) {
    dg_cluster *cluster = all->items[i];
    cluster->rank = i;
    DG_PUSH(arena, &cluster->site->clusters, cluster);
    list_leads(evidence, cluster, arena);
  }
}

size_t dg_hosts_for(const struct dg_evidence *evidence, const dg_cluster *part,
                    dg_cluster *hosts[DG_MOST_HOSTS]) {
  const dg_site *forward = part->site->forward;
  const dg_clusters *lists[] = {&part->site->clusters,
                                forward ? &forward->clusters : &(dg_clusters){0}, &part->kin->leads,
                                &evidence->leads};
  size_t count = 0;
  for (size_t i = 0; i < DG_COUNT(lists); i++) {
    for (size_t k = 0; k < lists[i]->count && k < DG_MOST_CANDIDATES; k++) {
      dg_cluster *host = lists[i]->items[k];
      const size_t first_list = host->site == part->site ? 0
                                : host->site == forward  ? 1
                                : host->kin == part->kin ? 2
                                                         : 3;
      if (host->rank < part->rank && first_list == i) hosts[count++] = host;
    }
  }
  return count;
}

/* Against the part being a cause of its own. */
static double odds_of(const dg_clues *clues) {
  if (clues->certainty != DG_PERHAPS) return clues->certainty == DG_ALWAYS ? INFINITY : 0;
  return exp((double)clues->points / DG_POINTS_PER_NAT);
}

/* The first cluster of the part's group, or NULL. The odds of a group's clusters add up. */
static dg_cluster *sure_lead(const struct dg_evidence *evidence, const dg_cluster *part) {
  dg_cluster *hosts[DG_MOST_HOSTS], *best = NULL;
  const size_t count = dg_hosts_for(evidence, part, hosts);
  for (size_t i = 0; i < count; i++) dg_cluster_root(hosts[i])->odds = 0;
  for (size_t i = 0; i < count; i++) {
    const dg_clues clues = dg_clues_for(part, hosts[i], evidence->ops);
    dg_cluster *root = dg_cluster_root(hosts[i]);
    root->odds += odds_of(&clues);
    if (root->odds > (best ? best->odds : OVER_NONE)) best = root;
  }
  if (!best || isinf(best->odds)) return best;
  if (part->stray) return NULL;
  for (size_t i = 0; i < count; i++) {
    const dg_cluster *root = dg_cluster_root(hosts[i]);
    if (root != best && root->odds * OVER_OTHERS > best->odds) return NULL;
  }
  return best;
}

void dg_clusters_join(struct dg_evidence *evidence, dg_arena *arena) {
  dg_find_kin(evidence, arena);
  rank(evidence, arena);
  for (size_t i = 0; i < evidence->ranked.count; i++)
    evidence->ranked.items[i]->parent = sure_lead(evidence, evidence->ranked.items[i]);
  dg_groups_join(evidence, arena);
}
