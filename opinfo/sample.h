/* Evaluates a row's expressions on the CPU, for one input spec. Failures stay in the workspace. */
#ifndef DG_OPINFO_SAMPLE_H
#define DG_OPINFO_SAMPLE_H

#include "opinfo/scenario.h"
#include "opinfo/workspace.h"

typedef struct dg_named_value {
  const char *name;
  dg_value value;
} dg_named_value;

/* Set `space` and `spec`, and zero the rest. */
typedef struct dg_sampler {
  dg_workspace *space;
  const dg_input_spec *spec;
  DG_LIST_OF(dg_named_value) known; /* names already evaluated, or given a value beforehand */
  const char *owner;                /* the name being evaluated, which keys the values drawn */
  int depth;
} dg_sampler;

/* `operand_spec`, which may be NULL, reaches a generator that is `expr` or an item of its list. */
dg_value dg_evaluate(dg_sampler *sampler, const dg_expr *expr, const dg_operand_spec *operand_spec);
/* The value of a dimension, an argument, a `let` name or a built-in name. */
dg_value dg_evaluate_name(dg_sampler *sampler, const char *name);
/* Fills in every parameter of the row's schema, with dense CPU tensors. */
void dg_sample_arguments(dg_sampler *sampler, dg_value *arguments);
/* The results of the row's `forward`, where it ran. */
dg_value dg_sample_forward(dg_sampler *sampler, bool on_device);
/* The shape of a drawn operand, or of the first in its list. False when only torch can tell. */
bool dg_input_spec_shape(const dg_input_spec *spec, int parameter, dg_array *shape);

/* arithmetic.c */
dg_value dg_apply_operator(dg_workspace *space, const char *name, dg_value left, dg_value right);

/* functions.c: a built-in function, or else the ATen op of that name. */
dg_value dg_apply_function(dg_sampler *sampler, const dg_expr *call,
                           const dg_operand_spec *operand_spec);
bool dg_is_built_in_function(const dg_expr *call);

/* generators.c */
bool dg_is_generator(const dg_expr *expr);
bool dg_generator_has_case_dtype(const dg_expr *call);
/* Whether it draws integers or bools, whatever the case's dtype. */
bool dg_generator_is_whole(const dg_expr *call);
dg_array dg_generator_shape(dg_sampler *sampler, const dg_expr *call,
                            const dg_operand_spec *operand_spec);
dg_value dg_generate(dg_sampler *sampler, const dg_expr *call, const dg_operand_spec *operand_spec);
/* The key of the `ordinal`th draw for the sampler's owner: from the seed, the op and the dtype. */
uint64_t dg_sampler_key(const dg_sampler *sampler, int ordinal);
/* A new tensor, of the dtype and sizes of `shape`, whose values repeat as the layout needs. */
dg_value dg_draw_tensor(dg_workspace *space, const dg_array *shape, const dg_draw *draw,
                        dg_layout repeat);
/* Gives a dense array the repeated values that a layout with strides of 0 holds. */
void dg_repeat_values(const dg_array *array, dg_layout repeat);

#endif
