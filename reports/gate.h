/* Whether a run is good enough. */
#ifndef DG_REPORTS_GATE_H
#define DG_REPORTS_GATE_H

#include "reports/baseline.h"
#include "reports/minimums.h"

/* Zeroed, it asks for no unexpected result. */
typedef struct dg_gate {
  const dg_baseline *baseline;
  dg_minimums minimums;
  bool use_profile; /* also apply the `gate` of the run's profile, where `minimums` is silent */
  bool all;         /* name every cause and case, not only the first */
} dg_gate;

/* Judges a run that dg_run_load or dg_run_finish counted, and appends what it found to `findings`.
 * DG_OK, DG_UNEXPECTED and DG_EMPTY are verdicts, and leave the error's message empty.
 * DG_BAD_INPUT for a baseline with no case in common, or a minimum of a misspelt suite. */
DG_MUST_CHECK dg_status dg_gate_judge(const dg_gate *gate, const dg_run *run, const char *folder,
                                      dg_text *findings, dg_error *error);

#endif
