/* Whether a test that a run lacks can be taken not to exist. */
#ifndef DG_TOOLS_CHECK_WHOLE_RUN_H
#define DG_TOOLS_CHECK_WHOLE_RUN_H

#include "reports/run.h"

/* True for a complete run of whole suites or whole test files: no shard, `--op` or `pytest -k`. */
DG_MUST_CHECK dg_status dg_run_is_whole(const dg_run *run, const char *folder, bool *whole,
                                        dg_error *error);

#endif
