#include "harness/supervise/recorder.h"

enum { RECORDS_PER_FLUSH = 4096 };

static bool is_news(const dg_supervision *supervision, const dg_record *record) {
  if (!dg_record_is_unexpected(record, supervision->context->profile->allow_fallback)) return false;
  dg_verdict known = DG_PASS;
  return !supervision->baseline ||
         !dg_baseline_status(supervision->baseline, dg_id_hash(record->id), &known) ||
         known != record->status;
}

static dg_status count_earlier(void *user, const dg_record *record, dg_error *error) {
  (void)error;
  dg_recorder *recorder = user;
  const dg_supervision *supervision = recorder->supervision;
  if (supervision->show_kept) supervision->show_kept(supervision->user, record);
  if (!is_news(supervision, record)) return DG_OK;
  recorder->progress.unexpected++;
  /* Reruns come last and leave the run complete, so an unfinished run still owes them. */
  if (!dg_journal_earlier(supervision->journal)->complete) {
    dg_reruns_consider(&recorder->reruns, record);
  }
  return DG_OK;
}

dg_status dg_recorder_open(dg_recorder *recorder, const dg_supervision *supervision, dg_run *run,
                           dg_error *error) {
  const dg_plan *plan = supervision->plan;
  recorder->supervision = supervision;
  recorder->done = DG_NEW(&recorder->arena, bool, plan->count);
  recorder->previous = DG_NEW(&recorder->arena, uint32_t, plan->count);
  dg_ids done = {0};
  dg_status status = supervision->resume ? dg_journal_resume(supervision->journal, run, &done,
                                                             count_earlier, recorder, error)
                                         : dg_journal_begin(supervision->journal, run, error);
  /* Which worker of an earlier attempt ran what is not kept; the order is the best guess. */
  uint32_t last[DG_PLACEMENT_COUNT];
  for (size_t i = 0; i < DG_COUNT(last); i++) last[i] = DG_NO_CASE;
  for (size_t at = 0; at < plan->count; at++) {
    uint32_t i = supervision->order[at];
    const dg_planned *test = &plan->cases[i];
    recorder->done[i] = done.count && dg_ids_get(&done, dg_id_hash(test->id)) >= 0;
    recorder->previous[i] = last[test->placement];
    if (!dg_disposition_runs(test->disposition)) continue;
    last[test->placement] = i;
    recorder->progress.total++;
    recorder->progress.done += recorder->done[i];
  }
  dg_ids_free(&done);
  return status;
}

void dg_recorder_enter(dg_recorder *recorder, dg_result *result, uint32_t previous) {
  const dg_supervision *supervision = recorder->supervision;
  if (recorder->done[result->index]) return;
  recorder->done[result->index] = true;
  recorder->previous[result->index] = previous;
  const dg_planned *test = &supervision->plan->cases[result->index];
  dg_arena_reset(&recorder->scratch);
  dg_record record = supervision->hooks->conclude(supervision, result, &recorder->scratch);
  dg_journal_add(supervision->journal, &record);
  if (record.status == DG_NOT_RUN || !dg_disposition_runs(test->disposition)) return;
  recorder->progress.done++;
  if (!is_news(supervision, &record)) return;
  recorder->progress.unexpected++;
  dg_reruns_consider(&recorder->reruns, &record);
  if (supervision->show_failure) supervision->show_failure(supervision->user, &record);
}

dg_status dg_recorder_fill(dg_recorder *recorder, const char *reason, dg_error *error) {
  const dg_supervision *supervision = recorder->supervision;
  dg_result result = {0};
  dg_status status = DG_OK;
  if (reason) dg_observe(&result.seen, DG_SAW_RUN_STOP, "%s", reason);
  /* not_run records go last, so that a resumed run drops them by cutting the file. */
  for (int pass = 0; pass < (reason ? 2 : 1); pass++) {
    for (uint32_t i = 0; status == DG_OK && i < supervision->plan->count; i++) {
      if (!recorder->done[i] &&
          dg_disposition_runs(supervision->plan->cases[i].disposition) == pass) {
        result.index = i;
        dg_recorder_enter(recorder, &result, DG_NO_CASE);
      }
      if (i % RECORDS_PER_FLUSH == 0) status = dg_journal_flush(supervision->journal, false, error);
    }
  }
  dg_observation_free(&result.seen);
  return status;
}

void dg_recorder_free(dg_recorder *recorder) {
  dg_reorder_free(&recorder->reruns.reorder);
  dg_arena_free(&recorder->reruns.arena);
  dg_arena_free(&recorder->scratch);
  dg_arena_free(&recorder->arena);
}
