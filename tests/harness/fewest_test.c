#include "harness/ops/fewest.h"

#include "tests/support/unit.h"

typedef struct goal {
  unsigned needed; /* a bit for each item */
  int trials;
} goal;

static unsigned kept(const dg_strings *items) {
  unsigned bits = 0;
  for (unsigned i = 0; i < items->count; i++) bits |= *items->items[i] ? 1U << i : 0;
  return bits;
}

static bool has_all_needed(void *user, const dg_strings *items) {
  goal *self = user;
  self->trials++;
  return (kept(items) & self->needed) == self->needed;
}

TEST(just_the_needed_items_stay_and_one_among_nine_takes_fewer_trials_than_nine) {
  enum { COUNT = 9 };
  for (unsigned needed = 0; needed < 1U << COUNT; needed++) {
    const char *words[COUNT];
    for (int i = 0; i < COUNT; i++) words[i] = "word";
    dg_strings items = {words, COUNT, COUNT};
    goal sought = {needed, 0};
    dg_keep_fewest(&items, has_all_needed, &sought);
    ck_assert_uint_eq(kept(&items), needed);
    if (needed == 0) ck_assert_int_eq(sought.trials, 1);
    if ((needed & (needed - 1)) == 0) ck_assert_int_lt(sought.trials, COUNT);
  }
}
