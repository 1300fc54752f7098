/* Every selected case and its disposition. Needs no torch and no hardware. */
#ifndef DG_HARNESS_PLAN_PLAN_H
#define DG_HARNESS_PLAN_PLAN_H

#include "harness/source.h"
#include "reports/ids.h"

/* What a case needs of its worker. They run in this order. */
typedef enum dg_placement {
  DG_ONE_DEVICE,
  DG_ALL_DEVICES,
  DG_EXCLUSIVE,
  DG_ALONE_ON_DEVICE, /* one device, with no other worker on it */
  DG_PLACEMENT_COUNT
} dg_placement;

/* Kept small: a plan may hold millions. */
typedef struct dg_planned {
  const char *id, *suite, *op;
  const dg_backend *backend; /* NULL when it has none */
  const dg_disposition *disposition;
  uint32_t cost; /* never 0 */
  /* Hashes of the form, dtype and shapes, and of those with the strides; 0 when unknown. */
  uint32_t shape, signature;
  uint8_t dtype;      /* a dg_dtype */
  uint8_t source;     /* an index into dg_sources */
  bool joined : 1;    /* of one group with the case before it */
  bool bad_index : 1; /* as in dg_case */
  uint8_t placement;  /* a dg_placement */
} dg_planned;

/* Zero-initialise to use. */
typedef struct dg_plan {
  dg_planned *cases;
  size_t count;
  dg_ids elsewhere; /* the cases of the other shards */
  uint64_t digest;  /* the sum of dg_id_hash over the cases of every shard */
  dg_strings notes; /* about parts of the selection that select nothing */
  dg_arena arena;
  dg_policy *policy;
} dg_plan;

/* Gives `sink` each selected case of every shard, once for each of its backends. With no
 * `policy`, cases that ask for a backend list are given as their source listed them. */
DG_MUST_CHECK dg_status dg_plan_walk(const dg_environment *environment, dg_policy *policy,
                                     dg_case_sink sink, void *user, dg_error *error);
/* Fails on an op, in the profile's rules or dictionary, that neither ATen nor any suite has. */
DG_MUST_CHECK dg_status dg_plan_check_profile(const dg_environment *environment,
                                              const dg_profile *profile, dg_error *error);
/* Plans the selection's shard. Fails on an op that is unknown, in the selection or the profile,
 * and on an id that two cases share. An empty plan is DG_OK. Free it whatever the status. */
DG_MUST_CHECK dg_status dg_plan_make(const dg_environment *environment, const dg_profile *profile,
                                     dg_plan *plan, dg_error *error);
/* The disposition that the plan gives a case of dg_plan_walk. */
dg_disposition dg_plan_disposition(const dg_plan *plan, const dg_case *test);
void dg_plan_free(dg_plan *plan);

#endif
