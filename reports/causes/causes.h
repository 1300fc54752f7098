/* Root causes: a run's failures, joined where the evidence says that one fix cures them, with the
 * most harmful first. It needs records alone; docs/causes.md gives the method. */
#ifndef DG_REPORTS_CAUSES_CAUSES_H
#define DG_REPORTS_CAUSES_CAUSES_H

#include "model/record.h"
#include "model/selection.h"

/* In the order of the list. */
typedef enum dg_severity {
  DG_SEVERITY_WRONG,         /* a wrong answer on ordinary inputs, with no error */
  DG_SEVERITY_CRASH,         /* or a hang */
  DG_SEVERITY_WRONG_UNUSUAL, /* a wrong answer on unusual inputs */
  DG_SEVERITY_REFUSAL,       /* a valid call raises */
  DG_SEVERITY_MISSING,
  DG_SEVERITY_FALLBACK,
  DG_SEVERITY_INACCURATE,
  DG_SEVERITY_NO_ERROR,   /* an invalid call does not raise */
  DG_SEVERITY_NOT_JUDGED, /* the status `error` */
  DG_SEVERITY_STALE_RULE, /* the status `xpass` */
  DG_SEVERITY_COUNT,
} dg_severity;

/* As JSON spells it: "wrong_unusual". */
const char *dg_severity_name(dg_severity severity);
/* For people: "wrong answer on unusual inputs". */
const char *dg_severity_title(dg_severity severity);

/* Any of its text may hold a device's own words, so it must be escaped. */
typedef struct dg_root_cause {
  const char *summary; /* one line: "the negative bit is ignored, in 6 ops" */
  dg_strings evidence; /* a line each: why these cases belong together */
  dg_severity severity;
  dg_strings ops;    /* at fault, by base name; the most used first */
  bool only_spoiled; /* a lazy bit is lost in `ops`, or in the copy that should resolve it */
  dg_dtypes dtypes;
  size_t models;        /* how many of the shipped models call a failing op in a failing dtype */
  dg_strings ids;       /* of its cases, sorted */
  dg_record example;    /* the plainest of them */
  const char *smallest; /* the id to give `devgauge repro`, planned or not; NULL if it takes none */
} dg_root_cause;

/* A kernel that is missing or falls back. The ops that decompose into it wait for it too. */
typedef struct dg_wanted_kernel {
  const char *op;
  bool missing;       /* in some case; otherwise it only falls back */
  dg_strings blocked; /* the other ops whose cases name it, the most used first */
  size_t cases;
  size_t models;  /* that call it or one of `blocked` */
  dg_level level; /* the first that needs it, or DG_NO_LEVEL */
  /* Those for which it is the last in the list, so that they then wait for no kernel of this run.
   */
  size_t completed_models;
  dg_level completed_level; /* the highest */
} dg_wanted_kernel;

/* Zero-initialise to use. Records are copied, and their order does not matter. */
typedef struct dg_causes {
  DG_LIST_OF(dg_root_cause) list; /* after dg_causes_find */
  /* What to write next, in order. It counts noted records too, such as an allowed fallback. */
  DG_LIST_OF(dg_wanted_kernel) wanted;
  uint64_t cases; /* that were added; each is in exactly one cause */
  struct dg_evidence *evidence;
  dg_arena arena;
} dg_causes;

/* A result to explain, of any status but `pass`. An xfail counts as the failure that it hides. */
void dg_causes_add(dg_causes *causes, const dg_record *record);
/* Any other record of the run. What passes shows where a fault ends. */
void dg_causes_note(dg_causes *causes, const dg_record *record);
/* Fills `list`. Call it once, after the last record. */
void dg_causes_find(dg_causes *causes);
void dg_causes_free(dg_causes *causes);

#endif
