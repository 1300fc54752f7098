/* Scores by op and by model, and the level that they are of. All need a counted run. */
#ifndef DG_REPORTS_SCORES_H
#define DG_REPORTS_SCORES_H

#include "reports/run.h"

typedef enum dg_subject_state {
  DG_ALL_PASS,
  DG_SOME_FAIL,   /* an attempted case does not pass */
  DG_PART_TESTED, /* none fails, but some were not attempted, or are not in the run */
} dg_subject_state;

typedef struct dg_score {
  uint64_t planned, passing, failing;
} dg_score;

/* Why the run's records are not all the cases of its selection, as a clause; or NULL. Any op or
 * model may then have a case that is not seen, so none passes. */
const char *dg_run_why_unscored(const dg_run *run);
/* By its selected cases. */
dg_subject_state dg_op_state(const dg_run *run, const dg_subject *op);
/* By all its recorded calls, selected or not. */
dg_subject_state dg_model_state(const dg_run *run, const dg_subject *model);
dg_score dg_run_ops(const dg_run *run);
dg_score dg_run_models(const dg_run *run);
/* The names of the models that any of the runs holds, sorted. */
dg_strings dg_model_names(const dg_run *const *runs, size_t count, dg_arena *arena);

/* Whether --op, --dtype or --case left cases out. */
bool dg_run_is_narrowed(const dg_run *run);
/* Whether it planned all of a level. */
bool dg_run_is_whole_level(const dg_run *run);
/* "inference v1" or "part of inference v1"; NULL when the run has no level. */
const char *dg_run_level(const dg_run *run, dg_arena *arena);
/* The scores under the keys of run.json. The caller owns it. */
json_t *dg_run_scores_json(const dg_run *run);

#endif
