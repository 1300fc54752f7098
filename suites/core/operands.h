/* Operands for the tests of the runtime: values that a careless copy damages, in named layouts. */
#ifndef DG_SUITES_CORE_OPERANDS_H
#define DG_SUITES_CORE_OPERANDS_H

#include "harness/c_tests/running.h"
#include "opinfo/layout.h"

#define DG_EVERY_DTYPE DG_DTYPES("all", "wide_unsigned", "complex32", "every_float8")
/* The device after the one under test. */
#define DG_NEXT_DEVICE ((dg_arg){.kind = DG_ARG_DEVICE, .integer = 2})

/* The value of `key` in a scenario such as "src=offset,dst=sliced"; "" if it is not there. */
const char *dg_setting_of(dg_test *t, const char *key);

/* A dense host tensor of any bit patterns: NaN, infinities, -0, denormals and wide integers. A
 * dtype that the profile narrows gets ordinary values. */
dg_tensor *dg_payload(dg_test *t, dg_dtype dtype, dg_arg shape);
/* A new dense copy of a host tensor on DG_HOST or DG_DEVICE. */
dg_tensor *dg_put(dg_test *t, dg_tensor *host, dg_arg side);

/* Where a view lies in a buffer. Every layout but the dense one has guard elements round it. */
typedef struct dg_arrangement {
  dg_arg buffer, sizes, strides; /* lists; no strides when the buffer is the tensor itself */
  const dg_views *views;         /* that make the tensor of the buffer, or NULL */
} dg_arrangement;

/* `word` is a layout of opinfo/layout.h, or "" for dense. */
dg_arrangement dg_arrange(dg_test *t, const char *word, dg_arg shape);
dg_tensor *dg_view_in(dg_test *t, dg_tensor *buffer, const dg_arrangement *arrangement);

bool dg_share_storage(const dg_test *t, const dg_tensor *a, const dg_tensor *b);
bool dg_is_on(dg_test *t, dg_tensor *tensor, dg_arg device);
/* Dimensions of one element may have any stride. */
bool dg_same_strides(const dg_test *t, const dg_tensor *a, const dg_tensor *b);
/* For two tensors of one shape and dtype: whether most of their values differ. */
bool dg_mostly_differ(dg_test *t, dg_tensor *a, dg_tensor *b);

/* Tensors made between the two calls are in the scope that the second returns, which the test
 * frees when it wants their memory back. */
dg_scope *dg_begin_temporaries(dg_test *t);
dg_scope *dg_end_temporaries(dg_test *t, dg_scope *outer);

/* The gradient of `output`, given `incoming`, with respect to `input`. */
dg_tensor *dg_gradient(dg_test *t, dg_tensor *output, dg_tensor *incoming, dg_tensor *input);

/* Queues work on the current stream that keeps a real accelerator busy for milliseconds, so that
 * what follows is still pending when the host moves on. */
void dg_keep_busy(dg_test *t);

#endif
