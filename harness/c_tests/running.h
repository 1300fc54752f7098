/* A C test while it runs. The core suite uses this as well as the public API. */
#ifndef DG_HARNESS_C_TESTS_RUNNING_H
#define DG_HARNESS_C_TESTS_RUNNING_H

#include "devgauge/test.h"
#include "harness/source.h"

struct dg_test {
  const dg_test_spec *spec;
  const dg_job *job;
  dg_dtype dtype;
  const char *scenario, *device_name;
  const dg_device *device;
  const dg_bridge *torch;
  dg_scope *scope;
  dg_arena arena;
  dg_observation *seen;
  uint64_t key, drawn; /* of its stream of values */
  const char *step;    /* says which round of a loop failed, or NULL */
  bool ended;
  bool fallback_is_ok; /* the test's ops only give the runtime something to do */
};

/* Runs the body. The caller has set the fields up to `device`, `seen` and `key`. */
void dg_test_run(dg_test *t);

/* Ends the case, unless it has ended. `source` is "file:line", or NULL. */
void dg_test_end(dg_test *t, dg_fact fact, const char *source, const char *format, ...)
    DG_PRINTF(4, 5);
/* Ends the case unless the call succeeded, and says whether it did. */
bool dg_test_accept(dg_test *t, const char *source, dg_call call, const dg_error *error);
/* Whether the case is running and `tensor` is one; a NULL that no failure explains is an error. */
bool dg_test_has(dg_test *t, const char *source, const dg_tensor *tensor);
/* Zeroed for NULL. */
dg_tensor_info dg_info(const dg_test *t, const dg_tensor *tensor);
void dg_synchronize(dg_test *t);

/* The case's dtype, or float32. */
dg_dtype dg_test_element(const dg_test *t);
/* A new dense host tensor, to be filled through `array`. */
dg_tensor *dg_test_empty(dg_test *t, dg_dtype dtype, dg_arg shape, dg_array *array);
uint64_t dg_test_bits(dg_test *t);
dg_tensor *dg_random_as(dg_test *t, dg_dtype dtype, dg_arg shape);

#endif
