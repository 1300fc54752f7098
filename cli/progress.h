/* What `run` prints while it goes: a bar on a terminal, plain lines elsewhere, and failures. */
#ifndef DG_CLI_PROGRESS_H
#define DG_CLI_PROGRESS_H

#include "harness/supervise/supervisor.h"

typedef struct dg_display {
  const dg_run *run;
  bool bar, colour;
  bool bar_is_shown;
  double began, shown_at;
  double stage_began;
  dg_stage stage;
  int failures;
  dg_ids shown; /* how many failures, for each op, status and stage */
} dg_display;

dg_display dg_display_open(const dg_run *run, bool allow_bar);
/* These two take a dg_display. */
void dg_display_progress(void *display, const dg_progress *progress);
void dg_display_failure(void *display, const dg_record *record);
void dg_display_close(dg_display *display);

#endif
