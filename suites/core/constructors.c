/* Python's ways to make one tensor of another, which promise either a copy or the same memory. */
#include "suites/core/operands.h"

/* A device without an index is the current one, though the two do not compare equal. */
static void check_construction(dg_test *t, bool copies) {
  static const char *const SPELLINGS[] = {"no device", "the device's type", "the device"};
  for (int spelling = 0; spelling < (int)DG_COUNT(SPELLINGS); spelling++) {
    t->step = SPELLINGS[spelling];
    dg_tensor *before = dg_payload(t, t->dtype, DG_SHAPE(5, 7)), *x = dg_to_device(t, before);
    dg_tensor *after = dg_payload(t, t->dtype, DG_SHAPE(5, 7));
    dg_tensor *made = DG_OP(t, "devgauge::constructed", t->scenario, x, copies, spelling);
    DG_EXPECT(t, dg_is_on(t, made, DG_DEVICE));
    DG_CALL(t, "copy_", x, dg_to_device(t, after));
    DG_EXPECT_EQUAL(t, made, copies ? before : after);
  }
}

DG_TEST(core, copies_are_made_when_asked, DG_DTYPES("int64", "float32"), DG_DEPTH("standard"),
        DG_SCENARIOS("asarray", "to", "tensor", "new_tensor")) {
  check_construction(t, true);
}

DG_TEST(core, copies_are_not_made_unasked, DG_DTYPES("int64", "float32"), DG_DEPTH("standard"),
        DG_REQUIRES("storage"), DG_SCENARIOS("asarray", "to", "as_tensor")) {
  check_construction(t, false);
}
