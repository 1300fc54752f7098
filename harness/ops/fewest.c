#include "harness/ops/fewest.h"

typedef struct search {
  dg_strings *items;
  const char **given;
  dg_suffices suffices;
  void *user;
} search;

/* Whether all of the range went. `needed` when some of it is known to be. */
static bool drop(const search *s, size_t first, size_t count, bool needed) {
  if (!needed) {
    for (size_t i = first; i < first + count; i++) s->items->items[i] = "";
    if (s->suffices(s->user, s->items)) return true;
    for (size_t i = first; i < first + count; i++) s->items->items[i] = s->given[i];
  }
  const size_t half = count / 2;
  if (half) drop(s, first + half, count - half, drop(s, first, half, false));
  return false;
}

void dg_keep_fewest(dg_strings *items, dg_suffices suffices, void *user) {
  if (items->count == 0) return;
  dg_arena arena = {0};
  const search s = {items, DG_NEW(&arena, const char *, items->count), suffices, user};
  for (size_t i = 0; i < items->count; i++) s.given[i] = items->items[i];
  drop(&s, 0, items->count, false);
  dg_arena_free(&arena);
}
