#include "harness/supervise/reorder.h"

#include "decorators/decide.h"

enum { LEAST_SAMPLE = 24, MOST_SAMPLE = 4096 };
/* Dearer cases would leave no time for the many cheap ones. */
enum { MOST_COST = 1000 };

typedef struct replay {
  dg_reorder *sample;
  const dg_pool *pool;
} replay;

void dg_reorder_consider(dg_reorder *sample, const dg_record *record) {
  const dg_failure_evidence *evidence = &record->evidence;
  if (record->status != DG_FAILED || !evidence->texts[DG_SMALLEST] ||
      sample->by_id.count == MOST_SAMPLE)
    return;
  dg_text kind = {0};
  dg_text_printf(&kind, "%s %d %d %s", record->op, (int)record->dtype, (int)evidence->symptom,
                 evidence->texts[DG_TRIGGER] ? evidence->texts[DG_TRIGGER] : "");
  if (!dg_map_get(&sample->by_kind, kind.data)) {
    dg_record *copy = DG_NEW(&sample->arena, dg_record, 1);
    *copy = dg_record_copy(record, &sample->arena);
    dg_map_put(&sample->by_kind, dg_arena_strdup(&sample->arena, kind.data), copy);
    dg_map_put(&sample->by_id, copy->id, copy);
  }
  dg_text_free(&kind);
}

static void note_pass(void *user, dg_result *result, uint32_t previous) {
  (void)previous;
  const replay *self = user;
  dg_reorder *sample = self->sample;
  if (dg_verdict_of(&result->seen, self->pool->device_set.profile) != DG_PASS) return;
  dg_record record =
      *(dg_record *)dg_map_get(&sample->by_id, self->pool->plan->cases[result->index].id);
  record.evidence.texts[DG_RERUN] = "pass";
  record.detail =
      dg_arena_printf(&sample->arena, "%s\nit passes in a new worker, after other calls",
                      record.detail ? record.detail : "");
  DG_PUSH(&sample->arena, &sample->amended, record);
}

dg_status dg_reorder_run(dg_reorder *sample, dg_pool *pool, double seconds, dg_error *error) {
  if (sample->by_id.count < LEAST_SAMPLE) return DG_OK;
  DG_LIST_OF(uint32_t) cases = {0};
  for (size_t i = 0; i < pool->plan->count; i++) {
    const dg_planned *test = &pool->plan->cases[i];
    if (test->placement == DG_ONE_DEVICE && test->cost <= MOST_COST &&
        !test->disposition->dangerous && dg_map_get(&sample->by_id, test->id))
      DG_PUSH(&sample->arena, &cases, (uint32_t)i);
  }
  const dg_assignment assignment = {.cases = cases.items,
                                    .count = cases.count,
                                    .alone = true,
                                    .rerun = true,
                                    .deadline = dg_now() + pool->start_seconds + seconds,
                                    .deliver = note_pass,
                                    .user = &(replay){sample, pool}};
  return dg_pool_run(pool, &assignment, error);
}

void dg_reorder_free(dg_reorder *sample) {
  dg_map_free(&sample->by_kind);
  dg_map_free(&sample->by_id);
  dg_arena_free(&sample->arena);
}
