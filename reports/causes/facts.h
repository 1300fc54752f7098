/* What the failures of one cause have in common, and the plainest of them. */
#ifndef DG_REPORTS_CAUSES_FACTS_H
#define DG_REPORTS_CAUSES_FACTS_H

#include "reports/causes/clusters.h"

typedef struct dg_cause_facts {
  const dg_cluster *root;
  const dg_failure *example;
  dg_traits always, ever; /* among the traits that its direct failures need */
  dg_dtypes failing, spared, narrow;
  size_t cases, gradients, diagnosed, flaky, unsteady, patterns[DG_PATTERN_COUNT],
      symptoms[DG_SYMPTOM_COUNT];
  size_t of_dtype[DG_DTYPE_COUNT], passes_with, passes_without;
  uint64_t options;    /* that all of them need */
  const char *subject; /* what is wrong in most of them, as in "running_var"; or "" */
  size_t ignoring[DG_IGNORED_COUNT];
  const char *option; /* the evidence of those that ignore one, if it is always the same; or "" */
  int64_t threshold, greatest_threshold;
  dg_strings forms;    /* of the op at fault, as ids name them */
  double error;        /* the largest */
  dg_strings through;  /* the other ops in whose cases it shows */
  dg_strings culprits; /* that those cases name */
  dg_strings resolvers;
  size_t cases_through;
} dg_cause_facts;

dg_cause_facts dg_cause_facts_of(const dg_cluster *root, dg_arena *arena);

#endif
