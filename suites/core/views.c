/* Views alias their base, in both directions, and copies do not. */
#include "suites/core/operands.h"

/* Of a [4, 6] tensor. */
static dg_tensor *view_of(dg_test *t, dg_tensor *base) {
  const char *name = t->scenario;
  if (dg_equal(name, "transpose")) return dg_transposed(t, base);
  if (dg_equal(name, "view")) return DG_OP(t, "view", base, DG_SHAPE(2, 12));
  if (dg_equal(name, "reshape")) return DG_OP(t, "reshape", base, DG_SHAPE(-1));
  if (dg_equal(name, "row")) return DG_OP(t, "select.int", base, 0, 1);
  if (dg_equal(name, "column")) return DG_OP(t, "select.int", base, 1, 5);
  if (dg_equal(name, "slice")) return DG_OP(t, "slice", base, 1, 1, 6, 2);
  if (dg_equal(name, "diagonal")) return DG_OP(t, "diagonal", base, 1);
  if (dg_equal(name, "unfold")) return DG_OP(t, "unfold", base, 1, 2, 3);
  if (dg_equal(name, "unsqueeze")) return DG_OP(t, "unsqueeze", base, 1);
  if (dg_equal(name, "split")) return dg_item(DG_CALL(t, "split.Tensor", base, 4, 1), 1).tensor;
  if (dg_equal(name, "as_strided"))
    return DG_OP(t, "as_strided", base, DG_SHAPE(3, 2), DG_SHAPE(2, 7), 3);
  if (dg_equal(name, "element"))
    return DG_OP(t, "select.int", DG_OP(t, "select.int", base, 0, 2), 0, 3);
  if (dg_equal(name, "chain"))
    return DG_OP(t, "slice", dg_transposed(t, DG_OP(t, "slice", base, 0, 1)), 0, 1, 6, 3);
  return DG_OP(t, name, base);
}

#define VIEWS                                                                                   \
  DG_DTYPES("bool", "int64", "float16", "float32", "complex64"),                                \
      DG_SCENARIOS("alias", "detach", "transpose", "view", "reshape", "row", "column", "slice", \
                   "diagonal", "unfold", "unsqueeze", "split", "as_strided", "element", "chain")

static dg_tensor *payload_like(dg_test *t, dg_tensor *tensor) {
  dg_array array = dg_info(t, tensor).array;
  return dg_payload(t, array.dtype,
                    (dg_arg){.kind = DG_ARG_INTS, .count = array.rank, .data = array.sizes});
}

DG_TEST(core, write_to_view_reaches_base, VIEWS) {
  dg_tensor *host = dg_payload(t, t->dtype, DG_SHAPE(4, 6)), *base = dg_to_device(t, host);
  dg_tensor *host_view = view_of(t, host), *values = payload_like(t, host_view);
  DG_CALL(t, "copy_", view_of(t, base), dg_to_device(t, values));
  DG_CALL(t, "copy_", host_view, values);
  DG_EXPECT_EQUAL(t, base, host);
}

/* The view is read first, so that a device which keeps a gathered copy has a stale one. */
DG_TEST(core, write_to_base_reaches_view, VIEWS) {
  dg_tensor *before = dg_payload(t, t->dtype, DG_SHAPE(4, 6)), *after = payload_like(t, before);
  dg_tensor *base = dg_to_device(t, before), *view = view_of(t, base);
  DG_EXPECT_EQUAL(t, DG_OP(t, "_to_copy", view), view_of(t, before));
  DG_CALL(t, "copy_", base, dg_to_device(t, after));
  DG_EXPECT_EQUAL(t, DG_OP(t, "_to_copy", view), view_of(t, after));
}

DG_TEST(core, view_has_strides_and_offset, VIEWS, DG_REQUIRES("strides", "storage")) {
  dg_tensor *host = dg_random(t, DG_SHAPE(4, 6)), *base = dg_to_device(t, host);
  dg_tensor *view = view_of(t, base), *expected = view_of(t, host);
  DG_EXPECT(t, dg_share_storage(t, view, base));
  DG_EXPECT(t, dg_same_strides(t, view, expected));
  DG_EXPECT(t, dg_info(t, view).offset == dg_info(t, expected).offset);
}

DG_TEST(core, overlapping_views_see_each_other, DG_DTYPES("int64", "float32")) {
  dg_tensor *host = dg_payload(t, t->dtype, DG_SHAPE(4, 6)), *base = dg_to_device(t, host);
  dg_tensor *row = DG_OP(t, "select.int", base, 0, 1), *column = DG_OP(t, "select.int", base, 1, 5);
  dg_tensor *values = payload_like(t, row);
  DG_CALL(t, "copy_", row, values);
  DG_CALL(t, "copy_", DG_OP(t, "select.int", host, 0, 1), values);
  DG_EXPECT_EQUAL(t, column, DG_OP(t, "select.int", host, 1, 5));
}

DG_TEST(core, copy_does_not_alias, DG_DTYPES("int64", "float32"),
        DG_SCENARIOS("clone", "contiguous", "flatten")) {
  dg_tensor *host = dg_payload(t, t->dtype, DG_SHAPE(4, 6)), *base = dg_to_device(t, host);
  dg_tensor *copy = DG_OP(t, t->scenario, dg_transposed(t, base));
  DG_EXPECT_EQUAL(t, copy, DG_OP(t, t->scenario, dg_transposed(t, host)));
  /* A device without strides may take a transposed tensor for contiguous, and return it. */
  if (!dg_equal(t->scenario, "clone") && !dg_profile_has(t->device->profile, "strides")) return;
  DG_CALL(t, "copy_", copy, payload_like(t, copy));
  DG_EXPECT_EQUAL(t, base, host);
}

DG_TEST(core, view_as_another_dtype, DG_DTYPES("float32", "int64"), DG_REQUIRES("strides"),
        DG_SCENARIOS("as=uint8", "as=int16", "as=int32")) {
  dg_arg other = DG_DTYPE(dg_setting_of(t, "as"));
  dg_tensor *host = dg_random(t, DG_SHAPE(4, 6)), *base = dg_to_device(t, host);
  if (t->device->profile->computed_as[t->dtype] != t->dtype)
    dg_skip(t, "the profile narrows the dtype, so its bits are not the host's");
  dg_tensor *bits = DG_OP(t, "view.dtype", DG_OP(t, "slice", base, 0, 1), other);
  dg_tensor *host_bits = DG_OP(t, "view.dtype", DG_OP(t, "slice", host, 0, 1), other);
  DG_EXPECT_EQUAL(t, DG_OP(t, "_to_copy", bits), host_bits);
  dg_tensor *values = payload_like(t, host_bits);
  DG_CALL(t, "copy_", bits, values);
  DG_CALL(t, "copy_", host_bits, values);
  DG_EXPECT_EQUAL(t, base, host);
}

DG_TEST(core, view_of_complex_parts, DG_DTYPES("complex"), DG_REQUIRES("strides"),
        DG_SCENARIOS("real", "imag", "view_as_real")) {
  dg_tensor *host = dg_random(t, DG_SHAPE(4, 6)), *base = dg_to_device(t, host);
  dg_tensor *values = payload_like(t, view_of(t, host));
  DG_CALL(t, "copy_", view_of(t, base), dg_to_device(t, values));
  DG_CALL(t, "copy_", view_of(t, host), values);
  DG_EXPECT_EQUAL(t, base, host);
}

DG_TEST(core, view_outlives_base, DG_REQUIRES("storage")) {
  dg_tensor *host = dg_random(t, DG_SHAPE(4, 6));
  dg_scope *outer = dg_begin_temporaries(t);
  dg_tensor *base = dg_to_device(t, host);
  dg_scope *temporaries = dg_end_temporaries(t, outer);
  dg_tensor *row = DG_OP(t, "select.int", base, 0, 1);
  t->torch->scope_free(temporaries);
  dg_to_device(t, dg_random(t, DG_SHAPE(4, 6)));
  DG_EXPECT_EQUAL(t, row, DG_OP(t, "select.int", host, 0, 1));
}

DG_TEST(core, view_refuses_the_impossible, DG_REQUIRES("strides", "storage"),
        DG_SCENARIOS("past_the_storage", "gaps")) {
  dg_tensor *base = dg_to_device(t, dg_random(t, DG_SHAPE(4, 6)));
  if (dg_equal(t->scenario, "gaps")) {
    DG_EXPECT_RAISES(t, "view", dg_transposed(t, base), DG_SHAPE(24));
  } else {
    DG_EXPECT_RAISES(t, "as_strided", base, DG_SHAPE(4, 6), DG_SHAPE(6, 1), 1 << 20);
  }
}
