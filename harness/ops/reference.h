/* An input spec's inputs and the CPU's answers to them. Layouts and forms share one. */
#ifndef DG_HARNESS_OPS_REFERENCE_H
#define DG_HARNESS_OPS_REFERENCE_H

#include "harness/ops/execute.h"
#include "opinfo/sample.h"

/* Zero-initialise to use. */
typedef struct dg_reference {
  dg_workspace space;
  dg_input_spec spec;
  const char *problem; /* why there is no reference: the table's fault or devgauge's; or NULL */
  dg_call problem_kind;
  dg_inputs inputs, wide_inputs;
  dg_execution cpu; /* in the case's dtype; it may have raised */
  /* Flat lists of what is compared. `wide` holds `narrow`'s own item where that is the reference.
   * `sensitivity` is no list until it is asked for. */
  dg_value narrow, wide, sensitivity;
  bool widened;
  double length;
  double footprint; /* the bytes that a case of this spec claims */
} dg_reference;

/* Claims the case's memory. Computes nothing when `reference` already is the scenario's. */
void dg_reference_prepare(dg_reference *reference, const dg_device *device,
                          const dg_scenario *scenario);
/* For inputs that were not drawn, which must outlive the reference. It seeds nothing. */
void dg_reference_of_inputs(dg_reference *reference, const dg_device *device,
                            const dg_input_spec *spec, const dg_inputs *inputs);
/* Estimates how far the results move when each input moves by up to `epsilon` of itself. */
void dg_reference_find_sensitivity(dg_reference *reference, const dg_device *device,
                                   double epsilon);
/* What the CPU makes of other inputs, item for item like `narrow`; None when it raises. */
dg_value dg_reference_answer(dg_workspace *space, const dg_reference *reference,
                             const dg_device *device, dg_inputs *inputs);
/* overflow.c: for each value of the `index`th result, whether the reference lost it to an overflow
 * or underflow on the way. NULL when it lost none. */
const bool *dg_reference_find_lost(dg_reference *reference, const dg_device *device, int index);
void dg_reference_free(dg_reference *reference);

/* A sampler that knows the inputs by their own names, and `results` as `out`. */
dg_sampler dg_sampler_on_results(dg_workspace *space, const dg_input_spec *spec,
                                 const dg_inputs *inputs, dg_value results);
dg_value dg_evaluate_on_results(dg_workspace *space, const dg_input_spec *spec, const dg_expr *expr,
                                const dg_inputs *inputs, dg_value results);
/* A flat list of dense tensors and Nones: the results, or what the row's `compare` makes of them.
 */
dg_value dg_comparable(dg_workspace *space, const dg_input_spec *spec, const dg_inputs *inputs,
                       dg_value results);

#endif
