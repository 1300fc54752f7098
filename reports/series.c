#include "reports/series.h"

static const char *device_of(const dg_series *series) { return series->runs.items[0].run->device; }

static const char *selection_of(const dg_run *run, dg_arena *arena) {
  dg_text text = {0};
  dg_run_describe_selection(run, &text);
  if (run->selection.shards > 1)
    dg_text_printf(&text, " --shard %d/%d", run->selection.shard, run->selection.shards);
  for (size_t i = 0; run->deselected && i < run->deselected_by.count; i++) {
    dg_text_add(&text, " ");
    dg_text_add_shell_word(&text, run->deselected_by.items[i]);
  }
  const char *selection = dg_arena_strdup(arena, dg_text_string(&text));
  dg_text_free(&text);
  return selection;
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
    const char *selection = selection_of(run, arena);
    size_t at = 0;
    while (at < list.count && !(dg_equal(device_of(&list.items[at]), run->device) &&
                                dg_equal(list.items[at].selection, selection)))
      at++;
    if (at == list.count) DG_PUSH(arena, &list, (dg_series){.selection = selection});
    insert(&list.items[at], runs->items[i], arena);
  }
  name_series(&list, arena);
  return list;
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
