/* Sets of case ids, held as 64-bit hashes so that millions take little memory. */
#ifndef DG_REPORTS_IDS_H
#define DG_REPORTS_IDS_H

#include "base/error.h"
#include "base/text.h"
#include "model/id.h"

/* The cases that a run's selection matches but that it left to others: those of the other shards,
 * and those that pytest deselected. With it, the gate tells them from cases that are gone. */
#define DG_OTHER_CASES_FILE "other-cases.bin"

/* Zero-initialise to use. Each id carries a value from 0 to 255. */
typedef struct dg_ids {
  uint64_t *hashes; /* 0 marks a free slot */
  uint8_t *values;
  size_t count, capacity;
} dg_ids;

/* Returns the value that `value` replaces, or -1. */
int dg_ids_put(dg_ids *ids, uint64_t hash, int value);
/* -1 when absent. */
int dg_ids_get(const dg_ids *ids, uint64_t hash);
void dg_ids_free(dg_ids *ids);

/* Writes the folder's DG_OTHER_CASES_FILE. An empty set removes it, unless the run is `sharded`. */
DG_MUST_CHECK dg_status dg_other_cases_write(const char *folder, const dg_ids *ids, bool sharded,
                                             dg_error *error);
/* False when the folder has no such file. */
bool dg_other_cases_count(const char *folder, uint64_t *count);
/* Adds the file's cases to `ids`. A folder that has no such file is not an error. */
DG_MUST_CHECK dg_status dg_other_cases_read(const char *folder, dg_ids *ids, bool *found,
                                            dg_error *error);

#endif
