/* One cause as Markdown, for a backend's issue tracker. */
#ifndef DG_TOOLS_CAUSES_BUG_REPORT_H
#define DG_TOOLS_CAUSES_BUG_REPORT_H

#include "reports/causes/causes.h"
#include "reports/run.h"

/* It holds the repro script where this machine's Python can write it, and its command always. */
void dg_bug_report(const dg_run *run, const dg_root_cause *cause, dg_text *page);

#endif
