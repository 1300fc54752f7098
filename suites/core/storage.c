/* Allocating, resizing and sharing the memory behind tensors. */
#include "suites/core/operands.h"

#define ON_DEVICE DG_NAMED("dtype", DG_DTYPE(dg_test_dtype(t))), DG_NAMED("device", DG_DEVICE)
#define SOME_DTYPES DG_DTYPES("bool", "int64", "float16", "float32", "complex64")

static int64_t stored_elements(dg_test *t, dg_tensor *tensor) {
  dg_dtype held_as = t->device->profile->computed_as[t->dtype];
  return DG_CALL(t, "runtime::storage_bytes", tensor).integer /
         (int64_t)dg_dtype_table[held_as].size;
}

static dg_tensor *first_elements(dg_test *t, dg_tensor *tensor, int count) {
  return DG_OP(t, "as_strided", tensor, DG_SHAPE(count), DG_SHAPE(1));
}

DG_TEST(core, allocation_has_layout, DG_EVERY_DTYPE, DG_REQUIRES("strides", "storage"),
        DG_SCENARIOS("layout=transposed", "layout=channels_last", "layout=rows")) {
  dg_arrangement wanted = dg_arrange(t, dg_setting_of(t, "layout"), DG_SHAPE(2, 3, 5, 7));
  dg_tensor *made = DG_OP(t, "empty_strided", wanted.sizes, wanted.strides, ON_DEVICE);
  dg_tensor *host = dg_view_in(t, dg_payload(t, t->dtype, wanted.buffer), &wanted);
  DG_EXPECT(t, dg_is_on(t, made, DG_DEVICE));
  DG_EXPECT(t, dg_same_strides(t, made, host));
  DG_EXPECT(t, stored_elements(t, made) >= 2 * 3 * 5 * 7);
  DG_EXPECT_EQUAL(t, DG_OP(t, "copy_", made, host), host);
}

DG_TEST(core, allocation_refuses_bad_sizes, DG_DTYPES("float32"), DG_REQUIRES("storage"),
        DG_SCENARIOS("negative", "overflowing")) {
  int64_t size = dg_equal(t->scenario, "negative") ? -1 : (int64_t)1 << 62;
  DG_EXPECT_RAISES(t, "empty.memory_format", DG_SHAPE(size, 8), ON_DEVICE);
  dg_tensor *host = dg_random(t, DG_SHAPE(5, 7));
  DG_EXPECT_EQUAL(t, dg_to_device(t, host), host);
}

/* Sizes on both sides of common block sizes. Every second one is freed and made again. */
DG_TEST(core, allocations_do_not_overlap, DG_DTYPES("uint8", "float32")) {
  static const int64_t sizes[] = {1, 7, 35, 70, 511, 513, 1031, 4099};
  enum { COUNT = DG_COUNT(sizes) };
  dg_tensor *hosts[2 * COUNT], *devices[2 * COUNT];
  dg_scope *temporaries[COUNT];
  for (int i = 0; i < 2 * COUNT; i++)
    hosts[i] = dg_payload(t, t->dtype, DG_SHAPE(sizes[i % COUNT]));
  for (int i = 0; i < COUNT; i++) {
    devices[i] = dg_to_device(t, hosts[i]);
    dg_scope *outer = dg_begin_temporaries(t);
    dg_to_device(t, hosts[COUNT - 1 - i]);
    temporaries[i] = dg_end_temporaries(t, outer);
  }
  for (int i = 0; i < COUNT; i++) {
    t->torch->scope_free(temporaries[i]);
    devices[COUNT + i] = dg_to_device(t, hosts[COUNT + i]);
  }
  for (int i = 0; i < 2 * COUNT; i++) DG_EXPECT_EQUAL(t, devices[i], hosts[i]);
}

DG_TEST(core, resize_keeps_values, SOME_DTYPES, DG_REQUIRES("storage"),
        DG_SCENARIOS("grow", "shrink", "reshape")) {
  dg_tensor *host = dg_payload(t, t->dtype, DG_SHAPE(5, 7)), *x = dg_to_device(t, host);
  int rows = dg_equal(t->scenario, "grow") ? 1031 : dg_equal(t->scenario, "shrink") ? 2 : 7;
  int kept = rows < 7 ? rows * 5 : 35;
  DG_CALL(t, "resize_", x, DG_SHAPE(rows, 5));
  DG_EXPECT(t, stored_elements(t, x) >= rows * 5);
  DG_EXPECT_EQUAL(t, first_elements(t, x, kept), first_elements(t, host, kept));
  dg_tensor *values = dg_payload(t, t->dtype, DG_SHAPE(rows, 5));
  DG_EXPECT_EQUAL(t, DG_OP(t, "copy_", x, values), values);
}

DG_TEST(core, resize_from_and_to_empty, SOME_DTYPES, DG_REQUIRES("storage")) {
  dg_tensor *x = DG_OP(t, "empty.memory_format", DG_SHAPE(0), ON_DEVICE);
  dg_tensor *values = dg_payload(t, t->dtype, DG_SHAPE(5, 7));
  DG_EXPECT_EQUAL(t, DG_OP(t, "copy_", DG_OP(t, "resize_", x, DG_SHAPE(5, 7)), values), values);
  DG_EXPECT_EQUAL(t, DG_OP(t, "resize_", x, DG_SHAPE(0, 7)), DG_OP(t, "slice", values, 0, 0, 0));
  DG_EXPECT_EQUAL(t, DG_OP(t, "resize_", x, DG_SHAPE(5, 7)), values);
}

/* Growing moves the memory, and the storage's other users must follow. */
DG_TEST(core, resize_of_view_keeps_sharing, SOME_DTYPES, DG_REQUIRES("strides", "storage")) {
  dg_tensor *sides[2] = {dg_payload(t, t->dtype, DG_SHAPE(35))};
  dg_tensor *values = dg_payload(t, t->dtype, DG_SHAPE(1031));
  sides[1] = dg_to_device(t, sides[0]);
  for (size_t i = 0; i < DG_COUNT(sides); i++) {
    dg_tensor *tail = DG_OP(t, "resize_", DG_OP(t, "slice", sides[i], 0, 19), DG_SHAPE(1031));
    DG_EXPECT(t, dg_info(t, tail).offset == 19 && stored_elements(t, tail) >= 19 + 1031);
    DG_EXPECT_EQUAL(t, DG_OP(t, "copy_", tail, values), values);
  }
  DG_EXPECT_EQUAL(t, sides[1], sides[0]);
}

DG_TEST(core, resize_takes_memory_format, DG_REQUIRES("strides", "storage")) {
  dg_tensor *host = dg_random(t, DG_SHAPE(5, 7)), *x = dg_to_device(t, host);
  dg_arg format = DG_NAMED("memory_format", "channels_last");
  DG_CALL(t, "resize_", x, DG_SHAPE(2, 3, 5, 7), format);
  DG_EXPECT(t, dg_same_strides(t, x, DG_OP(t, "resize_", host, DG_SHAPE(2, 3, 5, 7), format)));
}

DG_TEST(core, set_shares_storage, SOME_DTYPES, DG_REQUIRES("strides", "storage"),
        DG_SCENARIOS("tensor", "storage", "strided")) {
  dg_tensor *bases[2] = {dg_payload(t, t->dtype, DG_SHAPE(35))}, *aliases[2];
  dg_tensor *after = dg_payload(t, t->dtype, DG_SHAPE(35));
  bases[1] = dg_to_device(t, bases[0]);
  for (size_t i = 0; i < DG_COUNT(bases); i++) {
    dg_tensor *alias = aliases[i] = DG_OP(t, "new_empty", bases[i], DG_SHAPE(0));
    dg_arg storage = DG_CALL(t, "runtime::storage_of", bases[i]);
    if (dg_equal(t->scenario, "tensor")) DG_CALL(t, "set_.source_Tensor", alias, bases[i]);
    if (dg_equal(t->scenario, "storage")) DG_CALL(t, "set_.source_Storage", alias, storage);
    if (dg_equal(t->scenario, "strided"))
      DG_CALL(t, "set_.source_Storage_storage_offset", alias, storage, 3, DG_SHAPE(4, 2),
              DG_SHAPE(1, 9));
    DG_CALL(t, "copy_", bases[i], after);
  }
  DG_EXPECT(t, dg_share_storage(t, aliases[1], bases[1]));
  DG_EXPECT_EQUAL(t, aliases[1], aliases[0]);
}

DG_TEST(core, set_to_nothing_lets_go, DG_REQUIRES("storage")) {
  dg_tensor *host = dg_random(t, DG_SHAPE(5, 7)), *x = dg_to_device(t, host);
  dg_tensor *alias = DG_OP(t, "detach", x);
  DG_CALL(t, "set_", x);
  DG_EXPECT(t, dg_is_on(t, x, DG_DEVICE) && !dg_share_storage(t, x, alias));
  DG_EXPECT_EQUAL(t, x, dg_random(t, DG_SHAPE(0)));
  DG_EXPECT_EQUAL(t, alias, host);
}
