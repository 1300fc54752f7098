/* The allocator over time: its counters, its cache, running out, and blocks that are used again. */
#include "harness/growth.h"
#include "harness/worker/worker.h"
#include "suites/core/streams.h"

#define FLOATS_ON_DEVICE DG_NAMED("dtype", DG_DTYPE("float32")), DG_NAMED("device", DG_DEVICE)

enum { LARGE = 6 << 20, LARGE_BYTES = 4 * LARGE }; /* a block that shares its pages with no other */

/* Calls a function of the device's module. One that it lacks makes the case `unsupported`. */
static int64_t ask(dg_test *t, const char *function) {
  dg_synchronize(t);
  dg_arg answer = DG_CALL(t, "devgauge::ask_allocator", function);
  if (answer.kind == DG_ARG_NONE)
    dg_test_end(t, DG_SAW_UNMET_NEED, NULL, "the device has no %s", function);
  return answer.integer;
}

static dg_scope *hold_large_tensor(dg_test *t) {
  dg_scope *outer = dg_begin_temporaries(t);
  DG_CALL(t, "empty.memory_format", DG_SHAPE(LARGE), FLOATS_ON_DEVICE);
  return dg_end_temporaries(t, outer);
}

DG_TEST(core, memory_counter_follows_tensors, DG_REQUIRES("storage"), DG_DEPTH("standard")) {
  const int64_t before = ask(t, "memory_allocated");
  dg_scope *large = hold_large_tensor(t);
  const int64_t during = ask(t, "memory_allocated");
  t->torch->scope_free(large);
  DG_EXPECT(t, during >= before + LARGE_BYTES);
  DG_EXPECT(t, ask(t, "memory_allocated") <= before);
}

DG_TEST(core, memory_peak_is_kept_until_reset, DG_REQUIRES("storage"), DG_DEPTH("standard")) {
  ask(t, "reset_peak_memory_stats");
  const int64_t before = ask(t, "max_memory_allocated");
  t->torch->scope_free(hold_large_tensor(t));
  DG_EXPECT(t, ask(t, "max_memory_allocated") >= before + LARGE_BYTES);
  ask(t, "reset_peak_memory_stats");
  DG_EXPECT(t, ask(t, "max_memory_allocated") <= before);
}

DG_TEST(core, empty_cache_gives_memory_back, DG_REQUIRES("storage"), DG_DEPTH("standard")) {
  ask(t, "empty_cache");
  const int64_t before = ask(t, "memory_reserved");
  dg_scope *large = hold_large_tensor(t);
  DG_EXPECT(t, ask(t, "memory_reserved") >= ask(t, "memory_allocated"));
  t->torch->scope_free(large);
  ask(t, "empty_cache");
  DG_EXPECT(t, ask(t, "memory_reserved") < before + LARGE_BYTES);
}

/* Live and freed blocks lie side by side, and work that reads a freed one is still queued. */
DG_TEST(core, empty_cache_keeps_what_is_in_use, DG_DEPTH("standard")) {
  enum { ROUNDS = 4 };
  dg_tensor *hosts[ROUNDS], *kept[ROUNDS], *sums[ROUNDS];
  ask(t, "empty_cache");
  for (int i = 0; i < ROUNDS; i++) {
    kept[i] = dg_to_device(t, hosts[i] = dg_whole_numbers(t));
    dg_scope *outer = dg_begin_temporaries(t);
    dg_tensor *freed = dg_to_device(t, hosts[i]);
    dg_scope *temporaries = dg_end_temporaries(t, outer);
    dg_keep_busy(t);
    sums[i] = DG_OP(t, "add", freed, kept[i]);
    t->torch->scope_free(temporaries);
    DG_CALL(t, "devgauge::ask_allocator", "empty_cache");
  }
  for (int i = 0; i < ROUNDS; i++) {
    DG_EXPECT_EQUAL(t, kept[i], hosts[i]);
    DG_EXPECT_EQUAL(t, sums[i], DG_OP(t, "add", hosts[i], hosts[i]));
  }
}

/* Four pebibytes fit no address space, so nothing is ever filled. */
DG_TEST(core, out_of_memory_is_survived, DG_REQUIRES("storage", "strides"), DG_DEPTH("standard"),
        DG_SCENARIOS("empty", "resize", "result")) {
  const int64_t impossible = (int64_t)1 << 50;
  dg_worker_retire(); /* a failed malloc moves this thread to a slower heap */
  dg_tensor *host = dg_whole_numbers(t), *x = dg_to_device(t, host);
  dg_tensor *one = dg_to_device(t, dg_random(t, DG_SHAPE(1))), *pending = DG_OP(t, "add", x, x);
  const int64_t before = DG_CALL(t, "devgauge::bytes_in_use", true).integer;
  /* First, since an op on a device that grants this would write without end. */
  DG_EXPECT_RAISES(t, "empty.memory_format", DG_SHAPE(impossible), FLOATS_ON_DEVICE);
  if (dg_equal(t->scenario, "resize"))
    DG_EXPECT_RAISES(t, "resize_", DG_OP(t, "alias", x), DG_SHAPE(impossible));
  if (dg_equal(t->scenario, "result"))
    DG_EXPECT_RAISES(t, "neg", DG_OP(t, "expand", one, DG_SHAPE(impossible)));
  DG_EXPECT(t, DG_CALL(t, "devgauge::bytes_in_use", false).integer <= before);
  t->step = "the calls after the refusal";
  DG_EXPECT_EQUAL(t, x, host);
  DG_EXPECT_EQUAL(t, pending, DG_OP(t, "add", host, host));
  DG_EXPECT_EQUAL(t, DG_OP(t, "add", dg_to_device(t, host), x), pending);
}

/* A queued op has yet to write a result that nobody holds, when its block is asked for again. */
static void check_freed_result(dg_test *t, const char *make) {
  dg_tensor *x = dg_to_device(t, dg_whole_numbers(t)), *values = dg_whole_numbers(t), *made[4];
  dg_tensor *source = dg_equal(make, "clone") ? dg_to_device(t, values) : values;
  dg_keep_busy(t);
  for (size_t i = 0; i < DG_COUNT(made); i++) {
    dg_scope *outer = dg_begin_temporaries(t);
    DG_CALL(t, "add", x, x);
    t->torch->scope_free(dg_end_temporaries(t, outer));
    made[i] = dg_equal(make, "upload") ? dg_to_device(t, source) : DG_OP(t, make, source);
  }
  dg_synchronize(t);
  for (size_t i = 0; i < DG_COUNT(made); i++) DG_EXPECT_EQUAL(t, made[i], values);
}

DG_TEST(core, freed_result_spoils_no_tensor, DG_DEPTH("standard"),
        DG_SCENARIOS("upload", "clone")) {
  check_freed_result(t, t->scenario);
}

DG_TEST(core, freed_result_spoils_no_pinned_tensor, DG_DEPTH("standard"),
        DG_REQUIRES("pinned_memory")) {
  check_freed_result(t, "pin_memory");
}

static void check_no_leak(dg_test *t, void (*step)(dg_test *t, dg_tensor *host)) {
  dg_tensor *host = dg_whole_numbers(t);
  dg_growth growth = dg_growth_of_repeats(t->device, 64);
  dg_growth_state state = DG_GROWTH_OPEN;
  while (state == DG_GROWTH_OPEN && dg_running(t)) {
    dg_test round = *t;
    round.arena = (dg_arena){0};
    round.scope = t->torch->scope_new();
    step(&round, host);
    dg_synchronize(&round);
    t->ended = round.ended;
    t->torch->scope_free(round.scope);
    dg_arena_free(&round.arena);
    state = dg_growth_step(&growth);
  }
  dg_count_checks(t, 1);
  if (state != DG_GROWTH_LEAKS || !dg_running(t)) return;
  dg_observe_leak(&growth, "round", t->seen);
  t->ended = true;
}

static void transfer(dg_test *t, dg_tensor *host) {
  dg_arg non_blocking = DG_NAMED("non_blocking", dg_equal(t->scenario, "non_blocking"));
  if (dg_equal(t->scenario, "strided")) host = dg_transposed(t, host);
  dg_tensor *x = DG_OP(t, "_to_copy", host, DG_NAMED("device", DG_DEVICE), non_blocking);
  dg_arg dtype = DG_NAMED("dtype", DG_DTYPE(dg_equal(t->scenario, "cast") ? "int32" : "float32"));
  DG_CALL(t, "_to_copy", x, dtype, DG_NAMED("device", DG_HOST), non_blocking);
}

static void pinned_transfer(dg_test *t, dg_tensor *host) {
  transfer(t, DG_OP(t, "pin_memory", host));
}

static void wait_on_event(dg_test *t, dg_tensor *host) {
  dg_to_device(t, host);
  DG_CALL(t, "runtime::finish_event", dg_mark(t, dg_current_stream(t)));
}

DG_TEST(core, transfers_keep_no_memory, DG_DEPTH("standard"),
        DG_SCENARIOS("plain", "non_blocking", "strided", "cast")) {
  check_no_leak(t, transfer);
}

DG_TEST(core, pinned_transfers_keep_no_memory, DG_DEPTH("standard"), DG_REQUIRES("pinned_memory"),
        DG_SCENARIOS("plain", "non_blocking")) {
  check_no_leak(t, pinned_transfer);
}

DG_TEST(core, events_keep_no_memory, DG_DEPTH("standard"), DG_REQUIRES("events")) {
  check_no_leak(t, wait_on_event);
}
