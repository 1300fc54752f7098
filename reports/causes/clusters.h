/* How failures become causes: split.c parts those of one op, and join.c unites them across ops. */
#ifndef DG_REPORTS_CAUSES_CLUSTERS_H
#define DG_REPORTS_CAUSES_CLUSTERS_H

#include "base/map.h"
#include "opinfo/corpus.h"
#include "reports/causes/causes.h"
#include "reports/causes/failure.h"

typedef DG_LIST_OF(dg_failure *) dg_failures;
typedef DG_LIST_OF(struct dg_cluster *) dg_clusters;

typedef struct dg_pass {
  dg_traits traits;
  uint64_t options;
  dg_dtype dtype;
} dg_pass;

/* An op, a test or a foundation, and all that is known of it. */
typedef struct dg_site {
  const char *name;
  bool is_op; /* of the op table, as far as its ids show */
  DG_LIST_OF(dg_pass) passes;
  dg_failures failures; /* that it is blamed for */
  dg_clusters clusters; /* of those */
} dg_site;

/* Failures of one site that look alike. A cause is a tree of clusters. */
typedef struct dg_cluster {
  struct dg_cluster *parent;
  dg_site *site;
  dg_blame foundation;
  dg_effect effect;
  const char *key;
  dg_trigger trigger;
  bool indirect; /* seen through other ops, whose ids say little of the call that went wrong */
  dg_failures failures;
  /* The traits and dtypes with which it fails, and those that always pass beside its trigger. */
  dg_traits fails, spares, needs; /* `needs` is in all its failures */
  dg_dtypes failing_dtypes, spared_dtypes;
  size_t passes_with, passes_without; /* its trigger, in the dtypes in which it fails */
  dg_dtype returned;                  /* the wrong dtype that all its results have, if they agree */
  dg_pattern pattern;                 /* that most of its failures have */
  bool narrowed;                      /* most have the precision of a narrower dtype */
  size_t cases;                       /* of a root: in its whole tree */
  size_t sites;                       /* of a root: how many were joined */
  dg_clusters tree;                   /* of a root, at the end: itself and all below it */
} dg_cluster;

struct dg_evidence {
  dg_map by_name;
  DG_LIST_OF(dg_site *) sites;
  dg_failures failures;
  dg_failures absences;             /* each missing kernel and fallback, whether added or noted */
  size_t support[DG_TRIGGER_COUNT]; /* the failures that need this trigger and no other */
};

static inline dg_cluster *dg_cluster_root(dg_cluster *cluster) {
  while (cluster->parent) cluster = cluster->parent;
  return cluster;
}

/* The triggers among the traits, a bit for each; only the telling ones, if there are any. */
uint64_t dg_triggers_among(dg_traits traits);
/* split.c: fills the site's clusters, the largest first. */
void dg_site_split(dg_site *site, const struct dg_evidence *evidence, dg_arena *arena);
/* join.c: gives clusters their parents. */
void dg_clusters_join(const struct dg_evidence *evidence, dg_arena *arena);
/* describe.c: all but the `ids`, `ops` and `models` of the cause, which must be filled already. */
void dg_cause_describe(const dg_cluster *root, dg_root_cause *cause, dg_arena *arena);
/* usage.c: the shipped models that would meet the failure. */
dg_corpus_models dg_models_meeting(const dg_failure *failure);
/* usage.c: sorts ops by how many models use them, and drops repeats. */
void dg_ops_sort(dg_strings *ops);
/* usage.c: fills `causes->wanted`. */
void dg_causes_want(dg_causes *causes);

#endif
