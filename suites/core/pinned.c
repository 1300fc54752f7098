/* Page-locked host memory. */
#include "suites/core/operands.h"

static bool is_pinned(dg_test *t, dg_tensor *tensor) {
  return DG_CALL(t, "is_pinned", tensor).integer;
}

DG_TEST(core, pinning_copies_once, DG_DTYPES("all"), DG_REQUIRES("pinned_memory")) {
  dg_tensor *host = dg_transposed(t, dg_payload(t, t->dtype, DG_SHAPE(5, 7)));
  dg_tensor *pinned = DG_OP(t, "pin_memory", host);
  DG_EXPECT(t, is_pinned(t, pinned) && !is_pinned(t, host));
  DG_EXPECT(t, dg_is_on(t, pinned, DG_HOST) && dg_same_strides(t, pinned, host));
  DG_EXPECT_EQUAL(t, pinned, host);
  DG_EXPECT(t, dg_share_storage(t, DG_OP(t, "pin_memory", pinned), pinned));
  DG_EXPECT(t, is_pinned(t, DG_OP(t, "select.int", pinned, 0, 3)));
}

DG_TEST(core, pinned_round_trip, DG_DTYPES("all"), DG_REQUIRES("pinned_memory"),
        DG_SCENARIOS("whole", "offset")) {
  int first = dg_equal(t->scenario, "offset") ? 1 : 0;
  dg_tensor *host = dg_payload(t, t->dtype, DG_SHAPE(3, 1031));
  dg_tensor *out = DG_OP(t, "slice", DG_OP(t, "pin_memory", host), 0, first);
  dg_tensor *back =
      DG_OP(t, "empty.memory_format", DG_SHAPE(3, 1031),
            DG_NAMED("dtype", DG_DTYPE(dg_test_dtype(t))), DG_NAMED("pin_memory", true));
  DG_EXPECT(t, is_pinned(t, back));
  back = DG_OP(t, "slice", back, 0, first);
  dg_keep_busy(t);
  dg_tensor *device =
      DG_OP(t, "_to_copy", out, DG_NAMED("device", DG_DEVICE), DG_NAMED("non_blocking", true));
  DG_CALL(t, "copy_", back, device, true);
  dg_synchronize(t);
  DG_EXPECT_EQUAL(t, back, DG_OP(t, "slice", host, 0, first));
}

DG_TEST(core, blocking_copy_of_pinned_memory_waits, DG_REQUIRES("pinned_memory")) {
  dg_tensor *host = dg_random(t, DG_SHAPE(3, 1031)), *pinned = DG_OP(t, "pin_memory", host);
  dg_tensor *device = dg_to_device(t, dg_random(t, DG_SHAPE(3, 1031)));
  dg_keep_busy(t);
  DG_CALL(t, "copy_", device, pinned);
  DG_CALL(t, "zero_", pinned);
  dg_keep_busy(t);
  DG_EXPECT_EQUAL(t, DG_OP(t, "copy_", pinned, device), host);
}
