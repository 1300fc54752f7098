/* A combined case in the making. Its factors are chosen in order, and each narrows the later ones.
 */
#ifndef DG_OPINFO_DIMENSIONS_DRAFT_H
#define DG_OPINFO_DIMENSIONS_DRAFT_H

#include "opinfo/combined.h"
#include "opinfo/dimensions/subject.h"

/* Then come two for each operand: its layout or shape, and an offset on top of that. */
enum { FORM_FACTOR, DTYPE_FACTOR, SIZE_FACTOR, OPTION_FACTOR, EXTRA_FACTOR, ALL_FACTOR, OPERANDS };
enum { FACTOR_COUNT = OPERANDS + 2 * DG_OPERAND_COUNT };

typedef enum size_kind {
  USUAL_SIZE,
  TILE_SIZE, /* every dimension fills a tile, or crosses one */
  OTHER_RANK,
  LONG_SIZE,
  LONG_SUM,
  VERY_LONG_SIZE,
  THIN_SIZE, /* a dimension of 1, or too few dimensions for an option to name one */
  EMPTY_SIZE,
} size_kind;

/* One setting of a factor. */
typedef struct condition {
  const char *word; /* in the scenario, or NULL when it needs none */
  const char *name; /* under which it is covered */
  double weight;    /* 0 when it need not be covered */
  int value;        /* the form, the dtype or the size_kind */
} condition;
typedef DG_LIST_OF(condition) conditions;

typedef struct draft {
  const subject *s;
  const dg_combination_limits *limits;
  dg_arena *arena;
  dg_scenario scenario;
  const char *words;
  condition chosen[FACTOR_COUNT];
} draft;

/* conditions.c */
/* The settings that fit the earlier factors, the plain one first. The row may yet exclude some. */
conditions dg_conditions_of(const draft *d, int factor);
bool dg_option_fits_size(const dg_row *row, const dg_choice *option, size_kind size);
void dg_draft_choose(draft *d, int factor, condition chosen);
/* Whether the values of a word, such as "all=nan", suit the call. "freed" suits a plain one. */
bool dg_draft_takes_values(const draft *d, const char *word);

/* hazards.c */
enum { MOST_HAZARDS = 32 };
typedef struct hazard {
  uint64_t key;
  double weight;
} hazard;
typedef struct hazards {
  hazard items[MOST_HAZARDS];
  int count;
} hazards;
/* Those that the draft would meet by that setting of its next factor. */
hazards dg_hazards_of(const draft *d, int factor, const condition *c);

#endif
