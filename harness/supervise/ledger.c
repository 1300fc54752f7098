#include "harness/supervise/ledger.h"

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
  dg_ledger *ledger = user;
  if (!is_news(ledger->supervision, record)) return DG_OK;
  ledger->progress.unexpected++;
  /* Reruns come last and leave the run complete, so an unfinished run still owes them. */
  if (!dg_journal_earlier(ledger->supervision->journal)->complete) {
    dg_retrials_consider(&ledger->retrials, record);
  }
  return DG_OK;
}

dg_status dg_ledger_open(dg_ledger *ledger, const dg_supervision *supervision, dg_run *run,
                         dg_error *error) {
  const dg_plan *plan = supervision->plan;
  ledger->supervision = supervision;
  ledger->done = DG_NEW(&ledger->arena, bool, plan->count);
  ledger->previous = DG_NEW(&ledger->arena, uint32_t, plan->count);
  dg_ids done = {0};
  dg_status status = supervision->resume ? dg_journal_resume(supervision->journal, run, &done,
                                                             count_earlier, ledger, error)
                                         : dg_journal_begin(supervision->journal, run, error);
  /* An earlier attempt's order is not kept; the plan's is the best guess at it. */
  uint32_t last[DG_PLACEMENT_COUNT] = {DG_NO_CASE, DG_NO_CASE, DG_NO_CASE};
  for (uint32_t i = 0; i < plan->count; i++) {
    const dg_planned *test = &plan->cases[i];
    ledger->done[i] = done.count && dg_ids_get(&done, dg_id_hash(test->id)) >= 0;
    ledger->previous[i] = last[test->placement];
    if (!dg_fate_runs(test->fate)) continue;
    last[test->placement] = i;
    ledger->progress.total++;
    ledger->progress.done += ledger->done[i];
  }
  dg_ids_free(&done);
  return status;
}

static dg_record make_record(dg_ledger *ledger, const dg_planned *test, const dg_result *result) {
  const dg_outcome *outcome = &result->outcome;
  const dg_fate *fate = test->fate;
  dg_text_clear(&ledger->rule);
  if (fate->at.file) dg_text_printf(&ledger->rule, "%s:%d", fate->at.file, fate->at.line);
  bool explained = outcome->verdict != DG_PASS;
  return (dg_record){.id = test->id,
                     .suite = test->suite,
                     .op = test->op,
                     .dtype = (dg_dtype)test->dtype,
                     .backend = test->backend ? test->backend->name : NULL,
                     .status = outcome->verdict,
                     .reason = !explained               ? NULL
                               : outcome->reason.length ? outcome->reason.data
                                                        : "no reason was given",
                     .detail = outcome->detail.length ? outcome->detail.data : NULL,
                     .rule = fate->at.file ? ledger->rule.data : NULL,
                     .link = fate->link,
                     .expires = fate->expires,
                     .lenient = outcome->verdict == DG_XPASS && !fate->strict,
                     .checks = outcome->checks,
                     .seconds = result->seconds,
                     .measured = outcome->measured};
}

static void mark_flaky(dg_outcome *outcome) {
  dg_text reason = {0};
  dg_text_printf(&reason, DG_FLAKY_PREFIX "%s", dg_text_string(&outcome->reason));
  dg_text_free(&outcome->reason);
  outcome->reason = reason;
}

void dg_ledger_enter(dg_ledger *ledger, dg_result *result, uint32_t previous) {
  const dg_supervision *supervision = ledger->supervision;
  if (ledger->done[result->index]) return;
  ledger->done[result->index] = true;
  ledger->previous[result->index] = previous;
  const dg_planned *test = &supervision->plan->cases[result->index];
  if (result->outcome.verdict == DG_FLAKY) mark_flaky(&result->outcome);
  dg_conclude(test->fate, &result->outcome);
  dg_record record = make_record(ledger, test, result);
  dg_journal_add(supervision->journal, &record);
  if (record.status == DG_NOT_RUN || !dg_fate_runs(test->fate)) return;
  ledger->progress.done++;
  if (!is_news(supervision, &record)) return;
  ledger->progress.unexpected++;
  dg_retrials_consider(&ledger->retrials, &record);
  supervision->show_failure(supervision->user, &record);
}

dg_status dg_ledger_fill(dg_ledger *ledger, const char *reason, dg_error *error) {
  const dg_supervision *supervision = ledger->supervision;
  dg_result result = {0};
  dg_status status = DG_OK;
  /* not_run records go last, so that a resumed run drops them by cutting the file. */
  for (int pass = 0; pass < (reason ? 2 : 1); pass++) {
    for (uint32_t i = 0; status == DG_OK && i < supervision->plan->count; i++) {
      if (!ledger->done[i] && dg_fate_runs(supervision->plan->cases[i].fate) == pass) {
        result.index = i;
        result.outcome.verdict = DG_NOT_RUN;
        dg_text_clear(&result.outcome.reason);
        dg_text_add(&result.outcome.reason, pass ? reason : "");
        dg_ledger_enter(ledger, &result, DG_NO_CASE);
      }
      if (i % RECORDS_PER_FLUSH == 0) status = dg_journal_flush(supervision->journal, false, error);
    }
  }
  dg_outcome_free(&result.outcome);
  return status;
}

void dg_ledger_free(dg_ledger *ledger) {
  dg_arena_free(&ledger->retrials.arena);
  dg_text_free(&ledger->rule);
  dg_arena_free(&ledger->arena);
}
