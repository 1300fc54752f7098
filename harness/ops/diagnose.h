/* Finds what triggers an op case's failure, and the smallest scenario that fails in that way. */
#ifndef DG_HARNESS_OPS_DIAGNOSE_H
#define DG_HARNESS_OPS_DIAGNOSE_H

#include "harness/ops/precedents.h"

typedef struct dg_failed_case {
  const char *id, *words; /* `words` is the id's last part */
  const dg_scenario *scenario;
  const dg_strings *rerun_options;
} dg_failed_case;

/* Adds to the observation's texts and evidence, and never changes its verdict. Call it in
 * DG_PHASE_DIAGNOSIS, while `judge` still holds the failure's reference. */
void dg_diagnose(dg_judge *judge, dg_precedents *precedents, const dg_failed_case *failed,
                 dg_observation *seen);

#endif
