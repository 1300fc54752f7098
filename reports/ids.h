/* The set of case ids that a run folder keeps beside its results. */
#ifndef DG_REPORTS_IDS_H
#define DG_REPORTS_IDS_H

#include "base/error.h"
#include "base/text.h"
#include "model/id_set.h"

/* The cases that a run's selection matches but that it left to others: those of the other shards,
 * and those that pytest deselected. With it, the gate tells them from cases that are gone. */
#define DG_OTHER_CASES_FILE "other-cases.bin"

/* Writes the folder's DG_OTHER_CASES_FILE. An empty set removes it, unless the run is `sharded`. */
DG_MUST_CHECK dg_status dg_other_cases_write(const char *folder, const dg_ids *ids, bool sharded,
                                             dg_error *error);
/* False when the folder has no such file. */
bool dg_other_cases_count(const char *folder, uint64_t *count);
/* Adds the file's cases to `ids`. A folder that has no such file is not an error. */
DG_MUST_CHECK dg_status dg_other_cases_read(const char *folder, dg_ids *ids, bool *found,
                                            dg_error *error);

#endif
