/* Counts the planned cases and the results that each pattern of each rule selects. */
#ifndef DG_TOOLS_CHECK_USAGE_H
#define DG_TOOLS_CHECK_USAGE_H

#include "base/map.h"
#include "decorators/rule_index.h"
#include "harness/source.h"
#include "tools/check/tolerances.h"

/* One pattern of one rule, over all the profiles that have or inherit it. */
typedef struct dg_use {
  const dg_rule *rule;
  const dg_yaml *pattern; /* or NULL */
  bool judged;            /* it is the user's to fix */
  bool planned;           /* its cases would be in this torch's plan */
  bool was_run;           /* only a run lists its cases, and a whole run of its suite was read */
  bool matched;
  size_t decided, passed; /* results for which its expectation is the one in force */
} dg_use;

/* Zero-initialise to use. */
typedef struct dg_usage {
  dg_arena arena;
  DG_LIST_OF(dg_use *) uses;
  DG_LIST_OF(struct dg_profile_usage *) profiles;
  dg_map by_address;
  size_t unmatched; /* judged and planned uses that no case has matched yet */
} dg_usage;

/* Adds the profile's rules. Those not in `skipped_folder` (which may be NULL) are judged, if
 * `judged`. */
void dg_usage_add(dg_usage *usage, const dg_profile *profile, const char *torch_version,
                  bool judged, const char *skipped_folder);
/* Goes through the cases of every suite and depth, until each judged pattern has matched one. */
DG_MUST_CHECK dg_status dg_usage_walk_plan(dg_usage *usage, const dg_environment *environment,
                                           dg_error *error);
/* Goes through a run's results. Its device must have been added. */
DG_MUST_CHECK dg_status dg_usage_read_run(dg_usage *usage, const char *folder,
                                          const dg_profile *only, dg_tolerances *tolerances,
                                          dg_error *error);
void dg_usage_free(dg_usage *usage);

#endif
