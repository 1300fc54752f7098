/* The pytest plugin's way into the library: requests and replies are JSON objects, so that no
 * struct is mirrored in Python. Not part of the public API. */
#ifndef DG_HARNESS_UPSTREAM_SESSION_H
#define DG_HARNESS_UPSTREAM_SESSION_H

#include "bridge/bridge.h"
#include "decorators/disposition.h"
#include "harness/supervise/journal.h"
#include "reports/baseline.h"

#define DG_UPSTREAM_SUITE "upstream"

typedef struct dg_upstream {
  dg_arena arena;
  dg_arena scratch; /* lasts for one request */
  dg_error error;
  char *reply;

  dg_registry *registry;
  const dg_profile *profile;
  dg_policy *policy;

  /* Only in the process that writes the results. */
  const char *folder;
  dg_journal *journal;
  dg_run run;
  dg_baseline baseline;
  bool has_baseline;
} dg_upstream;

DG_API dg_upstream *dg_upstream_new(void);
DG_API void dg_upstream_free(dg_upstream *self);
/* `reply` is a JSON object, or the error's message, and is valid until the next call. The first
 * request is "open". */
DG_API dg_status dg_upstream_call(dg_upstream *self, const char *verb, const char *request,
                                  const char **reply);

typedef dg_status dg_upstream_verb(dg_upstream *self, const json_t *request, json_t *reply);

/* cases.c */
dg_upstream_verb dg_upstream_decide, dg_upstream_dtypes, dg_upstream_claims, dg_upstream_backends;
/* The case's strings are borrowed from `json`. */
DG_MUST_CHECK dg_status dg_upstream_disposition(dg_upstream *self, const json_t *json,
                                                dg_case *test, dg_disposition *disposition);
/* outcome.c */
dg_upstream_verb dg_upstream_conclude, dg_upstream_lacks_kernel;
/* fallback_observer.c; only after dg_worker_start */
dg_upstream_verb dg_upstream_observe_begin, dg_upstream_observe_end;
/* recording.c */
dg_upstream_verb dg_upstream_lock, dg_upstream_begin, dg_upstream_add, dg_upstream_finish;

/* NULL when the key is absent or null. */
const char *dg_upstream_string(const json_t *object, const char *key);
/* Copied into `arena`. */
dg_strings dg_upstream_strings(const json_t *object, const char *key, dg_arena *arena);

#endif
