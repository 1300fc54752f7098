/* Turns outcomes into records, and knows which cases of the plan have one. */
#ifndef DG_HARNESS_SUPERVISE_LEDGER_H
#define DG_HARNESS_SUPERVISE_LEDGER_H

#include "harness/supervise/retrial.h"
#include "harness/supervise/supervisor.h"

/* Zero-initialise to use. */
typedef struct dg_ledger {
  const dg_supervision *supervision;
  bool *done;
  uint32_t *previous; /* the case that each one's worker ran before it */
  dg_progress progress;
  dg_retrials retrials;
  dg_text rule;
  dg_arena arena;
} dg_ledger;

/* Begins the journal, or resumes it. */
DG_MUST_CHECK dg_status dg_ledger_open(dg_ledger *ledger, const dg_supervision *supervision,
                                       dg_run *run, dg_error *error);
/* Applies the case's fate to the outcome, which is changed. Does nothing if it has a record. */
void dg_ledger_enter(dg_ledger *ledger, dg_result *result, uint32_t previous);
/* Records the cases that the profile keeps from running and, given a `reason`, all others that
 * have no record as not_run. */
DG_MUST_CHECK dg_status dg_ledger_fill(dg_ledger *ledger, const char *reason, dg_error *error);
void dg_ledger_free(dg_ledger *ledger);

#endif
