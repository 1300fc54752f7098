#include "harness/plan/order.h"

#include <stdlib.h>

#include "base/map.h"
#include "opinfo/corpus.h"

enum {
  ROUNDS = 36,
  /* An op that no model uses is this many rounds behind, after its first case. */
  UNUSED_DELAY = 2,
  /* The groups of an op that send a case ahead. The group's work is then done twice, so it must be
   * small. */
  SAMPLED_GROUPS = 7,
  MOST_SAMPLE_COST = 1000,
  PLACEMENT_SHIFT = 28,
};
static const size_t UNUSED = SIZE_MAX;

/* The ops and tests of `core` that cover transfers, casts, views and seeding. */
static const char *const FOUNDATIONS[] = {"upload_*", "download_*", "device_copy_*", "move_to_*",
                                          "copy",     "_to_copy",   "view",          "as_strided",
                                          "slice",    "select",     "transpose",     "permute",
                                          "expand",   "write_to_*", "seed_*"};

/* An op, or a test, of one suite. */
typedef struct op {
  uint32_t number; /* in the order of listing */
  uint32_t place;  /* in a round */
  size_t suite;
  size_t rank; /* lower is more important */
  int forms;
} op;

typedef struct group {
  uint32_t op;
  uint32_t key; /* its placement, and how far it is from the op's plainest call */
  uint32_t first;
} group;

typedef struct sorter {
  const dg_plan *plan;
  dg_arena arena;
  DG_LIST_OF(op *) ops;
  dg_strings suites;
  dg_map ops_by_name;
  dg_ids form_numbers, groups_seen;
  uint32_t *buckets; /* for each case */
} sorter;

/* Sorts the indices by bucket, and leaves those of one bucket as listed. */
static uint32_t *sort_by_bucket(const uint32_t *buckets, size_t count, size_t bucket_count,
                                dg_arena *arena) {
  dg_arena scratch = {0};
  uint32_t *starts = DG_NEW(&scratch, uint32_t, bucket_count + 1);
  uint32_t *order = DG_NEW(arena, uint32_t, count);
  for (size_t i = 0; i < count; i++) starts[buckets[i] + 1]++;
  for (size_t i = 0; i < bucket_count; i++) starts[i + 1] += starts[i];
  for (uint32_t i = 0; i < count; i++) order[starts[buckets[i]]++] = i;
  dg_arena_free(&scratch);
  return order;
}

static size_t rank_of(const dg_planned *test) {
  for (size_t i = 0; i < DG_COUNT(FOUNDATIONS) && dg_equal(test->suite, "core"); i++) {
    if (dg_glob_matches(FOUNDATIONS[i], test->op)) return i;
  }
  const dg_op_use *use = dg_corpus_op(test->op);
  return use ? DG_COUNT(FOUNDATIONS) + use->rank : UNUSED;
}

static size_t suite_number(sorter *self, const char *suite) {
  if (dg_equal(suite, "core")) return 0;
  for (size_t i = 0; i < self->suites.count; i++) {
    if (dg_equal(self->suites.items[i], suite)) return i + 1;
  }
  DG_PUSH(&self->arena, &self->suites, suite);
  return self->suites.count;
}

static op *op_of(sorter *self, const dg_planned *test) {
  const char *name = dg_arena_printf(&self->arena, "%s/%s", test->suite, test->op);
  op *found = dg_map_get(&self->ops_by_name, name);
  if (found) return found;
  found = DG_NEW(&self->arena, op, 1);
  *found = (op){.number = (uint32_t)self->ops.count,
                .suite = suite_number(self, test->suite),
                .rank = rank_of(test)};
  DG_PUSH(&self->arena, &self->ops, found);
  dg_map_put(&self->ops_by_name, name, found);
  return found;
}

static uint32_t rarity(dg_dtype dtype) {
  switch (dtype) {
    case DG_NO_DTYPE:
    case DG_FLOAT32: return 1;
    case DG_FLOAT16:
    case DG_BFLOAT16: return 2;
    case DG_INT64: return 3;
    case DG_BOOL:
    case DG_INT32: return 4;
    default: return 8;
  }
}

static int up_to_a_byte(int count) { return count < UINT8_MAX ? count : UINT8_MAX; }

/* Sources list an op's usual form first, and a form's plain calls first. A product moves along
 * forms, dtypes and scenarios at once. */
static uint32_t distance(sorter *self, op *owner, const dg_planned *test) {
  dg_span name = dg_id_parse(test->id).name;
  uint64_t form = dg_hash(owner->number, name.start, name.length) | 1U;
  int number = dg_ids_get(&self->form_numbers, form);
  if (number < 0) dg_ids_put(&self->form_numbers, form, number = up_to_a_byte(owner->forms++));
  uint64_t series = dg_hash(form + test->placement, &test->dtype, sizeof test->dtype) | 1U;
  int earlier = up_to_a_byte(dg_ids_get(&self->groups_seen, series) + 1);
  dg_ids_put(&self->groups_seen, series, earlier);
  return (uint32_t)((number + 1) * (earlier + 1)) * rarity((dg_dtype)test->dtype);
}

/* Such cases stay together, since a device's cache of kernels is small, and goes with a worker. */
static bool repeats_signature(const dg_plan *plan, size_t index) {
  const dg_planned *test = &plan->cases[index];
  return test->signature && test->signature == test[-1].signature;
}

static size_t end_of_group(const dg_plan *plan, size_t first) {
  size_t end = first + 1;
  while (end < plan->count && (plan->cases[end].joined || repeats_signature(plan, end)) &&
         plan->cases[end].placement == plan->cases[first].placement)
    end++;
  return end;
}

/* Exclusive cases are left as listed, which spares forming their process groups again. */
static bool is_ranked(const dg_planned *test) {
  return dg_disposition_runs(test->disposition) && test->placement != DG_EXCLUSIVE;
}

static size_t find_groups(sorter *self, group *groups) {
  const dg_plan *plan = self->plan;
  const dg_planned *last = NULL;
  op *owner = NULL;
  size_t count = 0;
  for (size_t first = 0; first < plan->count;) {
    const dg_planned *test = &plan->cases[first];
    if (!is_ranked(test)) {
      first++;
      continue;
    }
    if (!last || test->op != last->op || test->suite != last->suite) owner = op_of(self, test);
    last = test;
    uint32_t key = (uint32_t)test->placement << PLACEMENT_SHIFT | distance(self, owner, test);
    groups[count++] = (group){owner->number, key, (uint32_t)first};
    first = end_of_group(plan, first);
  }
  return count;
}

static int plainest_first(const void *left, const void *right) {
  const group *a = left;
  const group *b = right;
  if (a->op != b->op) return a->op < b->op ? -1 : 1;
  if (a->key != b->key) return a->key < b->key ? -1 : 1;
  return a->first < b->first ? -1 : 1;
}

static int most_important_first(const void *left, const void *right) {
  const op *a = *(op *const *)left;
  const op *b = *(op *const *)right;
  if (a->suite != b->suite) return a->suite < b->suite ? -1 : 1;
  if (a->rank != b->rank) return a->rank < b->rank ? -1 : 1;
  return a->number < b->number ? -1 : 1;
}

static void place_ops(sorter *self) {
  size_t count = self->ops.count;
  op **sorted = DG_NEW(&self->arena, op *, count);
  for (size_t i = 0; i < count; i++) sorted[i] = self->ops.items[i];
  qsort((void *)sorted, count, sizeof *sorted, most_important_first);
  for (uint32_t i = 0; i < count; i++) sorted[i]->place = i;
}

/* For a case that has `earlier` cases of its op before it. */
static uint32_t bucket_of(const sorter *self, const op *owner, size_t earlier) {
  size_t round = earlier && owner->rank == UNUSED ? UNUSED_DELAY : 0;
  for (; earlier; earlier /= 2) round++;
  return (uint32_t)(round * self->ops.count) + owner->place;
}

/* Takes the groups of one op and placement, the plainest first. A sample takes its signature's
 * other cases along, but for the first, which would hold up every other op. */
static void deal(sorter *self, const group *groups, size_t count) {
  const op *owner = self->ops.items[groups->op];
  const dg_planned *cases = self->plan->cases;
  size_t sampled = 0;
  while (sampled < count && sampled < SAMPLED_GROUPS &&
         cases[groups[sampled].first].cost <= MOST_SAMPLE_COST) {
    self->buckets[groups[sampled].first] = bucket_of(self, owner, sampled);
    sampled++;
  }
  size_t earlier = sampled;
  for (size_t i = 0; i < count; i++) {
    uint32_t bucket = bucket_of(self, owner, earlier);
    size_t end = end_of_group(self->plan, groups[i].first);
    size_t at = groups[i].first + (i < sampled);
    for (; i > 0 && i < sampled && at < end && repeats_signature(self->plan, at); at++)
      self->buckets[at] = self->buckets[groups[i].first];
    for (; at < end; at++) {
      self->buckets[at] = bucket;
      earlier += is_ranked(&cases[at]);
    }
  }
}

static bool are_dealt_together(const group *a, const group *b) {
  return a->op == b->op && a->key >> PLACEMENT_SHIFT == b->key >> PLACEMENT_SHIFT;
}

uint32_t *dg_order_by_importance(const dg_plan *plan, dg_arena *arena) {
  sorter self = {.plan = plan};
  group *groups = DG_NEW(&self.arena, group, plan->count);
  size_t count = find_groups(&self, groups);
  qsort(groups, count, sizeof *groups, plainest_first);
  place_ops(&self);
  self.buckets = DG_NEW(&self.arena, uint32_t, plan->count);
  for (size_t first = 0, end = 0; first < count; first = end) {
    while (end < count && are_dealt_together(&groups[first], &groups[end])) end++;
    deal(&self, &groups[first], end - first);
  }
  /* Each of these may cost a worker, whose successor would load the other cases' kernels again. */
  const uint32_t bucket_count = ROUNDS * (uint32_t)self.ops.count + 1;
  for (size_t i = 0; i < plan->count; i++)
    self.buckets[i] += plan->cases[i].bad_index ? bucket_count : 0;
  uint32_t *order = sort_by_bucket(self.buckets, plan->count, 2 * (size_t)bucket_count, arena);
  dg_ids_free(&self.form_numbers);
  dg_ids_free(&self.groups_seen);
  dg_map_free(&self.ops_by_name);
  dg_arena_free(&self.arena);
  return order;
}

uint32_t *dg_order_as_given(const dg_plan *plan, dg_strings patterns, dg_arena *arena) {
  dg_arena scratch = {0};
  uint32_t *buckets = DG_NEW(&scratch, uint32_t, plan->count);
  for (size_t i = 0; i < plan->count; i++) {
    while (buckets[i] < patterns.count &&
           !dg_glob_matches(patterns.items[buckets[i]], plan->cases[i].id))
      buckets[i]++;
  }
  uint32_t *order = sort_by_bucket(buckets, plan->count, patterns.count + 1, arena);
  dg_arena_free(&scratch);
  return order;
}
