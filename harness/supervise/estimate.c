#include "harness/supervise/estimate.h"

enum { SMALLEST_CLASS_COST = 128, CLASS_RATIO = 4 };

static int size_class(uint32_t cost) {
  int size = 0;
  for (; cost >= SMALLEST_CLASS_COST && size < DG_SIZE_CLASSES - 1; cost /= CLASS_RATIO) size++;
  return size;
}

static bool is_new(dg_ids *seen, uint32_t hash) { return !hash || dg_ids_put(seen, hash, 0) < 0; }

void dg_estimate_open(dg_estimate *estimate, const dg_plan *plan, const uint32_t *cases,
                      size_t count, dg_arena *arena) {
  dg_ids shapes = {0}, signatures = {0};
  estimate->class_of = DG_NEW(arena, uint8_t, plan->count);
  for (size_t i = 0; i < count; i++) {
    const dg_planned *test = &plan->cases[cases[i]];
    int novelty = is_new(&signatures, test->signature) ? DG_NEW_SIGNATURE : DG_REPEAT;
    if (test->shape && is_new(&shapes, test->shape)) novelty = DG_NEW_SHAPE;
    int number = (DG_NOVELTIES * test->source + novelty) * DG_SIZE_CLASSES + size_class(test->cost);
    estimate->class_of[cases[i]] = (uint8_t)number;
    estimate->classes[number].left++;
    estimate->classes[number].cost += 1e-6 * test->cost;
  }
  dg_ids_free(&shapes);
  dg_ids_free(&signatures);
}

/* Later cases weigh more, since the first pay for the first use of each kernel. */
void dg_estimate_note(dg_estimate *estimate, uint32_t index, double seconds) {
  dg_case_class *kind = &estimate->classes[estimate->class_of[index]];
  kind->left--;
  kind->timed++;
  kind->seconds += (seconds - kind->seconds) * 2 / (kind->timed + 1);
  estimate->spent += seconds;
}

/* A size that has not been timed takes what the next smaller one took, and its own cost. */
double dg_estimate_left(const dg_estimate *estimate, double elapsed) {
  if (estimate->spent <= 0) return -1;
  double left = 0;
  double each = 0;
  for (size_t i = 0; i < DG_COUNT(estimate->classes); i++) {
    const dg_case_class *kind = &estimate->classes[i];
    if (kind->timed || i % DG_SIZE_CLASSES == 0) each = kind->seconds;
    left += kind->left * each + (kind->timed ? 0 : kind->cost);
  }
  /* The ratio allows for several workers, and for what passes between cases. */
  return left * elapsed / estimate->spent;
}
