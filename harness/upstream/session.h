/* The pytest plugin's way into the library: requests and replies are JSON objects, so that no
 * struct is mirrored in Python. Not part of the public API. */
#ifndef DG_HARNESS_UPSTREAM_SESSION_H
#define DG_HARNESS_UPSTREAM_SESSION_H

#include "bridge/bridge.h"
#include "decorators/disposition.h"
#include "harness/supervise/journal.h"
#include "harness/supervise/pool.h"
#include "model/suite.h"
#include "reports/baseline.h"

/* Takes a JSON object: a job in a worker, and otherwise news of a test. It may make requests. */
typedef bool (*dg_upstream_listener)(const char *json);

/* The job that a worker has in hand. */
typedef struct dg_upstream_serving {
  const dg_device *device;
  const dg_job *job;
  dg_observation *seen;
  bool has_reported;
} dg_upstream_serving;

typedef struct dg_upstream {
  dg_arena arena;
  dg_arena scratch; /* lasts for one request */
  dg_error error;
  char *reply;

  dg_registry *registry;
  const dg_profile *profile;
  dg_policy *policy;
  dg_upstream_listener listener;
  dg_upstream_serving serving;

  /* Only in the process that writes the results. */
  const char *folder, *collection_folder;
  dg_journal *journal;
  dg_run run;
  dg_baseline baseline;
  bool has_baseline, resumes, was_supervised;
  bool is_refused; /* by the supervisor, which has then left the folder unfinished */
  double began;
  dg_plan plan;       /* its cases last for the request "supervise" */
  const char **nodes; /* pytest's argument for each of them */
  dg_pool *pool;      /* NULL unless it is open */
} dg_upstream;

DG_API dg_upstream *dg_upstream_new(void);
DG_API void dg_upstream_free(dg_upstream *self);
/* `reply` is a JSON object, or the error's message, and is valid until the next call. The first
 * request is "open". */
DG_API dg_status dg_upstream_call(dg_upstream *self, const char *verb, const char *request,
                                  const char **reply);
DG_API void dg_upstream_listen(dg_upstream *self, dg_upstream_listener listener);

/* Takes the reference to `message`, and gives the listener's answer. */
bool dg_upstream_tell(dg_upstream *self, json_t *message);

typedef dg_status dg_upstream_verb(dg_upstream *self, const json_t *request, json_t *reply);

/* cases.c */
dg_upstream_verb dg_upstream_decide, dg_upstream_dtypes, dg_upstream_claims, dg_upstream_backends;
/* The case's strings are borrowed from `json`. */
DG_MUST_CHECK dg_status dg_upstream_disposition(dg_upstream *self, const json_t *json,
                                                dg_case *test, dg_disposition *disposition);
/* outcome.c */
dg_upstream_verb dg_upstream_lacks_kernel;
dg_observation dg_upstream_observation(const json_t *json, const dg_disposition *disposition);
/* Adds to `verdict` what pytest needs to show the record. */
void dg_upstream_verdict(const dg_upstream *self, const dg_record *record, json_t *verdict);
/* The record of a case of the plan, in `arena`, and its verdict. */
dg_record dg_upstream_conclude(dg_upstream *self, dg_result *result, dg_arena *arena,
                               json_t *verdict);
/* source.c; the last three only from the listener, while it runs a job */
dg_upstream_verb dg_upstream_become_source, dg_upstream_collecting, dg_upstream_started,
    dg_upstream_finished;
/* supervision.c */
dg_upstream_verb dg_upstream_open_pool, dg_upstream_collect, dg_upstream_supervise;
void dg_upstream_close_pool(dg_upstream *self);
/* fallback_observer.c; only after dg_worker_start */
dg_upstream_verb dg_upstream_observe_begin, dg_upstream_observe_end;
/* recording.c */
dg_upstream_verb dg_upstream_lock, dg_upstream_begin, dg_upstream_finish;

/* NULL when the key is absent or null. */
const char *dg_upstream_string(const json_t *object, const char *key);
/* False when the key is absent. */
bool dg_upstream_flag(const json_t *object, const char *key);
/* Copied into `arena`. */
dg_strings dg_upstream_strings(const json_t *object, const char *key, dg_arena *arena);

#endif
