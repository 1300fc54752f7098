/* Work that is still pending must not see what the host does next. */
#include "suites/core/streams.h"

static dg_tensor *upload_without_waiting(dg_test *t, dg_tensor *host) {
  return DG_OP(t, "_to_copy", host, DG_NAMED("device", DG_DEVICE), DG_NAMED("non_blocking", true));
}

/* Pageable memory is the caller's again once the call returns, blocking or not. */
DG_TEST(core, upload_is_done_with_its_source, DG_DTYPES("uint8", "int64", "float16", "float32"),
        DG_SCENARIOS("non_blocking=false", "non_blocking=true")) {
  dg_tensor *values = dg_payload(t, t->dtype, DG_SHAPE(3, 1031)), *source = dg_to_host(t, values);
  dg_tensor *later = dg_payload(t, t->dtype, DG_SHAPE(3, 1031)), *uploaded = dg_to_device(t, later);
  dg_keep_busy(t);
  DG_CALL(t, "copy_", uploaded, source, dg_equal(dg_setting_of(t, "non_blocking"), "true"));
  DG_CALL(t, "copy_", source, later);
  dg_synchronize(t);
  DG_EXPECT_EQUAL(t, uploaded, values);
}

static void check_freed_source(dg_test *t, const char *make) {
  dg_tensor *values = dg_whole_numbers(t), *later = dg_whole_numbers(t);
  dg_keep_busy(t);
  dg_scope *outer = dg_begin_temporaries(t);
  dg_tensor *source = DG_OP(t, make, values);
  dg_scope *temporaries = dg_end_temporaries(t, outer);
  dg_tensor *uploaded = upload_without_waiting(t, source);
  t->torch->scope_free(temporaries);
  for (int i = 0; i < 4; i++) DG_CALL(t, make, later);
  dg_synchronize(t);
  DG_EXPECT_EQUAL(t, uploaded, values);
}

DG_TEST(core, upload_survives_freed_source) { check_freed_source(t, "clone"); }

DG_TEST(core, upload_survives_freed_pinned_source, DG_REQUIRES("pinned_memory")) {
  check_freed_source(t, "pin_memory");
}

DG_TEST(core, op_waits_for_upload) {
  dg_tensor *host = dg_whole_numbers(t);
  dg_keep_busy(t);
  dg_tensor *x = upload_without_waiting(t, host);
  DG_EXPECT_EQUAL(t, DG_OP(t, "add", x, x), DG_OP(t, "add", host, host));
}

DG_TEST(core, read_waits_for_op, DG_SCENARIOS("copy", "item", "non_blocking")) {
  dg_tensor *host = dg_whole_numbers(t), *x = dg_to_device(t, host);
  dg_tensor *expected = DG_OP(t, "add", host, host);
  dg_keep_busy(t);
  dg_tensor *sum = DG_OP(t, "add", x, x);
  if (dg_equal(t->scenario, "item")) {
    dg_tensor *last = DG_OP(t, "select.int", DG_OP(t, "select.int", sum, 0, -1), 0, -1);
    dg_tensor *right = DG_OP(t, "select.int", DG_OP(t, "select.int", expected, 0, -1), 0, -1);
    DG_EXPECT(t, DG_CALL(t, "item", last).number == DG_CALL(t, "item", right).number);
    return;
  }
  bool non_blocking = dg_equal(t->scenario, "non_blocking");
  dg_tensor *read = DG_OP(t, "_to_copy", sum, DG_NAMED("device", DG_HOST),
                          DG_NAMED("non_blocking", non_blocking));
  if (non_blocking) dg_synchronize(t);
  DG_EXPECT_EQUAL(t, read, expected);
}

DG_TEST(core, write_waits_for_earlier_read, DG_SCENARIOS("op", "download")) {
  dg_tensor *host = dg_whole_numbers(t), *x = dg_to_device(t, host);
  dg_tensor *later = dg_whole_numbers(t);
  dg_keep_busy(t);
  dg_arg reader = dg_equal(t->scenario, "op") ? DG_DEVICE : DG_HOST;
  dg_tensor *read =
      DG_OP(t, "_to_copy", x, DG_NAMED("device", reader), DG_NAMED("non_blocking", true));
  DG_CALL(t, "copy_", x, later, true);
  dg_synchronize(t);
  DG_EXPECT_EQUAL(t, read, host);
  DG_EXPECT_EQUAL(t, x, later);
}

DG_TEST(core, freed_input_outlives_its_op, DG_SCENARIOS("clone", "neg", "relu")) {
  dg_tensor *host = dg_whole_numbers(t), *later = dg_whole_numbers(t);
  dg_scope *outer = dg_begin_temporaries(t);
  dg_tensor *x = dg_to_device(t, host);
  dg_scope *temporaries = dg_end_temporaries(t, outer);
  dg_keep_busy(t);
  dg_tensor *result = DG_OP(t, t->scenario, x);
  t->torch->scope_free(temporaries);
  for (int i = 0; i < 4; i++) upload_without_waiting(t, later);
  DG_EXPECT_CLOSE(t, result, DG_OP(t, t->scenario, host));
}

DG_TEST(core, record_stream_delays_reuse, DG_REQUIRES("streams")) {
  dg_tensor *host = dg_whole_numbers(t), *later = dg_to_device(t, dg_whole_numbers(t));
  dg_arg first = dg_current_stream(t), side = dg_new_stream(t);
  dg_scope *outer = dg_begin_temporaries(t);
  dg_tensor *x = dg_to_device(t, host);
  dg_scope *temporaries = dg_end_temporaries(t, outer);
  dg_synchronize(t);
  dg_use_stream(t, side);
  dg_keep_busy(t);
  dg_tensor *sum = DG_OP(t, "add", x, x);
  DG_CALL(t, "record_stream", x, side);
  dg_use_stream(t, first);
  t->torch->scope_free(temporaries);
  for (int i = 0; i < 4; i++) DG_CALL(t, "clone", later);
  dg_synchronize(t);
  DG_EXPECT_EQUAL(t, sum, DG_OP(t, "add", host, host));
}
