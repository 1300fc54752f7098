/* The suites that are written in Python. */
#include <stdlib.h>

#include "base/memory.h"
#include "harness/python/blame.h"
#include "harness/python/catalog.h"
#include "harness/python/job.h"

static dg_python_runner python_runner;

void dg_python_register(dg_python_runner runner) { python_runner = runner; }

static dg_status open_source(const dg_environment *environment, void **state, dg_error *error) {
  (void)error;
  dg_compiled_ops *ops = dg_allocated(calloc(1, sizeof *ops));
  ops->environment = environment;
  *state = ops;
  return DG_OK;
}

static dg_status list_cases(void *state, dg_case_sink sink, void *user, dg_error *error) {
  dg_compiled_ops *ops = state;
  DG_TRY(dg_catalog_list(ops->environment, sink, user, error));
  return dg_compiled_ops_list(ops, sink, user, error);
}

static void run(dg_python_job *running) {
  const dg_job *job = running->job;
  if (python_runner) {
    python_runner(running, job->id, running->ops->environment->selection->seed, job->backend.name,
                  job->backend.options, job->timeout);
  }
  /* ctypes prints a callback's exception and returns as if all were well. */
  if (!running->concluded)
    dg_observe(running->seen, DG_SAW_HARNESS_FAIL, "Python reported nothing");
  dg_text_free(&running->mismatch);
  dg_text_free(&running->answer);
  dg_observation_free(&running->op_case);
}

static void run_diverted(void *user, const dg_strings *diverted, dg_observation *seen) {
  const dg_python_job *first = user;
  run(&(dg_python_job){.device = first->device,
                       .job = first->job,
                       .seen = seen,
                       .ops = first->ops,
                       .diverted = diverted});
}

static void run_case(void *state, const dg_device *device, const dg_job *job,
                     dg_observation *seen) {
  dg_python_job running = {.device = device, .job = job, .seen = seen, .ops = state};
  run(&running);
  if (!running.divertible || !device->torch) return;
  const char *subject = job->backend.name ? "the compiler" : "the module";
  dg_python_blame(&(dg_repeatable){device, subject, run_diverted, NULL, &running}, job, seen);
}

static void close_source(void *state) {
  dg_compiled_ops_free(state);
  free(state);
}

const dg_source dg_python_source = {open_source, list_cases, run_case, close_source};
