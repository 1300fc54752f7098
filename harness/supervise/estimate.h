/* How long the rest of a run will take. On a device that compiles, the first case of a shape, and
 * on some that of a signature, costs far more than a repeat. So each kind of case is timed apart.
 */
#ifndef DG_HARNESS_SUPERVISE_ESTIMATE_H
#define DG_HARNESS_SUPERVISE_ESTIMATE_H

#include "harness/plan/plan.h"

enum { DG_SIZE_CLASSES = 8 };
enum { DG_NEW_SHAPE, DG_NEW_SIGNATURE, DG_REPEAT, DG_NOVELTIES };

/* The cases of one source, novelty and size. */
typedef struct dg_case_class {
  uint32_t timed, left;
  double seconds; /* the mean of those timed */
  double cost;    /* the sum of the sources' estimates, in seconds */
} dg_case_class;

/* Zero-initialise to use. */
typedef struct dg_estimate {
  dg_case_class classes[DG_MOST_SOURCES * DG_NOVELTIES * DG_SIZE_CLASSES];
  uint8_t *class_of; /* for each case of the plan */
  double spent;      /* in the cases that have been timed */
} dg_estimate;

/* `cases` are those that are still to run, in their order. */
void dg_estimate_open(dg_estimate *estimate, const dg_plan *plan, const uint32_t *cases,
                      size_t count, dg_arena *arena);
void dg_estimate_note(dg_estimate *estimate, uint32_t index, double seconds);
/* In wall time, given that which has passed since the first case began. Negative when unknown. */
double dg_estimate_left(const dg_estimate *estimate, double elapsed);

#endif
