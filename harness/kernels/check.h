/* devgauge.testing.check_kernel. C chooses the cases, narrows their failures down and reports them.
 * Python makes each call, as it does for a suite of harness/python/. */
#ifndef DG_HARNESS_KERNELS_CHECK_H
#define DG_HARNESS_KERNELS_CHECK_H

#include "harness/python/job.h"
#include "harness/upstream/session.h"

/* `call` is from dg_words_call. Unless it calls dg_python_conclude, the check is abandoned. */
typedef void (*dg_kernel_runner)(dg_python_job *job, const char *call);

/* `request` is a JSON object: the example; the `command` that runs the test again; `only`, the one
 * case to run; `tf32`; and in a worker of the plugin, which gives its `session`, a rule's
 * `tolerance` and the file for `losses`. `take` gets {"error": TEXT}, or
 * {"passed": BOOL, "refuses": BOOL, "text": TEXT, "cases": {CASE: STATUS}}. */
DG_API void dg_kernel_check(const char *request, const dg_upstream *session, dg_kernel_runner run,
                            void (*take)(const char *reply));

/* For the runner. */
/* Round the kernel's own part of a case, to which a crash is charged. */
DG_API void dg_kernel_calling(dg_python_job *job, bool calling);
/* Before it concludes with a mismatch that is no comparison's. The name is a dg_symptom's. */
DG_API void dg_kernel_saw(dg_python_job *job, const char *symptom);
/* Puts the special values of a set among `count` dense values, and keeps the rest. */
DG_API void dg_kernel_values(const char *set, const char *dtype, int64_t count, void *data,
                             uint64_t key);

#endif
