/* Runs failures again in new workers, in other orders and without the passing cases between them.
 * One that then passes depends on earlier calls, as through a cache of compiled kernels, and its
 * diagnosis may mislead. No status changes. */
#ifndef DG_HARNESS_SUPERVISE_REORDER_H
#define DG_HARNESS_SUPERVISE_REORDER_H

#include "base/map.h"
#include "harness/supervise/pool.h"
#include "model/record.h"

/* Zero-initialise to use. */
typedef struct dg_reorder {
  dg_map by_id, by_kind, by_op;
  uint64_t order;                /* the number of the one being tried; the sample's is 0 */
  DG_LIST_OF(dg_record) amended; /* with how they did; of a case's records, the later holds */
  dg_arena arena;
} dg_reorder;

/* Keeps a copy of a wrong result of the core suite. */
void dg_reorder_consider(dg_reorder *reorder, const dg_record *record);
/* Tries a sample in a few orders, for at most about `seconds`. Failures that are few enough for
 * reruns to cover one by one are not run. */
DG_MUST_CHECK dg_status dg_reorder_sample(dg_reorder *reorder, dg_pool *pool, double seconds,
                                          dg_error *error);
/* Then tries all the failures of the ops in which one has passed. */
DG_MUST_CHECK dg_status dg_reorder_follow_up(dg_reorder *reorder, dg_pool *pool, double seconds,
                                             dg_error *error);
void dg_reorder_free(dg_reorder *reorder);

#endif
