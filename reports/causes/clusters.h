/* How failures become causes: split.c parts those of one op, side_effects.c undoes the splits that
 * one fault explains, and join.c unites them across ops. */
#ifndef DG_REPORTS_CAUSES_CLUSTERS_H
#define DG_REPORTS_CAUSES_CLUSTERS_H

#include "base/map.h"
#include "opinfo/corpus.h"
#include "reports/causes/causes.h"
#include "reports/causes/failure.h"

/* No cluster is compared with more than DG_MOST_CANDIDATES others, so the work stays linear. */
enum { DG_MOST_CANDIDATES = 64, DG_FEW = 4 };

#define DG_DOUBLES (DG_DTYPE_BIT(DG_FLOAT64) | DG_DTYPE_BIT(DG_COMPLEX128))

typedef DG_LIST_OF(dg_failure *) dg_failures;
typedef DG_LIST_OF(struct dg_cluster *) dg_clusters;

typedef struct dg_pass {
  dg_traits traits;
  uint64_t options;
  int64_t size;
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
  dg_site *site;
  dg_blame foundation;
  dg_effect effect;
  const char *key;
  dg_trigger trigger;
  int band;      /* of the size from which it fails, if that is known; see dg_size_band */
  bool indirect; /* seen through other ops, whose ids say little of the call that went wrong */
  dg_failures failures;

  /* What its failures have. */
  dg_traits given, fails, usual, needs; /* in some id; needed by some, by most, and by all */
  uint64_t options;                     /* in some id */
  dg_dtypes failing_dtypes, involved;   /* the case's in some; some operand's in all */
  dg_symptom symptom;                   /* of most */
  dg_pattern pattern;                   /* of most */
  dg_dtype returned; /* the wrong dtype that all its results have, if they agree */
  bool narrowed;     /* most have the precision of a narrower dtype */
  bool rare;         /* most spoil a value here and there */
  bool unwritten;    /* many leave their destination as it was */
  int64_t least_size;

  /* What passes beside its trigger, and never fails. */
  dg_traits spares;
  dg_dtypes spared_dtypes;
  size_t passes_with, passes_without; /* its trigger, in the dtypes in which it fails */

  struct dg_cluster *parent;
  bool excused; /* its own op is not at fault */
  size_t cases; /* of a root: in its whole tree */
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

/* From 1: sizes at which a block ends, at which 16 bits overflow, and at which a grid does. */
static inline int dg_size_band(int64_t size) { return size < 1 << 14 ? 1 : size < 1 << 21 ? 2 : 3; }

/* Whether it fails in just one dtype, and is known to pass in another. */
static inline bool dg_is_confined(const dg_cluster *cluster) {
  return __builtin_popcount(cluster->failing_dtypes) == 1 && cluster->spared_dtypes;
}

/* Whether `other` fails where a fault that is confined to one dtype is known not to. */
static inline bool dg_escapes(const dg_cluster *other, const dg_cluster *confined) {
  return dg_is_confined(confined) && (other->failing_dtypes & confined->spared_dtypes);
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
/* side_effects.c: whether calls with the part's trigger often meet the host's on their way. */
bool dg_brings_out(const dg_cluster *part, const dg_cluster *host);
/* side_effects.c: `part` must be a root. */
void dg_cluster_adopt(dg_cluster *host, dg_cluster *part);
/* side_effects.c: before the join, within each site. */
void dg_side_effects_return(const struct dg_evidence *evidence);
/* side_effects.c: after it, for a cluster that is left over. */
void dg_stray_return(dg_cluster *part, const dg_clusters *roots);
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
