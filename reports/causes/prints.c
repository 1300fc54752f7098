/* Finds which causes have failures like a group's own. A cluster's sums lose such details. */
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "reports/causes/groups.h"

/* Bounds the work for each cluster that speaks for a group. */
enum { MOST_SAMPLES = 16 };

struct dg_printed {
  uint64_t print;
  const dg_group *group;
};

#define HASH_OF(...) \
  dg_hash(0, (const uint64_t[]){__VA_ARGS__}, sizeof((const uint64_t[]){__VA_ARGS__}))

static uint64_t hash_of_words(const char *reason) {
  char words[64];
  size_t length = 0;
  for (; *reason && length < sizeof words; reason++) {
    if (!isdigit((unsigned char)*reason)) words[length++] = *reason;
  }
  return dg_hash(0, words, length);
}

/* 0 for one that the failure lacks. */
static void read_prints(const dg_failure *failure, uint64_t prints[DG_PRINT_COUNT]) {
  const dg_failure_evidence *evidence = &failure->record.evidence;
  const dg_extent *extent = &evidence->extent;
  const dg_span scenario = dg_id_parse(failure->record.id).scenario;
  const uint64_t dtype = failure->record.dtype;
  const uint64_t count =
      HASH_OF(evidence->symptom, extent->pattern, (uint64_t)extent->wrong, (uint64_t)extent->total);
  const double worst = isnan(failure->worst) ? -1 : failure->worst;
  const uint64_t found[DG_PRINT_COUNT] = {
      [DG_SAME_CALL] = failure->twin,
      [DG_SAME_SCENARIO] = dg_hash(dtype, scenario.start, scenario.length),
      [DG_SAME_KERNEL] = dg_hash(dtype, failure->op, strlen(failure->op)),
      [DG_SAME_DTYPE] = dtype,
      [DG_SAME_SMALLEST] =
          failure->smallest ? dg_hash(0, failure->smallest, strlen(failure->smallest)) : 0,
      [DG_SAME_OPERANDS] = failure->met.traits & ~(DG_HAS(LONG) | DG_HAS(OTHER_DTYPE)),
      [DG_SAME_REASON] = hash_of_words(failure->reason),
      [DG_SAME_COUNT] = extent->wrong < extent->total ? count : 0,
      [DG_SAME_WORST] = extent->total ? dg_hash(0, &worst, sizeof worst) : 0};
  for (uint64_t i = 0; i < DG_PRINT_COUNT; i++) prints[i] = found[i] ? HASH_OF(i, found[i]) : 0;
}

static int in_order(const void *a, const void *b) {
  const struct dg_printed *left = a, *right = b;
  if (left->print != right->print) return left->print > right->print ? 1 : -1;
  const size_t first = dg_lead_of(left->group)->rank, second = dg_lead_of(right->group)->rank;
  return (first > second) - (first < second);
}

/* Of those from `start` on. */
static void sort_without_repeats(dg_prints *prints, size_t start) {
  if (start == prints->count) return;
  qsort(prints->items + start, prints->count - start, sizeof *prints->items, in_order);
  size_t kept = start + 1;
  for (size_t i = kept; i < prints->count; i++) {
    if (in_order(&prints->items[kept - 1], &prints->items[i]))
      prints->items[kept++] = prints->items[i];
  }
  prints->count = kept;
}

dg_prints dg_prints_of(const dg_clusters *all, dg_arena *arena) {
  dg_prints prints = {0};
  for (size_t i = 0; i < all->count; i++) {
    const dg_cluster *cluster = all->items[i];
    const size_t start = prints.count;
    uint64_t last[DG_PRINT_COUNT] = {0}, own[DG_PRINT_COUNT];
    for (size_t k = 0; k < cluster->failures.count; k++) {
      read_prints(cluster->failures.items[k], own);
      for (int kind = 0; kind < DG_PRINT_COUNT; kind++) {
        if (own[kind] && own[kind] != last[kind])
          DG_PUSH(arena, &prints, (struct dg_printed){own[kind], cluster->group});
        last[kind] = own[kind];
      }
    }
    sort_without_repeats(&prints, start);
  }
  sort_without_repeats(&prints, 0);
  return prints;
}

static size_t first_with(const dg_prints *prints, uint64_t print) {
  size_t low = 0, high = prints->count;
  while (low < high) {
    const size_t middle = (low + high) / 2;
    if (prints->items[middle].print < print) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

static void count_print(const dg_prints *prints, uint64_t print, dg_print kind, dg_group *group) {
  bool inside[DG_MOST_OPTIONS] = {0}, anywhere = false;
  const size_t first = first_with(prints, print);
  for (size_t i = first; i < prints->count && i < first + DG_MOST_CANDIDATES; i++) {
    if (prints->items[i].print != print) break;
    const dg_group *cause = dg_cluster_root(dg_lead_of(prints->items[i].group))->group;
    anywhere |= cause != group;
    for (size_t k = 0; k < group->options.count; k++)
      inside[k] |= cause == group->options.items[k].cause;
  }
  for (size_t k = 0; k < group->options.count && anywhere; k++) {
    dg_option *option = &group->options.items[k];
    (inside[k] ? option->inside : option->outside)[kind]++;
  }
}

void dg_prints_compare(const dg_prints *prints, dg_group *group) {
  float samples = 0;
  for (size_t i = 0; i < dg_speakers_of(group) && group->options.count; i++) {
    const dg_failures *failures = &group->clusters.items[i]->failures;
    for (size_t k = 0; k < failures->count; k += 1 + failures->count / MOST_SAMPLES) {
      uint64_t own[DG_PRINT_COUNT];
      read_prints(failures->items[k], own);
      for (int kind = 0; kind < DG_PRINT_COUNT; kind++) {
        if (own[kind]) count_print(prints, own[kind], (dg_print)kind, group);
      }
      samples++;
    }
  }
  for (size_t i = 0; i < group->options.count; i++) {
    for (int kind = 0; kind < DG_PRINT_COUNT; kind++) {
      group->options.items[i].inside[kind] /= samples;
      group->options.items[i].outside[kind] /= samples;
    }
  }
}
