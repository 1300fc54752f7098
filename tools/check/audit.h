/* Finds what is wrong with a registry that loads: rules that match nothing, have expired or are no
 * longer needed, and names that CTest would confuse. */
#ifndef DG_TOOLS_CHECK_AUDIT_H
#define DG_TOOLS_CHECK_AUDIT_H

#include "harness/source.h"

typedef enum dg_severity {
  DG_WARNING,
  DG_OUTDATED, /* a rule that was right once */
  DG_MISTAKE,
  DG_SEVERITY_COUNT,
} dg_severity;

typedef struct dg_finding {
  dg_severity severity;
  dg_location at;
  const char *message;
} dg_finding;

/* Zero-initialise to use. */
typedef struct dg_audit {
  dg_arena arena;
  DG_LIST_OF(dg_finding) findings;
  dg_strings suggestions; /* lines of YAML for a profile's `rules` */
  size_t profiles, rules;
  size_t unchecked; /* patterns for cases that only a run lists, when no run holds their suite */
} dg_audit;

typedef struct dg_audit_request {
  const dg_environment *environment; /* its selection is not used */
  const dg_profile *profile;         /* NULL for all */
  dg_strings runs;                   /* output folders */
} dg_audit_request;

/* When the registry has layers, only what they say is judged: the rest is not the user's to fix. */
DG_MUST_CHECK dg_status dg_audit_registry(const dg_audit_request *request, dg_audit *audit,
                                          dg_error *error);
void dg_audit_free(dg_audit *audit);

#endif
