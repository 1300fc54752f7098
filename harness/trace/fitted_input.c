#include "harness/trace/fitted_input.h"

#include <inttypes.h>

#define BAG_STARTS(bags) "arange($[0]) * shape(indices)[0] // most(1, " bags ")"
#define BAGS                                                                                \
  "_embedding_bag(distinct([num_weights, shape(grad)[1]]), indices, offsets, False, mode, " \
  "False, per_sample_weights, shape(offsets)[0] > shape(grad)[0], padding_idx)"
#define LABELS_BEFORE(place) "(" place ") * product(shape(targets)) // $[0]"
#define CTC "_ctc_loss(log_probs, targets, input_lengths, target_lengths, blank)"
/* From just outside the image to its far edge, and clear of the pixels' centres and borders. */
#define AXIS(size)                                                   \
  "((indices(replaced($, 3, 1), " size                               \
  " + 1) + values(replaced($, 3, 1), -0.8, -0.7, "                   \
  "dtype=float64)) * 2 + pick(align_corners, 0, 1)) / most(1, " size \
  " - pick(align_corners, "                                          \
  "1, 0)) - 1"

/* The first whose pattern matches the base op, and whose parameter holds the tensor, applies. */
static const struct {
  const char *op, *parameter, *expression;
} FITTED[] = {
    {"_embedding_bag_backward", "offsets", BAG_STARTS("shape(grad)[0]")},
    {"_embedding_bag_backward", "offset2bag", BAGS "[1]"},
    {"_embedding_bag_backward", "bag_size", BAGS "[2]"},
    {"_embedding_bag_backward", "maximum_indices", BAGS "[3]"},
    {"_embedding_bag", "offsets", BAG_STARTS("$[0] - pick(include_last_offset, 1, 0)")},
    {"_embedding_bag_forward_only", "offsets",
     BAG_STARTS("$[0] - pick(include_last_offset, 1, 0)")},
    {"_grouped_mm", "offs",
     "(arange($[0]) + 1) * pick(len(shape(mat2)) == 3, shape(self)[0], "
     "pick(len(shape(self)) == 3, shape(mat2)[1], shape(mat2)[0])) // $[0]"},
    {"_ctc_loss*", "log_probs", "log_softmax(values($), -1)"},
    {"_ctc_loss*", "targets",
     "(indices($, shape(log_probs)[-1] - 1) + blank + 1) % shape(log_probs)[-1]"},
    {"_ctc_loss*", "input_lengths", "full($, shape(log_probs)[0], dtype=int64)"},
    {"_ctc_loss*", "target_lengths",
     LABELS_BEFORE("arange($[0]) + 1") " - " LABELS_BEFORE("arange($[0])")},
    {"_ctc_loss_backward", "neg_log_likelihood", CTC "[0]"},
    {"_ctc_loss_backward", "log_alpha", CTC "[1]"},
    {"multinomial", "self", "values($, 0.05, 1)"},
    {"grid_sampler_2d*", "grid",
     "cast(cat([" AXIS("shape(input)[3]") ", " AXIS("shape(input)[2]") "], 3))"},
    {"_fused_*", "state_steps", "full($, 3.0, dtype=float32)"},
    {"_fused_*", "grad_scale", "full($, 4.0, dtype=float32)"},
    {"_amp_*", "inv_scale", "full($, 0.25, dtype=float32)"},
    {"*", "found_inf", "zeros($, dtype=float32)"},
    /* Backends differ on a query that has no key. */
    {"scaled_dot_product_attention", "attn_mask", "mask($) + (arange($[-1]) == 0)"},
};

static bool holds(const dg_traced_call *call, const char *parameter, const json_t *tensor) {
  const json_t *value = json_object_get(call->arguments, parameter);
  for (size_t i = 0; i < json_array_size(value); i++) {
    if (json_array_get(value, i) == tensor) return true;
  }
  return value == tensor;
}

static dg_array argument(const dg_traced_call *call, const char *name) {
  return dg_traced_tensor(json_object_get(call->arguments, name));
}

static int64_t elements(const dg_traced_call *call, const char *name) {
  const dg_array array = argument(call, name);
  return dg_array_count(&array);
}

/* As many places as the source has values for, unless that is all of them. */
static int64_t scattered_places(const dg_traced_call *call) {
  const json_t *sizes = json_object_get(call->arguments, "sizes"); /* the backward op's source */
  double source = sizes ? 1 : (double)elements(call, "source");
  for (size_t i = 0; i < json_array_size(sizes); i++)
    source *= json_number_value(json_array_get(sizes, i));
  const int64_t all = elements(call, sizes ? "grad_output" : "self");
  const int64_t marks = elements(call, "mask");
  if (source < 0 || source >= (double)all || marks == 0) return -1;
  return (int64_t)source / (all > marks ? all / marks : 1);
}

/* A mask among indices stands for a vector of its places. That must broadcast with the other
 * indices, and with the values that are put there. */
static int64_t indexed_places(const dg_traced_call *call) {
  const json_t *indices = json_object_get(call->arguments, "indices");
  int after = argument(call, "self").rank, masks = 0; /* the dimensions that follow the vector's */
  for (size_t i = 0, used = 0; i < json_array_size(indices); i++) {
    const dg_array index = dg_traced_tensor(json_array_get(indices, i));
    masks += index.dtype == DG_BOOL;
    if (index.dtype != DG_BOOL && index.rank && index.sizes[index.rank - 1] != 1)
      return index.sizes[index.rank - 1];
    used += index.dtype == DG_BOOL ? (size_t)index.rank : 1;
    if (index.dtype) after = argument(call, "self").rank - (int)used;
  }
  const dg_array values = argument(call, "values");
  const int dim = values.rank - 1 - after;
  if (after >= 0 && dim >= 0 && values.sizes[dim] != 1) return values.sizes[dim];
  return masks > 1 ? 1 : -1;
}

/* How many elements of a mask must be set; -1 for any number. */
static int64_t places(const dg_traced_call *call, const json_t *tensor) {
  if (dg_starts_with(call->op, "masked_scatter") && holds(call, "mask", tensor))
    return scattered_places(call);
  return holds(call, "indices", tensor) ? indexed_places(call) : -1;
}

const char *dg_fitted_input(const dg_traced_call *call, const json_t *tensor, dg_arena *arena) {
  const dg_array array = dg_traced_tensor(tensor);
  const dg_dtype dtype = array.dtype;
  int64_t count = dtype == DG_BOOL ? places(call, tensor) : -1;
  for (int dim = 0; dim < array.rank && count > 0; dim++) {
    if (array.strides[dim] == 0 && array.sizes[dim]) count /= array.sizes[dim];
  }
  if (count >= 0)
    return dg_arena_printf(arena, "view(permutation(product($)) < %" PRId64 ", $)", count);
  for (size_t i = 0; dtype && i < DG_COUNT(FITTED); i++) {
    if (!holds(call, FITTED[i].parameter, tensor) || !dg_glob_matches(FITTED[i].op, call->op))
      continue;
    if (dg_equal(FITTED[i].parameter, "attn_mask") && dtype != DG_BOOL) continue;
    if (dg_dtype_is_inexact(dtype)) return FITTED[i].expression;
    return dg_arena_printf(arena, "to(%s, %s)", FITTED[i].expression, dg_dtype_table[dtype].name);
  }
  return NULL;
}
