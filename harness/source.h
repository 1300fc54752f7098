/* A source of cases: the op table, C tests, Python suites or a trace.
 *
 * The planner lists a source's cases without torch. A worker runs a case from its id alone. */
#ifndef DG_HARNESS_SOURCE_H
#define DG_HARNESS_SOURCE_H

#include "bridge/bridge.h"
#include "decorators/disposition.h"
#include "model/observation.h"
#include "model/selection.h"
#include "opinfo/schemas.h"

/* Outlives the sources opened with it. */
typedef struct dg_environment {
  const dg_registry *registry;
  const dg_schemas *schemas;
  const char *cache; /* this torch build's folder in the cache */
  const dg_selection *selection;
  dg_strings test_libraries; /* users' shared libraries of DG_TESTs */
  dg_strings tables;         /* the paths of users' op tables, besides the profile's */
  dg_strings rerun_options;  /* in a worker, those of its dg_run */
  const char *precedents;    /* in a worker, the file of harness/ops/precedents.h */
  uint64_t *cpu_wrong;       /* if given, listing the op table stores dg_count_cpu_wrong here */
} dg_environment;

/* Whose code is running. A new worker that dies in DG_PHASE_HOST gives `error`, not `crash`. */
typedef enum dg_phase {
  DG_PHASE_DEVICE,
  DG_PHASE_HOST,
  DG_PHASE_DIAGNOSIS,
  /* DG_PHASE_DEVICE, from a source that can tell more. */
  DG_PHASE_PLACING,
  DG_PHASE_CALLING,
  DG_PHASE_READING_BACK,
  DG_PHASE_COLLECTING, /* DG_PHASE_HOST, while pytest imports a file */
  DG_PHASE_IN_PART, /* DG_PHASE_DEVICE, in a part of the case that a new worker would pass over */
} dg_phase;

/* A worker's started device. */
typedef struct dg_device {
  const dg_bridge *torch; /* NULL for an exclusive case */
  const dg_profile *profile;
  bool is_stand_in; /* it is the reference itself, so it has no kernel of a user's */
  /* Shared with the supervisor; DG_PHASE_DEVICE when each case starts. */
  volatile dg_phase *phase;
  /* Seconds added to this case's time limit, for starting ranks or a first compilation. Shared
   * with the supervisor; 0 when each case starts. */
  volatile double *extra_seconds;
  /* Tells the supervisor of a failure before DG_PHASE_DIAGNOSIS: it stands if the
   * worker dies or hangs later in the case. May be called again as more is known. */
  void (*publish)(const dg_observation *seen);
  /* Asks for the host memory that the whole case takes, in bytes. Waits, off the case's clock,
   * while other workers' cases hold it; false when it will not be free. NULL outside a run. */
  bool (*claim_memory)(double bytes);
} dg_device;

typedef struct dg_job {
  const char *id;
  const char *following; /* in a stepwise pool, the case that this worker gets next; or NULL */
  dg_rule_tolerance tolerance;
  dg_backend backend; /* no name when the case has none */
  double timeout;     /* the case's time limit in seconds */
  bool diagnose;      /* a failure is not expected, so find what triggers it */
} dg_job;

/* The case and its strings are borrowed for the call. A source that sets `backend` to "" asks for
 * one case for each backend in the profile's list. */
typedef dg_status (*dg_case_sink)(void *user, const dg_case *test, dg_error *error);

typedef struct dg_source {
  /* Quick when the selection wants nothing from this source. */
  dg_status (*open)(const dg_environment *environment, void **state, dg_error *error);
  /* Gives, in a fixed order, at least the selected cases of the selected depth. The planner
   * applies the rest of the selection. */
  dg_status (*list)(void *state, dg_case_sink sink, void *user, dg_error *error);
  /* `seen` arrives empty. */
  void (*run)(void *state, const dg_device *device, const dg_job *job, dg_observation *seen);
  void (*close)(void *state);
} dg_source;

extern const dg_source dg_op_source, dg_c_test_source, dg_python_source, dg_trace_source;

/* In the order of the plan; ends with NULL. */
enum { DG_MOST_SOURCES = 4 };
const dg_source *const *dg_sources(void);

#endif
