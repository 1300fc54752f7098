/* What `probe` finds out about a device, and the two things that it makes of that. */
#ifndef DG_TOOLS_PROBE_FINDINGS_H
#define DG_TOOLS_PROBE_FINDINGS_H

#include "tools/probe/evidence.h"

/* Zero-initialise to use. */
typedef struct dg_findings {
  dg_arena *arena;
  const dg_registry *registry;
  json_t *discovery; /* the answer of that name in python/devgauge/_examine.py */
  dg_claims claims;
  dg_strings lacking; /* the capabilities that it was shown not to have */
  dg_strings dynamo_backends, distributed_backends;
  dg_evidence evidence;
} dg_findings;

/* Sets the device type in the trial's start keys, if they have none. `narrowing` is as for
 * dg_evidence_gather. Free the findings whatever the status. */
DG_MUST_CHECK dg_status dg_probe(dg_trial *trial, const dg_registry *registry,
                                 const dg_strings *narrowing, dg_findings *findings,
                                 dg_error *error);
void dg_findings_free(dg_findings *findings);
/* One of the lists of names in `discovery`. */
dg_strings dg_discovered(const dg_findings *findings, const char *key);
/* A short list of dtypes, such as "all, -complex". */
const char *dg_findings_spell(const dg_findings *findings, dg_dtypes dtypes);

/* Adds a registry file with one profile. */
void dg_draft_profile(const dg_findings *findings, const char *name, json_t *start, dg_text *yaml);
/* Adds a line for each way in which the device differs from the profile, and counts them. */
size_t dg_describe_drift(const dg_findings *findings, const dg_profile *profile, dg_text *text);

#endif
