#include <devgauge/test.h>

DG_TEST(elementwise, relu_matches_the_host, DG_DTYPES("float32", "half")) {
  dg_tensor *x = dg_random(t, DG_SHAPE(5, 7));
  DG_EXPECT_CLOSE(t, DG_OP(t, "relu", dg_to_device(t, x)), DG_OP(t, "relu", x));
}
