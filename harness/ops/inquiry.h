/* A failed scenario that is changed word by word, for as long as it fails in the same way. */
#ifndef DG_HARNESS_OPS_INQUIRY_H
#define DG_HARNESS_OPS_INQUIRY_H

#include "harness/ops/failure.h"
#include "harness/ops/judge.h"

/* Of the calls on small tensors, which take long only on a device that compiles them. */
typedef struct dg_pace {
  int calls;
  double seconds;
} dg_pace;

typedef struct dg_inquiry {
  dg_judge *judge;
  const dg_scenario *failed;
  dg_arena arena;
  bool sparing; /* the device is slow, so that nothing is tried for a nicety */
  bool aligned; /* as in the scenarios that are tried */
  dg_pace pace;
  dg_form_kind form;
  dg_strings words;   /* "" where one was dropped */
  const char *aid;    /* one of them that the failure does not need, but that shows it better */
  dg_strings trigger; /* the conditions that were found to matter */
  dg_failure followed;
  dg_failure resized; /* the same at its threshold, where few values are wrong; or no reason */
  dg_failure other;   /* another failure, which is left when a word is dropped; or no reason */
  dg_failure last;    /* of the last try */
  double footprint;   /* of the call that `words` describe */
} dg_inquiry;

/* Call it while `judge` still holds the failure's reference. Free `arena` afterwards. */
dg_inquiry dg_inquiry_open(dg_judge *judge, const dg_scenario *failed, const char *text,
                           const dg_observation *seen);
/* The words as a scenario's text, with `word` in place of the `index`th, if there is one. */
const char *dg_inquiry_text(dg_inquiry *q, size_t index, const char *word);
/* Without running it. It has no row when the text is no scenario. */
dg_input_spec dg_inquiry_spec(dg_inquiry *q, size_t index, const char *word);
/* Whether the `index`th word gives the size of one dimension, or of all. */
bool dg_inquiry_is_size(const dg_inquiry *q, size_t index);
dg_failure dg_inquiry_try(dg_inquiry *q, dg_form_kind form, dg_dtype dtype, const char *text);
/* Whether that is the failure which is being followed. */
bool dg_inquiry_follows(const dg_inquiry *q, const dg_failure *failure);

/* Each keeps the replacement, if any, when the failure survives it. The second is for another size
 * of what triggers the fault, which may spoil any share of the values. */
bool dg_inquiry_replace(dg_inquiry *q, size_t index, const char *word);
bool dg_inquiry_resize(dg_inquiry *q, size_t index, const char *word);

/* threshold.c: when the word makes the call larger, finds the size from which it fails, says so,
 * and leaves the least that fails in the word's place. */
bool dg_describe_threshold(dg_inquiry *q, size_t index, dg_text *text);
/* shrink.c: adds the words that make the tensors as small as the failure allows. */
void dg_shrink(dg_inquiry *q);

#endif
