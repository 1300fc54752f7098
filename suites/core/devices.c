/* Two devices of one type in one process. */
#include "suites/core/operands.h"

#define NEEDS DG_REQUIRES("multi_device")

static void need_two_devices(dg_test *t) {
  if (DG_CALL(t, "runtime::device_count").integer < 2) dg_skip(t, "only one device is visible");
}

static dg_tensor *moved(dg_test *t, dg_tensor *tensor, dg_arg device) {
  return DG_OP(t, "_to_copy", tensor, DG_NAMED("device", device));
}

static bool is_current(dg_test *t, dg_arg device) {
  return DG_CALL(t, "runtime::is_current", device).integer;
}

DG_TEST(core, copy_between_devices, NEEDS, DG_DTYPES("all"),
        DG_SCENARIOS("plain", "src=offset", "src=transposed", "src=sliced")) {
  need_two_devices(t);
  dg_arrangement src = dg_arrange(t, dg_setting_of(t, "src"), DG_SHAPE(2, 3, 5, 7));
  dg_tensor *host = dg_payload(t, t->dtype, src.buffer);
  dg_tensor *there = moved(t, dg_view_in(t, dg_to_device(t, host), &src), DG_NEXT_DEVICE);
  DG_EXPECT(t, dg_is_on(t, there, DG_NEXT_DEVICE));
  DG_EXPECT_EQUAL(t, there, dg_view_in(t, host, &src));
  dg_tensor *back = moved(t, there, DG_DEVICE);
  DG_EXPECT(t, dg_is_on(t, back, DG_DEVICE));
  DG_EXPECT_EQUAL(t, back, dg_view_in(t, host, &src));
}

DG_TEST(core, copy_between_devices_waits_for_op, NEEDS) {
  need_two_devices(t);
  dg_tensor *host = dg_random(t, DG_SHAPE(3, 1031)), *x = dg_to_device(t, host);
  dg_keep_busy(t);
  DG_EXPECT_EQUAL(t, moved(t, DG_OP(t, "abs", x), DG_NEXT_DEVICE), DG_OP(t, "abs", host));
}

DG_TEST(core, op_runs_on_its_operands_device, NEEDS, DG_SCENARIOS("neg", "sum", "clone")) {
  need_two_devices(t);
  dg_tensor *host = DG_OP(t, "abs", dg_random(t, DG_SHAPE(5, 7)));
  dg_tensor *result = DG_OP(t, t->scenario, moved(t, host, DG_NEXT_DEVICE));
  DG_EXPECT(t, dg_is_on(t, result, DG_NEXT_DEVICE));
  DG_EXPECT(t, is_current(t, DG_DEVICE));
  DG_EXPECT_CLOSE(t, result, DG_OP(t, t->scenario, host));
}

DG_TEST(core, device_becomes_current, NEEDS) {
  need_two_devices(t);
  DG_CALL(t, "runtime::use_device", DG_NEXT_DEVICE);
  DG_EXPECT(t, is_current(t, DG_NEXT_DEVICE));
  DG_EXPECT(t, dg_is_on(t, dg_to_device(t, dg_random(t, DG_SHAPE(5, 7))), DG_DEVICE));
  DG_EXPECT(t, is_current(t, DG_NEXT_DEVICE));
}

DG_TEST(core, op_refuses_mixed_devices, NEEDS, DG_SCENARIOS("next_device", "host")) {
  bool with_host = dg_equal(t->scenario, "host");
  if (!with_host) need_two_devices(t);
  dg_tensor *host = dg_random(t, DG_SHAPE(5, 7));
  DG_EXPECT_RAISES(t, "add", dg_to_device(t, host),
                   with_host ? host : moved(t, host, DG_NEXT_DEVICE));
}
