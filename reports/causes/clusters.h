/* How failures become causes: split.c parts those of one op, side_effects.c undoes the splits that
 * one fault explains, and join.c unites them across ops. */
#ifndef DG_REPORTS_CAUSES_CLUSTERS_H
#define DG_REPORTS_CAUSES_CLUSTERS_H

#include "base/map.h"
#include "opinfo/corpus.h"
#include "reports/causes/causes.h"
#include "reports/causes/failure.h"

/* No cluster is compared with more than DG_MOST_CANDIDATES others, so the work stays linear. */
enum { DG_MOST_CANDIDATES = 64, DG_FEW = 4, DG_ANY_SORT = 0xffff };

#define DG_DOUBLES (DG_DTYPE_BIT(DG_FLOAT64) | DG_DTYPE_BIT(DG_COMPLEX128))

typedef DG_LIST_OF(dg_failure *) dg_failures;
typedef DG_LIST_OF(struct dg_cluster *) dg_clusters;

typedef struct dg_pass {
  dg_traits traits;
  uint64_t options, twin;
  int64_t size;
  dg_dtype dtype;
} dg_pass;

/* An op, a test or a foundation, and all that is known of it. */
typedef struct dg_site {
  const char *name;
  bool is_op; /* of the op table, as far as its ids show */
  DG_LIST_OF(dg_pass) passes;
  dg_dtypes passing[DG_TRIGGER_COUNT]; /* in which some call passes that has just that trigger */
  dg_dtypes unsteady_dtypes; /* of the clusters in which some failures pass after other calls */
  int64_t longest_pass;
  dg_failures failures; /* that it is blamed for */
  dg_clusters clusters; /* of those */
} dg_site;

/* Whether one cluster's fault accounts for the failures of another. */
typedef enum dg_link { DG_UNRELATED, DG_COINCIDES, DG_MAY_EXPLAIN, DG_EXPLAINS } dg_link;

/* Failures of one site that look alike. A cause is a tree of clusters. */
typedef struct dg_cluster {
  dg_site *site;
  dg_blame foundation;
  dg_effect effect;
  const char *key;
  dg_trigger trigger;
  unsigned variety, sorts; /* see sorts.c */
  bool indirect; /* seen through other ops, whose ids say little of the call that went wrong */
  dg_failures failures;

  /* What its failures have. */
  dg_traits given, fails, usual, needs; /* in some id; needed by some, by most, and by all */
  dg_traits operands; /* that the kernel was given in all; none if the records do not say */
  dg_traits always;   /* in the id or the operands of all */
  dg_traits meets;    /* those of `always` that no diagnosis has shown to be needless */
  uint64_t required;  /* the triggers that all need */
  uint64_t options;   /* in some id */
  dg_dtypes failing_dtypes, involved; /* the case's in some; some operand's in all */
  dg_symptom symptom;                 /* of most */
  dg_pattern pattern;                 /* of most */
  dg_dtype returned;                  /* the wrong dtype that all its results have, if they agree */
  bool narrowed;                      /* most have the precision of a narrower dtype */
  bool rare;                          /* most spoil a value here and there */
  bool unwritten;                     /* many leave their destination as it was */
  bool scattered;     /* most have so few wrong values that a smaller call may pass by chance */
  bool in_one_of_two; /* another has the same failures in a second dtype, and none in a third */
  bool unsteady;      /* some pass after other calls */
  bool compared;      /* most have values that were compared */
  double error;       /* the largest */
  int64_t least_size, least_operand, threshold; /* by the ids, the operands and the diagnoses */

  /* What passes beside its trigger, and never fails. */
  dg_traits spares;
  dg_dtypes spared_dtypes;
  size_t passes_with, passes_without; /* its trigger, in the dtypes in which it fails */

  struct dg_cluster *parent;
  struct dg_cluster *suspect; /* of the same op, which may explain it */
  dg_link suspicion;
  dg_clusters peers; /* of a root: those of other ops that were joined to it */
  bool excused;      /* its own op is not at fault */
  size_t cases;      /* of a root: in its whole tree */
  size_t sites; /* of a root: how many were joined; 0 while an indirect one waits for its turn */
  dg_clusters tree; /* of a root, at the end: itself and all below it */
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

/* Whether it fails in just one dtype, and is known to pass in another. */
static inline bool dg_is_confined(const dg_cluster *cluster) {
  return __builtin_popcount(cluster->failing_dtypes) == 1 && cluster->spared_dtypes;
}

/* Whether `other` fails where a fault that is confined to one dtype is known not to. */
static inline bool dg_escapes(const dg_cluster *other, const dg_cluster *confined) {
  return dg_is_confined(confined) && (other->failing_dtypes & confined->spared_dtypes) &&
         !(other->involved & confined->failing_dtypes);
}

/* Whether the part's op is seen to pass where the host's fault would show. */
static inline bool dg_is_refuted(const dg_cluster *host, const dg_cluster *part) {
  if (host->trigger == DG_ON_LONG && part->site->longest_pass < host->least_size) return false;
  const dg_dtypes dtypes = dg_is_confined(host) ? host->failing_dtypes : part->failing_dtypes;
  const bool gradient = !dg_trigger_is_telling(host->trigger) && (part->usual & DG_HAS(BACKWARD));
  return !(dtypes & ~part->site->passing[gradient ? DG_ON_BACKWARD : host->trigger]);
}

/* Lets a cluster stand for another of the same trigger too. */
static inline void dg_cluster_widen(dg_cluster *whole, const dg_cluster *part) {
  if (whole->sorts & part->sorts) whole->sorts &= part->sorts;
  if (!whole->threshold) whole->threshold = part->threshold;
  whole->fails |= part->fails;
  whole->failing_dtypes |= part->failing_dtypes;
  whole->spared_dtypes = (whole->spared_dtypes | part->spared_dtypes) & ~whole->failing_dtypes;
}

/* Whether their wrong values have the same mark. */
static inline bool dg_looks_like(const dg_cluster *part, const dg_cluster *host) {
  return (part->pattern && part->pattern == host->pattern) ||
         (part->symptom == host->symptom &&
          (part->symptom == DG_NAN_LOST || part->symptom == DG_ZERO_SIGN));
}

/* Small errors are no part of an overflow, whether on ordinary inputs or on large ones. */
static inline bool dg_is_beside_nan(const dg_cluster *one, const dg_cluster *other) {
  const bool small = one->effect == DG_GIVES_SMALL_ERRORS;
  const dg_cluster *part = small ? one : other, *host = small ? other : one;
  return part->effect == DG_GIVES_SMALL_ERRORS && host->symptom == DG_NAN &&
         dg_triggers[host->trigger].unusual &&
         (part->trigger == DG_ON_HUGE || !dg_trigger_is_telling(part->trigger));
}

/* split.c: fills the site's clusters, the largest first. */
void dg_site_split(dg_site *site, const struct dg_evidence *evidence, dg_arena *arena);
/* sorts.c: what parts the failures of one op that have the same trigger. */
unsigned dg_variety_of(const dg_failure *failure, dg_trigger trigger);
/* sorts.c: once all the clusters of its site are summed up. */
unsigned dg_sorts_of(const dg_cluster *cluster);
/* sorts.c: of a cluster whose trigger is strides, those of which its fault needs any one. */
dg_traits dg_layouts_at_fault(const dg_cluster *cluster);
/* side_effects.c */
dg_link dg_link_of(const dg_cluster *part, const dg_cluster *host);
/* side_effects.c: NULL if none of the first `hosts` may explain the part. */
dg_cluster *dg_likeliest_host(const dg_cluster *part, const dg_clusters *hosts, dg_link *link);
/* side_effects.c: `part` must be a root. */
void dg_cluster_adopt(dg_cluster *host, dg_cluster *part);
/* side_effects.c: before the join, within each site. */
void dg_side_effects_return(const struct dg_evidence *evidence);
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
