/* Copies that overlap, that must be refused, or that depend on what was copied before. */
#include "suites/core/operands.h"

DG_TEST(core, copy_within_one_storage, DG_DTYPES("all"),
        DG_SCENARIOS("itself", "halves", "interleaved")) {
  dg_tensor *sides[2] = {dg_payload(t, t->dtype, DG_SHAPE(70))};
  sides[1] = dg_to_device(t, sides[0]);
  for (size_t i = 0; i < DG_COUNT(sides); i++) {
    dg_tensor *x = sides[i];
    if (dg_equal(t->scenario, "itself")) {
      DG_CALL(t, "copy_", x, DG_OP(t, "alias", x));
    } else if (dg_equal(t->scenario, "halves")) {
      DG_CALL(t, "copy_", DG_OP(t, "slice", x, 0, 35), DG_OP(t, "slice", x, 0, 0, 35));
    } else {
      DG_CALL(t, "copy_", DG_OP(t, "slice", x, 0, 1, 70, 2), DG_OP(t, "slice", x, 0, 0, 70, 2));
    }
  }
  DG_EXPECT_EQUAL(t, sides[1], sides[0]);
}

DG_TEST(core, copy_refuses_overlap, DG_REQUIRES("strides"), DG_SCENARIOS("shifted", "expanded")) {
  dg_tensor *x = dg_to_device(t, dg_random(t, DG_SHAPE(70)));
  if (dg_equal(t->scenario, "shifted")) {
    DG_EXPECT_RAISES(t, "copy_", DG_OP(t, "slice", x, 0, 1), DG_OP(t, "slice", x, 0, 0, 69));
  } else {
    DG_EXPECT_RAISES(t, "copy_", DG_OP(t, "expand", x, DG_SHAPE(2, 70)),
                     dg_to_device(t, dg_random(t, DG_SHAPE(2, 70))));
  }
}

/* The sizes are equal, so a copy that only counts bytes goes through. */
DG_TEST(core, copy_refuses_another_shape, DG_SCENARIOS("upload", "download", "device_copy")) {
  dg_arg from = dg_equal(t->scenario, "upload") ? DG_HOST : DG_DEVICE;
  dg_arg to = dg_equal(t->scenario, "download") ? DG_HOST : DG_DEVICE;
  DG_EXPECT_RAISES(t, "copy_", dg_put(t, dg_random(t, DG_SHAPE(5, 7)), to),
                   dg_put(t, dg_random(t, DG_SHAPE(7, 5)), from));
}

DG_TEST(core, copies_are_independent, DG_DTYPES("all")) {
  dg_tensor *first = dg_payload(t, t->dtype, DG_SHAPE(5, 7)), *host = dg_to_host(t, first);
  dg_tensor *second = dg_payload(t, t->dtype, DG_SHAPE(5, 7));
  dg_tensor *uploaded = DG_OP(t, "_to_copy", host, DG_NAMED("device", DG_DEVICE));
  DG_CALL(t, "copy_", host, second);
  DG_EXPECT_EQUAL(t, uploaded, first);

  dg_tensor *uploaded_again = DG_OP(t, "_to_copy", host, DG_NAMED("device", DG_DEVICE));
  DG_EXPECT_EQUAL(t, uploaded_again, second);

  dg_tensor *downloaded = DG_OP(t, "_to_copy", uploaded, DG_NAMED("device", DG_HOST));
  DG_CALL(t, "copy_", downloaded, second);
  DG_EXPECT_EQUAL(t, uploaded, first);

  dg_tensor *copied = DG_OP(t, "_to_copy", uploaded);
  DG_CALL(t, "copy_", uploaded, second);
  DG_EXPECT_EQUAL(t, copied, first);
  DG_EXPECT_EQUAL(t, uploaded, second);
}

DG_TEST(core, move_to_same_device_is_no_copy) {
  dg_tensor *x = dg_to_device(t, dg_random(t, DG_SHAPE(5, 7)));
  dg_tensor *moved = DG_OP(t, "to.device", x, DG_DEVICE, DG_DTYPE("float32"));
  DG_EXPECT(t, dg_info(t, moved).identity == dg_info(t, x).identity);
}

static bool same_number(dg_arg a, dg_arg b) {
  return a.kind == b.kind && a.integer == b.integer && a.number == b.number &&
         a.imaginary == b.imaginary;
}

DG_TEST(core, item_reads_the_right_element, DG_DTYPES("all")) {
  dg_arg shape = DG_SHAPE(7);
  dg_tensor *host =
      dg_dtype_is_inexact(t->dtype) ? dg_random(t, shape) : dg_payload(t, t->dtype, shape);
  dg_tensor *device = dg_to_device(t, host);
  for (int i = 0; i < 7; i++) {
    dg_arg read = DG_CALL(t, "item", DG_OP(t, "select.int", device, 0, i));
    dg_arg expected = DG_CALL(t, "item", DG_OP(t, "select.int", host, 0, i));
    DG_EXPECT(t, same_number(read, expected));
  }
}

DG_TEST(core, gradients_cross_copies, DG_DTYPES("inexact"), DG_SCENARIOS("upload", "download")) {
  bool up = dg_equal(t->scenario, "upload");
  dg_arg from = up ? DG_HOST : DG_DEVICE, to = up ? DG_DEVICE : DG_HOST;
  dg_tensor *x = DG_OP(t, "requires_grad_", dg_put(t, dg_random(t, DG_SHAPE(5, 7)), from));
  dg_tensor *moved = DG_OP(t, "_to_copy", x, DG_NAMED("device", to));
  dg_tensor *expected = dg_random(t, DG_SHAPE(5, 7));
  dg_tensor *gradient = dg_gradient(t, moved, dg_put(t, expected, to), x);
  DG_EXPECT(t, dg_is_on(t, gradient, from));
  DG_EXPECT_EQUAL(t, gradient, expected);
}

/* The host's pages are touched only at the marks, so this needs 2 GiB on the device alone. */
DG_TEST(core, copy_past_two_gigabytes, DG_DTYPES("uint8"), DG_DEPTH("deep"),
        DG_REQUIRES("large_memory", "strides")) {
  enum { MARK = 4096 };
  const int64_t count = ((int64_t)1 << 31) + 3 * MARK;
  const int64_t marks[] = {0, ((int64_t)1 << 31) - MARK / 2, count - MARK};
  dg_array array;
  dg_tensor *host = dg_test_empty(t, t->dtype, DG_SHAPE(count), &array);
  for (size_t i = 0; i < DG_COUNT(marks); i++)
    DG_CALL(t, "copy_", DG_OP(t, "narrow", host, 0, marks[i], MARK),
            dg_payload(t, t->dtype, DG_SHAPE(MARK)));
  dg_tensor *device = DG_OP(t, "_to_copy", host, DG_NAMED("device", DG_DEVICE));
  for (size_t i = 0; i < DG_COUNT(marks); i++) {
    dg_tensor *mark = DG_OP(t, "narrow", device, 0, marks[i], MARK);
    DG_EXPECT_EQUAL(t, mark, DG_OP(t, "narrow", host, 0, marks[i], MARK));
    DG_EXPECT_EQUAL(t, DG_OP(t, "_to_copy", mark), DG_OP(t, "narrow", host, 0, marks[i], MARK));
  }
}
