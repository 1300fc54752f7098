/* A case that Python is running. Python drives torch and calls these, by ctypes, for each verdict.
 * python/devgauge/_suite/job.py is the other side. */
#ifndef DG_HARNESS_PYTHON_JOB_H
#define DG_HARNESS_PYTHON_JOB_H

#include "harness/compare/compare.h"
#include "harness/python/compiled_ops.h"

typedef struct dg_python_job {
  const dg_device *device;
  const dg_job *job;
  dg_outcome *outcome;
  dg_compiled_ops *ops;
  dg_fallback_report fallback; /* the first that saw a fallback */
  dg_text mismatch;
  dg_rule_tolerance measured;
  bool concluded;
} dg_python_job;

/* Has to end by calling dg_python_conclude. `backend` and `options` may be NULL. */
typedef void (*dg_python_runner)(dg_python_job *job, const char *id, uint64_t seed,
                                 const char *backend, const char *options, double timeout);
DG_API void dg_python_register(dg_python_runner runner);

/* Each array is dense, of one shape. `got` and `narrow` have the dtype named; the others have
 * `wide_dtype` and float64. With no `wide`, the values have to equal `narrow` exactly. */
DG_API dg_agreement dg_python_compare(dg_python_job *job, const char *dtype, int rank,
                                      const int64_t *sizes, void *got, void *narrow, void *wide,
                                      const char *wide_dtype, void *sensitivity, double epsilon,
                                      double length);
/* Runs a case of the op table, as dg_compiled_ops_judge does, and gives its status. */
DG_API const char *dg_python_judge_op(dg_python_job *job, const char *id, const char *substitute);
/* After either of those has found fault: a line that says how, then lines of detail. */
DG_API const char *dg_python_mismatch(const dg_python_job *job);

/* `status` is one of results.jsonl, or NULL when `reason` is the text of the device's exception. */
DG_API void dg_python_conclude(dg_python_job *job, const char *status, const char *reason,
                               const char *detail, uint32_t checks);
DG_API void dg_python_observe(dg_python_job *job, bool observing);
DG_API void dg_python_on_host(dg_python_job *job, bool on_host);
DG_API void dg_python_extend(dg_python_job *job, double seconds);
/* The epsilon of the precision in which the device really computes a dtype, or its products. */
DG_API double dg_python_epsilon(const dg_python_job *job, const char *dtype, bool products);

#endif
