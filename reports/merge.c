#include "reports/merge.h"

#include <stdlib.h>
#include <string.h>

#define MOST_NAMED 20
#define STALE_HOURS 12

static int shard_of(const dg_stored_run *stored) { return stored->run->selection.shard; }

static int compare_shards(const void *a, const void *b) { return shard_of(a) - shard_of(b); }

static void add_mixed(dg_run *merged, const char *key) {
  if (!dg_strings_contain(&merged->mixed_labels, key))
    DG_PUSH(&merged->arena, &merged->mixed_labels, key);
}

static void merge_label(const dg_stored_runs *shards, const dg_stored_run *owner, const char *label,
                        dg_merge *merge) {
  dg_run *merged = &merge->run;
  const char *key = dg_arena_strndup(&merged->arena, label, strcspn(label, "="));
  if (dg_labels_get(&merged->labels, key) || dg_strings_contain(&merged->mixed_labels, key)) return;
  const char *value = dg_labels_get(&owner->run->labels, key);
  for (size_t i = 0; i < shards->count; i++) {
    const char *other = dg_labels_get(&shards->items[i].run->labels, key);
    if (dg_equal(value, other)) continue;
    dg_text_printf(
        &merge->warnings, "warning: the label '%s' is dropped: it is '%s' in %s, and %s in %s\n",
        key, value, owner->folder,
        other ? dg_arena_printf(&merged->arena, "'%s'", other) : "absent", shards->items[i].folder);
    add_mixed(merged, key);
    return;
  }
  DG_PUSH(&merged->arena, &merged->labels, label);
}

static void merge_labels(const dg_stored_runs *shards, dg_merge *merge) {
  merge->run.labels = merge->run.mixed_labels = (dg_strings){0};
  for (size_t i = 0; i < shards->count; i++) {
    const dg_run *run = shards->items[i].run;
    for (size_t j = 0; j < run->mixed_labels.count; j++)
      add_mixed(&merge->run, run->mixed_labels.items[j]);
    for (size_t j = 0; j < run->labels.count; j++)
      merge_label(shards, &shards->items[i], run->labels.items[j], merge);
  }
}

/* A shard whose job did not run leaves the folder of an earlier day, which agrees in all else. */
static void check_ages(const dg_stored_runs *shards, dg_text *warnings) {
  const dg_stored_run *oldest = shards->items;
  const dg_stored_run *newest = shards->items;
  for (size_t i = 1; i < shards->count; i++) {
    if (shards->items[i].run->started < oldest->run->started) oldest = &shards->items[i];
    if (shards->items[i].run->started > newest->run->started) newest = &shards->items[i];
  }
  int64_t hours = (newest->run->started - oldest->run->started) / 3600;
  if (!oldest->run->started || hours < STALE_HOURS) return;
  dg_text_printf(warnings,
                 "warning: %s began %" PRId64 " hours before %s; is it left from an earlier run?\n",
                 oldest->folder, hours, newest->folder);
}

/* A shard that never started its device knows less, so each is held to all that is known so far. */
static dg_status absorb(dg_run *merged, const dg_stored_run *shard, const char *first,
                        dg_error *error) {
  const dg_run *run = shard->run;
  dg_error difference;
  if (dg_run_check_same(merged, run, false, &difference) != DG_OK) {
    return DG_FAIL(error, DG_BAD_INPUT, "%s and %s do not belong together: %s", first,
                   shard->folder, difference.message);
  }
  if (!merged->hardware) merged->hardware = run->hardware;
  if (!merged->fallback_detection) merged->fallback_detection = run->fallback_detection;
  if (!merged->plan_digest) merged->plan_digest = run->plan_digest;
  if (merged->vendor_versions.count == 0) merged->vendor_versions = run->vendor_versions;
  if (run->started < merged->started) merged->started = run->started;
  if (run->seconds > merged->seconds) merged->seconds = run->seconds;
  if (run->superseded > merged->superseded) merged->superseded = run->superseded;
  if (run->deselected > merged->deselected) {
    merged->deselected = run->deselected;
    merged->deselected_by = run->deselected_by;
  }
  merged->kept += run->kept;
  merged->planned += run->planned;
  return DG_OK;
}

static void note_shortfall(const dg_stored_runs *shards, dg_text *shortfall) {
  int total = shards->items[0].run->selection.shards;
  int named = 0;
  size_t at = 0;
  for (int shard = 1; shard <= total && named < MOST_NAMED; shard++) {
    bool present = at < shards->count && shard_of(&shards->items[at]) == shard;
    const dg_run *run = present ? shards->items[at++].run : NULL;
    if (run && run->complete) continue;
    dg_text_printf(shortfall, "%sshard %d/%d is %s", named++ ? ", " : "", shard, total,
                   !run ? "missing" : (run->superseded ? "superseded" : "incomplete"));
  }
}

typedef struct census {
  const char *folder;
  dg_ids seen;
  uint64_t digest;
} census;

static dg_status count_case(void *user, const dg_record *record, dg_error *error) {
  census *state = user;
  uint64_t hash = dg_id_hash(record->id);
  state->digest += hash;
  if (dg_ids_put(&state->seen, hash, 0) < 0) return DG_OK;
  return DG_FAIL(error, DG_BAD_INPUT,
                 "%s does not belong with the rest: another shard also holds %s", state->folder,
                 record->id);
}

static dg_status check_cases(const dg_stored_runs *shards, census *state, dg_ids *others,
                             dg_merge *merge, dg_error *error) {
  uint64_t unreported = 0;
  for (size_t i = 0; i < shards->count; i++) {
    bool found = false;
    state->folder = shards->items[i].folder;
    unreported += dg_run_unreported(shards->items[i].run);
    DG_TRY(dg_stored_run_read(&shards->items[i], count_case, state, error));
    DG_TRY(dg_other_cases_read(state->folder, others, &found, error));
  }
  dg_run *run = &merge->run;
  if (run->complete && run->plan_digest && run->plan_digest != state->digest) {
    return DG_FAIL(error, DG_BAD_INPUT,
                   "the shards do not hold the cases that were planned; were they split alike?");
  }
  for (size_t i = 0; i < others->capacity; i++) {
    uint64_t hash = others->hashes[i];
    if (hash && dg_ids_get(&state->seen, hash) < 0) dg_ids_put(&merge->others, hash, 0);
  }
  if (run->complete) return DG_OK;
  /* The missing shards' cases count against the percentages. */
  uint64_t counted = unreported + run->deselected;
  if (merge->others.count > counted) run->planned += merge->others.count - counted;
  dg_ids_free(&merge->others);
  return DG_OK;
}

dg_status dg_merge_describe(dg_stored_runs *shards, dg_merge *merge, dg_error *error) {
  qsort(shards->items, shards->count, sizeof *shards->items, compare_shards);
  const dg_stored_run *first = &shards->items[0];
  dg_run *run = &merge->run;
  *run = *first->run;
  json_incref(run->profile);
  run->tally = (dg_tally){0};
  run->arena = (dg_arena){0};
  for (size_t i = 1; i < shards->count; i++) {
    const dg_stored_run *shard = &shards->items[i];
    DG_TRY(absorb(run, shard, first->folder, error));
    if (shard_of(shard) != shard_of(shard - 1)) continue;
    return DG_FAIL(error, DG_BAD_INPUT, "%s and %s are both shard %d/%d", shard[-1].folder,
                   shard->folder, shard_of(shard), run->selection.shards);
  }
  merge_labels(shards, merge);
  check_ages(shards, &merge->warnings);
  note_shortfall(shards, &merge->shortfall);
  run->complete = merge->shortfall.length == 0;
  run->selection.shard = run->selection.shards = 1;

  census state = {0};
  dg_ids others = {0};
  dg_status status = check_cases(shards, &state, &others, merge, error);
  dg_ids_free(&state.seen);
  dg_ids_free(&others);
  return status;
}

void dg_merge_free(dg_merge *merge) {
  dg_run_free(&merge->run);
  dg_ids_free(&merge->others);
  dg_text_free(&merge->warnings);
  dg_text_free(&merge->shortfall);
}
