/* Runs that can be compared over time: those of one device, selection and shard. */
#ifndef DG_REPORTS_SERIES_H
#define DG_REPORTS_SERIES_H

#include "reports/report.h"

typedef struct dg_series {
  const char *name;      /* the device's, with the selection where that alone would not be unique */
  const char *selection; /* from dg_series_selection */
  const char *title;     /* the selection, in a few words */
  dg_stored_runs runs;   /* by start time; in the order given where that is the same */
} dg_series;
typedef DG_LIST_OF(dg_series) dg_series_list;

/* As options, with the shard and the level's version. Scores compare only where it is the same. */
const char *dg_series_selection(const dg_run *run, dg_arena *arena);
/* Those of one selection are adjacent. Whole levels come first, the latest version and then the
 * highest first; otherwise the order is that in which each first appears. Borrows the runs. */
dg_series_list dg_series_of(const dg_stored_runs *runs, dg_arena *arena);
/* The series from `first` on that share its selection. */
dg_series_list dg_series_peers(const dg_series_list *list, size_t first);
const dg_stored_run *dg_series_latest(const dg_series *series);
/* The last complete run before the latest, or NULL. */
const dg_stored_run *dg_series_previous(const dg_series *series);

#endif
