#include "harness/growth.h"

#include "tests/support/unit.h"

/* Memory that grows by `each` in the first `steps` steps. */
static struct {
  dg_gauge gauge;
  int64_t each, steps;
  bool is_garbage;
  int64_t held;
} model;

static dg_memory_use read_model(const dg_device *device, bool tidy) {
  (void)device;
  if (tidy && model.is_garbage) model.held = 0;
  dg_memory_use use = {{-1, -1}};
  use.bytes[model.gauge] = 1000000 + model.held;
  return use;
}

static dg_growth_state watch(dg_growth *growth, dg_gauge gauge, int64_t each, int64_t steps) {
  model.gauge = gauge, model.each = each, model.steps = steps, model.held = 0;
  growth->read = read_model;
  dg_growth_state state = DG_GROWTH_OPEN;
  while (state == DG_GROWTH_OPEN) {
    if (growth->steps < model.steps) model.held += model.each;
    state = dg_growth_step(growth);
  }
  return state;
}

TEST(steady_memory_costs_only_the_steps_asked_for) {
  for (int64_t least = 16; least <= 8192; least *= 2) {
    dg_growth growth = dg_growth_of_repeats(NULL, least);
    ck_assert_int_eq(watch(&growth, DG_PROCESS_GAUGE, 1 << 20, 1), DG_GROWTH_ENDS);
    ck_assert_int_eq(growth.steps, least);
  }
}

TEST(a_leak_of_any_size_is_found_within_bounded_memory) {
  for (int64_t each = 32; each <= 1 << 22; each *= 2) {
    for (dg_gauge gauge = 0; gauge < DG_GAUGE_COUNT; gauge++) {
      dg_growth growth = dg_growth_of_repeats(NULL, 16);
      ck_assert_int_eq(watch(&growth, gauge, each, INT64_MAX), DG_GROWTH_LEAKS);
      ck_assert(growth.gauge == gauge && growth.per_step == each);
      ck_assert_int_le(model.held, 160 << 20);
    }
  }
}

TEST(a_bounded_cache_is_no_leak) {
  for (int64_t entries = 1; entries <= 10000; entries += 99) {
    dg_growth shapes = dg_growth_of_shapes(NULL, 16), repeats = dg_growth_of_repeats(NULL, 16);
    ck_assert_int_eq(watch(&shapes, DG_PROCESS_GAUGE, 50000, entries), DG_GROWTH_ENDS);
    if (entries <= 4096)
      ck_assert_int_eq(watch(&repeats, DG_DEVICE_GAUGE, 4096, entries), DG_GROWTH_ENDS);
  }
  dg_growth unbounded = dg_growth_of_shapes(NULL, 16);
  ck_assert_int_eq(watch(&unbounded, DG_PROCESS_GAUGE, 500, INT64_MAX), DG_GROWTH_LEAKS);
}

TEST(what_tidying_frees_is_no_leak) {
  dg_growth growth = dg_growth_of_repeats(NULL, 16);
  model.is_garbage = true;
  ck_assert_int_eq(watch(&growth, DG_DEVICE_GAUGE, 4096, INT64_MAX), DG_GROWTH_ENDS);
  model.is_garbage = false;
}
