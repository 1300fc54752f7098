#include "harness/supervise/memory_watch.h"

#include "tests/support/unit.h"

enum { WORKERS = 3 };

static dg_pool pool;
static dg_channel channels[WORKERS];
static dg_fork_server server;

/* Busy workers that have no process, on a machine of 1,000 bytes. */
static void start(int64_t free) {
  pool = (dg_pool){.queues_used = WORKERS, .memory = {.total = 1000, .free = free, .reserve = 100}};
  memset(channels, 0, sizeof channels);
  for (int i = 0; i < WORKERS; i++) {
    pool.queues[i].slot =
        (dg_slot){.state = DG_SLOT_BUSY, .channel = &channels[i], .server = &server};
  }
}

static uint32_t claim(int worker, int64_t bytes) {
  channels[worker].claimed = bytes;
  channels[worker].claim = DG_CLAIM_ASKED;
  dg_pool_share_memory(&pool);
  return channels[worker].claim;
}

TEST(two_large_cases_take_turns_on_the_same_free_memory) {
  start(900);
  ck_assert_uint_eq(claim(2, 500), DG_CLAIM_GRANTED);
  ck_assert_uint_eq(claim(1, 500), DG_CLAIM_ASKED);
  ck_assert_uint_eq(claim(0, 100), DG_CLAIM_ASKED); /* it would fit, but came later */
  channels[2].claim = DG_CLAIM_NONE;
  dg_pool_share_memory(&pool);
  ck_assert_uint_eq(channels[1].claim, DG_CLAIM_GRANTED);
  ck_assert_uint_eq(channels[0].claim, DG_CLAIM_GRANTED);
}

TEST(memory_that_a_case_has_touched_counts_once) {
  start(900);
  ck_assert_uint_eq(claim(0, 500), DG_CLAIM_GRANTED);
  pool.queues[0].slot.memory.held = 400;
  pool.memory.free = 500;
  ck_assert_uint_eq(claim(1, 300), DG_CLAIM_GRANTED);
}

TEST(a_claim_is_refused_only_when_no_worker_has_memory_to_give_back) {
  start(900);
  pool.queues[1].slot.state = DG_SLOT_LEAVING;
  ck_assert_uint_eq(claim(0, 801), DG_CLAIM_ASKED);
  pool.queues[1].slot.child.ended = true;
  dg_pool_share_memory(&pool);
  ck_assert_uint_eq(channels[0].claim, DG_CLAIM_REFUSED);
}

TEST(only_the_worker_whose_case_took_the_memory_is_killed) {
  start(50);
  pool.queues[0].slot.memory = (dg_slot_memory){.held = 500, .before_case = 490, .settled = 100};
  pool.queues[1].slot.memory = (dg_slot_memory){.held = 300, .before_case = 100};
  pool.queues[2].slot.memory = (dg_slot_memory){.held = 150, .before_case = 100};
  for (int look = 0; look < 2; look++) dg_pool_share_memory(&pool);
  for (int i = 0; i < WORKERS; i++) ck_assert_int_eq(pool.queues[i].slot.killed, i == 1);
  ck_assert_uint_eq(channels[0].retire, true);
}

TEST(no_worker_is_killed_for_memory_that_others_took) {
  start(50);
  pool.queues[0].slot.memory = (dg_slot_memory){.held = 120, .before_case = 100};
  dg_pool_share_memory(&pool);
  ck_assert(!pool.queues[0].slot.killed);
}
