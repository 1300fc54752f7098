/* Saving, loading, pickling and printing device tensors. */
#include "suites/core/operands.h"

#define WAYS DG_SCENARIOS("save", "legacy", "pickle", "deepcopy")

static dg_arg reload(dg_test *t, dg_arg tensors, const char *way, dg_arg onto) {
  return DG_CALL(t, "devgauge::reload", tensors, way, onto);
}

DG_TEST(core, reload_keeps_values, DG_DTYPES("all"), WAYS, DG_REQUIRES("serialization")) {
  const dg_arg shapes[] = {DG_SHAPE(5, 7), DG_SHAPE(), DG_SHAPE(0, 7)};
  for (size_t i = 0; i < DG_COUNT(shapes); i++) {
    dg_tensor *host = dg_payload(t, t->dtype, shapes[i]), *saved = dg_to_device(t, host);
    dg_tensor *loaded = reload(t, DG_LIST(saved), t->scenario, DG_NONE).tensor;
    DG_EXPECT(t, dg_is_on(t, loaded, DG_DEVICE));
    DG_CALL(t, "copy_", saved, dg_payload(t, t->dtype, shapes[i]));
    DG_EXPECT_EQUAL(t, loaded, host);
  }
}

DG_TEST(core, reload_keeps_views, DG_DTYPES("int64", "float16", "float32"),
        DG_SCENARIOS("save", "legacy", "deepcopy"),
        DG_REQUIRES("serialization", "strides", "storage")) {
  dg_arrangement arrangement = dg_arrange(t, "reversed", DG_SHAPE(5, 7));
  dg_tensor *host = dg_payload(t, t->dtype, arrangement.buffer), *base = dg_to_device(t, host);
  dg_tensor *saved = dg_view_in(t, base, &arrangement);
  dg_arg loaded = reload(t, DG_LIST(base, saved), t->scenario, DG_NONE);
  dg_tensor *view = dg_item(loaded, 1).tensor;
  DG_EXPECT_EQUAL(t, view, dg_view_in(t, host, &arrangement));
  DG_EXPECT(t, dg_same_strides(t, view, saved));
  DG_EXPECT(t, dg_share_storage(t, view, dg_item(loaded, 0).tensor));
}

DG_TEST(core, reload_keeps_conjugation, DG_DTYPES("complex"), DG_SCENARIOS("save", "deepcopy"),
        DG_REQUIRES("serialization", "strides")) {
  dg_tensor *host = dg_random(t, DG_SHAPE(5, 7));
  dg_tensor *saved = DG_OP(t, "conj", dg_to_device(t, host));
  DG_EXPECT_EQUAL(t, reload(t, DG_LIST(saved), t->scenario, DG_NONE).tensor,
                  DG_OP(t, "conj", host));
}

DG_TEST(core, load_maps_location, DG_DTYPES("all"), DG_SCENARIOS("to_host", "to_device"),
        DG_REQUIRES("serialization")) {
  bool down = dg_equal(t->scenario, "to_host");
  dg_arg from = down ? DG_DEVICE : DG_HOST, to = down ? DG_HOST : DG_DEVICE;
  dg_tensor *host = dg_payload(t, t->dtype, DG_SHAPE(5, 7));
  dg_tensor *loaded = reload(t, DG_LIST(dg_put(t, host, from)), "save", to).tensor;
  DG_EXPECT(t, dg_is_on(t, loaded, to));
  DG_EXPECT_EQUAL(t, loaded, host);
}

DG_TEST(core, python_lists_round_trip, DG_DTYPES("all")) {
  dg_tensor *host = dg_random(t, DG_SHAPE(5, 7));
  dg_tensor *made = DG_OP(t, "devgauge::through_lists", dg_transposed(t, dg_to_device(t, host)));
  DG_EXPECT(t, dg_is_on(t, made, DG_DEVICE));
  DG_EXPECT_EQUAL(t, made, dg_transposed(t, host));
}

/* Printing runs a dozen ops to choose its format; where they run does not matter here. */
DG_TEST(core, prints_as_the_host_does, DG_DTYPES("bool", "int64", "float32", "bfloat16")) {
  t->fallback_is_ok = true;
  dg_tensor *host = dg_random(t, DG_SHAPE(5, 7));
  const char *printed = DG_CALL(t, "devgauge::printed", dg_to_device(t, host)).string;
  DG_EXPECT(t, dg_equal(printed, DG_CALL(t, "devgauge::printed", host).string));
}
