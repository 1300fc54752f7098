/* A counted run's figures, for a terminal. */
#ifndef DG_REPORTS_SUMMARY_H
#define DG_REPORTS_SUMMARY_H

#include "reports/run.h"

/* Appends lines: the level and the counts, the scores by case, op and model, and the caveats. */
void dg_run_summarise(const dg_run *run, dg_text *text);

#endif
