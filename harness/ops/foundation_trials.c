#include "harness/ops/foundation_trials.h"

#include <math.h>
#include <string.h>

#include "harness/compare/compare.h"
#include "harness/ops/operand.h"
#include "opinfo/sample.h"

/* Whether the trial ran to its end. One that raised shows nothing about values. */
static bool ended_well(dg_workspace *space) {
  const bool well = space->status == DG_CALL_OK;
  space->status = DG_CALL_OK;
  return well;
}

static dg_operand placed_sample(dg_workspace *space, dg_dtype dtype, dg_layout layout) {
  const dg_array shape = {.dtype = dtype, .rank = 4, .sizes = {2, 3, 4, 5}};
  const bool repeats = dg_layout_repeats(layout);
  dg_operand operand = {.values = dg_draw_tensor(space, &shape, &(dg_draw){.low = -2, .high = 2},
                                                 repeats ? layout : DG_DENSE),
                        .layout = layout};
  dg_operand_place(space, &operand, true);
  return operand;
}

bool dg_trip_spoils(dg_workspace *space, const dg_profile *profile, dg_dtype dtype,
                    dg_layout layout) {
  const dg_operand operand = placed_sample(space, dtype, layout);
  const dg_value back = dg_workspace_download(space, operand.tensor);
  return ended_well(space) && !dg_same_values(space, back, operand.values, profile->computed_as);
}

bool dg_clone_resolves(dg_workspace *space, const dg_profile *profile, dg_dtype dtype,
                       dg_layout lazy_bit) {
  const dg_operand operand = placed_sample(space, dtype, lazy_bit);
  const dg_value back = dg_workspace_download(space, DG_CALL(space, "clone", operand.tensor));
  return ended_well(space) && dg_same_values(space, back, operand.values, profile->computed_as);
}

bool dg_cast_spoils(dg_workspace *space, const dg_profile *profile, dg_value values,
                    dg_dtype dtype) {
  const dg_dtype from = dg_workspace_info(space, values).array.dtype;
  const dg_value expected = DG_CALL(space, "to.dtype", values, dg_dtype_value(dtype));
  const dg_value cast =
      DG_CALL(space, "to.dtype", dg_workspace_upload(space, values), dg_dtype_value(dtype));
  const dg_value back = dg_workspace_download(space, cast);
  if (!ended_well(space)) return false;
  const dg_array got = dg_workspace_info(space, back).array,
                 wide = dg_workspace_info(space, expected).array;
  if (got.dtype != dtype || !dg_array_same_shape(&got, &wide)) return true;
  /* A cast may round twice, and the profile may narrow either dtype. */
  const double first = dg_dtype_table[profile->computed_as[from]].epsilon,
               second = dg_dtype_table[profile->computed_as[dtype]].epsilon;
  const bool narrowed = profile->computed_as[from] != from && first > second;
  dg_mismatch mismatch;
  return dg_compare(&got, &(dg_expectation){.wide = &wide, .epsilon = narrowed ? first : second},
                    &mismatch) == DG_DIFFERS;
}

enum { DRAWN = 128 };

static const float *draw(dg_workspace *space, const char *op, uint64_t seed) {
  const dg_array shape = {.rank = 1, .sizes = {DRAWN}};
  dg_value tensor = dg_workspace_upload(space, dg_poisoned_tensor(space, DG_FLOAT32, &shape));
  if (seed && space->status == DG_CALL_OK) space->status = space->torch->seed(seed, &space->error);
  DG_CALL(space, op, tensor);
  return dg_workspace_info(space, dg_workspace_download(space, tensor)).array.data;
}

static bool same_draw(const void *a, const void *b) {
  return memcmp(a, b, DRAWN * sizeof(float)) == 0;
}

dg_symptom dg_seeding_fault(dg_workspace *space, const char *own) {
  static const char *const OPS[][2] = {
      {"uniform", "uniform_"}, {"normal", "normal_"}, {"exponential", "exponential_"}};
  dg_symptom fault = DG_NO_SYMPTOM;
  int witnesses = 0;
  for (size_t i = 0; i < DG_COUNT(OPS); i++) {
    if (dg_equal(OPS[i][0], own)) continue;
    const char *op = OPS[i][1];
    const float *first = draw(space, op, 1), *second = draw(space, op, 0),
                *again = draw(space, op, 1), *other = draw(space, op, 2);
    /* A kernel that writes nothing leaves NaN whatever the seed. */
    if (!ended_well(space) || isnan(first[0])) continue;
    const bool repeats = same_draw(first, second) || same_draw(first, other);
    const dg_symptom shown = !same_draw(first, again) ? DG_NOT_REPRODUCIBLE
                             : repeats                ? DG_NOT_RANDOM
                                                      : DG_NO_SYMPTOM;
    if (!shown || (fault && shown != fault)) return DG_NO_SYMPTOM;
    fault = shown;
    witnesses++;
  }
  return witnesses >= 2 ? fault : DG_NO_SYMPTOM;
}
