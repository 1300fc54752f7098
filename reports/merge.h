/* Joins the shards of one run. */
#ifndef DG_REPORTS_MERGE_H
#define DG_REPORTS_MERGE_H

#include "reports/ids.h"
#include "reports/report.h"

/* Zero-initialise to use. */
typedef struct dg_merge {
  dg_run run;        /* borrows from the shards */
  dg_ids others;     /* cases that no shard holds */
  dg_text warnings;  /* lines on signs that the shards are not of one run */
  dg_text shortfall; /* why the run is incomplete; empty when it is not */
} dg_merge;

/* Sorts the shards, and describes the run that their records make. DG_BAD_INPUT unless they belong
 * together. Call dg_merge_free whatever the status. */
DG_MUST_CHECK dg_status dg_merge_describe(dg_stored_runs *shards, dg_merge *merge, dg_error *error);
void dg_merge_free(dg_merge *merge);

#endif
