/* Host threads that use the device at once, each for another purpose. */
#include "harness/threads.h"

#include <stdatomic.h>

#include "suites/core/streams.h"

enum { ROUNDS = 64 };

/* What the main thread has made. */
typedef struct common {
  dg_tensor *host_weight, *weight;
  dg_arg streams[2];
} common;

typedef void (*role)(dg_test *t, const common *shared);

typedef struct team {
  dg_test members[DG_THREADS];
  dg_observation seen[DG_THREADS];
  const role *roles;
  const common *shared;
  atomic_int unfinished;
} team;

/* Each goes on until all have done their rounds, so that they overlap however they are scheduled.
 */
static void play(void *user, int index, const dg_device *device) {
  team *all = user;
  dg_test *t = &all->members[index];
  t->device = device;
  t->torch = device->torch;
  int round = 0;
  while (all->unfinished > 0 && dg_running(t)) {
    t->torch->scope_clear(t->scope);
    dg_arena_reset(&t->arena);
    all->roles[index](t, all->shared);
    if (++round == ROUNDS) all->unfinished--;
  }
  all->unfinished = 0;
}

static void play_together(dg_test *t, const role roles[DG_THREADS], const common *shared) {
  team all = {.roles = roles, .shared = shared, .unfinished = DG_THREADS};
  if (!dg_running(t)) return;
  for (int i = 0; i < DG_THREADS; i++) {
    all.members[i] = *t;
    all.members[i].arena = (dg_arena){0};
    all.members[i].scope = t->torch->scope_new();
    all.members[i].seen = &all.seen[i];
    all.members[i].key = dg_test_bits(t);
  }
  /* One thread's copy would be taken for a part of another's op. */
  t->fallback_is_ok = true;
  if (!dg_run_in_threads(t->device, play, &all)) dg_skip(t, "the system gives no more threads");
  for (int i = 0; i < DG_THREADS; i++) {
    dg_count_checks(t, all.seen[i].facts.checks);
    if (all.members[i].ended && dg_running(t)) {
      dg_observation_free(t->seen);
      *t->seen = all.seen[i];
      t->ended = true;
    } else {
      dg_observation_free(&all.seen[i]);
    }
    t->torch->scope_free(all.members[i].scope);
    dg_arena_free(&all.members[i].arena);
  }
}

static void make_tensors(dg_test *t, const common *shared) {
  (void)shared;
  dg_arg shape = DG_SHAPE((int64_t)(dg_test_bits(t) % 4) * 1031 + 7),
         value = dg_arg_float_((double)(dg_test_bits(t) % 100));
  DG_EXPECT_EQUAL(t, DG_OP(t, "full", shape, value, DG_NAMED("device", DG_DEVICE)),
                  DG_OP(t, "full", shape, value, DG_NAMED("device", DG_HOST)));
}

static void copy(dg_test *t, const common *shared) {
  (void)shared;
  dg_tensor *host = dg_whole_numbers(t);
  DG_EXPECT_EQUAL(t, DG_OP(t, "_to_copy", dg_to_device(t, host)), host);
}

static dg_tensor *layer(dg_test *t, dg_tensor *x, dg_tensor *weight) {
  return DG_OP(t, "relu", DG_OP(t, "add", DG_OP(t, "mm", x, weight), x));
}

/* Signs, whose products are exact in TF32 too. */
static dg_tensor *matrix(dg_test *t) { return DG_OP(t, "sign", dg_random(t, DG_SHAPE(64, 64))); }

static void compute(dg_test *t, const common *shared) {
  dg_tensor *host = matrix(t);
  DG_EXPECT_CLOSE(t, layer(t, dg_to_device(t, host), shared->weight),
                  layer(t, host, shared->host_weight));
}

static void compute_on(dg_test *t, const common *shared, dg_arg stream) {
  dg_use_stream(t, stream);
  compute(t, shared);
  DG_EXPECT(t, DG_CALL(t, "runtime::same_stream", dg_current_stream(t), stream).integer);
}

static void on_one_stream(dg_test *t, const common *shared) {
  compute_on(t, shared, shared->streams[0]);
}

static void on_another(dg_test *t, const common *shared) {
  compute_on(t, shared, shared->streams[1]);
}

static void empty_cache(dg_test *t, const common *shared) {
  make_tensors(t, shared);
  DG_CALL(t, "devgauge::ask_allocator", "empty_cache");
}

static void play_with_weight(dg_test *t, role first, role second, role third) {
  common shared = {.host_weight = matrix(t)};
  shared.weight = dg_to_device(t, shared.host_weight);
  for (size_t i = 0; i < DG_COUNT(shared.streams) && third == on_another; i++)
    shared.streams[i] = dg_new_stream(t);
  dg_synchronize(t);
  play_together(t, (role[]){first, second, third}, &shared);
}

static void reach_device(dg_test *t, const common *shared) {
  DG_EXPECT(t, dg_is_on(t, dg_to_device(t, shared->host_weight), DG_DEVICE));
}

DG_TEST(core, has_threads, DG_REQUIRES("threads"), DG_DEPTH("standard")) {
  play_with_weight(t, reach_device, reach_device, reach_device);
}

DG_TEST(core, threads_work_side_by_side, DG_REQUIRES("threads"), DG_DEPTH("standard"),
        DG_SCENARIOS("kernels", "factories", "copies", "empty_cache")) {
  role other = dg_equal(t->scenario, "kernels")     ? compute
               : dg_equal(t->scenario, "factories") ? make_tensors
               : dg_equal(t->scenario, "copies")    ? copy
                                                    : empty_cache;
  play_with_weight(t, compute, other, other == empty_cache ? copy : other);
}

DG_TEST(core, threads_keep_their_streams, DG_REQUIRES("threads", "streams"), DG_DEPTH("standard")) {
  dg_arg before = dg_current_stream(t);
  play_with_weight(t, compute, on_one_stream, on_another);
  DG_EXPECT(t, DG_CALL(t, "runtime::same_stream", dg_current_stream(t), before).integer);
}
