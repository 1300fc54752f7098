/* Seeds and generators. Each op's own distribution is tested from the op table. */
#include "suites/core/operands.h"

enum { COUNT = 1031 };

#define DRAWS DG_SCENARIOS("uniform_", "normal_", "random_", "exponential_")

/* By the scenario's op, or uniform_. `generator` may be DG_NONE. */
static dg_tensor *draw(dg_test *t, dg_arg device, dg_arg generator) {
  dg_tensor *x = DG_OP(t, "empty.memory_format", DG_SHAPE(COUNT), DG_NAMED("device", device));
  DG_CALL(t, *t->scenario ? t->scenario : "uniform_", x, DG_NAMED("generator", generator));
  /* Read at once, so that a device which defers its work draws in the order asked. */
  return dg_to_host(t, x);
}

static dg_tensor *draw_default(dg_test *t) { return draw(t, DG_DEVICE, DG_NONE); }
static void manual_seed(dg_test *t, int64_t seed) { DG_CALL(t, "devgauge::manual_seed", seed); }

static dg_arg new_generator(dg_test *t, int64_t seed) {
  return DG_CALL(t, "runtime::new_generator", DG_DEVICE, seed);
}

DG_TEST(core, seed_repeats_the_stream, DRAWS) {
  manual_seed(t, 5);
  dg_tensor *first = draw_default(t), *second = draw_default(t);
  DG_EXPECT(t, dg_mostly_differ(t, first, second));
  manual_seed(t, 5);
  dg_tensor *first_again = draw_default(t), *second_again = draw_default(t);
  DG_EXPECT_EQUAL(t, first_again, first);
  DG_EXPECT_EQUAL(t, second_again, second);
}

DG_TEST(core, seeds_give_different_streams, DRAWS) {
  manual_seed(t, 0);
  dg_tensor *from_zero = draw_default(t);
  manual_seed(t, 1);
  DG_EXPECT(t, dg_mostly_differ(t, from_zero, draw_default(t)));
}

/* A counter that advances too little makes a call repeat the end of the one before. */
DG_TEST(core, draws_do_not_overlap) {
  dg_tensor *first = draw_default(t), *second = draw_default(t);
  int64_t repeated = DG_CALL(t, "item", DG_OP(t, "sum", DG_OP(t, "isin", second, first))).integer;
  /* Chance repeats 0.06 values of 24 bits, and 16 of 16 bits. */
  DG_EXPECT(t, repeated < COUNT / 8);
}

DG_TEST(core, generator_repeats_the_stream, DRAWS, DG_REQUIRES("generator")) {
  dg_arg generator = new_generator(t, 5);
  dg_tensor *first = draw(t, DG_DEVICE, generator), *second = draw(t, DG_DEVICE, generator);
  DG_EXPECT(t, dg_mostly_differ(t, first, second));
  dg_tensor *from_twin = draw(t, DG_DEVICE, new_generator(t, 5));
  DG_EXPECT_EQUAL(t, from_twin, first);
  DG_EXPECT(t, dg_mostly_differ(t, first, draw(t, DG_DEVICE, new_generator(t, 6))));
}

DG_TEST(core, generator_leaves_the_default_alone, DRAWS, DG_REQUIRES("generator")) {
  manual_seed(t, 5);
  dg_tensor *undisturbed = draw_default(t);
  manual_seed(t, 5);
  draw(t, DG_DEVICE, new_generator(t, 6));
  DG_EXPECT_EQUAL(t, draw_default(t), undisturbed);
}

DG_TEST(core, generator_state_rewinds, DRAWS, DG_REQUIRES("generator")) {
  dg_arg generator = new_generator(t, 5), other = new_generator(t, 6);
  draw(t, DG_DEVICE, generator);
  dg_tensor *state = DG_OP(t, "runtime::state_of", generator);
  DG_EXPECT(t, dg_info(t, state).on_host && dg_info(t, state).array.dtype == DG_UINT8);
  dg_tensor *expected = draw(t, DG_DEVICE, generator);
  DG_CALL(t, "runtime::set_state", generator, state);
  DG_EXPECT_EQUAL(t, draw(t, DG_DEVICE, generator), expected);
  DG_CALL(t, "runtime::set_state", other, state);
  DG_EXPECT_EQUAL(t, draw(t, DG_DEVICE, other), expected);
}

DG_TEST(core, generator_remembers_its_seed, DG_REQUIRES("generator")) {
  const int64_t wide = ((int64_t)1 << 40) + 5;
  DG_EXPECT(t, DG_CALL(t, "runtime::seed_of", new_generator(t, wide)).integer == wide);
  manual_seed(t, wide);
  dg_arg standard = DG_CALL(t, "runtime::default_generator");
  DG_EXPECT(t, DG_CALL(t, "runtime::seed_of", standard).integer == wide);
}

DG_TEST(core, fork_rng_rewinds, DG_REQUIRES("generator")) {
  draw_default(t);
  dg_tensor *inside = dg_to_host(t, DG_OP(t, "devgauge::draw_in_fork", DG_DEVICE, COUNT));
  dg_tensor *after = DG_OP(t, "rand", DG_SHAPE(COUNT), DG_NAMED("device", DG_DEVICE));
  DG_EXPECT_EQUAL(t, after, inside);
}
