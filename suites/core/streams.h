/* Streams and events, for the tests of ordering. A test's current stream is restored after it. */
#ifndef DG_SUITES_CORE_STREAMS_H
#define DG_SUITES_CORE_STREAMS_H

#include "suites/core/operands.h"

static inline dg_arg dg_new_stream(dg_test *t) {
  return DG_CALL(t, "runtime::new_stream", DG_DEVICE);
}

static inline dg_arg dg_current_stream(dg_test *t) {
  return DG_CALL(t, "runtime::current_stream", DG_DEVICE);
}

static inline void dg_use_stream(dg_test *t, dg_arg stream) {
  DG_CALL(t, "runtime::use_stream", stream);
}

/* A new event, recorded on the stream. */
static inline dg_arg dg_mark(dg_test *t, dg_arg stream) {
  dg_arg event = DG_CALL(t, "runtime::new_event");
  DG_CALL(t, "runtime::record", event, stream);
  return event;
}

/* Makes `waiter` wait for the work that `stream` has now. The host does not wait. */
static inline void dg_wait_for(dg_test *t, dg_arg waiter, dg_arg stream) {
  DG_CALL(t, "runtime::wait", waiter, dg_mark(t, stream));
}

/* Integers in float32, which add exactly. */
static inline dg_tensor *dg_whole_numbers(dg_test *t) {
  return DG_OP(t, "to.dtype", dg_random_as(t, DG_INT32, DG_SHAPE(3, 1031)), DG_DTYPE("float32"));
}

#endif
