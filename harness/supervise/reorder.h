/* Runs a sample of the diagnosed failures one after another in a new worker, without the passing
 * cases between them. One that then passes depends on earlier calls, as through a cache of compiled
 * kernels, and its diagnosis may mislead. No status changes. */
#ifndef DG_HARNESS_SUPERVISE_REORDER_H
#define DG_HARNESS_SUPERVISE_REORDER_H

#include "base/map.h"
#include "harness/supervise/pool.h"
#include "model/record.h"

/* Zero-initialise to use. */
typedef struct dg_reorder {
  dg_map by_kind, by_id;         /* of the sample's records */
  DG_LIST_OF(dg_record) amended; /* those that passed, with evidence that says so */
  dg_arena arena;
} dg_reorder;

/* Keeps a copy of the first failure of each op, dtype, symptom and trigger. */
void dg_reorder_consider(dg_reorder *sample, const dg_record *record);
/* Takes at most about `seconds`. A sample that reruns can cover one by one is not run. */
DG_MUST_CHECK dg_status dg_reorder_run(dg_reorder *sample, dg_pool *pool, double seconds,
                                       dg_error *error);
void dg_reorder_free(dg_reorder *sample);

#endif
