/* dg_plan_walk, for a sink that also needs to know where its case came from. */
#ifndef DG_HARNESS_PLAN_WALK_H
#define DG_HARNESS_PLAN_WALK_H

#include "harness/plan/plan.h"

typedef struct dg_walk {
  const dg_environment *environment;
  dg_policy *policy;
  dg_case_sink sink;
  void *user;

  uint8_t source;      /* of the case being given */
  const char *options; /* of its backend, or NULL */
  dg_arena scratch;
} dg_walk;

DG_MUST_CHECK dg_status dg_walk_source(dg_walk *walk, const dg_source *source, dg_error *error);
DG_MUST_CHECK dg_status dg_walk_sources(dg_walk *walk, dg_error *error);

#endif
