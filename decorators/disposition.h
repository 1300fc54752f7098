/* Given a case and a profile: whether it runs, what is expected of it, and its final status. */
#ifndef DG_DECORATORS_DISPOSITION_H
#define DG_DECORATORS_DISPOSITION_H

#include "model/case.h"
#include "registry/registry.h"

typedef enum dg_action { DG_RUN, DG_RUN_XFAIL, DG_DO_SKIP, DG_DO_UNSUPPORTED } dg_action;

/* Its strings live as long as the policy. */
typedef struct dg_disposition {
  dg_action action;
  const char *reason; /* NULL for a run that no rule touches */
  dg_location at;     /* the rule or dictionary entry that decided; no file when none did */
  const char *error;  /* what an expected failure's message must contain, or NULL */
  const char *link, *expires;
  bool strict;
  bool unlocked;  /* a rule with `expect: run` opened a restricted case */
  bool dangerous; /* it runs on request, though a rule says that it faults or hangs the device */
  dg_rule_tolerance tolerance;
} dg_disposition;

/* A profile's rules, indexed for one torch version. */
typedef struct dg_policy dg_policy;

/* With a NULL version, every `torch` range holds. */
dg_policy *dg_policy_new(const dg_profile *profile, const char *torch_version);
void dg_policy_free(dg_policy *policy);
/* Without this, a case that a rule calls dangerous is skipped. */
void dg_policy_allow_dangerous(dg_policy *policy);
dg_disposition dg_disposition_of(dg_policy *policy, const dg_case *test);
/* The profile's list for the case's suite, after the rules that add to it and take from it.
 * `test->id` names no backend yet; each backend's case has the id "ID/backend=NAME". */
void dg_policy_backends(dg_policy *policy, const dg_case *test, dg_arena *arena,
                        dg_backends *backends);
/* The dtypes that the dictionary claims for the case's op or module. */
dg_dtypes dg_policy_dtypes(const dg_policy *policy, const dg_case *test);
/* Fails when the case needs a capability that no registry file declares. */
DG_MUST_CHECK dg_status dg_case_check_needs(const dg_registry *registry, const dg_case *test,
                                            dg_error *error);
static inline bool dg_disposition_runs(const dg_disposition *disposition) {
  return disposition->action == DG_RUN || disposition->action == DG_RUN_XFAIL;
}

#endif
