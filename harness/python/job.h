/* A case that Python is running. Python drives torch and calls these, by ctypes, to report what it
 * sees. python/devgauge/_suite/job.py is the other side. */
#ifndef DG_HARNESS_PYTHON_JOB_H
#define DG_HARNESS_PYTHON_JOB_H

#include "harness/compare/compare.h"
#include "harness/python/compiled_ops.h"

typedef struct dg_python_job {
  const dg_device *device;
  const dg_job *job;
  dg_observation *seen;
  dg_compiled_ops *ops;
  dg_observation op_case; /* the last that dg_python_judge_op ran */
  dg_text mismatch, answer;
  unsigned needed;   /* by the last comparison */
  bool may_overflow; /* as in dg_expectation */
  bool concluded;
  const dg_strings *diverted; /* NULL, but in a trial of harness/ops/inner_ops.h */
  bool divertible;            /* the case has run a part that such a trial can divert */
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
                                      double full_epsilon, double length);
/* For a result whose dtype, or else whose shape, is wrong. */
DG_API void dg_python_differs_in_kind(dg_python_job *job, bool in_dtype);
/* Whether the last values that agreed would also with no rule, and at `full_epsilon`. */
DG_API bool dg_python_agreed_unaided(const dg_python_job *job);
/* Counts a check. `compared` says that it is the last comparison. */
DG_API void dg_python_count(dg_python_job *job, bool compared);
/* After values that differ: a line that says how, then lines of detail. */
DG_API const char *dg_python_mismatch(const dg_python_job *job);
/* Runs a case of the op table, as dg_compiled_ops_judge does. Gives 0 when the job can go on, 2
 * when the device raised, and otherwise 1. */
DG_API int dg_python_judge_op(dg_python_job *job, const char *id, const char *substitute);
/* As dg_compiled_ops_variations gives them. */
DG_API const char *dg_python_variations(dg_python_job *job);

/* `fact` is the name of a dg_fact, or one of these:
 *   "" when the case ran to its end;
 *   "exception" or "not_implemented_error", when `reason` is the text of what the device raised;
 *   "op_case" for what dg_python_judge_op saw, when `reason` goes before its words. */
DG_API void dg_python_conclude(dg_python_job *job, const char *fact, const char *reason,
                               const char *detail);
/* The compiler's turn begins, so that what fails from now on is not laid on a kernel. False in a
 * trial, which ends here. */
DG_API bool dg_python_go_on_to_compile(dg_python_job *job);
/* Before such a part: NULL, or in a trial the ops that the CPU is to compute, joined by commas. */
DG_API const char *dg_python_diverted(dg_python_job *job);
DG_API void dg_python_observe(dg_python_job *job, bool observing);
DG_API void dg_python_on_host(dg_python_job *job, bool on_host);
DG_API void dg_python_extend(dg_python_job *job, double seconds);
/* The epsilon of the precision in which the device really computes a dtype, or its products. */
DG_API double dg_python_epsilon(const dg_python_job *job, const char *dtype, bool products);

#endif
