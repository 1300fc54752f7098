/* The output folder of a pytest run, and its exit code. */
#include <time.h>

#include "harness/upstream/session.h"
#include "reports/gate.h"
#include "reports/summary.h"

static const char *kept_string(dg_upstream *self, const json_t *request, const char *key) {
  const char *string = dg_upstream_string(request, key);
  return string ? dg_arena_strdup(&self->arena, string) : NULL;
}

/* Comes before collection, so that a run that dies there leaves no older results to be trusted. */
dg_status dg_upstream_lock(dg_upstream *self, const json_t *request, json_t *reply) {
  (void)reply;
  const char *baseline = dg_upstream_string(request, "baseline");
  self->has_baseline = baseline != NULL;
  if (baseline) DG_TRY(dg_baseline_read(baseline, &self->baseline, &self->error));
  self->run = (dg_run){
      .device = self->profile->name,
      .profile = dg_profile_json(self->profile),
      .devgauge_version = DG_VERSION,
      .labels = dg_upstream_strings(request, "labels", &self->arena),
      .rerun_options = dg_upstream_strings(request, "rerun_options", &self->arena),
      .selection = {.depth = DG_STANDARD,
                    .shard = (int)json_integer_value(json_object_get(request, "shard")),
                    .shards = (int)json_integer_value(json_object_get(request, "shards"))},
      .started = time(NULL),
  };
  DG_PUSH(&self->arena, &self->run.selection.suites, DG_UPSTREAM_SUITE);
  self->folder = kept_string(self, request, "folder");
  self->began = dg_now();
  DG_TRY(dg_journal_open(self->folder, &self->journal, &self->error));
  self->resumes = dg_upstream_flag(request, "resume") && dg_journal_earlier(self->journal);
  return self->resumes ? DG_OK : dg_journal_begin(self->journal, &self->run, &self->error);
}

/* Gives the sum of the hashes, which also go into `ids` unless that is NULL. */
static uint64_t hash_ids(const json_t *request, const char *key, dg_ids *ids) {
  const json_t *array = json_object_get(request, key);
  uint64_t sum = 0;
  for (size_t i = 0; i < json_array_size(array); i++) {
    uint64_t hash = dg_id_hash(json_string_value(json_array_get(array, i)));
    if (ids) dg_ids_put(ids, hash, 0);
    sum += hash;
  }
  return sum;
}

dg_status dg_upstream_begin(dg_upstream *self, const json_t *request, json_t *reply) {
  (void)reply;
  dg_run *run = &self->run;
  run->hardware = kept_string(self, request, "hardware");
  run->torch_version = kept_string(self, request, "torch_version");
  run->fallback_detection = dg_fallback_detection(self->profile);
  run->vendor_versions = dg_upstream_strings(request, "vendor_versions", &self->arena);
  run->selection.cases = dg_upstream_strings(request, "patterns", &self->arena);
  run->planned = json_array_size(json_object_get(request, "planned"));
  run->deselected = json_array_size(json_object_get(request, "deselected"));
  run->deselected_by = dg_upstream_strings(request, "deselected_by", &self->arena);
  dg_ids *others = &self->plan.elsewhere;
  run->plan_digest = hash_ids(request, "planned", NULL) + hash_ids(request, "elsewhere", others);
  hash_ids(request, "deselected", others);
  return DG_OK;
}

dg_status dg_upstream_finish(dg_upstream *self, const json_t *request, json_t *reply) {
  (void)request;
  dg_run *run = &self->run;
  dg_upstream_close_pool(self);
  /* A run that could not be resumed stays as it is, and results that the disk refused stay
   * resumable. */
  if (self->is_refused || (self->resumes && !self->was_supervised)) return DG_OK;
  if (!self->was_supervised) {
    run->seconds = dg_now() - self->began;
    DG_TRY(dg_journal_finish(self->journal, run, &self->error));
  }

  dg_gate gate = {0};
  if (self->has_baseline) gate = (dg_gate){.baseline = &self->baseline, .use_profile = true};
  dg_text findings = {0}, summary = {0};
  dg_status verdict = dg_gate_judge(&gate, run, self->folder, &findings, &self->error);
  dg_run_summarise(run, &summary);
  if (!self->has_baseline && verdict == DG_OK) dg_minimums_note_unapplied(run, &summary);
  if (self->resumes) {
    const dg_counts *total = &run->tally.total;
    dg_text_printf(&summary,
                   "--devgauge-resume kept %" PRIu64 " results, and ran %" PRIu64 " tests\n",
                   run->kept, total->planned - total->of[DG_NOT_RUN] - run->kept);
  }
  json_object_set_new(reply, "complete", json_boolean(run->complete));
  json_object_set_new(reply, "code", json_integer(verdict));
  json_object_set_new(reply, "findings", json_string(dg_text_string(&findings)));
  json_object_set_new(reply, "summary", json_string(dg_text_string(&summary)));
  dg_text_free(&findings);
  dg_text_free(&summary);
  return verdict == DG_UNEXPECTED || verdict == DG_EMPTY ? DG_OK : verdict;
}
