#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "decorators/decide.h"
#include "harness/plan/shard.h"
#include "harness/supervise/resume.h"
#include "harness/supervise/slot.h"
#include "tests/support/unit.h"

static dg_channel *new_channel(const char *name) {
  int file = open(unit_path(name), O_RDWR | O_CREAT, 0600);
  ck_assert_int_eq(ftruncate(file, sizeof(dg_channel)), 0);
  dg_channel *channel = dg_channel_map(file);
  close(file);
  ck_assert_ptr_nonnull(channel);
  return channel;
}

static dg_observation failure(char *reason) {
  return (dg_observation){.facts.saw = DG_SAW_MISMATCH, .reason = {reason, strlen(reason), 0}};
}

TEST(a_channel_fills_without_losing_a_result_and_forgets_the_last_batch) {
  static char reason[2 * DG_TEXT_LIMIT];
  memset(reason, 'x', sizeof reason - 1);
  dg_channel *channel = new_channel("channel");
  dg_cursor cursor = dg_batch_start(1, 1);
  dg_result written = {.seen = failure(reason)};
  for (; !written.ends_batch; written.index++) dg_channel_put_result(channel, &cursor, &written);

  dg_result result = {0};
  uint32_t count = 0;
  for (cursor = dg_batch_start(1, 1); dg_channel_get_result(channel, &cursor, &result); count++) {
    ck_assert_uint_eq(result.index, count);
    ck_assert_uint_eq(result.seen.reason.length, DG_TEXT_LIMIT);
  }
  ck_assert_uint_eq(count, written.index);
  cursor = dg_batch_start(1, 2);
  ck_assert(!dg_channel_get_result(channel, &cursor, &result));
  dg_observation_free(&result.seen);
  dg_channel_unmap(channel);
}

TEST(a_damaged_result_is_never_read) {
  dg_channel *channel = new_channel("channel");
  dg_result result = {0};
  for (uint32_t batch = 1; batch < 2000; batch++) {
    dg_cursor cursor = dg_batch_start(1, batch);
    dg_channel_put_result(channel, &cursor, &(dg_result){.seen = failure("wrong")});
    char *byte = &channel->results[unit_random() % cursor.offset];
    *byte = (char)(*byte ^ (1 + unit_random() % 255));
    cursor = dg_batch_start(1, batch);
    ck_assert(!dg_channel_get_result(channel, &cursor, &result));
  }
  dg_channel_unmap(channel);
}

TEST_EACH(a_workers_end_is_blamed_by_its_phase, 6) {
  static const struct {
    dg_phase phase;
    bool hung, published;
    dg_verdict verdict;
  } ends[] = {
      {DG_PHASE_DEVICE, false, false, DG_CRASH},    {DG_PHASE_DEVICE, true, false, DG_TIMEOUT},
      {DG_PHASE_HOST, false, false, DG_ERROR},      {DG_PHASE_HOST, true, false, DG_ERROR},
      {DG_PHASE_DIAGNOSIS, false, true, DG_FAILED}, {DG_PHASE_DIAGNOSIS, true, true, DG_FAILED},
  };
  dg_slot slot = {
      .channel = new_channel("channel"), .child.ending = SIGSEGV, .overran = ends[_i].hung};
  dg_slot_open_batch(&slot);
  slot.channel->phase = ends[_i].phase;
  dg_result note = {.index = ends[_i].published ? 7 : 6, .seen = failure("wrong")};
  dg_channel_put_note(slot.channel, slot.results, &note);

  dg_result result = {0};
  dg_slot_explain_end(&slot, 7, &result);
  ck_assert_int_eq(dg_verdict_of(&result.seen, NULL), ends[_i].verdict);
  ck_assert_uint_eq(result.index, 7);
  ck_assert(dg_equal(result.seen.reason.data, "wrong") == ends[_i].published);
  dg_observation_free(&result.seen);
  dg_channel_unmap(slot.channel);
}

static void note_found(void *user, dg_result *result) { *(unsigned *)user |= 1U << result->index; }

TEST(a_channel_that_a_kill_left_gives_its_results_and_one_suspect) {
  dg_planned cases[] = {{.id = "core/a"}, {.id = "core/b"}, {.id = "core/c"}};
  dg_plan plan = {.cases = cases, .count = DG_COUNT(cases)};
  dg_slot slot = {.channel = new_channel("channel-0")};
  dg_slot_open_batch(&slot);
  for (uint32_t i = 0; i < plan.count; i++) {
    ck_assert(dg_slot_add(&slot, &(dg_job_message){.index = i, .job.id = cases[i].id}));
  }
  dg_slot_send(&slot, false);
  dg_channel_put_result(slot.channel, &slot.results, &(dg_result){.index = 0});
  slot.channel->begun = 2;
  dg_channel_unmap(slot.channel);

  for (int reading = 0; reading < 2; reading++) {
    unsigned found = 0;
    dg_resume_state resumed = {0};
    dg_error error;
    ASSERT_OK(dg_state_recover(unit_path("."), &plan, note_found, &found, &resumed, &error), error);
    ck_assert_uint_eq(found, 1);
    ck_assert_uint_eq(resumed.suspects.count, 1);
    ck_assert_int_eq(dg_ids_get(&resumed.suspects, dg_id_hash("core/b")), 1);
    dg_ids_free(&resumed.suspects);
  }
}

TEST(shards_are_even_and_keep_groups_whole) {
  enum { CASES = 5000, SHARDS = 7 };
  dg_arena arena = {0};
  dg_planned *all = DG_NEW(&arena, dg_planned, CASES);
  uint64_t total = 0;
  for (int i = 0; i < CASES; i++) {
    all[i] = (dg_planned){.id = dg_arena_printf(&arena, "%d", i),
                          .cost = unit_random() % 50 ? 50 : 1 + unit_random() % 500000,
                          .joined = i && unit_random() % 4};
    total += all[i].cost;
  }
  int *owner = DG_NEW(&arena, int, CASES);
  for (int shard = 1; shard <= SHARDS; shard++) {
    dg_plan plan = {.cases = malloc(CASES * sizeof *all), .count = CASES};
    memcpy(plan.cases, all, CASES * sizeof *all);
    dg_plan_keep_shard(&plan, shard, SHARDS);
    double cost = 0;
    for (size_t i = 0; i < plan.count; i++) {
      int *mark = &owner[strtol(plan.cases[i].id, NULL, 10)];
      *mark = *mark ? -1 : shard;
      cost += plan.cases[i].cost;
    }
    ck_assert_double_eq_tol(cost * SHARDS / (double)total, 1, 0.01);
    ck_assert_uint_eq(plan.count + plan.elsewhere.count, CASES);
    dg_plan_free(&plan);
  }
  for (int i = 0; i < CASES; i++)
    ck_assert(owner[i] > 0 && (!all[i].joined || owner[i] == owner[i - 1]));
  dg_arena_free(&arena);
}
