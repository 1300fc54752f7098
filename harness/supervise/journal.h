/* A run's output folder while the run is going: locked, appended to, and resumable after a kill. */
#ifndef DG_HARNESS_SUPERVISE_JOURNAL_H
#define DG_HARNESS_SUPERVISE_JOURNAL_H

#include "reports/ids.h"
#include "reports/results.h"

typedef struct dg_journal dg_journal;

/* Makes and locks the folder. DG_BAD_INPUT when another run holds it, or when a file that a run
 * would replace is not one that devgauge wrote. Close the journal whatever the status. */
DG_MUST_CHECK dg_status dg_journal_open(const char *folder, dg_journal **journal, dg_error *error);
/* The run that the folder held when it was opened, or NULL. */
const dg_run *dg_journal_earlier(const dg_journal *journal);
/* Writes run.json. The earlier run's results go with the first flush of a record; without one,
 * closing the journal brings them back, as superseded. */
DG_MUST_CHECK dg_status dg_journal_begin(dg_journal *journal, const dg_run *run, dg_error *error);
/* Goes on with the earlier run, which `run` takes over as dg_run_take_over says. Each result that
 * stands is put in `done` and given to `kept`, which may be NULL. Torn lines and not_run records
 * are dropped. */
DG_MUST_CHECK dg_status dg_journal_resume(dg_journal *journal, dg_run *run, dg_ids *done,
                                          dg_record_sink kept, void *user, dg_error *error);

/* Holds the record in memory until the next flush. */
void dg_journal_add(dg_journal *journal, const dg_record *record);
/* Once this returns, the records outlive a kill. They reach the disk within about a second of
 * further flushes, or at once when `durable`. A failure leaves only whole lines. */
DG_MUST_CHECK dg_status dg_journal_flush(dg_journal *journal, bool durable, dg_error *error);
/* Atomically replaces the records that have these ids. */
DG_MUST_CHECK dg_status dg_journal_amend(dg_journal *journal, const dg_record *records,
                                         size_t count, dg_error *error);
/* Flushes, then ends the run as dg_run_finish does. */
DG_MUST_CHECK dg_status dg_journal_finish(dg_journal *journal, dg_run *run, dg_error *error);
void dg_journal_close(dg_journal *journal);

#endif
