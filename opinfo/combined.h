/* Combined cases: several common conditions in one call, so that each compile tests much. A row's
 * cases form a covering array, built greedily: each holds as many as it can of the conditions, and
 * pairs of them, that no earlier case held. See docs/scenarios.md. */
#ifndef DG_OPINFO_COMBINED_H
#define DG_OPINFO_COMBINED_H

#include "model/id_set.h"
#include "opinfo/row.h"

typedef struct dg_combination_limits {
  dg_dtypes dtypes;
  dg_dtypes other_dtypes; /* that a cast, an index or a promoted operand may have */
  bool gradients;
  bool by_dtype;      /* each dtype is taken for a kernel of its own, and should meet everything */
  bool hazards;       /* and first of all what kernels most often get wrong */
  dg_strings refused; /* globs of ids */
} dg_combination_limits;

/* One signature. */
typedef struct dg_combination {
  const char *id;
  dg_strings values; /* words for other values; each, added to the id, is one more case */
  double gain;       /* the weight of what it newly covers */
  DG_LIST_OF(uint64_t) covers;
} dg_combination;

typedef struct dg_combiner dg_combiner;

/* NULL when the limits leave the row no plain call. They must outlive the combiner. */
dg_combiner *dg_combiner_new(const dg_row *row, const dg_combination_limits *limits);
void dg_combiner_free(dg_combiner *combiner);
/* The id of a case, until the next call of dg_combiner_next. NULL unless the row and the limits
 * allow it, and any device that has the op can run it. */
const char *dg_combiner_id(dg_combiner *combiner, dg_form_kind form, dg_dtype dtype,
                           const char *words);
/* The best next case, valid until the next call; NULL when none adds anything. The first is the
 * plain call. One `covered` may serve many rows, and an op's rows then share the work. The same
 * calls give the same cases. */
const dg_combination *dg_combiner_next(dg_combiner *combiner, const dg_ids *covered);
/* Likewise, only the plain call; NULL once it is covered. */
const dg_combination *dg_combiner_plain(dg_combiner *combiner, const dg_ids *covered);
/* Likewise, a case that has the conditions of these names; NULL when there is no new one. */
const dg_combination *dg_combiner_with(dg_combiner *combiner, const dg_ids *covered,
                                       dg_strings wanted);
void dg_combination_cover(const dg_combination *combination, dg_ids *covered);

#endif
