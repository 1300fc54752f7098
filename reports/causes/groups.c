/* Gives each group in turn to the cause that the signs speak most for, if any. */
#include "reports/causes/groups.h"

/* A cause is not weighed unless some pair of clusters has more points. */
enum { LEAST_LINK = -12, LEAST_LINK_OF_SIDE_EFFECT = -28 };
/* A wrong join hides a fault, and so costs more than a missed one. */
enum { LEAST_POINTS = 2 };
enum { SIDE_EFFECT_RATIO = 8 };

static void add(dg_group *group, dg_cluster *cluster, dg_arena *arena) {
  DG_PUSH(arena, &group->clusters, cluster);
  group->failures += cluster->failures.count;
  group->failing_dtypes |= cluster->failing_dtypes;
  group->spared_dtypes |= cluster->spared_dtypes;
  size_t i = 0;
  while (i < group->sites.count && group->sites.items[i] != cluster->site) i++;
  if (i == group->sites.count && i < DG_MOST_SITES) DG_PUSH(arena, &group->sites, cluster->site);
}

/* The signs were learnt from runs with few faults, where two groups that look alike are seldom
 * unrelated. So they outweigh the clues only for a group that is small beside the cause, and never
 * for an error in other words. */
static bool may_be_side_effect(const dg_group *group, const dg_group *cause) {
  return SIDE_EFFECT_RATIO * group->failures <= cause->failures &&
         (dg_lead_of(group)->effect != DG_GIVES_EXCEPTION ||
          dg_lead_of(cause)->effect != DG_GIVES_EXCEPTION);
}

typedef struct shortlist {
  dg_group *causes[DG_MOST_OPTIONS];
  int links[DG_MOST_OPTIONS]; /* the most points of any pair of clusters */
} shortlist;

/* In the cause's own place, or else in that of the weakest. */
static void nominate(shortlist *list, dg_group *cause, int link) {
  size_t place = 0;
  for (size_t i = 1; i < DG_MOST_OPTIONS && list->causes[place] != cause; i++) {
    if (list->causes[i] == cause || list->links[i] < list->links[place]) place = i;
  }
  if (link <= list->links[place]) return;
  list->causes[place] = cause;
  list->links[place] = link;
}

static void find_options(const struct dg_evidence *evidence, dg_group *group, dg_arena *arena) {
  shortlist list = {0};
  for (size_t i = 0; i < DG_MOST_OPTIONS; i++) list.links[i] = LEAST_LINK_OF_SIDE_EFFECT;
  for (size_t i = 0; i < dg_speakers_of(group); i++) {
    const dg_cluster *part = group->clusters.items[i];
    dg_cluster *hosts[DG_MOST_HOSTS];
    const size_t count = dg_hosts_for(evidence, part, hosts);
    for (size_t k = 0; k < count; k++) {
      const dg_cluster *root = dg_cluster_root(hosts[k]);
      if (root->rank >= dg_lead_of(group)->rank) continue;
      const dg_clues clues = dg_clues_for(part, hosts[k], evidence->ops);
      if (clues.certainty == DG_PERHAPS &&
          (clues.points > LEAST_LINK || may_be_side_effect(group, root->group)))
        nominate(&list, root->group, clues.points);
    }
  }
  size_t count = 0;
  while (count < DG_MOST_OPTIONS && list.causes[count]) count++;
  group->options.items = DG_NEW(arena, dg_option, count);
  group->options.count = count;
  for (size_t i = 0; i < count; i++) group->options.items[i].cause = list.causes[i];
}

static dg_group *likeliest_cause(dg_group *group, const dg_prints *prints, size_t ops) {
  const dg_option *best = NULL;
  dg_prints_compare(prints, group);
  for (size_t i = 0; i < group->options.count; i++) {
    dg_option *option = &group->options.items[i];
    dg_option_weigh(group, option, ops);
    if ((option->by_clues > 0 || may_be_side_effect(group, option->cause)) &&
        option->points > (best ? best->points : LEAST_POINTS))
      best = option;
  }
  return best ? best->cause : NULL;
}

void dg_groups_join(const struct dg_evidence *evidence, dg_arena *arena) {
  const dg_clusters *all = &evidence->ranked;
  for (size_t i = 0; i < all->count; i++) {
    dg_cluster *cluster = all->items[i];
    cluster->group = cluster->parent ? cluster->parent->group : DG_NEW(arena, dg_group, 1);
    add(cluster->group, cluster, arena);
  }
  const dg_prints prints = dg_prints_of(all, arena);
  for (size_t i = 0; i < all->count; i++) {
    if (all->items[i]->parent) continue;
    dg_group *group = all->items[i]->group;
    find_options(evidence, group, arena);
    dg_group *cause = likeliest_cause(group, &prints, evidence->ops);
    for (size_t k = 0; cause && k < group->clusters.count; k++) {
      group->clusters.items[k]->parent = dg_lead_of(cause);
      add(cause, group->clusters.items[k], arena);
    }
  }
}
