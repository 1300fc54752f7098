#include "reports/series.h"

#include "reports/escape.h"
#include "reports/scores.h"

enum { TITLE_LIMIT = 100, MOST_OPS = 5 };

static const char *device_of(const dg_series *series) { return series->runs.items[0].run->device; }

const char *dg_series_selection(const dg_run *run, dg_arena *arena) {
  dg_text text = {0};
  dg_run_describe_selection(run, &text);
  if (run->selection.shards > 1)
    dg_text_printf(&text, " --shard %d/%d", run->selection.shard, run->selection.shards);
  for (size_t i = 0; run->deselected && i < run->deselected_by.count; i++) {
    dg_text_add(&text, " ");
    dg_text_add_shell_word(&text, run->deselected_by.items[i]);
  }
  if (run->selection.level) dg_text_printf(&text, " (v%d)", run->selection.level_version);
  const char *selection = dg_arena_strdup(arena, dg_text_string(&text));
  dg_text_free(&text);
  return selection;
}

static const char *title_of(const dg_run *run, dg_arena *arena) {
  if (dg_run_is_whole_level(run))
    return dg_arena_printf(arena, "Level %s", dg_run_level(run, arena));
  dg_run brief = *run;
  size_t patterns = run->selection.cases.count, ops = run->selection.ops.count;
  if (ops > MOST_OPS) brief.selection.ops.count = 0;
  if (patterns > 1) brief.selection.cases.count = 0;
  dg_text title = {0};
  dg_text_printf(&title, "%s%s", run->selection.level ? "Part of a level: " : "",
                 dg_series_selection(&brief, arena));
  dg_cut_text(&title, TITLE_LIMIT);
  if (ops > MOST_OPS) dg_text_printf(&title, ", %zu ops", ops);
  if (patterns > 1) dg_text_printf(&title, ", %zu --case patterns", patterns);
  const char *copy = dg_arena_strdup(arena, title.data);
  dg_text_free(&title);
  return copy;
}

static int rank_of(const dg_series *series) {
  const dg_run *run = series->runs.items[0].run;
  if (!dg_run_is_whole_level(run)) return 0;
  return run->selection.level_version * (DG_TRAINING + 1) + (int)run->selection.level;
}

/* Moves the last series to its place. */
static void place_last(dg_series_list *list) {
  dg_series last = list->items[list->count - 1];
  size_t at = 0;
  while (at + 1 < list->count && rank_of(&list->items[at]) >= rank_of(&last)) at++;
  for (size_t i = 0; i + 1 < list->count; i++) {
    if (dg_equal(list->items[i].selection, last.selection)) at = i + 1;
  }
  for (size_t i = list->count - 1; i > at; i--) list->items[i] = list->items[i - 1];
  list->items[at] = last;
}

static void insert(dg_series *series, dg_stored_run stored, dg_arena *arena) {
  DG_PUSH(arena, &series->runs, stored);
  dg_stored_run *items = series->runs.items;
  size_t at = series->runs.count - 1;
  for (; at > 0 && items[at - 1].run->started > stored.run->started; at--)
    items[at] = items[at - 1];
  items[at] = stored;
}

static void name_series(dg_series_list *list, dg_arena *arena) {
  for (size_t i = 0; i < list->count; i++) {
    dg_series *series = &list->items[i];
    size_t namesakes = 0;
    for (size_t j = 0; j < list->count; j++)
      namesakes += dg_equal(device_of(&list->items[j]), device_of(series));
    series->name = namesakes > 1
                       ? dg_arena_printf(arena, "%s %s", device_of(series), series->selection)
                       : device_of(series);
  }
}

dg_series_list dg_series_of(const dg_stored_runs *runs, dg_arena *arena) {
  dg_series_list list = {0};
  for (size_t i = 0; i < runs->count; i++) {
    const dg_run *run = runs->items[i].run;
    const char *selection = dg_series_selection(run, arena);
    size_t at = 0;
    while (at < list.count && !(dg_equal(device_of(&list.items[at]), run->device) &&
                                dg_equal(list.items[at].selection, selection)))
      at++;
    bool is_new = at == list.count;
    if (is_new)
      DG_PUSH(arena, &list, (dg_series){.selection = selection, .title = title_of(run, arena)});
    insert(&list.items[at], runs->items[i], arena);
    if (is_new) place_last(&list);
  }
  name_series(&list, arena);
  return list;
}

dg_series_list dg_series_peers(const dg_series_list *list, size_t first) {
  dg_series_list peers = {.items = list->items + first};
  while (first + peers.count < list->count &&
         dg_equal(peers.items[peers.count].selection, peers.items[0].selection))
    peers.count++;
  return peers;
}

const dg_stored_run *dg_series_latest(const dg_series *series) {
  return &series->runs.items[series->runs.count - 1];
}

const dg_stored_run *dg_series_previous(const dg_series *series) {
  for (size_t i = series->runs.count - 1; i-- > 0;) {
    if (series->runs.items[i].run->complete) return &series->runs.items[i];
  }
  return NULL;
}
