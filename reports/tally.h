/* Counts of results, and the three percentages that every report shows together. */
#ifndef DG_REPORTS_TALLY_H
#define DG_REPORTS_TALLY_H

#include "base/map.h"
#include "model/record.h"

typedef struct dg_counts {
  uint64_t of[DG_VERDICT_COUNT];
  uint64_t planned, attempted, passing, unexpected;
  uint64_t needed_rule, needed_precision; /* of the passing; one may have needed both */
  uint64_t deselected;                    /* beside the planned */
  double seconds;
} dg_counts;

typedef struct dg_part {
  const char *suite;
  const char *backend; /* NULL for the whole suite */
  dg_counts counts;
} dg_part;

/* The records of one op, or of one model. */
typedef struct dg_subject {
  const char *name;
  uint64_t planned, attempted, passing;
  bool is_listed;
} dg_subject;

typedef struct dg_subjects {
  DG_LIST_OF(dg_subject *) list; /* as they were met */
  dg_map by_name;
} dg_subjects;

/* Zero-initialise to use. */
typedef struct dg_tally {
  bool allow_fallback;
  dg_counts total;
  DG_LIST_OF(dg_part) parts; /* sorted: each suite, then its backends */
  dg_subjects ops, models;
  uint64_t digest; /* of ids and statuses, whatever their order */
  uint64_t id_bytes;
  dg_text scratch;
  dg_arena arena;
} dg_tally;

void dg_counts_add(dg_counts *counts, const dg_record *record, bool allow_fallback);
/* Counts as not_run the cases by which `counts` falls short of `planned`. */
void dg_counts_add_unreported(dg_counts *counts, uint64_t planned);
void dg_tally_add(dg_tally *tally, const dg_record *record);
/* Counts tests that have no record against the whole run, and its one suite. */
void dg_tally_deselect(dg_tally *tally, uint64_t count);
/* A suite's counts, or NULL when it has no result. */
const dg_counts *dg_tally_suite(const dg_tally *tally, const char *suite);
void dg_tally_free(dg_tally *tally);

typedef enum dg_measure { DG_PASS_RATE, DG_COVERAGE, DG_SCORE, DG_MEASURE_COUNT } dg_measure;

typedef struct dg_percent {
  uint64_t part, whole;
  double value;  /* unrounded; NaN for 0 of 0 */
  char text[16]; /* rounded down, so that only all is "100.00%"; "n/a" for 0 of 0 */
} dg_percent;

dg_percent dg_percent_of(uint64_t part, uint64_t whole);
dg_percent dg_counts_percent(const dg_counts *counts, dg_measure measure);
/* "pass", "coverage" or "score". */
const char *dg_measure_name(dg_measure measure);
/* Appends "pass 99.00%, coverage 50.00%, score 49.50%". */
void dg_counts_describe_percents(const dg_counts *counts, dg_text *text);
/* Appends "12 pass, 1 fail". */
void dg_counts_describe_statuses(const dg_counts *counts, dg_text *text);

#endif
