/* The rules of torch.autocast that every device's lists agree on. */
#include "suites/core/operands.h"

#define NEEDS DG_REQUIRES("autocast")

static dg_tensor *autocast(dg_test *t, const char *op, dg_arg operands, bool enabled) {
  return DG_OP(t, "devgauge::autocast", op, operands, enabled);
}

static dg_arg low_dtype(dg_test *t) { return DG_CALL(t, "devgauge::autocast_dtype", DG_DEVICE); }

static bool has_dtype(const dg_test *t, dg_tensor *tensor, dg_arg dtype) {
  return dg_equal(dg_dtype_table[dg_info(t, tensor).array.dtype].name, dtype.string);
}

static dg_tensor *wide(dg_test *t, dg_tensor *tensor) {
  return DG_OP(t, "to.dtype", tensor, DG_DTYPE("float64"));
}

static dg_tensor *rounded(dg_test *t, dg_tensor *tensor) {
  return wide(t, DG_OP(t, "to.dtype", tensor, low_dtype(t)));
}

DG_TEST(core, autocast_lowers_products, NEEDS,
        DG_SCENARIOS("mm", "matmul", "linear", "bmm", "conv2d")) {
  dg_arg shape = dg_equal(t->scenario, "conv2d") ? DG_SHAPE(2, 3, 5, 7)
                 : dg_equal(t->scenario, "bmm")  ? DG_SHAPE(2, 7, 7)
                                                 : DG_SHAPE(7, 7);
  dg_tensor *a = dg_random(t, shape), *b = dg_random(t, shape), *x = dg_to_device(t, a);
  dg_tensor *product = autocast(t, t->scenario, DG_LIST(x, dg_to_device(t, b)), true);
  DG_EXPECT(t, has_dtype(t, product, low_dtype(t)));
  DG_EXPECT_CLOSE(t, product, DG_OP(t, t->scenario, rounded(t, a), rounded(t, b)));
  DG_EXPECT_EQUAL(t, x, a);
}

DG_TEST(core, autocast_widens_losses, NEEDS, DG_SCENARIOS("mse_loss", "l1_loss")) {
  dg_tensor *a = DG_OP(t, "to.dtype", dg_random(t, DG_SHAPE(5, 7)), low_dtype(t));
  dg_tensor *b = DG_OP(t, "to.dtype", dg_random(t, DG_SHAPE(5, 7)), low_dtype(t));
  dg_tensor *loss = autocast(t, t->scenario, DG_LIST(dg_to_device(t, a), dg_to_device(t, b)), true);
  DG_EXPECT(t, has_dtype(t, loss, DG_DTYPE("float32")));
  DG_EXPECT_CLOSE(t, loss, DG_OP(t, t->scenario, wide(t, a), wide(t, b)));
}

DG_TEST(core, autocast_passes_other_ops_through, NEEDS, DG_DTYPES("int64", "float32")) {
  dg_tensor *host = dg_random(t, DG_SHAPE(5, 7));
  dg_tensor *magnitudes = autocast(t, "abs", DG_LIST(dg_to_device(t, host)), true);
  DG_EXPECT_EQUAL(t, magnitudes, DG_OP(t, "abs", host));
}

DG_TEST(core, autocast_leaves_float64, NEEDS, DG_DTYPES("float64")) {
  dg_tensor *x = dg_to_device(t, dg_random(t, DG_SHAPE(7, 7)));
  DG_EXPECT(t, has_dtype(t, autocast(t, "mm", DG_LIST(x, x), true), DG_DTYPE("float64")));
}

DG_TEST(core, autocast_switches_off, NEEDS) {
  dg_tensor *x = dg_to_device(t, dg_random(t, DG_SHAPE(7, 7)));
  DG_EXPECT(t, has_dtype(t, autocast(t, "mm", DG_LIST(x, x), false), DG_DTYPE("float32")));
  autocast(t, "mm", DG_LIST(x, x), true);
  DG_EXPECT(t, has_dtype(t, DG_OP(t, "mm", x, x), DG_DTYPE("float32")));
}

DG_TEST(core, autocast_gradient_has_the_weights_dtype, NEEDS) {
  dg_tensor *a = dg_random(t, DG_SHAPE(7, 7)), *incoming = dg_random(t, DG_SHAPE(7, 7));
  dg_tensor *weight = DG_OP(t, "requires_grad_", dg_to_device(t, dg_random(t, DG_SHAPE(7, 7))));
  dg_tensor *product = autocast(t, "mm", DG_LIST(dg_to_device(t, a), weight), true);
  dg_tensor *gradient = dg_gradient(
      t, product, dg_to_device(t, DG_OP(t, "to.dtype", incoming, low_dtype(t))), weight);
  DG_EXPECT(t, has_dtype(t, gradient, DG_DTYPE("float32")));
  DG_EXPECT_CLOSE(t, DG_OP(t, "to.dtype", gradient, low_dtype(t)),
                  DG_OP(t, "mm", dg_transposed(t, rounded(t, a)), rounded(t, incoming)));
}
