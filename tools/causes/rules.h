/* A registry layer under which a run's causes are expected failures. */
#ifndef DG_TOOLS_CAUSES_RULES_H
#define DG_TOOLS_CAUSES_RULES_H

#include "reports/causes/causes.h"
#include "reports/run.h"

/* Appends the layer. `uncovered` gets the number of unexpected results that no rule can cover. */
DG_MUST_CHECK dg_status dg_causes_rules(const char *folder, const dg_run *run,
                                        const dg_causes *causes, dg_text *yaml, uint64_t *uncovered,
                                        dg_error *error);

#endif
