/* How failures become causes: split.c parts those of one op into small clusters, join.c makes
 * groups of those that clues.c leaves in no doubt, and groups.c makes causes of the groups. */
#ifndef DG_REPORTS_CAUSES_CLUSTERS_H
#define DG_REPORTS_CAUSES_CLUSTERS_H

#include "base/map.h"
#include "opinfo/corpus.h"
#include "reports/causes/causes.h"
#include "reports/causes/failure.h"

/* No cluster is compared with more than DG_MOST_HOSTS others, so the work stays linear. */
enum { DG_MOST_CANDIDATES = 64, DG_MOST_HOSTS = 4 * DG_MOST_CANDIDATES };
enum { DG_FEW = 4, DG_ANY_SORT = 0xffff };

/* The sorts of a cluster that depends on earlier calls: what its cache's key lacks. */
enum { DG_STALE_STRIDES = 1, DG_STALE_OPTION = 2, DG_STALE_DTYPE = 4 };

#define DG_DOUBLES (DG_DTYPE_BIT(DG_FLOAT64) | DG_DTYPE_BIT(DG_COMPLEX128))

typedef DG_LIST_OF(dg_failure *) dg_failures;
typedef DG_LIST_OF(struct dg_cluster *) dg_clusters;

typedef struct dg_pass {
  dg_traits traits;
  uint64_t options, twin;
  int64_t size;
  dg_dtype dtype;
  bool later; /* only in a new worker */
} dg_pass;

/* An op, a test or a foundation, and all that is known of it. */
typedef struct dg_site {
  const char *name;
  bool is_op; /* of the op table, as far as its ids show */
  DG_LIST_OF(dg_pass) passes;
  dg_dtypes passing[DG_TRIGGER_COUNT]; /* in which some call passes that has just that trigger */
  bool has_history;                    /* some of its failures pass after other calls */
  dg_dtypes in_float32;                /* those in which some result has just that precision */
  const struct dg_site *forward;       /* of a backward op */
  int64_t longest_pass;
  dg_failures failures; /* that it is blamed for */
  dg_clusters clusters; /* of those */
} dg_site;

/* The clusters that have one mark, such as a trigger, a message or a pattern of wrong values. */
typedef struct dg_kin {
  size_t sites;            /* but for those of explained clusters */
  dg_dtypes spared_dtypes; /* by any of them */
  const dg_site *last;
  dg_clusters leads; /* that speak for it, by rank */
} dg_kin;

/* Failures of one site that look alike. */
typedef struct dg_cluster {
  dg_site *site;
  dg_blame foundation;
  dg_effect effect;
  const char *key;
  dg_trigger trigger;
  unsigned variety, sorts; /* see sorts.c */
  unsigned ignored;        /* as in each of its failures */
  bool indirect; /* seen through other ops, whose ids say little of the call that went wrong */
  dg_failures failures;
  const struct dg_cluster *origin; /* the same for those that strays.c has parted */
  bool stray;                      /* it may be of another fault than the rest of those */
  bool explained;                  /* by simpler failures of its origin, but for its diagnoses */
  uint64_t rivals;                 /* other triggers in its ids on which its op fails */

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
  bool in_float32;                    /* all are in double precision, and some have single */
  bool rare;                          /* most spoil a value here and there */
  bool unwritten;                     /* many leave their destination as it was */
  bool scattered;  /* most have so few wrong values that a smaller call may pass by chance */
  bool unsteady;   /* some pass after other calls */
  bool stands;     /* none does, though others of its op do */
  bool cleared;    /* as in each of its failures */
  bool over_other; /* as in most of its failures */
  bool unaligned;  /* likewise */
  bool single;     /* each has just one value, and so no pattern */
  bool complete;   /* hardly a call passes that has its trigger */
  bool downstream; /* the kernel is given what another has computed from the case's values */
  bool compared;   /* most have values that were compared */
  double error;    /* the largest */
  double share;    /* of the values that are wrong, on average */
  double worst;    /* of a typical failure */
  int64_t least_size, least_operand, threshold; /* by the ids, the operands and most diagnoses */

  /* What passes beside its trigger, and never fails. */
  dg_traits spares;
  dg_dtypes spared_dtypes;
  dg_traits failing_layouts, spared_layouts; /* of its whole op, where its trigger is strides */
  size_t passes_with, passes_without;        /* its trigger, in the dtypes in which it fails */

  dg_kin *kin, *close_kin; /* the second also agree in their sorts, and in a sole dtype */
  double standing;         /* which decides the rank */
  size_t rank;
  struct dg_group *group;
  struct dg_cluster *parent; /* the first cluster of its cause; NULL in that one, the root */
  double odds;               /* of a root: that it accounts for the cluster whose turn it is */
  dg_clusters tree;          /* of a root, at the end: itself and all below it */
} dg_cluster;

struct dg_evidence {
  dg_map by_name;
  DG_LIST_OF(dg_site *) sites;
  dg_failures failures;
  dg_failures absences;             /* each missing kernel and fallback, whether added or noted */
  size_t support[DG_TRIGGER_COUNT]; /* the failures that need this trigger and no other */
  size_t ops;                       /* that were tested */
  dg_clusters ranked, leads;        /* all; and one of each close kin */
};

/* Counts a failure for its trigger, if it needs just one. That of an unsteady one is chance. */
static inline void dg_count_sole_trigger(const dg_failure *failure,
                                         size_t counts[DG_TRIGGER_COUNT]) {
  const uint64_t among = dg_triggers_among(failure->needed.traits);
  if (!(among & (among - 1)) && !failure->unsteady) counts[__builtin_ctzll(among)]++;
}

static inline bool dg_has_single_precision(const dg_extent *extent) {
  return extent->precision == DG_FLOAT32 || extent->precision == DG_COMPLEX64;
}

static inline dg_cluster *dg_cluster_root(dg_cluster *cluster) {
  return cluster->parent ? cluster->parent : cluster;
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

/* Whether its exceptions are seen through another op, whose ids say little of the call. */
static inline bool dg_raises_inside(const dg_cluster *cluster) {
  return cluster->effect == DG_GIVES_EXCEPTION && cluster->failures.items[0]->home != cluster->site;
}

/* An inner op may be called in another dtype than the case's. */
static inline dg_dtypes dg_dtypes_met(const dg_failure *failure, bool indirect) {
  const dg_dtypes own = DG_DTYPE_BIT(failure->record.dtype), met = failure->met.others;
  return indirect && met && !(met & own) ? met : own;
}

/* Points are logarithms of odds. */
enum { DG_POINTS_PER_NAT = 4, DG_MOST_CLUES = 192 };

typedef enum dg_certainty { DG_NEVER = -1, DG_PERHAPS, DG_ALWAYS } dg_certainty;

typedef struct dg_clues {
  dg_certainty certainty; /* only DG_PERHAPS has clues */
  bool same_op, muted;
  int points, count;
  bool held[DG_MOST_CLUES];
} dg_clues;

/* tally.c: before any site is split. */
void dg_site_sum_up_passes(dg_site *site);
/* tally.c: the dtypes in which the very same call passes. */
dg_dtypes dg_passing_twins(const dg_failure *failure);
/* split.c: fills the site's clusters, with the next two. */
void dg_site_split(dg_site *site, const struct dg_evidence *evidence, dg_arena *arena);
void dg_part_strays(dg_site *site, dg_arena *arena);
void dg_site_tally(dg_site *site);
/* sorts.c: what parts the failures of one op that have the same trigger. */
unsigned dg_variety_of(const dg_failure *failure, dg_trigger trigger);
/* sorts.c: once all the clusters of its site are summed up. */
void dg_find_sorts(dg_cluster *cluster);
/* sorts.c: of a cluster whose trigger is strides, those of which its fault needs any one. */
dg_traits dg_layouts_at_fault(const dg_cluster *cluster);
/* needs.c: what its calls have, and what they often meet on their way. */
dg_traits dg_may_meet(const dg_cluster *part);
/* needs.c: whether the host's fault would show in the part's calls, if they had `traits`. */
bool dg_has_needs(const dg_cluster *part, dg_traits traits, const dg_cluster *host);
/* kin.c: as an op and its backward op are. */
bool dg_are_written_together(const dg_site *a, const dg_site *b);
/* kin.c */
void dg_find_kin(const struct dg_evidence *evidence, dg_arena *arena);
/* clues.c: `ops` were tested in the run. */
dg_clues dg_clues_for(const dg_cluster *part, const dg_cluster *host, size_t ops);
/* join.c: gives clusters their parents. */
void dg_clusters_join(struct dg_evidence *evidence, dg_arena *arena);
/* join.c: those of higher rank that the part is weighed against. Returns their count. */
size_t dg_hosts_for(const struct dg_evidence *evidence, const dg_cluster *part,
                    dg_cluster *hosts[DG_MOST_HOSTS]);
/* describe.c: all but the `ids`, `ops` and `models` of the cause, which must be filled already. */
void dg_cause_describe(const dg_cluster *root, dg_root_cause *cause, dg_arena *arena);
/* usage.c: the shipped models that would meet the failure. */
dg_corpus_models dg_models_meeting(const dg_failure *failure);
/* usage.c: sorts ops by how many models use them, and drops repeats. */
void dg_ops_sort(dg_strings *ops);
/* usage.c: fills `causes->wanted`. */
void dg_causes_want(dg_causes *causes);

#endif
