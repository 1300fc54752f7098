#include "reports/scores.h"

const char *dg_run_why_unscored(const dg_run *run) {
  if (run->selection.shards > 1) return "this is one shard";
  if (run->superseded) return "these results are superseded";
  return dg_run_hides_incompleteness(run) ? "some cases have no result" : NULL;
}

static dg_subject_state state_of(const dg_subject *subject, bool is_all_here) {
  if (subject->passing < subject->attempted) return DG_SOME_FAIL;
  return is_all_here && subject->passing == subject->planned ? DG_ALL_PASS : DG_PART_TESTED;
}

dg_subject_state dg_op_state(const dg_run *run, const dg_subject *op) {
  return state_of(op, !dg_run_why_unscored(run));
}

static bool selects_every_call(const dg_selection *selection, const char *model) {
  if (selection->ops.count || selection->dtypes) return false;
  dg_text start = {0};
  dg_text_printf(&start, "models/%s/", model);
  bool all = selection->cases.count == 0;
  for (size_t i = 0; i < selection->cases.count && !all; i++) {
    const char *pattern = selection->cases.items[i];
    all = dg_ends_with(pattern, "*") && dg_glob_matches(pattern, start.data);
  }
  dg_text_free(&start);
  return all;
}

dg_subject_state dg_model_state(const dg_run *run, const dg_subject *model) {
  return state_of(model,
                  !dg_run_why_unscored(run) && selects_every_call(&run->selection, model->name));
}

static dg_score score_of(const dg_run *run, const dg_subjects *subjects,
                         dg_subject_state (*state_in)(const dg_run *, const dg_subject *)) {
  dg_score score = {.planned = subjects->list.count};
  for (size_t i = 0; i < subjects->list.count; i++) {
    dg_subject_state state = state_in(run, subjects->list.items[i]);
    score.passing += state == DG_ALL_PASS;
    score.failing += state == DG_SOME_FAIL;
  }
  return score;
}

dg_score dg_run_ops(const dg_run *run) { return score_of(run, &run->tally.ops, dg_op_state); }

dg_score dg_run_models(const dg_run *run) {
  return score_of(run, &run->tally.models, dg_model_state);
}

dg_strings dg_model_names(const dg_run *const *runs, size_t count, dg_arena *arena) {
  dg_strings names = {0};
  dg_map seen = {0};
  for (size_t i = 0; i < count; i++) {
    const dg_subjects *models = &runs[i]->tally.models;
    for (size_t j = 0; j < models->list.count; j++) {
      dg_subject *model = models->list.items[j];
      if (!dg_map_put(&seen, model->name, model)) DG_PUSH(arena, &names, model->name);
    }
  }
  dg_map_free(&seen);
  dg_strings_sort(&names);
  return names;
}

bool dg_run_is_narrowed(const dg_run *run) {
  return run->selection.ops.count || run->selection.dtypes || run->selection.cases.count;
}

bool dg_run_is_whole_level(const dg_run *run) {
  return run->selection.level && !dg_run_is_narrowed(run) && run->selection.shards <= 1;
}

const char *dg_run_level(const dg_run *run, dg_arena *arena) {
  if (!run->selection.level) return NULL;
  return dg_arena_printf(arena, "%s%s v%d", dg_run_is_whole_level(run) ? "" : "part of ",
                         dg_level_name(run->selection.level), run->selection.level_version);
}

json_t *dg_run_scores_json(const dg_run *run) {
  dg_score ops = dg_run_ops(run), models = dg_run_models(run);
  return json_pack("{sI sI sI sI}", "ops_planned", (json_int_t)ops.planned, "ops_passing",
                   (json_int_t)ops.passing, "models_planned", (json_int_t)models.planned,
                   "models_passing", (json_int_t)models.passing);
}
