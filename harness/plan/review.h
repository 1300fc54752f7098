/* Reviews a profile, and the users' C tests, against the suites and ops that exist. */
#ifndef DG_HARNESS_PLAN_REVIEW_H
#define DG_HARNESS_PLAN_REVIEW_H

#include "harness/source.h"
#include "registry/review.h"

/* A review that knows only the shipped suites, and so needs no torch. */
dg_review dg_review_of_shipped_suites(dg_arena *arena);
/* Teaches it ATen's ops and the users' suites, and appends the warnings of their tests. */
DG_MUST_CHECK dg_status dg_review_environment(dg_review *review, const dg_environment *environment,
                                              dg_error *error);

#endif
