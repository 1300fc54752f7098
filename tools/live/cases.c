#include "tools/live/cases.h"

#include <string.h>

#include "decorators/decide.h"
#include "model/id.h"
#include "reports/gate.h"
#include "reports/summary.h"

enum { MOST_SHOWN = 10, LONGEST_EXCUSE = 160 };

dg_live_case *dg_live_case_add(dg_live_cases *cases, const char *id, const char *op,
                               dg_dtype dtype) {
  dg_live_case *test = dg_map_get(&cases->by_id, id);
  if (test) return test;
  test = DG_NEW(&cases->arena, dg_live_case, 1);
  test->test = (dg_case){.id = dg_arena_strdup(&cases->arena, id),
                         .suite = DG_LIVE_SUITE,
                         .op = dg_arena_strdup(&cases->arena, op),
                         .dtype = dtype};
  test->disposition = dg_disposition_of(cases->policy, &test->test);
  /* The program makes the call whatever the profile claims, and its values need not show a bug. */
  if (test->disposition.action == DG_DO_UNSUPPORTED) test->disposition = (dg_disposition){0};
  test->disposition.strict = false;
  test->closed = !dg_disposition_runs(&test->disposition);
  dg_map_put(&cases->by_id, test->test.id, test);
  DG_PUSH(&cases->arena, &cases->all, test);
  return test;
}

void dg_live_case_note_nan(dg_live_cases *cases, dg_live_case *test, dg_nan_source source,
                           const char *place) {
  static const char *const SOURCES[] = {
      [DG_NAN_CARRIED] = "an operand held NaN already, from the host or from a call not judged",
      [DG_NAN_CPU_TOO] = "the CPU gives NaN too on these inputs",
      [DG_NAN_DEVICE_ONLY] = "the CPU gives no NaN on these inputs",
      [DG_NAN_UNJUDGED] = "the CPU has no answer to compare",
  };
  bool *known = source == DG_NAN_CARRIED ? &cases->nan_carried : &cases->nan_made;
  if (source == DG_NAN_NONE || cases->nan_made || *known) return;
  const char *which = cases->nan_carried ? "first new NaN" : "first NaN";
  *known = true;
  test->nan = dg_arena_printf(&cases->arena, "%s: %s, %s; %s", which, test->test.op, place,
                              SOURCES[source]);
  dg_text_printf(&cases->first_nans, "%s\n", test->nan);
}

/* A call with no sound reference leaves the others standing. */
static int gravity(dg_verdict verdict) {
  if (verdict == DG_SKIP || verdict == DG_UNSUPPORTED) return 0;
  return verdict == DG_PASS ? 1 : verdict == DG_FALLBACK ? 2 : 3;
}

static dg_record add_record(dg_live_cases *cases, dg_live_case *test) {
  dg_observation *seen = &test->worst;
  dg_record record = {.id = test->test.id,
                      .suite = test->test.suite,
                      .op = test->test.op,
                      .dtype = test->test.dtype,
                      .seconds = test->seconds};
  if (test->calls == 0) dg_observe(seen, DG_SAW_RUN_STOP, "the program ended in this call");
  if (test->unjudged && test->checks)
    dg_observe_detail(seen, "%u of its %u calls were not judged", test->unjudged, test->calls);
  if (test->nan) dg_observe_detail(seen, "%s", test->nan);
  seen->facts.checks = test->checks;
  seen->facts.needed = test->needed;
  dg_decide(seen, &test->disposition, cases->profile, &cases->arena, &record);
  dg_journal_add(cases->journal, &record);
  test->recorded = true;
  return record;
}

static void add_indented(const char *lines, dg_text *text) {
  while (lines && *lines) {
    const size_t length = strcspn(lines, "\n");
    dg_text_add(text, "  ");
    dg_text_add_clean(text, lines, length);
    dg_text_add(text, "\n");
    lines += length + (lines[length] != '\0');
  }
}

static void tell_of(dg_live_cases *cases, const dg_live_case *test, const dg_record *record,
                    const char *place, dg_text *news) {
  if (!cases->first_wrong.length && test->verdict != DG_ERROR)
    dg_text_printf(&cases->first_wrong, "first wrong op: %s, %s\n", record->op, place);
  if (cases->shown_ops.count >= MOST_SHOWN || dg_map_put(&cases->shown_ops, record->op, cases))
    return;
  dg_text_printf(news, "devgauge: %s: %s\n", dg_verdict_name(record->status), record->id);
  add_indented(record->reason, news);
  add_indented(record->detail, news);
}

static void count_planned(dg_live_cases *cases) {
  if (cases->run->planned < cases->all.count) cases->run->planned = cases->all.count;
}

dg_status dg_live_case_enter(dg_live_cases *cases, dg_live_case *test, dg_observation *seen,
                             const char *place, const char *note, dg_text *news, dg_error *error) {
  const dg_verdict verdict = dg_verdict_of(seen, cases->profile);
  test->unjudged += gravity(verdict) == 0;
  test->checks += gravity(verdict) > 0;
  test->needed |= seen->facts.needed;
  if (test->calls++ > 0 && gravity(verdict) <= gravity(test->verdict)) return DG_OK;
  const dg_observation earlier = test->worst;
  test->worst = *seen;
  *seen = earlier;
  test->verdict = verdict;
  if (verdict != DG_PASS) dg_observe_detail(&test->worst, "%s", place);
  if (note) dg_observe_detail(&test->worst, "%s", note);
  if (gravity(verdict) < gravity(DG_FAILED)) return DG_OK;
  test->closed = true;
  const dg_record record = add_record(cases, test);
  tell_of(cases, test, &record, place, news);
  count_planned(cases);
  DG_TRY(dg_run_write(cases->run, cases->folder, error));
  return dg_journal_flush(cases->journal, false, error);
}

/* One line for each op, so that nobody takes silence about it for a pass. */
static void list_unjudged(const dg_record *record, dg_map *listed, dg_text *text) {
  if (record->status != DG_SKIP || dg_map_put(listed, record->op, listed)) return;
  const size_t length = record->reason ? strlen(record->reason) : 0;
  if (listed->count > MOST_SHOWN + 1) return;
  if (listed->count > MOST_SHOWN) {
    dg_text_add(text, "not judged: further ops, which the results name\n");
    return;
  }
  dg_text_printf(text, "not judged: %s: ", record->op);
  dg_text_add_clean(text, record->reason, length < LONGEST_EXCUSE ? length : LONGEST_EXCUSE);
  dg_text_add(text, "\n");
}

dg_status dg_live_cases_finish(dg_live_cases *cases, dg_text *news, dg_error *error) {
  dg_map listed = {0};
  dg_text unjudged = {0};
  for (size_t i = 0; i < cases->all.count; i++) {
    if (cases->all.items[i]->recorded) continue;
    const dg_record record = add_record(cases, cases->all.items[i]);
    list_unjudged(&record, &listed, &unjudged);
  }
  count_planned(cases);
  dg_status status = dg_journal_finish(cases->journal, cases->run, error);
  if (status == DG_OK) {
    status = dg_gate_judge(&(dg_gate){0}, cases->run, cases->folder, news, error);
    if (news->length) dg_text_add(news, "\n");
    dg_run_summarise(cases->run, news);
    dg_text_add(news, dg_text_string(&unjudged));
    dg_text_add_clean(news, dg_text_string(&cases->first_wrong), cases->first_wrong.length);
    dg_text_add_clean(news, dg_text_string(&cases->first_nans), cases->first_nans.length);
  }
  dg_map_free(&listed);
  dg_text_free(&unjudged);
  return status;
}

void dg_live_cases_free(dg_live_cases *cases) {
  for (size_t i = 0; i < cases->all.count; i++) dg_observation_free(&cases->all.items[i]->worst);
  dg_map_free(&cases->by_id);
  dg_map_free(&cases->shown_ops);
  dg_text_free(&cases->first_wrong);
  dg_text_free(&cases->first_nans);
  dg_arena_free(&cases->arena);
}
