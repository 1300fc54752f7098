/* What streams and events promise. */
#include "suites/core/streams.h"

static bool same_stream(dg_test *t, dg_arg a, dg_arg b) {
  return DG_CALL(t, "runtime::same_stream", a, b).integer;
}

static bool is_done(dg_test *t, dg_arg event) {
  return DG_CALL(t, "runtime::event_is_done", event).integer;
}

DG_TEST(core, stream_becomes_current, DG_REQUIRES("streams")) {
  dg_arg first = dg_current_stream(t), side = dg_new_stream(t);
  DG_EXPECT(t, !same_stream(t, first, side));
  DG_EXPECT(t, same_stream(t, dg_current_stream(t), first));
  dg_use_stream(t, side);
  DG_EXPECT(t, same_stream(t, dg_current_stream(t), side));
  dg_use_stream(t, first);
  DG_EXPECT(t, same_stream(t, dg_current_stream(t), first));
}

/* The result is read on the first stream, which the side stream's work does not hold up. */
static void check_host_wait(dg_test *t) {
  dg_tensor *host = dg_whole_numbers(t), *x = dg_to_device(t, host);
  dg_arg first = dg_current_stream(t), side = dg_new_stream(t);
  dg_synchronize(t);
  dg_use_stream(t, side);
  dg_keep_busy(t);
  DG_CALL(t, "add_", x, x);
  dg_use_stream(t, first);
  if (dg_equal(t->scenario, "device")) {
    dg_synchronize(t);
  } else if (dg_equal(t->scenario, "stream")) {
    DG_CALL(t, "runtime::finish_stream", side);
  } else {
    dg_arg event = dg_mark(t, side);
    DG_CALL(t, "runtime::finish_event", event);
    DG_EXPECT(t, is_done(t, event));
  }
  DG_EXPECT_EQUAL(t, x, DG_OP(t, "add", host, host));
  DG_EXPECT(t, DG_CALL(t, "runtime::stream_is_done", side).integer);
}

DG_TEST(core, host_waits_for_side_stream, DG_REQUIRES("streams"),
        DG_SCENARIOS("device", "stream")) {
  check_host_wait(t);
}

DG_TEST(core, host_waits_for_side_event, DG_REQUIRES("streams", "events")) { check_host_wait(t); }

DG_TEST(core, stream_waits_for_stream, DG_REQUIRES("streams", "events"),
        DG_SCENARIOS("side_to_first", "first_to_side", "side_to_side")) {
  dg_tensor *host = dg_whole_numbers(t), *x = dg_to_device(t, host);
  dg_arg producer = dg_starts_with(t->scenario, "side") ? dg_new_stream(t) : dg_current_stream(t);
  dg_arg consumer = dg_ends_with(t->scenario, "side") ? dg_new_stream(t) : dg_current_stream(t);
  dg_synchronize(t);
  dg_use_stream(t, producer);
  dg_keep_busy(t);
  DG_CALL(t, "add_", x, x);
  dg_wait_for(t, consumer, producer);
  dg_use_stream(t, consumer);
  dg_tensor *consumed = DG_OP(t, "_to_copy", x);
  dg_synchronize(t);
  DG_EXPECT_EQUAL(t, consumed, DG_OP(t, "add", host, host));
}

/* As a data loader does, to overlap copies with computing. */
DG_TEST(core, stream_waits_for_copy, DG_REQUIRES("streams", "events"),
        DG_SCENARIOS("upload", "device_copy")) {
  dg_tensor *host = dg_whole_numbers(t), *x = dg_to_device(t, dg_whole_numbers(t));
  dg_tensor *source = dg_put(t, host, dg_equal(t->scenario, "upload") ? DG_HOST : DG_DEVICE);
  if (dg_is_on(t, source, DG_HOST) && dg_profile_has(t->device->profile, "pinned_memory"))
    source = DG_OP(t, "pin_memory", source);
  dg_arg first = dg_current_stream(t), side = dg_new_stream(t);
  dg_synchronize(t);
  dg_use_stream(t, side);
  dg_keep_busy(t);
  DG_CALL(t, "copy_", x, source, true);
  dg_wait_for(t, first, side);
  dg_use_stream(t, first);
  DG_EXPECT_EQUAL(t, DG_OP(t, "add", x, x), DG_OP(t, "add", host, host));
}

/* Each wait is for the latest record before it. */
DG_TEST(core, event_is_reused, DG_REQUIRES("streams", "events")) {
  dg_tensor *host = dg_whole_numbers(t), *x = dg_to_device(t, host);
  dg_arg streams[] = {dg_new_stream(t), dg_new_stream(t)}, event = dg_mark(t, dg_current_stream(t));
  for (int round = 0; round < 4; round++) {
    DG_CALL(t, "runtime::wait", streams[round % 2], event);
    dg_use_stream(t, streams[round % 2]);
    dg_keep_busy(t);
    DG_CALL(t, round % 2 ? "add_" : "mul_", x, 3);
    DG_CALL(t, round % 2 ? "add_" : "mul_", host, 3);
    DG_CALL(t, "runtime::record", event, streams[round % 2]);
  }
  dg_synchronize(t);
  DG_EXPECT_EQUAL(t, x, host);
}

DG_TEST(core, side_stream_keeps_its_own_order, DG_REQUIRES("streams")) {
  dg_tensor *host = dg_whole_numbers(t);
  dg_use_stream(t, dg_new_stream(t));
  dg_tensor *x = dg_to_device(t, host);
  dg_keep_busy(t);
  DG_EXPECT_EQUAL(t, DG_OP(t, "add", x, x), DG_OP(t, "add", host, host));
}

DG_TEST(core, event_is_done_after_waiting, DG_REQUIRES("events"), DG_SCENARIOS("event", "device")) {
  dg_keep_busy(t);
  dg_arg event = dg_mark(t, dg_current_stream(t));
  if (dg_equal(t->scenario, "event")) {
    DG_CALL(t, "runtime::finish_event", event);
  } else {
    dg_synchronize(t);
  }
  DG_EXPECT(t, is_done(t, event));
}

/* Only order is checked: a duration depends on the machine's load. */
DG_TEST(core, events_measure_time, DG_REQUIRES("events")) {
  dg_arg events[3];
  for (size_t i = 0; i < DG_COUNT(events); i++) {
    dg_keep_busy(t);
    events[i] = DG_CALL(t, "runtime::new_event", true);
    DG_CALL(t, "runtime::record", events[i], dg_current_stream(t));
  }
  dg_synchronize(t);
  double to_second = DG_CALL(t, "runtime::milliseconds", events[0], events[1]).number;
  double to_third = DG_CALL(t, "runtime::milliseconds", events[0], events[2]).number;
  DG_EXPECT(t, to_second >= 0 && to_third >= to_second && to_third > 0);
}
