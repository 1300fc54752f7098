/* A baseline: the status of every case of an earlier run, as sorted text. */
#ifndef DG_REPORTS_BASELINE_H
#define DG_REPORTS_BASELINE_H

#include "reports/ids.h"
#include "reports/run.h"
#include "reports/standing.h"

#define DG_BASELINE_VERSION 1

/* Zero-initialise to use. Settings that the file lacks are NULL. */
typedef struct dg_baseline {
  const char *device, *devgauge_version, *torch_version, *depth, *level, *level_version;
  dg_ids cases;
  dg_strings patterns; /* the lines, less their statuses */
  dg_arena arena;
} dg_baseline;

/* Appends the baseline of a counted run. Passing and unsupported cases share lines; with
 * `fold_all`, those of every status do. */
DG_MUST_CHECK dg_status dg_baseline_format(const dg_run *run, const char *folder, bool fold_all,
                                           dg_text *text, dg_error *error);

/* Call dg_baseline_free whatever the status. */
DG_MUST_CHECK dg_status dg_baseline_read(const char *path, dg_baseline *baseline, dg_error *error);
/* As dg_baseline_read, from the text of the file at `path`. */
DG_MUST_CHECK dg_status dg_baseline_parse(const dg_text *text, const char *path,
                                          dg_baseline *baseline, dg_error *error);
/* False when the baseline lacks the case. */
bool dg_baseline_standing(const dg_baseline *baseline, uint64_t id_hash, dg_standing *standing);
bool dg_baseline_status(const dg_baseline *baseline, uint64_t id_hash, dg_verdict *status);
/* Calls `visit` for each case, in the file's order; again for one that the file repeats. */
void dg_baseline_each(const dg_baseline *baseline, void (*visit)(void *user, const char *id),
                      void *user);
void dg_baseline_free(dg_baseline *baseline);

#endif
