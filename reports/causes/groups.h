/* A group is clusters that surely have one cause. Each is weighed as a whole against the causes
 * before it, so that no cluster decides alone for those that follow it. */
#ifndef DG_REPORTS_CAUSES_GROUPS_H
#define DG_REPORTS_CAUSES_GROUPS_H

#include "reports/causes/clusters.h"

/* These bound the work for each group. */
enum { DG_MOST_SPEAKERS = 6, DG_MOST_OPTIONS = 5, DG_MOST_SITES = 16, DG_MOST_SIGNS = 40 };

/* What two failures of one fault often have in common. */
typedef enum dg_print {
  DG_SAME_CALL,     /* but for the dtype */
  DG_SAME_SCENARIO, /* and dtype */
  DG_SAME_KERNEL,   /* the op and the dtype */
  DG_SAME_DTYPE,
  DG_SAME_SMALLEST,
  DG_SAME_OPERANDS,
  DG_SAME_REASON, /* but for its numbers */
  DG_SAME_COUNT,  /* of wrong values, and of all */
  DG_SAME_WORST,  /* value */
  DG_PRINT_COUNT,
} dg_print;

/* A cause that a group may join. */
typedef struct dg_option {
  struct dg_group *cause;
  /* For each print, the share of the group's failures that have it in common with the cause, and
   * the share that have it only with others. */
  float inside[DG_PRINT_COUNT], outside[DG_PRINT_COUNT];
  float signs[DG_MOST_SIGNS]; /* as weighed, for bench/causes_fit.py */
  int count;
  double points, by_clues; /* of the signs; and of the lead's clues alone */
} dg_option;

typedef struct dg_group {
  dg_clusters clusters; /* by rank; then, in a cause's first group, those of the others */
  size_t failures;
  dg_dtypes failing_dtypes, spared_dtypes;
  DG_LIST_OF(const dg_site *) sites; /* up to DG_MOST_SITES */
  struct {
    dg_option *items;
    size_t count;
  } options;
} dg_group;

/* Sorted, with each group's prints once. */
typedef DG_LIST_OF(struct dg_printed) dg_prints;

static inline dg_cluster *dg_lead_of(const dg_group *group) { return group->clusters.items[0]; }

/* How many of its first clusters speak for it. */
static inline size_t dg_speakers_of(const dg_group *group) {
  return group->clusters.count < DG_MOST_SPEAKERS ? group->clusters.count : DG_MOST_SPEAKERS;
}

/* prints.c: of all the clusters, once each has its group. */
dg_prints dg_prints_of(const dg_clusters *all, dg_arena *arena);
/* prints.c: fills `inside` and `outside` of the group's options. */
void dg_prints_compare(const dg_prints *prints, dg_group *group);
/* signs.c: fills the rest of the option. `ops` were tested in the run. */
void dg_option_weigh(const dg_group *group, dg_option *option, size_t ops);
/* groups.c: the clusters with one root are a group; gives each the root of its cause. */
void dg_groups_join(const struct dg_evidence *evidence, dg_arena *arena);

#endif
