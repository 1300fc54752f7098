/* Whatever helps a run's score, or limits what it says. Each report shows these beside the score.
 */
#ifndef DG_REPORTS_CAVEATS_H
#define DG_REPORTS_CAVEATS_H

#include "reports/run.h"

typedef struct dg_caveat {
  const char *text;  /* one clause, which may hold users' text */
  const char *brief; /* a few words; NULL where the profile's name says it all */
} dg_caveat;
typedef DG_LIST_OF(dg_caveat) dg_caveats;

/* Of a counted run, the gravest first. */
dg_caveats dg_run_caveats(const dg_run *run, dg_arena *arena);
/* Appends the brief forms, with commas between. */
void dg_run_brief_caveats(const dg_run *run, dg_text *text);

#endif
