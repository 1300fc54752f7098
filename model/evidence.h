/* What is known of a failure, in a form that programs can join and split failures by. */
#ifndef DG_MODEL_EVIDENCE_H
#define DG_MODEL_EVIDENCE_H

#include "base/text.h"
#include "model/case.h"

typedef enum dg_symptom {
  DG_NO_SYMPTOM,
  DG_WRONG_VALUES,
  DG_NAN,      /* NaN or infinity where a number is due */
  DG_NAN_LOST, /* something else where NaN or infinity is due */
  DG_ZERO_SIGN,
  DG_NOT_WRITTEN, /* the wrong values are those that the destination held before */
  DG_INPUT_CHANGED,
  DG_OUT_OF_BOUNDS, /* a write beside the destination's elements */
  DG_ALIASED,       /* the result shares memory with an input */
  DG_WRONG_DEVICE,
  DG_WRONG_DTYPE,
  DG_WRONG_SHAPE,
  DG_WRONG_STRIDES,
  DG_NOT_REPRODUCIBLE, /* one seed gives different values */
  DG_NOT_RANDOM,       /* two calls, or two seeds, give the same */
  DG_WRONG_DISTRIBUTION,
  DG_EXCEPTION,
  DG_NO_ERROR, /* where the CPU raises one */
  DG_LEAK,     /* memory grows with each call */
  DG_SYMPTOM_COUNT,
} dg_symptom;

/* What was seen to be at fault in place of the case's own op. */
typedef enum dg_blame {
  DG_NO_BLAME,
  DG_BLAME_TRANSFER, /* the culprit is a dtype */
  DG_BLAME_VIEW,     /* view ops */
  DG_BLAME_CAST,     /* two dtypes, as in "float32>int64" */
  DG_BLAME_SEEDING,
  DG_BLAME_INNER_OP, /* ops that the call dispatches */
  DG_BLAME_COUNT,
} dg_blame;

/* What holds of all the wrong values of a result. */
typedef enum dg_pattern {
  DG_NO_PATTERN,
  DG_ALL_NEGATED,
  DG_ALL_CONJUGATED,
  DG_IMAGINARY_LOST,
  DG_LEFT_ZERO,
  DG_ONLY_LAST,
  DG_ONLY_TAIL, /* the ends of the rows, or all past some place */
  DG_MISPLACED, /* the right values, in other places */
  DG_ALL_EQUAL, /* one number, as in memory that holds something else */
  DG_PATTERN_COUNT,
} dg_pattern;

/* How wrong the values of one result are. All 0 when none were compared. */
typedef struct dg_extent {
  int64_t wrong, total;
  double error; /* the largest finite one, as a share of the value, or of a typical one; up to 2 */
  dg_dtype precision; /* the finest narrower dtype at whose tolerance they would pass, if any */
  dg_pattern pattern;
} dg_extent;

/* What the CPU must ignore to give the device's answer. */
typedef enum dg_ignored {
  DG_IGNORES_OPTION,
  DG_IGNORES_STRIDES,
  DG_IGNORES_UNLIKE, /* that the inputs' strides differ from the first one's */
  DG_IGNORES_OFFSET,
  DG_IGNORES_OUT_STRIDES,
  DG_IGNORES_OUT_OFFSET,
  DG_IGNORED_COUNT,
} dg_ignored;

typedef enum dg_evidence_text {
  DG_CULPRIT,  /* of `blame`, or the op that is missing or fell back; ops are joined by commas */
  DG_TRIGGER,  /* the scenario's words that matter; docs/results.md has the other spellings */
  DG_SMALLEST, /* the id of the smallest scenario that was seen to fail in the same way */
  DG_LIKE,     /* the id of the case that was diagnosed in this one's place */
  DG_OPERANDS, /* what the kernels at fault were called with; docs/results.md has the words */
  DG_RERUN,    /* "pass" or "fail" in a new worker, where its op depends on earlier calls */
  DG_IGNORED,  /* dg_ignored_names, joined by commas; the first has "=" and a parameter, or "all" */
  DG_EVIDENCE_TEXTS,
} dg_evidence_text;

/* In a detail, before the reason of a call that a diagnosis has tried and not followed. */
#define DG_SIMPLER_FAILS "a simpler call fails in another way: "
/* In a detail, before the reason and the detail of the rerun that the evidence is of. */
#define DG_FAILS_OTHERWISE "in a new worker it fails in another way: "

typedef struct dg_failure_evidence {
  dg_symptom symptom;
  dg_blame blame;
  dg_extent extent;
  const char *texts[DG_EVIDENCE_TEXTS]; /* NULL when absent */
} dg_failure_evidence;

/* As results.jsonl spells them; NULL for none. */
extern const char *const dg_symptom_names[DG_SYMPTOM_COUNT];
extern const char *const dg_pattern_names[DG_PATTERN_COUNT];
extern const char *const dg_blame_names[DG_BLAME_COUNT];
extern const char *const dg_ignored_names[DG_IGNORED_COUNT];
extern const char *const dg_evidence_keys[DG_EVIDENCE_TEXTS];

/* None for NULL, or for a name of a later release. */
dg_symptom dg_symptom_named(const char *name);
dg_pattern dg_pattern_named(const char *name);
dg_blame dg_blame_named(const char *name);

/* A bit for each dg_ignored in a DG_IGNORED text, which may be NULL. */
unsigned dg_ignored_in(const char *text);
/* Adds "alpha is ignored" or the like, for the first in that text. */
void dg_ignored_describe(const char *text, dg_text *sentence);

#endif
