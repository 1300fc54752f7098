/* What running a case showed. Runners report these facts, and dg_decide makes a status of them. */
#ifndef DG_MODEL_OBSERVATION_H
#define DG_MODEL_OBSERVATION_H

#include "model/call.h"
#include "model/evidence.h"

/* Any number of these may hold. Python gives them by name, in lower case and without the prefix. */
typedef enum dg_fact {
  DG_SAW_MISMATCH = 1 << 0,         /* a value, a shape or a claim of the test was wrong */
  DG_SAW_ABSENCE = 1 << 1,          /* something that the profile claims is not registered */
  DG_SAW_PLAIN_CALL_RAISE = 1 << 2, /* the exception is that of the op's plain call */
  DG_SAW_UNMET_NEED = 1 << 3,       /* the device lacks what the case needs, as it may */
  DG_SAW_TEST_DECLINE = 1 << 4,     /* the test chose not to go on */
  DG_SAW_NO_DEVICE_OP = 1 << 5,     /* the test never used the device */

  DG_SAW_NO_REFERENCE = 1 << 6, /* the CPU has no sound answer */
  DG_SAW_REFERENCE_FAIL = 1 << 7,
  DG_SAW_HARNESS_FAIL = 1 << 8,

  DG_SAW_DEATH = 1 << 9,
  DG_SAW_HANG = 1 << 10,
  DG_SAW_END_IN_REFERENCE = 1 << 11, /* that death or hang came while the CPU was computing */
  DG_SAW_END_AFTERWARDS = 1 << 12,   /* or once the other facts were known */
  DG_SAW_DEVICE_LOST = 1 << 13,      /* the health check failed after the case */
  DG_SAW_ANY_RAISE = 1 << 14,        /* some call raised, if only as the case expects */
  DG_SAW_RUN_STOP = 1 << 15,         /* before the case's turn */
  DG_SAW_RERUN_PASS = 1 << 16,

  /* About the case. */
  DG_SAW_XFAIL_MARK = 1 << 17,       /* the test itself expects to fail, for `reason` */
  DG_SAW_SYNTHETIC_INPUTS = 1 << 18, /* which the op may rightly reject */
  DG_SAW_INVALID_DTYPE = 1 << 19,    /* the op is not meant for it, so it may lack the kernel */
  DG_SAW_TRACEBACK = 1 << 20,        /* `detail` already has the exception's message */

  DG_SAW_END_IN_PART = 1 << 24, /* a death or hang, in a part that the case can go on without */
} dg_fact;

typedef enum dg_expected { DG_EXPECT_RESULT, DG_EXPECT_ERROR, DG_EXPECT_EITHER } dg_expected;
typedef enum dg_step { DG_CALLING, DG_PLACING, DG_READING_BACK } dg_step;

/* The part that holds no pointer. */
typedef struct dg_facts {
  unsigned saw; /* dg_fact */
  dg_expected expected;
  dg_call exception;          /* that the device raised */
  dg_step step;               /* in which it did */
  uint32_t checks;            /* calls compared */
  unsigned needed;            /* for the values to agree: DG_NEEDED_ flags */
  dg_rule_tolerance measured; /* after a mismatch of finite values, a tolerance that would pass */
  dg_symptom symptom;         /* of a mismatch */
  dg_extent extent;
  dg_blame blame; /* `reason` says so too */
  dg_fallback_report fallback;
} dg_facts;

/* Zero-initialise to use. */
typedef struct dg_observation {
  dg_facts facts;
  dg_text message; /* the exception's */
  dg_text reason;  /* one line about the facts; with only an exception, words to follow its own */
  dg_text detail;  /* further lines: the worst value, the trigger, a traceback */
  dg_text evidence[DG_EVIDENCE_TEXTS];
  dg_text
      renaming; /* two lines: words of `reason`, and those that an earlier release had for them */
} dg_observation;

/* Adds facts, and replaces the reason with the first line of the text, which may quote it. */
void dg_observe(dg_observation *seen, unsigned facts, const char *format, ...) DG_PRINTF(3, 4);
void dg_observe_exception(dg_observation *seen, dg_call exception, const char *message);
/* Lays the failure on something other than the op. `culprit` may be NULL. */
void dg_observe_blame(dg_observation *seen, dg_blame blame, const char *culprit);
void dg_observe_evidence(dg_observation *seen, dg_evidence_text key, const char *text);
/* So that a rule whose `error` quotes an earlier release still matches. */
void dg_observe_renaming(dg_observation *seen, const char *words, const char *former);
/* Keeps the first fallback among all the reports. */
void dg_observe_fallback(dg_observation *seen, const dg_fallback_report *report);
/* Adds a line to the detail. */
void dg_observe_detail(dg_observation *seen, const char *format, ...) DG_PRINTF(2, 3);
/* DG_SAW_HARNESS_FAIL for a name that is none. */
dg_fact dg_fact_named(const char *name);

void dg_observation_clear(dg_observation *seen);
void dg_observation_free(dg_observation *seen);

#endif
