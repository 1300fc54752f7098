/* Cases for tests/harness/test_c_tests.py. Each name starts with the status that it must get. */
#include <string.h>

#include "devgauge/test.h"

static dg_tensor *ones(dg_test *t, const char *dtype) {
  return DG_OP(t, "ones", DG_SHAPE(2, 3, 4, 4), DG_NAMED("dtype", DG_DTYPE(dtype)),
               DG_NAMED("device", DG_DEVICE), DG_NAMED("layout", "strided"));
}

static double total(dg_test *t, dg_tensor *x) {
  return DG_CALL(t, "item", DG_OP(t, "sum", x)).number;
}

DG_TEST(sample, pass_numbers_are_wrapped) {
  dg_tensor *x = ones(t, "float16");
  DG_EXPECT_EQUAL(t, DG_OP(t, "add.Tensor", x, 0.5), DG_OP(t, "full_like", x, 1.5));
  DG_EXPECT_EQUAL(t, DG_OP(t, "mul.Tensor", ones(t, "int8"), DG_BOOLEAN(1)), ones(t, "int8"));
  DG_EXPECT_EQUAL(t, DG_OP(t, "mul.Tensor", ones(t, "float32"), DG_COMPLEX(1, 0)),
                  ones(t, "complex64"));
  DG_EXPECT_EQUAL(t, DG_OP(t, "mul.Tensor", ones(t, "int32"), 1.0), ones(t, "float32"));
}

DG_TEST(sample, pass_lists_are_converted) {
  dg_tensor *x = ones(t, "float32"), *first = DG_OP(t, "arange", 1);
  DG_EXPECT(t, total(t, DG_OP(t, "avg_pool2d", x, 2, DG_SHAPE())) == 24);
  DG_EXPECT(t, total(t, DG_OP(t, "index.Tensor", x, DG_LIST(DG_NONE, first))) == 32);
  dg_arg sums = DG_CALL(t, "_foreach_add.ScalarList", DG_LIST(x, x), DG_LIST(1, 2.5));
  DG_EXPECT(t, sums.count == 2 && total(t, dg_item(sums, 1).tensor) == 96 * 3.5);
  DG_EXPECT(t, dg_item(sums, 2).kind == DG_ARG_NONE);
  DG_EXPECT(t, total(t, DG_OP(t, "upsample_nearest2d.vec", x, DG_NONE, DG_SHAPE(2, 1))) == 192);
}

DG_TEST(sample, pass_other_kinds_are_converted) {
  dg_tensor *x = ones(t, "float32");
  dg_tensor *last = DG_OP(t, "contiguous", x, DG_NAMED("memory_format", "channels_last"));
  DG_EXPECT(t, DG_CALL(t, "stride.int", last, 1).integer == 1);
  DG_EXPECT(t, total(t, DG_OP(t, "uniform_", DG_OP(t, "clone", x), 2, 2, DG_NONE)) == 192);
  DG_EXPECT(t, total(t, DG_OP(t, "div", x, 2, DG_NAMED("rounding_mode", "floor"))) == 0);
  DG_EXPECT(t, strcmp(DG_CALL(t, "result_type", ones(t, "int8"), x).string, "float32") == 0);
  DG_EXPECT(t, DG_CALL(t, "max.dim", x, 0).count == 2);
}

DG_TEST(sample, pass_unusual_tensors_are_read) {
  dg_tensor *x = dg_random(t, DG_SHAPE(5, 7));
  DG_EXPECT_EQUAL(t, DG_OP(t, "to_sparse", x), x);
  DG_EXPECT_EQUAL(t, DG_OP(t, "to_sparse_csr", x), x);
  dg_tensor *z = DG_OP(t, "complex", x, x);
  dg_tensor *view = DG_OP(t, "slice", dg_transposed(t, DG_OP(t, "conj", dg_to_device(t, z))), 0, 1);
  DG_EXPECT_EQUAL(t, view, DG_OP(t, "slice", dg_transposed(t, DG_OP(t, "conj_physical", z)), 0, 1));
}

DG_TEST(sample, pass_instances, DG_DTYPES("reduced", "-bfloat16", "long"),
        DG_SCENARIOS("one", "two")) {
  DG_EXPECT(t, strstr("one two", dg_test_scenario(t)) && *dg_test_scenario(t));
  DG_EXPECT(t, strcmp(dg_test_device(t), "sim:0") == 0);
  DG_EXPECT_EQUAL(t, DG_OP(t, "ones_like", dg_random(t, DG_SHAPE(2, 3, 4, 4))),
                  ones(t, dg_test_dtype(t)));
}

static void expect_nearly_one(dg_test *t) {
  DG_EXPECT_CLOSE(t, DG_OP(t, "add", ones(t, "float32"), 0.001), ones(t, "float64"));
}

DG_TEST(sample, pass_tolerance, DG_TOLERANCE(0.01, 0)) { expect_nearly_one(t); }
DG_TEST(sample, fail_values) { expect_nearly_one(t); }
DG_TEST(sample, fail_dtype) { DG_EXPECT_EQUAL(t, ones(t, "float32"), ones(t, "int32")); }
DG_TEST(sample, pass_raises) { DG_EXPECT_RAISES(t, "sum", ones(t, "float32"), DG_SHAPE(9)); }
DG_TEST(sample, fail_no_error) { DG_EXPECT_RAISES(t, "sum", ones(t, "float32")); }

DG_TEST(sample, fail_first_failure_stands) {
  dg_tensor *nothing = DG_OP(t, "sum", ones(t, "float32"), DG_SHAPE(9));
  DG_EXPECT_CLOSE(t, dg_to_host(t, dg_transposed(t, nothing)), dg_to_device(t, nothing));
  dg_fail(t, "a later failure");
}

DG_TEST(sample, error_no_check) { ones(t, "float32"); }
DG_TEST(sample, error_unknown_op) { DG_EXPECT_RAISES(t, "no_such_op"); }
DG_TEST(sample, error_wrong_argument) { DG_CALL(t, "abs", "text"); }
DG_TEST(sample, error_reference) { DG_CALL(t, "sum", dg_random(t, DG_SHAPE(2)), DG_SHAPE(9)); }
DG_TEST(sample, skip_at_run_time) { dg_skip(t, "no %s here", "switch"); }
DG_TEST(sample, skip_by_type, DG_SKIP_IF_DEVICE("too slow", "sim")) { dg_fail(t, "ran"); }
DG_TEST(sample, unsupported_capability, DG_REQUIRES("large_memory")) { dg_fail(t, "ran"); }
DG_TEST(sample, xpass_fixed, DG_XFAIL_IF_DEVICE("was broken", "sim")) { dg_count_checks(t, 1); }
DG_TEST(sample, error_too_deep, DG_DEPTH("deep")) { dg_fail(t, "ran"); }

DG_TEST(sample, xfail_by_ancestor, DG_SKIP_IF_DEVICE("another reason", "cpu"),
        DG_XFAIL_IF_DEVICE("known", "privateuse1")) {
  dg_fail(t, "as expected");
}

DG_TEST(dynamo, pass_backends, DG_BACKENDS) { DG_EXPECT(t, *dg_test_backend(t)); }

/* The scenario names an op that the run's faults, or python_kernels.py, have changed. */
static void call_scenario(dg_test *t) {
  dg_tensor *x = dg_random(t, DG_SHAPE(5, 7));
  const char *op = dg_test_scenario(t);
  DG_EXPECT_CLOSE(t, DG_OP(t, op, dg_to_device(t, x)), DG_OP(t, op, DG_OP(t, "clone", x)));
}

DG_TEST(sample, missing_kernel, DG_SCENARIOS("asinh", "atan", "erf", "erfc")) { call_scenario(t); }
DG_TEST(sample, fail_in_python, DG_SCENARIOS("cosh")) { call_scenario(t); }
DG_TEST(sample, pass_on_device, DG_SCENARIOS("sinh", "tan", "frac")) { call_scenario(t); }

DG_TEST(sample, fallback_to_host, DG_SCENARIOS("exp", "sin", "cos", "floor_", "prod", "trace")) {
  call_scenario(t);
}

DG_TEST(sample, missing_though_expected) { DG_EXPECT_RAISES(t, "asinh", ones(t, "float32")); }

DG_TEST(sample, fallback_of_few_elements, DG_SCENARIOS("one", "none")) {
  dg_tensor *x = dg_random(t, DG_SHAPE(strcmp(dg_test_scenario(t), "one") == 0));
  DG_EXPECT_CLOSE(t, DG_OP(t, "exp", dg_to_device(t, x)), DG_OP(t, "exp", x));
}

/* The gradient of tanh falls back, on autograd's own thread. */
DG_TEST(sample, fallback_in_backward) {
  dg_tensor *x = DG_OP(t, "requires_grad_", ones(t, "float32"));
  DG_CALL(t, "_backward", DG_OP(t, "sum", DG_OP(t, "tanh", x)), DG_LIST(x));
  dg_count_checks(t, 1);
}

DG_TEST(sample, pass_own_round_trip) {
  dg_tensor *x = ones(t, "float32");
  DG_EXPECT_EQUAL(t, dg_to_device(t, DG_OP(t, "abs", dg_to_host(t, x))), x);
}
