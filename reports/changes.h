/* How a run differs from a baseline, within the run's selection and shard. */
#ifndef DG_REPORTS_CHANGES_H
#define DG_REPORTS_CHANGES_H

#include "reports/baseline.h"
#include "reports/causes/causes.h"
#include "reports/report.h"

/* Those before DG_FIXED are regressions. */
typedef enum dg_change {
  DG_NEW_FAILURE,
  DG_NOW_FATAL,     /* a known failure now crashes or hangs */
  DG_NOT_PASSING,   /* it passed, and is now skipped, unsupported or expected to fail */
  DG_GONE,          /* it passed, and is no longer planned */
  DG_ADDED_FAILURE, /* in a case that the baseline lacks */
  DG_NOT_JUDGED,    /* error or not_run */
  DG_FIXED,
  DG_OTHER_STATUS, /* it did not pass, and still does not */
  DG_ADDED,
  DG_REMOVED,
  DG_UNCHANGED,
} dg_change;

static inline bool dg_change_is_regression(dg_change change) { return change < DG_FIXED; }
/* A heading for the cases of any change but DG_UNCHANGED. */
const char *dg_change_title(dg_change change);
/* `before` is NULL for a case that was not there. */
dg_change dg_change_of(const dg_standing *before, const dg_record *now, bool allow_fallback);

/* Zero-initialise, then set `most`. */
typedef struct dg_changes {
  size_t most; /* lines to keep of each kind */
  struct {
    uint64_t count;
    dg_strings lines; /* "id: before -> after" */
  } of[DG_UNCHANGED];
  uint64_t regressions;
  /* The baseline's cases: all, those with a record in the run, and those that it left to others. */
  uint64_t known, compared, elsewhere;
  dg_causes causes; /* of the regressions that have a failure to show */
  dg_text notes;    /* lines on what could not be compared */
  dg_arena arena;
} dg_changes;

DG_MUST_CHECK dg_status dg_changes_find(const dg_baseline *baseline, const dg_run *run,
                                        const char *folder, dg_changes *changes, dg_error *error);
DG_MUST_CHECK dg_status dg_changes_between(const dg_stored_run *before, const dg_stored_run *after,
                                           dg_changes *changes, dg_error *error);
/* Whether a comparison was empty, as with the baseline of another suite or selection. */
bool dg_changes_share_nothing(const dg_changes *changes, const dg_run *run);
/* Appends the causes, all of them if `most` is SIZE_MAX, and a section for each kind of change. */
void dg_changes_describe(dg_changes *changes, const dg_run *run, dg_text *text);
void dg_changes_free(dg_changes *changes);

#endif
