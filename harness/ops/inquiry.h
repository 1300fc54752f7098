/* A failed scenario that is changed word by word, for as long as it fails in the same way. */
#ifndef DG_HARNESS_OPS_INQUIRY_H
#define DG_HARNESS_OPS_INQUIRY_H

#include "harness/ops/judge.h"

/* What tells two faults of one op apart. */
typedef struct dg_try {
  const char *reason;  /* NULL unless the call failed */
  const char *kind;    /* the reason's words, without its numbers */
  double wrong, share; /* of the values; 0 when none were compared */
  double error;        /* the largest, relative, up to 1; 0 when it is not known */
  bool passed;
} dg_try;

typedef struct dg_inquiry {
  dg_judge *judge;
  const dg_scenario *failed;
  dg_arena arena;
  dg_strings trigger; /* the conditions that were found to matter */
  dg_strings words;   /* "" where one was dropped */
  dg_try followed;
  dg_try other;     /* another failure, which is left when a word is dropped; or no reason */
  dg_try last;      /* of the last try */
  double footprint; /* of the call that `words` describe */
} dg_inquiry;

/* Call it while `judge` still holds the failure's reference. Free `arena` afterwards. */
dg_inquiry dg_inquiry_open(dg_judge *judge, const dg_scenario *failed, const char *text,
                           const dg_observation *seen);
/* The words as a scenario's text, with `word` in place of the `index`th, if there is one. */
const char *dg_inquiry_text(dg_inquiry *q, size_t index, const char *word);
/* Without running it. It has no row when the text is no scenario. */
dg_input_spec dg_inquiry_spec(dg_inquiry *q, size_t index, const char *word);
dg_try dg_inquiry_try(dg_inquiry *q, dg_form_kind form, dg_dtype dtype, const char *text);

/* Each keeps the replacement when the failure survives it. The second is for another size of what
 * triggers the fault, which may spoil any share of the values. */
bool dg_inquiry_replace(dg_inquiry *q, size_t index, const char *word);
bool dg_inquiry_resize(dg_inquiry *q, size_t index, const char *word);

/* threshold.c: when the word makes the call larger, finds the size from which it fails, says so,
 * and leaves the least that fails in the word's place. */
bool dg_describe_threshold(dg_inquiry *q, size_t index, dg_text *text);

#endif
