#include "reports/run.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "reports/command.h"
#include "reports/timestamp.h"

void dg_run_free(dg_run *run) {
  json_decref(run->profile);
  dg_tally_free(&run->tally);
  dg_arena_free(&run->arena);
  *run = (dg_run){0};
}

bool dg_run_allows_fallback(const dg_run *run) {
  return json_is_true(json_object_get(run->profile, "allow_fallback"));
}

const char *dg_run_device_type(const dg_run *run) {
  return json_string_value(json_object_get(run->profile, "device_type"));
}

const char *dg_run_fallback_detection(const dg_run *run) {
  /* Release 0.1.0 claims this on the CPU too, where nothing is copied. */
  bool is_false =
      dg_equal(dg_run_device_type(run), "cpu") && dg_equal(run->fallback_detection, "host copies");
  return is_false ? "none: the device is the CPU" : run->fallback_detection;
}

const char *dg_labels_get(const dg_strings *labels, const char *label) {
  size_t length = strcspn(label, "=");
  for (size_t i = labels->count; i-- > 0;) {
    const char *other = labels->items[i];
    if (strncmp(other, label, length) == 0 && other[length] == '=') return other + length + 1;
  }
  return NULL;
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

const char *dg_run_shortfall(const dg_run *run, dg_arena *arena) {
  const dg_counts *total = &run->tally.total;
  if (run->superseded) {
    char when[DG_TIME_SIZE];
    dg_time_format(run->superseded, when);
    return dg_arena_printf(
        arena, "these results are superseded: a later run, begun at %s, gave none of its own",
        when);
  }
  if (total->of[DG_NOT_RUN] == 0) return "the run is incomplete: it did not reach its end";
  return dg_arena_printf(arena,
                         "the run is incomplete: %" PRIu64 " of %" PRIu64 " cases did not run",
                         total->of[DG_NOT_RUN], total->planned);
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

void dg_run_describe_filters(const dg_run *run, dg_text *text) {
  const dg_selection *selection = &run->selection;
  dg_arena arena = {0};
  dg_strings dtypes = {0};
  for (int dtype = DG_NO_DTYPE + 1; dtype < DG_DTYPE_COUNT; dtype++) {
    if (selection->dtypes & DG_DTYPE_BIT(dtype))
      DG_PUSH(&arena, &dtypes, dg_dtype_table[dtype].name);
  }
  dg_command_add_option(text, "--suite", joined(&selection->suites, ",", &arena));
  dg_command_add_option(text, "--op", joined(&selection->ops, ",", &arena));
  dg_command_add_option(text, "--dtype", joined(&dtypes, ",", &arena));
  for (size_t i = 0; i < selection->cases.count; i++)
    dg_command_add_option(text, "--case", selection->cases.items[i]);
  if (selection->dangerous) dg_text_add(text, " --dangerous");
  dg_arena_free(&arena);
}

void dg_run_describe_selection(const dg_run *run, dg_text *text) {
  if (run->selection.level) {
    dg_text_printf(text, "--level %s", dg_level_name(run->selection.level));
  } else {
    dg_text_printf(text, "--depth %s", dg_depth_name(run->selection.depth));
  }
  dg_run_describe_filters(run, text);
  dg_command_add_option(text, "--trace", run->selection.trace);
}

enum { ASPECT_COUNT = 11 };
typedef struct aspects {
  struct {
    const char *name, *value; /* no value when the run does not know it */
  } of[ASPECT_COUNT];
} aspects;

static aspects aspects_of(const dg_run *run, bool with_shard, dg_arena *arena) {
  dg_text text = {0};
  /* A trace may be named from any folder: the plan's digest tells whether it is the same. */
  dg_run named = *run;
  if (run->selection.trace) named.selection.trace = basename(run->selection.trace);
  dg_run_describe_selection(&named, &text);
  const char *selection = dg_arena_strdup(arena, dg_text_string(&text));
  dg_text_free(&text);
  int shards = run->selection.shards > 1 ? run->selection.shards : 1;
  const char *shard =
      with_shard ? dg_arena_printf(arena, "%d/%d", shards > 1 ? run->selection.shard : 1, shards)
                 : dg_arena_printf(arena, "one of %d", shards);
  return (aspects){{
      {"device", run->device},
      {"selection", selection},
      {"op tables", run->tables.count ? joined(&run->tables, ", ", arena) : "none"},
      {"level version", dg_arena_printf(arena, "%d", run->selection.level_version)},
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

static dg_strings copy_of(const dg_strings *strings, dg_arena *arena) {
  dg_strings copy = {0};
  for (size_t i = 0; i < strings->count; i++)
    DG_PUSH(arena, &copy, dg_arena_strdup(arena, strings->items[i]));
  return copy;
}

dg_status dg_run_take_over(dg_run *run, const dg_run *earlier, dg_error *error) {
  DG_TRY(dg_run_check_same(earlier, run, true, error));
  for (size_t i = 0; i < run->labels.count; i++) {
    const char *label = run->labels.items[i];
    const char *was = dg_labels_get(&earlier->labels, label);
    const char *now = dg_labels_get(&run->labels, label);
    if (dg_equal(was, now)) continue;
    return DG_FAIL(error, DG_BAD_INPUT, "the runs differ in the label \"%.*s\": \"%s\" and \"%s\"",
                   (int)strcspn(label, "="), label, was ? was : "", now);
  }
  run->started = earlier->started;
  run->seconds = earlier->seconds;
  run->labels = copy_of(&earlier->labels, &run->arena);
  run->mixed_labels = copy_of(&earlier->mixed_labels, &run->arena);
  if (!run->hardware) run->hardware = dg_arena_strdup(&run->arena, earlier->hardware);
  if (run->vendor_versions.count == 0)
    run->vendor_versions = copy_of(&earlier->vendor_versions, &run->arena);
  return DG_OK;
}
