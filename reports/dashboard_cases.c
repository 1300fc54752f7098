/* Packs every device's cases for the page. Devices share one sorted table of ids, each split into a
 * family ("core/add.out") and a tail ("/float16/dense"). A device gives each case an index into its
 * table of distinct outcomes, and those indexes are run-length coded. */
#include <stdlib.h>
#include <string.h>

#include "model/suite.h"
#include "reports/cause_text.h"
#include "reports/changes.h"
#include "reports/dashboard.h"
#include "reports/escape.h"

/* A device's messages are kept whole up to the first budget. Then only reasons are kept, and past
 * the second none. Each cause's example, and the first few cases of each op and status, draw on a
 * budget of their own. */
#define DETAIL_BUDGET ((size_t)3 << 20)
#define REASON_BUDGET ((size_t)5 << 20)
#define EXAMPLE_BUDGET ((size_t)10 << 20)
#define EXAMPLES 2
#define MESSAGE_LIMIT 4000

/* A case on one device. Each number is one more than its index or enum, and 0 for none. */
typedef struct cell {
  uint32_t outcome;
  uint16_t cause;
  uint8_t before, change; /* `before` is of a standing's code */
} cell;

typedef struct entry {
  const char *id, *suite, *op;
  dg_dtype dtype;
  cell on[];
} entry;

/* Distinct strings, numbered from 1. */
typedef struct table {
  dg_map numbers;
  dg_strings items;
  size_t bytes;
} table;

typedef struct skip_age {
  int64_t since;
  size_t last_run;
} skip_age;

typedef struct packer {
  size_t devices;
  DG_LIST_OF(entry *) entries;
  dg_map by_id;
  table names, tails, *outcomes;
  dg_text json, scratch, *causes; /* the last as JSON, for each device */
  dg_arena arena;

  /* Of the device being read. */
  size_t device, run_index;
  const dg_run *run;
  bool is_previous, is_latest, compares;
  dg_map ages;
  dg_ids examples, causes_examples;
} packer;

static uint32_t number_of(table *of, const char *text, dg_arena *arena) {
  uint32_t *number = dg_map_get(&of->numbers, text);
  if (number) return *number;
  const char *copy = dg_arena_strdup(arena, text);
  DG_PUSH(arena, &of->items, copy);
  of->bytes += strlen(copy);
  number = DG_NEW(arena, uint32_t, 1);
  *number = (uint32_t)of->items.count;
  dg_map_put(&of->numbers, copy, number);
  return *number;
}

static const char *shared_name(packer *state, const char *name) {
  uint32_t number = number_of(&state->names, name, &state->arena);
  return state->names.items.items[number - 1];
}

static cell *cell_of(packer *state, const dg_record *record) {
  entry *found = dg_map_get(&state->by_id, record->id);
  if (!found) {
    found = dg_arena_alloc(&state->arena, 1, sizeof(entry) + state->devices * sizeof(cell));
    found->id = dg_arena_strdup(&state->arena, record->id);
    found->suite = shared_name(state, record->suite);
    found->op = shared_name(state, record->op ? record->op : record->id);
    found->dtype = record->dtype;
    dg_map_put(&state->by_id, found->id, found);
    DG_PUSH(&state->arena, &state->entries, found);
  }
  return &found->on[state->device];
}

/* The start of the unbroken line of runs that have set cases aside for this reason; else 0. */
static int64_t set_aside_since(packer *state, const dg_record *record) {
  if (record->status != DG_SKIP && record->status != DG_UNSUPPORTED && record->status != DG_XFAIL)
    return 0;
  dg_text_clear(&state->scratch);
  dg_text_printf(&state->scratch, "%d %s", (int)record->status,
                 record->reason ? record->reason : "");
  skip_age *age = dg_map_get(&state->ages, state->scratch.data);
  if (!age) {
    age = DG_NEW(&state->arena, skip_age, 1);
    dg_map_put(&state->ages, dg_arena_strdup(&state->arena, state->scratch.data), age);
  }
  if (!age->since || age->last_run + 1 < state->run_index) age->since = state->run->started;
  age->last_run = state->run_index;
  return age->since;
}

static void add_message(packer *state, const char *key, const char *message) {
  if (!message || !*message) return;
  dg_text cut = {0};
  dg_text_add(&cut, message);
  dg_cut_text(&cut, MESSAGE_LIMIT);
  dg_text_add(&state->json, key);
  dg_add_script_json(&state->json, cut.data);
  dg_text_free(&cut);
}

static bool is_example(packer *state, const dg_record *record) {
  if (dg_ids_get(&state->causes_examples, dg_id_hash(record->id)) >= 0) return true;
  uint64_t group = (dg_id_hash(record->op ? record->op : "") + 2 * (uint64_t)record->status) | 1;
  int last = dg_ids_get(&state->examples, group);
  if (last + 1 >= EXAMPLES) return false;
  dg_ids_put(&state->examples, group, last + 1);
  return true;
}

static void add_messages(packer *state, const dg_record *record) {
  size_t used = state->outcomes[state->device].bytes;
  bool whole = (is_example(state, record) && used < EXAMPLE_BUDGET) || used < DETAIL_BUDGET;
  bool with_reason = whole || used < REASON_BUDGET || !dg_verdict_is_attempted(record->status);
  if (with_reason) add_message(state, ",\"reason\":", record->reason);
  if (whole) add_message(state, ",\"detail\":", record->detail);
  if (!with_reason || (!whole && record->detail)) dg_text_add(&state->json, ",\"cut\":1");
  add_message(state, ",\"rule\":", record->rule);
  add_message(state, ",\"link\":", record->link);
  add_message(state, ",\"expires\":", record->expires);
  const bool by_id = !record->node && dg_suite_named(record->suite).runner != DG_BY_COMPARE;
  if (by_id || !whole || !dg_verdict_is_attempted(record->status)) return;
  dg_text_clear(&state->scratch);
  dg_run_rerun_command(state->run, record, &state->scratch);
  add_message(state, ",\"rerun\":", state->scratch.data);
}

static uint32_t outcome_of(packer *state, const dg_record *record, int64_t since) {
  dg_text *json = &state->json;
  dg_text_clear(json);
  dg_text_add(json, "{\"status\":");
  dg_add_integer(json, record->status);
  if (dg_record_is_unexpected(record, state->run->tally.allow_fallback))
    dg_text_add(json, ",\"unexpected\":1");
  if (since) dg_text_printf(json, ",\"since\":%" PRId64, since);
  if (record->status != DG_PASS) {
    add_messages(state, record);
  } else if (record->needed) {
    add_message(state, ",\"reason\":",
                record->needed & DG_NEEDED_RULE ? "needed a rule's tolerance"
                                                : "needed the profile's precision");
    add_message(state, ",\"rule\":", record->rule);
  }
  dg_text_add(json, "}");
  return number_of(&state->outcomes[state->device], json->data, &state->arena);
}

static dg_standing standing_before(cell of) {
  return dg_standing_from_code(of.before ? of.before - 1 : 0);
}

static dg_status add_record(void *user, const dg_record *record, dg_error *error) {
  (void)error;
  packer *state = user;
  int64_t since = set_aside_since(state, record);
  if (state->is_previous)
    cell_of(state, record)->before = (uint8_t)(dg_standing_code(dg_standing_of(record)) + 1);
  if (!state->is_latest) return DG_OK;
  cell *now = cell_of(state, record);
  now->outcome = outcome_of(state, record, since);
  if (!state->compares) return DG_OK;
  dg_standing before = standing_before(*now);
  dg_change change =
      dg_change_of(now->before ? &before : NULL, record, state->run->tally.allow_fallback);
  if (change != DG_UNCHANGED) now->change = (uint8_t)(change + 1);
  return DG_OK;
}

static void mark_absent(packer *state) {
  bool unreported = dg_run_unreported(state->run) > 0;
  for (size_t i = 0; i < state->entries.count; i++) {
    cell *now = &state->entries.items[i]->on[state->device];
    if (now->outcome || !now->before) continue;
    dg_change change = dg_verdict_is_passing(standing_before(*now).status) ? DG_GONE : DG_REMOVED;
    now->change = (uint8_t)((unreported ? DG_NOT_JUDGED : change) + 1);
  }
}

/* An allowed fallback is still something to fix. */
static bool has_cause(const void *run, const dg_record *record) {
  (void)run;
  return record->status != DG_NOT_RUN && dg_record_is_unexpected(record, false);
}

static void mark_causes(packer *state, const dg_causes *causes) {
  for (size_t i = 0; i < causes->list.count; i++) {
    const dg_strings *ids = &causes->list.items[i].ids;
    for (size_t j = 0; j < ids->count; j++) {
      entry *found = dg_map_get(&state->by_id, ids->items[j]);
      if (found)
        found->on[state->device].cause =
            (uint16_t)((i < DG_DASHBOARD_CAUSES ? i : DG_DASHBOARD_CAUSES) + 1);
    }
  }
}

static dg_status add_series(packer *state, const dg_series *series, dg_error *error) {
  const dg_stored_run *previous = dg_series_previous(series);
  dg_map_free(&state->ages);
  dg_ids_free(&state->examples);
  state->compares = previous != NULL;
  state->run_index = 0;
  for (size_t i = 0; i < series->runs.count; i++) {
    const dg_stored_run *stored = &series->runs.items[i];
    state->run = stored->run;
    state->is_previous = stored == previous;
    state->is_latest = stored == dg_series_latest(series);
    DG_TRY(dg_stored_run_read(stored, add_record, state, error));
    state->run_index += stored->run->complete;
  }
  mark_absent(state);
  return DG_OK;
}

static dg_status add_device(packer *state, const dg_series *series, dg_error *error) {
  const dg_stored_run *latest = dg_series_latest(series);
  dg_causes causes = {0};
  const dg_counts *total = &latest->run->tally.total;
  dg_status status = DG_OK;
  if (total->passing < total->attempted || total->unexpected > total->of[DG_NOT_RUN])
    status = dg_run_causes_of(latest->folder, latest->run, has_cause, NULL, &causes, error);
  dg_ids_free(&state->causes_examples);
  for (size_t i = 0; i < causes.list.count && i < DG_DASHBOARD_CAUSES; i++)
    dg_ids_put(&state->causes_examples, dg_id_hash(causes.list.items[i].example.id), 0);
  if (status == DG_OK) status = add_series(state, series, error);
  mark_causes(state, &causes);
  dg_dashboard_causes(&causes, latest->run, &state->causes[state->device]);
  dg_causes_free(&causes);
  return status;
}

static int compare_entries(const void *a, const void *b) {
  return strcmp((*(entry *const *)a)->id, (*(entry *const *)b)->id);
}

static bool same_family(const entry *a, const entry *b) {
  size_t length = dg_id_parse(a->id).name_end;
  return a->op == b->op && a->suite == b->suite && length == dg_id_parse(b->id).name_end &&
         memcmp(a->id, b->id, length) == 0;
}

static void add_table(dg_text *page, const table *of) {
  dg_text_add(page, "[null");
  for (size_t i = 0; i < of->items.count; i++) dg_text_printf(page, ",%s", of->items.items[i]);
  dg_text_add(page, "]");
}

/* "families": [[suite, op, text, [tail...]]...], "tails": [null, [dtype, text]...] */
static dg_status write_ids(packer *state, dg_output *output, dg_error *error) {
  dg_text *page = &output->text;
  dg_text_add(page, "\"families\":[");
  for (size_t i = 0; i < state->entries.count; i++) {
    const entry *now = state->entries.items[i];
    size_t length = dg_id_parse(now->id).name_end;
    if (i > 0 && same_family(state->entries.items[i - 1], now)) {
      dg_text_add(page, ",");
    } else {
      const char *texts[] = {now->suite, now->op, dg_arena_strndup(&state->arena, now->id, length)};
      dg_text_add(page, i > 0 ? "]],\n[" : "[");
      for (size_t j = 0; j < DG_COUNT(texts); j++) {
        dg_add_script_json(page, texts[j]);
        dg_text_add(page, ",");
      }
      dg_text_add(page, "[");
    }
    dg_text_clear(&state->json);
    dg_text_printf(&state->json, "[%d,", (int)now->dtype);
    dg_add_script_json(&state->json, now->id + length);
    dg_text_add(&state->json, "]");
    dg_add_integer(page, number_of(&state->tails, state->json.data, &state->arena));
    DG_TRY(dg_output_drain(output, error));
  }
  dg_text_add(page, state->entries.count > 0 ? "]]],\"tails\":" : "],\"tails\":");
  add_table(page, &state->tails);
  return DG_OK;
}

static uint32_t outcome_in(cell of) { return of.outcome; }

static uint32_t cause_in(cell of) { return of.cause; }

static uint32_t change_in(cell of) {
  uint32_t status = of.before ? standing_before(of).status + 1 : 0;
  return of.change ? (uint32_t)of.change << 4 | status : 0;
}

/* [value, times, value, times...] */
static void add_runs(const packer *state, size_t device, uint32_t (*value_in)(cell),
                     dg_text *page) {
  dg_text_add(page, "[");
  entry *const *entries = state->entries.items;
  for (size_t start = 0, end = 0; start < state->entries.count; start = end) {
    uint32_t value = value_in(entries[start]->on[device]);
    while (end < state->entries.count && value_in(entries[end]->on[device]) == value) end++;
    dg_text_printf(page, "%s%" PRIu32 ",%zu", start ? "," : "", value, end - start);
  }
  dg_text_add(page, "]");
}

static dg_status pack(packer *state, const dg_series_list *list, dg_output *output,
                      dg_error *error) {
  for (; state->device < list->count; state->device++)
    DG_TRY(add_device(state, &list->items[state->device], error));
  if (state->entries.count > 0)
    qsort(state->entries.items, state->entries.count, sizeof(entry *), compare_entries);
  DG_TRY(write_ids(state, output, error));
  dg_text *page = &output->text;
  for (size_t device = 0; device < list->count; device++) {
    dg_text_add(page, device ? ",\n{\"outcomes\":" : ",\"results\":[\n{\"outcomes\":");
    add_table(page, &state->outcomes[device]);
    dg_text_add(page, ",\"cases\":");
    add_runs(state, device, outcome_in, page);
    dg_text_add(page, ",\"changes\":");
    add_runs(state, device, change_in, page);
    dg_text_add(page, ",\"ranks\":");
    add_runs(state, device, cause_in, page);
    dg_text_printf(page, ",%s}", state->causes[device].data);
    DG_TRY(dg_output_drain(output, error));
  }
  dg_text_add(page, "]");
  return DG_OK;
}

dg_status dg_dashboard_cases(const dg_series_list *list, dg_output *output, dg_error *error) {
  packer state = {.devices = list->count};
  state.outcomes = DG_NEW(&state.arena, table, list->count);
  state.causes = DG_NEW(&state.arena, dg_text, list->count);
  dg_status status = pack(&state, list, output, error);
  for (size_t i = 0; i < list->count; i++) {
    dg_map_free(&state.outcomes[i].numbers);
    dg_text_free(&state.causes[i]);
  }
  dg_map_free(&state.names.numbers);
  dg_map_free(&state.tails.numbers);
  dg_map_free(&state.by_id);
  dg_map_free(&state.ages);
  dg_ids_free(&state.examples);
  dg_ids_free(&state.causes_examples);
  dg_text_free(&state.json);
  dg_text_free(&state.scratch);
  dg_arena_free(&state.arena);
  return status;
}
