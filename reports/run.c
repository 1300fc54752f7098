#include "reports/run.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

void dg_run_free(dg_run *run) {
  json_decref(run->profile);
  dg_tally_free(&run->tally);
  dg_arena_free(&run->arena);
  *run = (dg_run){0};
}

bool dg_run_allows_fallback(const dg_run *run) {
  return json_is_true(json_object_get(run->profile, "allow_fallback"));
}

uint64_t dg_run_unreported(const dg_run *run) {
  uint64_t unreported = run->tally.total.planned;
  for (size_t i = 0; i < run->tally.parts.count; i++) {
    const dg_part *part = &run->tally.parts.items[i];
    if (!part->backend) unreported -= part->counts.planned;
  }
  return unreported;
}

bool dg_run_hides_incompleteness(const dg_run *run) {
  return !run->complete && (dg_run_unreported(run) > 0 || run->tally.total.of[DG_NOT_RUN] == 0);
}

/* Sorted and joined, since the order in which words were given changes nothing. NULL for none. */
static const char *joined(const dg_strings *words, const char *separator, dg_arena *arena) {
  if (words->count == 0) return NULL;
  dg_strings sorted = {0};
  for (size_t i = 0; i < words->count; i++) DG_PUSH(arena, &sorted, words->items[i]);
  dg_strings_sort(&sorted);
  dg_text text = {0};
  for (size_t i = 0; i < sorted.count; i++)
    dg_text_printf(&text, "%s%s", i ? separator : "", sorted.items[i]);
  const char *result = dg_arena_strdup(arena, dg_text_string(&text));
  dg_text_free(&text);
  return result;
}

static void add_option(dg_text *text, const char *name, const char *value) {
  if (!value) return;
  dg_text_printf(text, " %s ", name);
  dg_text_add_shell_word(text, value);
}

void dg_run_describe_selection(const dg_run *run, dg_text *text) {
  const dg_selection *selection = &run->selection;
  dg_arena arena = {0};
  dg_strings dtypes = {0};
  for (int dtype = DG_NO_DTYPE + 1; dtype < DG_DTYPE_COUNT; dtype++) {
    if (selection->dtypes & DG_DTYPE_BIT(dtype))
      DG_PUSH(&arena, &dtypes, dg_dtype_table[dtype].name);
  }
  dg_text_printf(text, "--depth %s", dg_depth_name(selection->depth));
  add_option(text, "--suite", joined(&selection->suites, ",", &arena));
  add_option(text, "--op", joined(&selection->ops, ",", &arena));
  add_option(text, "--dtype", joined(&dtypes, ",", &arena));
  for (size_t i = 0; i < selection->cases.count; i++)
    add_option(text, "--case", selection->cases.items[i]);
  add_option(text, "--trace", selection->trace);
  dg_arena_free(&arena);
}

enum { ASPECT_COUNT = 9 };
typedef struct aspects {
  struct {
    const char *name, *value; /* no value when the run does not know it */
  } of[ASPECT_COUNT];
} aspects;

static aspects aspects_of(const dg_run *run, bool with_shard, dg_arena *arena) {
  dg_text text = {0};
  dg_run_describe_selection(run, &text);
  const char *selection = dg_arena_strdup(arena, dg_text_string(&text));
  dg_text_free(&text);
  int shards = run->selection.shards > 1 ? run->selection.shards : 1;
  const char *shard =
      with_shard ? dg_arena_printf(arena, "%d/%d", shards > 1 ? run->selection.shard : 1, shards)
                 : dg_arena_printf(arena, "one of %d", shards);
  return (aspects){{
      {"device", run->device},
      {"selection", selection},
      {"seed", dg_arena_printf(arena, "%" PRIu64, run->selection.seed)},
      {"shard", shard},
      {"torch version", run->torch_version},
      {"devgauge version", run->devgauge_version},
      {"vendor version", joined(&run->vendor_versions, ", ", arena)},
      {"hardware", run->hardware},
      {"planned cases",
       run->plan_digest ? dg_arena_printf(arena, "digest %016" PRIx64, run->plan_digest) : NULL},
  }};
}

/* The first key of `a` whose value `b` does not share. */
static const char *differing_key(json_t *a, const json_t *b) {
  const char *key = NULL;
  json_t *value = NULL;
  json_object_foreach(a, key, value) {
    if (!json_equal(value, json_object_get(b, key))) return key;
  }
  return NULL;
}

dg_status dg_run_check_same(const dg_run *a, const dg_run *b, bool same_shard, dg_error *error) {
  dg_arena arena = {0};
  aspects left = aspects_of(a, same_shard, &arena);
  aspects right = aspects_of(b, same_shard, &arena);
  dg_status status = DG_OK;
  for (size_t i = 0; i < ASPECT_COUNT && status == DG_OK; i++) {
    const char *one = left.of[i].value;
    const char *other = right.of[i].value;
    if (!one || !other || strcmp(one, other) == 0) continue;
    status = DG_FAIL(error, DG_BAD_INPUT, "the runs differ in %s: \"%s\" and \"%s\"",
                     left.of[i].name, one, other);
  }
  dg_arena_free(&arena);
  DG_TRY(status);

  const char *key = differing_key(a->profile, b->profile);
  if (!key) key = differing_key(b->profile, a->profile);
  return key ? DG_FAIL(error, DG_BAD_INPUT, "the runs differ in the profile's \"%s\"", key) : DG_OK;
}

void dg_run_rerun_command(const dg_run *run, const dg_record *record, dg_text *command) {
  dg_text_add(command, record->node ? "pytest" : "devgauge run");
  add_option(command, record->node ? "--devgauge-device" : "--device", run->device);
  for (size_t i = 0; i < run->rerun_options.count; i++) {
    dg_text_add(command, " ");
    dg_text_add_shell_word(command, run->rerun_options.items[i]);
  }
  if (record->node) {
    dg_text_add(command, " ");
    dg_text_add_shell_word(command, record->node);
    return;
  }
  if (!run->selection.trace && !dg_equal(record->suite, "core"))
    add_option(command, "--suite", record->suite);
  add_option(command, "--case", record->id);
}
