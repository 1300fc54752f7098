/* A kernel's case is words joined by commas, each of which changes one thing about the example.
 * docs/kernels.md lists them. */
#ifndef DG_HARNESS_KERNELS_WORDS_H
#define DG_HARNESS_KERNELS_WORDS_H

#include "harness/kernels/example.h"
#include "opinfo/layout.h"
#include "opinfo/values.h"

#define DG_KERNEL_EXAMPLE "example" /* the case that has no word */

/* Of several words that a failure needs, the one of the latest kind says the most. */
typedef enum dg_word_kind {
  DG_WORD_NONE,
  DG_WORD_BACKWARD,
  DG_WORD_REPEATED,
  DG_WORD_DTYPE,
  DG_WORD_LAYOUT,
  DG_WORD_SIZE,
  DG_WORD_VALUES,
} dg_word_kind;

typedef struct dg_word {
  dg_word_kind kind;   /* DG_WORD_NONE when it does not fit the example */
  const char *subject; /* an operand, a dimension, "all" or "incoming"; or NULL */
  const char *setting; /* what follows the `=`, or the whole word */
  int64_t value;       /* a dg_dtype, dg_layout, size or dg_value_set */
} dg_word;

dg_word dg_word_read(const dg_kernel_example *example, const char *text, dg_arena *arena);
dg_strings dg_words_split(const char *scenario, dg_arena *arena);
/* Passes over empty words. */
const char *dg_words_join(const dg_strings *words, dg_arena *arena);
/* Whether the author has left out the word, or its whole kind. */
bool dg_word_is_left_out(const dg_kernel_example *example, const char *text, dg_arena *arena);
/* Whether the word can change this operand. */
bool dg_word_suits(const dg_word *word, const dg_kernel_operand *operand);

/* The call that the words make, as python/devgauge/_kernels/call.py reads it. NULL when one of them
 * changes nothing. */
json_t *dg_words_call(const dg_kernel_example *example, const dg_strings *words, dg_arena *arena);
/* The elements of that call's largest operand. */
double dg_words_elements(const dg_kernel_example *example, const dg_strings *words,
                         dg_arena *arena);

#endif
