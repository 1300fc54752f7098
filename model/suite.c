#include "model/suite.h"

#include <string.h>

static const dg_suite SUITES[] = {
    {"core", DG_BY_RUN, .of_ops = true},
    {"models", DG_BY_RUN, .of_ops = true, .of_calls = true},
    {"trace", DG_BY_RUN, .of_ops = true, .of_calls = true, .needs_run = true},
    {DG_UPSTREAM_SUITE, DG_BY_PYTEST, .needs_run = true},
    {DG_LIVE_SUITE, DG_BY_COMPARE, .of_ops = true, .of_calls = true, .needs_run = true},
};

static dg_suite find(dg_span name) {
  for (size_t i = 0; i < DG_COUNT(SUITES); i++) {
    if (dg_span_is(name, SUITES[i].name)) return SUITES[i];
  }
  return (dg_suite){0};
}

dg_suite dg_suite_of(const dg_id *id) { return find(id->suite); }

dg_suite dg_suite_named(const char *name) { return find((dg_span){name, name ? strlen(name) : 0}); }

dg_runner dg_runner_of(const dg_strings *suites) {
  return suites->count ? dg_suite_named(suites->items[0]).runner : DG_BY_RUN;
}
