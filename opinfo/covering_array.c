/* Each row starts from a combination that no row has yet, and sets the other factors in turn to
 * whatever completes the most such combinations. */
#include "opinfo/covering_array.h"

#include "opinfo/values.h"

/* Some factors, and which of their combinations some row has. */
typedef struct group {
  unsigned members;
  int size;
  bool *covered;
} group;

typedef struct builder {
  const int *sizes;
  int count;
  uint64_t key, draws;
  DG_LIST_OF(group) groups;
} builder;

static bool is_among(int factor, unsigned members) { return (members >> (unsigned)factor) & 1U; }

static int draw(builder *b, int count) {
  return (int)(dg_values_bits(b->key, b->draws++) % (uint64_t)count);
}

static bool *mark_of(const builder *b, const group *g, const dg_array_row *row) {
  int index = 0;
  for (int i = b->count - 1; i >= 0; i--) {
    if (is_among(i, g->members)) index = index * b->sizes[i] + row->chosen[i];
  }
  return &g->covered[index];
}

/* `set` has the factors that are chosen, and this one. */
static void choose(builder *b, dg_array_row *row, int factor, unsigned set) {
  int best = 0, most = -1;
  for (int i = 0, first = draw(b, b->sizes[factor]); i < b->sizes[factor]; i++) {
    int gain = 0;
    row->chosen[factor] = (first + i) % b->sizes[factor];
    for (const group *g = b->groups.items; g < b->groups.items + b->groups.count; g++)
      gain += is_among(factor, g->members) && !(g->members & ~set) && !*mark_of(b, g, row);
    if (gain <= most) continue;
    most = gain;
    best = row->chosen[factor];
  }
  row->chosen[factor] = best;
}

static dg_array_row row_with(builder *b, const group *start, int index) {
  dg_array_row row = {0};
  unsigned set = start->members;
  for (int i = 0; i < b->count; i++) {
    if (!is_among(i, set)) continue;
    row.chosen[i] = index % b->sizes[i];
    index /= b->sizes[i];
  }
  for (int i = 0, first = draw(b, b->count); i < b->count; i++) {
    int factor = (first + i) % b->count;
    if (!is_among(factor, set)) choose(b, &row, factor, set |= 1U << (unsigned)factor);
  }
  for (const group *g = b->groups.items; g < b->groups.items + b->groups.count; g++)
    *mark_of(b, g, &row) = true;
  return row;
}

/* The largest come first, since they decide how many rows there must be. */
static void add_group(builder *b, unsigned members, dg_arena *arena) {
  group added = {.members = members, .size = 1};
  for (int i = 0; i < b->count; i++) added.size *= is_among(i, members) ? b->sizes[i] : 1;
  added.covered = DG_NEW(arena, bool, (size_t)added.size);
  DG_PUSH(arena, &b->groups, added);
  for (group *g = b->groups.items + b->groups.count - 1;
       g > b->groups.items && g[-1].size < added.size; g--) {
    g[0] = g[-1];
    g[-1] = added;
  }
}

dg_array_rows dg_covering_array(const int *sizes, int count, int ways, uint64_t key,
                                dg_arena *arena) {
  builder b = {.sizes = sizes, .count = count, .key = key};
  dg_array_rows rows = {0};
  for (int i = 0; i < count; i++) {
    if (sizes[i] == 0) return rows;
  }
  for (unsigned members = 1; members < 1U << (unsigned)count; members++) {
    if (__builtin_popcount(members) == (ways < count ? ways : count)) add_group(&b, members, arena);
  }
  for (const group *g = b.groups.items; g < b.groups.items + b.groups.count; g++) {
    for (int index = 0; index < g->size; index++) {
      if (!g->covered[index]) DG_PUSH(arena, &rows, row_with(&b, g, index));
    }
  }
  return rows;
}
