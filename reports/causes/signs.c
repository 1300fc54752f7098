/* What speaks for or against a whole group belonging to a cause.
 *
 * A sign is a number of about 1, and counts that many times its points. To add one, guess its
 * points and run bench/causes_fit.py, which rewrites them all. */
#include <math.h>

#include "reports/causes/groups.h"

enum { MOST_HOSTS = 24 };

static void sign(dg_option *o, double value, int points) {
  if (o->count < DG_MOST_SIGNS) o->signs[o->count++] = (float)value;
  o->points += value * points;
}

/* Past these, the clues count the same facts again. */
static double strength(double points) { return fmin(fmax(points, -40), 48) / 16; }

static double points_of(const dg_cluster *part, const dg_cluster *host, size_t ops) {
  const dg_clues clues = dg_clues_for(part, host, ops);
  return clues.certainty == DG_PERHAPS ? clues.points : 128 * clues.certainty;
}

typedef struct hosts {
  const dg_cluster *items[2 * MOST_HOSTS];
  size_t count;
} hosts;

/* The first clusters of the cause, and those that it has in the group's ops. */
static hosts hosts_in(const dg_group *cause, const dg_group *group) {
  hosts found = {0};
  for (; found.count < cause->clusters.count && found.count < MOST_HOSTS; found.count++)
    found.items[found.count] = cause->clusters.items[found.count];
  for (size_t i = 0; i < group->sites.count && i < DG_MOST_SPEAKERS; i++) {
    const dg_clusters *all = &group->sites.items[i]->clusters;
    for (size_t k = 0; k < all->count && k < DG_MOST_CANDIDATES; k++) {
      bool wanted = all->items[k]->parent == dg_lead_of(cause);
      for (size_t j = 0; j < found.count && wanted; j++) wanted = found.items[j] != all->items[k];
      if (wanted && found.count < DG_COUNT(found.items)) found.items[found.count++] = all->items[k];
    }
  }
  return found;
}

static double share_of_kin(const dg_group *cause, const dg_kin *kin) {
  size_t akin = 0, all = 0;
  for (size_t i = 0; i < cause->clusters.count && i < DG_MOST_HOSTS; i++) {
    const dg_cluster *cluster = cause->clusters.items[i];
    all += cluster->failures.count;
    akin += cluster->kin == kin ? cluster->failures.count : 0;
  }
  return (double)akin / (double)all;
}

/* The clues of the pairs of clusters. The lead's odds add up, as when it joins a group. */
static void weigh_pairs(dg_option *o, const dg_group *group, size_t ops) {
  const hosts its = hosts_in(o->cause, group);
  const size_t speakers = dg_speakers_of(group);
  const dg_cluster *lead = dg_lead_of(group), *nearest = dg_lead_of(o->cause);
  double odds = 0, all = 0, to_root = 0, best = -INFINITY;
  for (size_t i = 0; i < speakers; i++) {
    for (size_t k = 0; k < its.count; k++) {
      const double points = points_of(group->clusters.items[i], its.items[k], ops);
      all += strength(points);
      to_root += k ? 0 : strength(points);
      if (i) continue;
      odds += its.items[k]->rank < lead->rank ? exp(points / DG_POINTS_PER_NAT) : 0;
      if (points > best) nearest = its.items[k];
      best = fmax(best, points);
    }
  }
  o->by_clues = log(odds) * DG_POINTS_PER_NAT;
  sign(o, true, 2);
  sign(o, strength(o->by_clues), 12);
  sign(o, all / (double)(speakers * its.count), 5);
  sign(o, to_root / (double)speakers, 2);
  sign(o, share_of_kin(o->cause, nearest->kin), -3);
}

static void weigh_prints(dg_option *o) {
  sign(o, o->inside[DG_SAME_CALL], 7);
  sign(o, o->inside[DG_SAME_SCENARIO], 3);
  sign(o, o->inside[DG_SAME_KERNEL], 5);
  sign(o, o->inside[DG_SAME_DTYPE], 1);
  sign(o, o->inside[DG_SAME_SMALLEST], 5);
  sign(o, o->outside[DG_SAME_SMALLEST], -5);
  sign(o, o->inside[DG_SAME_OPERANDS], 3);
  sign(o, o->outside[DG_SAME_OPERANDS], -5);
  sign(o, o->inside[DG_SAME_REASON], 2);
  sign(o, o->inside[DG_SAME_COUNT], 2);
  sign(o, o->outside[DG_SAME_WORST], -6);
}

/* How much one fails in dtypes that the other spares. */
static double escape_of(const dg_group *one, const dg_group *other) {
  return log1p(
      __builtin_popcount(one->failing_dtypes & other->spared_dtypes & ~other->failing_dtypes));
}

/* What the lead has that none of the cause's clusters has. */
static void weigh_novelty(dg_option *o, const dg_cluster *lead) {
  bool pattern = true, symptom = true, only_gradients = true;
  for (size_t i = 0; i < o->cause->clusters.count && i < DG_MOST_HOSTS; i++) {
    pattern &= o->cause->clusters.items[i]->pattern != lead->pattern;
    symptom &= o->cause->clusters.items[i]->symptom != lead->symptom;
    only_gradients &= o->cause->clusters.items[i]->downstream;
  }
  sign(o, pattern, -5);
  sign(o, symptom && lead->symptom == DG_NAN_LOST && dg_family_of(lead->trigger) == DG_ON_NAN, -8);
  sign(o, !!(lead->failing_dtypes & ~o->cause->failing_dtypes), -1);
  sign(o, lead == lead->site->clusters.items[0], -4);
  sign(o, only_gradients && (lead->usual & DG_HAS(BACKWARD)), 9);
  sign(o, !!(lead->usual & DG_HAS(BACKWARD)), 4);
}

/* A fault of its own has many ops and a clear trigger. A side effect has few failures. */
static void weigh_extents(dg_option *o, const dg_group *group) {
  const dg_group *cause = o->cause;
  const dg_cluster *lead = dg_lead_of(group), *root = dg_lead_of(cause);
  sign(o, log((double)group->failures) / 3, 1);
  sign(o, group->failures == 1, 1);
  sign(o, group->sites.count > 2, -3);
  sign(o, cause->sites.count > 2, 3);
  sign(o, group->failures < DG_FEW ? log((double)cause->sites.count) : 0, 1);
  sign(o, escape_of(group, cause), -4);
  sign(o, escape_of(cause, group), -2);
  sign(o, dg_trigger_is_telling(lead->trigger), -2);
  sign(o, dg_trigger_is_telling(root->trigger), 1);
  sign(o, lead->trigger == DG_ON_STRIDES, 2);
  sign(o, lead->complete, -1);
  sign(o, lead->over_other, 4);
  sign(o, root->over_other, 6);
  sign(o, lead->stands, 4);
}

void dg_option_weigh(const dg_group *group, dg_option *option, size_t ops) {
  weigh_pairs(option, group, ops);
  weigh_prints(option);
  weigh_novelty(option, dg_lead_of(group));
  weigh_extents(option, group);
}
