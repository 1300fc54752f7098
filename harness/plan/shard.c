#include "harness/plan/shard.h"

#include <stdlib.h>

typedef struct group {
  uint64_t cost, hash;
  size_t first;
} group;

/* Equal costs are ordered by a hash, so that no shard keeps getting one dtype or one layout,
 * whose true cost may differ from the estimate. */
static int costliest_first(const void *left, const void *right) {
  const group *a = left;
  const group *b = right;
  if (a->cost != b->cost) return a->cost > b->cost ? -1 : 1;
  if (a->hash != b->hash) return a->hash < b->hash ? -1 : 1;
  return a->first < b->first ? -1 : 1;
}

static group *find_groups(const dg_plan *plan, dg_arena *arena, size_t *count) {
  group *groups = DG_NEW(arena, group, plan->count);
  for (size_t i = 0; i < plan->count; i++) {
    const dg_planned *test = &plan->cases[i];
    if (!test->joined) {
      groups[(*count)++] = (group){.hash = dg_id_hash(test->id), .first = i};
    }
    groups[*count - 1].cost += test->cost;
  }
  return groups;
}

void dg_plan_keep_shard(dg_plan *plan, int shard, int shards) {
  dg_arena arena = {0};
  size_t count = 0;
  group *groups = find_groups(plan, &arena, &count);
  qsort(groups, count, sizeof *groups, costliest_first);

  uint64_t *loads = DG_NEW(&arena, uint64_t, (size_t)shards);
  bool *starts_ours = DG_NEW(&arena, bool, plan->count);
  for (size_t i = 0; i < count; i++) {
    int lightest = 0;
    for (int other = 1; other < shards; other++) {
      if (loads[other] < loads[lightest]) lightest = other;
    }
    loads[lightest] += groups[i].cost;
    starts_ours[groups[i].first] = lightest == shard - 1;
  }

  size_t kept = 0;
  bool ours = false;
  for (size_t i = 0; i < plan->count; i++) {
    if (!plan->cases[i].joined) ours = starts_ours[i];
    if (ours) {
      plan->cases[kept++] = plan->cases[i];
    } else {
      dg_ids_put(&plan->elsewhere, dg_id_hash(plan->cases[i].id), 0);
    }
  }
  plan->count = kept;
  dg_arena_free(&arena);
}
