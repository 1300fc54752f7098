/* What a run of the op table's plainest cases shows about each op. */
#ifndef DG_TOOLS_PROBE_EVIDENCE_H
#define DG_TOOLS_PROBE_EVIDENCE_H

#include "base/map.h"
#include "decorators/disposition.h"
#include "tools/probe/trial.h"

/* The dtypes in which some case showed each thing. */
typedef struct dg_seen {
  dg_dtypes refused;             /* the device said that it has no kernel */
  dg_dtypes taken;               /* anything else: right, wrong, raised or crashed */
  dg_dtypes right;               /* on the device or not */
  dg_dtypes computed, fell_back; /* gave an answer; gave it from the CPU */
} dg_seen;

typedef struct dg_op_evidence {
  const char *name;
  dg_seen forward, backward;
} dg_op_evidence;

/* Set `arena` and zero the rest. */
typedef struct dg_evidence {
  dg_arena *arena;
  bool by_overload;                 /* and not by base name */
  DG_LIST_OF(dg_op_evidence *) ops; /* sorted */
  dg_map by_name;
  uint64_t cases, failures, fallbacks;
  dg_strings failing_ops;
} dg_evidence;

/* A wrong answer in any form of an op keeps its dtype out of this. */
static inline dg_dtypes dg_unsupported(const dg_seen *seen) { return seen->refused & ~seen->taken; }

/* The profile's `default` list: that of an op with no entry of its own. */
static inline dg_dtypes dg_default_dtypes(const dg_policy *policy) {
  return dg_policy_dtypes(policy, &(dg_case){.id = "", .suite = "core", .op = ""});
}

bool dg_record_raised(const dg_record *record);

/* `narrowing` holds any --op and --dtype words. */
DG_MUST_CHECK dg_status dg_evidence_gather(dg_evidence *evidence, dg_trial *trial,
                                           const dg_claims *claims, const dg_strings *narrowing,
                                           dg_error *error);
void dg_evidence_free(dg_evidence *evidence);

#endif
