/* The failures that were diagnosed on a slow device, so that each cause is diagnosed once. They are
 * kept in a file, which all of a run's workers share and which outlives each. */
#ifndef DG_HARNESS_OPS_PRECEDENTS_H
#define DG_HARNESS_OPS_PRECEDENTS_H

#include "harness/ops/inquiry.h"
#include "model/record.h"

/* Zero-initialise, then set `path`; with none, every failure is diagnosed. */
typedef struct dg_precedents {
  const char *path;
  dg_pace pace; /* of this worker's diagnoses */
  size_t read;  /* bytes of the file */
  double seconds;
  dg_arena arena;
  DG_LIST_OF(dg_record) list;
} dg_precedents;

/* Reads what has been added since, and tells whether the device is slow enough to go by it. */
bool dg_precedents_apply(dg_precedents *precedents);
/* One that failed alike, and whose trigger this case has; or NULL. It is of the same op, unless
 * `seen` blames the same as it did. */
const dg_record *dg_precedents_find(const dg_precedents *precedents, dg_inquiry *q,
                                    const dg_observation *seen);
/* After a diagnosis. It is kept only if the device is slow. */
void dg_precedents_add(dg_precedents *precedents, const dg_inquiry *q, const char *id,
                       const dg_observation *seen);
void dg_precedents_free(dg_precedents *precedents);

#endif
