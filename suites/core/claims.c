/* Whether the device has what its profile claims. `devgauge probe` drafts profiles from these, so
 * each has_CAPABILITY asks only if the thing is there: wrong values are for the other tests. */
#include "suites/core/streams.h"

static dg_tensor *some_tensor(dg_test *t) { return dg_to_device(t, dg_random(t, DG_SHAPE(5, 7))); }

DG_TEST(core, has_strides, DG_REQUIRES("strides")) {
  dg_tensor_info view = dg_info(t, DG_OP(t, "slice", some_tensor(t), 1, 1, 7, 2));
  DG_EXPECT(t, view.offset == 1 && view.array.strides[0] == 7 && view.array.strides[1] == 2);
}

DG_TEST(core, has_storage, DG_REQUIRES("storage")) {
  DG_EXPECT(t, DG_CALL(t, "runtime::has_memory", some_tensor(t)).integer);
}

DG_TEST(core, has_streams, DG_REQUIRES("streams")) {
  DG_EXPECT(t, !DG_CALL(t, "runtime::same_stream", dg_new_stream(t), dg_current_stream(t)).integer);
}

DG_TEST(core, has_events, DG_REQUIRES("events")) {
  DG_EXPECT(t, dg_mark(t, dg_current_stream(t)).kind == DG_ARG_OBJECT);
}

DG_TEST(core, has_autocast, DG_REQUIRES("autocast")) {
  DG_EXPECT(t, DG_CALL(t, "devgauge::autocast_turns_on", DG_DEVICE).integer);
}

DG_TEST(core, has_pinned_memory, DG_REQUIRES("pinned_memory")) {
  DG_EXPECT(t, DG_OP(t, "pin_memory", dg_random(t, DG_SHAPE(5, 7))) != NULL);
}

DG_TEST(core, has_generator, DG_REQUIRES("generator")) {
  dg_arg generator = DG_CALL(t, "runtime::new_generator", DG_DEVICE, 1);
  DG_EXPECT(t, DG_OP(t, "runtime::state_of", generator) != NULL);
}

DG_TEST(core, has_serialization, DG_REQUIRES("serialization")) {
  dg_tensor *loaded = DG_OP(t, "devgauge::reload", DG_LIST(some_tensor(t)), "save", DG_NONE);
  DG_EXPECT(t, dg_is_on(t, loaded, DG_DEVICE));
}

DG_TEST(core, has_dtype, DG_EVERY_DTYPE) { DG_EXPECT(t, dg_to_host(t, some_tensor(t)) != NULL); }

static bool equal_on_host(dg_test *t, dg_tensor *a, dg_tensor *b) {
  return DG_CALL(t, "equal", a, b).integer;
}

/* Values that only the full width holds, through an op that changes none of their digits. */
DG_TEST(core, has_precision, DG_DTYPES("int64", "float64", "complex128")) {
  t->fallback_is_ok = true;
  dg_arg own = DG_DTYPE(dg_test_dtype(t));
  const char *half_width = t->dtype == DG_INT64     ? "int32"
                           : t->dtype == DG_FLOAT64 ? "float32"
                                                    : "complex64";
  dg_arg factor = t->dtype == DG_INT64 ? dg_arg_int_(((int64_t)1 << 40) + 1) : dg_arg_float_(0.1);
  if (t->device->profile->computed_as[t->dtype] != t->dtype) factor = dg_arg_int_(1);
  dg_tensor *host = DG_OP(t, "mul", dg_random(t, DG_SHAPE(5, 7)), factor);
  dg_tensor *expected = DG_OP(t, "neg", host);
  dg_tensor *narrowed =
      DG_OP(t, "to.dtype", DG_OP(t, "to.dtype", expected, DG_DTYPE(half_width)), own);
  dg_tensor *got = DG_OP(t, "to.dtype", dg_to_host(t, DG_OP(t, "neg", dg_to_device(t, host))), own);
  if (!equal_on_host(t, got, expected) && equal_on_host(t, got, narrowed))
    dg_fail(t, "%s is narrowed to %s", own.string, half_width);
  DG_EXPECT_EQUAL(t, got, expected);
}
