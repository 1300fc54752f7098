/* What the name of a suite says of its cases. A user's own suite has the zero of each trait. */
#ifndef DG_MODEL_SUITE_H
#define DG_MODEL_SUITE_H

#include "model/id.h"

#define DG_UPSTREAM_SUITE "upstream"
#define DG_LIVE_SUITE "live"

/* Only `devgauge run` can be given a case by its id, or finish a run from its folder alone. */
typedef enum dg_runner { DG_BY_RUN, DG_BY_PYTEST, DG_BY_COMPARE } dg_runner;

typedef struct dg_suite {
  const char *name;
  dg_runner runner;
  /* Its cases put their ops in the score by op. Elsewhere `op` is mostly a test's name; where it is
   * a listed op's, as in dynamo, the case counts for that op too. */
  bool of_ops;
  bool of_calls;  /* its cases are a program's calls */
  bool needs_run; /* only a run can list them */
} dg_suite;

dg_suite dg_suite_of(const dg_id *id);
dg_suite dg_suite_named(const char *name);
/* Of a run that has these suites. */
dg_runner dg_runner_of(const dg_strings *suites);

#endif
