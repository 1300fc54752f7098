/* The functions of the table's expressions that draw a tensor of a given shape. */
#include <math.h>
#include <string.h>

#include "opinfo/sample.h"

typedef struct generator {
  const char *name;
  dg_draw_kind kind;
  dg_dtype dtype; /* DG_NO_DTYPE for the case's */
} generator;

static const generator *find(const dg_expr *expr) {
  static const generator GENERATORS[] = {
      {"values", DG_DRAW_UNIFORM, DG_NO_DTYPE},    {"divisors", DG_DRAW_DIVISOR, DG_NO_DTYPE},
      {"distinct", DG_DRAW_DISTINCT, DG_NO_DTYPE}, {"indices", DG_DRAW_INDEX, DG_INT64},
      {"mask", DG_DRAW_UNIFORM, DG_BOOL},
  };
  for (size_t i = 0; i < DG_COUNT(GENERATORS) && expr->kind == DG_EXPR_CALL; i++) {
    if (dg_equal(expr->name, GENERATORS[i].name)) return &GENERATORS[i];
  }
  return NULL;
}

bool dg_is_generator(const dg_expr *expr) { return find(expr) && expr->items.count > 0; }

bool dg_generator_has_case_dtype(const dg_expr *call) {
  return !find(call)->dtype && !dg_expr_argument(call, SIZE_MAX, "dtype");
}

bool dg_generator_is_whole(const dg_expr *call) {
  const dg_expr *named = dg_expr_argument(call, SIZE_MAX, "dtype");
  dg_dtype dtype = named && named->kind == DG_EXPR_NAME ? dg_dtype_parse(named->name) : DG_NO_DTYPE;
  return find(call)->dtype || (dtype && !dg_dtype_is_inexact(dtype));
}

static void reshape(dg_array *shape, dg_reshape how) {
  if (shape->rank == 0) return;
  if (how == DG_SHAPE_COLUMN) shape->sizes[shape->rank - 1] = 1;
  if (how == DG_SHAPE_MISMATCHED) shape->sizes[shape->rank - 1]++;
  if (how == DG_SHAPE_SCALAR || how == DG_SHAPE_HOST) shape->rank = 0;
  if (how == DG_SHAPE_ROW)
    memmove(shape->sizes, shape->sizes + 1, (size_t)--shape->rank * sizeof(int64_t));
}

dg_array dg_generator_shape(dg_sampler *sampler, const dg_expr *call,
                            const dg_operand_spec *operand_spec) {
  dg_value sizes = dg_evaluate(sampler, call->items.items[0], NULL);
  dg_array shape = {0};
  bool valid = sizes.kind == DG_VALUE_LIST && sizes.count <= DG_MAX_RANK;
  for (; valid && shape.rank < sizes.count; shape.rank++) {
    valid = sizes.items[shape.rank].kind == DG_VALUE_INT && sizes.items[shape.rank].integer >= 0;
    shape.sizes[shape.rank] = sizes.items[shape.rank].integer;
  }
  if (!valid) dg_workspace_fail(sampler->space, "%s() needs a list of sizes", call->name);
  if (operand_spec) reshape(&shape, operand_spec->reshape);
  return shape;
}

uint64_t dg_sampler_key(const dg_sampler *sampler, int ordinal) {
  const dg_input_spec *spec = sampler->spec;
  const char *words[] = {spec->row->schema->base, dg_dtype_table[spec->dtype].name,
                         sampler->owner ? sampler->owner : ""};
  uint64_t key = spec->seed * 1000003 + (uint64_t)ordinal;
  for (size_t i = 0; i < DG_COUNT(words); i++) key = dg_hash(key, words[i], strlen(words[i]));
  return key;
}

void dg_repeat_values(const dg_array *array, dg_layout repeat) {
  int64_t count = dg_array_count(array);
  if (repeat == DG_DENSE || count <= 1) return;
  dg_geometry geometry = dg_geometry_of(repeat, array);
  size_t slice = dg_dtype_table[array->dtype].size;
  char *data = array->data, *end = data + slice * (size_t)count;
  for (int dim = array->rank - 1; dim >= 0; dim--) {
    size_t block = slice * (size_t)array->sizes[dim];
    for (char *first = data; first < end && geometry.strides[dim] == 0; first += block) {
      for (size_t done = slice; done < block; done += slice) memcpy(first + done, first, slice);
    }
    slice = block;
  }
}

dg_value dg_draw_tensor(dg_workspace *space, const dg_array *shape, const dg_draw *draw,
                        dg_layout repeat) {
  dg_value tensor = dg_workspace_empty(space, shape->dtype, shape);
  if (tensor.kind != DG_VALUE_TENSOR) return tensor;
  dg_array array = dg_workspace_info(space, tensor).array;
  dg_values_fill(&array, draw);
  dg_repeat_values(&array, repeat);
  return tensor;
}

static double bound(dg_sampler *sampler, const dg_expr *expr, double otherwise) {
  if (!expr) return otherwise;
  dg_value value = dg_evaluate(sampler, expr, NULL);
  if (!dg_is_number(value)) dg_workspace_fail(sampler->space, "a range needs numbers");
  return dg_is_number(value) ? dg_real(value) : otherwise;
}

static dg_dtype dtype_of(dg_sampler *sampler, const dg_expr *call,
                         const dg_operand_spec *operand_spec) {
  const dg_expr *named = dg_expr_argument(call, SIZE_MAX, "dtype");
  if (operand_spec && operand_spec->dtype) return operand_spec->dtype;
  if (!named) return find(call)->dtype ? find(call)->dtype : sampler->spec->dtype;
  dg_value value = dg_evaluate(sampler, named, NULL);
  if (value.kind != DG_VALUE_DTYPE) dg_workspace_fail(sampler->space, "expected a dtype");
  return value.kind == DG_VALUE_DTYPE ? value.dtype : DG_FLOAT32;
}

static bool has_single_terms(const dg_row *row) {
  return row->length && row->length->kind == DG_EXPR_CONSTANT &&
         dg_real(row->length->constant) == 1;
}

/* A device may round a 0-dim operand to the others' dtype, where the CPU keeps its digits. That
 * must not decide an answer that depends on the dtype. DG_NO_DTYPE when it cannot. */
static dg_dtype may_be_rounded_to(const dg_input_spec *spec, const dg_operand_spec *operand_spec,
                                  dg_dtype own) {
  if (spec->row->oracle != DG_ORACLE_OWN || !operand_spec ||
      operand_spec->reshape != DG_SHAPE_SCALAR || !dg_dtype_is_inexact(own))
    return DG_NO_DTYPE;
  dg_dtype others = operand_spec->dtype ? spec->dtype : DG_NO_DTYPE;
  for (int i = 0; i < DG_MAX_PARAMETERS && !others; i++) others = spec->operand_specs[i].dtype;
  return others && dg_dtype_table[others].kind == dg_dtype_table[own].kind ? others : DG_NO_DTYPE;
}

dg_value dg_generate(dg_sampler *sampler, const dg_expr *call,
                     const dg_operand_spec *operand_spec) {
  const dg_input_spec *spec = sampler->spec;
  const dg_row *row = spec->row;
  dg_array shape = dg_generator_shape(sampler, call, operand_spec);
  shape.dtype = dtype_of(sampler, call, operand_spec);
  dg_draw draw = {
      .key = dg_sampler_key(sampler, call->ordinal),
      .kind = find(call)->kind,
      .set = operand_spec ? operand_spec->set : DG_ORDINARY,
      .sparse = row->mixes && !has_single_terms(row),
      .long_size = row->mixes && !spec->backward ? spec->long_size : 0,
  };
  bool has_usual =
      dg_dtype_is_inexact(shape.dtype) || (shape.dtype != DG_BOOL && row->usual == DG_WITH_ZEROS);
  /* A host scalar that is never fetched reads as zero, so it must not be zero. */
  bool on_host = operand_spec && operand_spec->reshape == DG_SHAPE_HOST;
  if (on_host && draw.kind == DG_DRAW_UNIFORM && (row->usual || !dg_dtype_is_inexact(shape.dtype)))
    draw.kind = DG_DRAW_DIVISOR;
  if (draw.set == DG_ORDINARY && has_usual && !on_host && dg_generator_has_case_dtype(call))
    draw.set = row->usual;
  if (draw.kind == DG_DRAW_INDEX) {
    draw.high = bound(sampler, dg_expr_argument(call, 1, "count"), 1) - 1;
    draw.low = bound(sampler, dg_expr_argument(call, 2, "low"), 0);
  } else {
    bool has_domain = shape.dtype != DG_BOOL;
    draw.low = bound(sampler, dg_expr_argument(call, 1, "low"), has_domain ? row->domain[0] : 0);
    draw.high = bound(sampler, dg_expr_argument(call, 2, "high"), has_domain ? row->domain[1] : 1);
    draw.overshoots = dg_expr_argument(call, 1, "low") != NULL;
  }
  dg_workspace *space = sampler->space;
  dg_value tensor =
      dg_draw_tensor(space, &shape, &draw, operand_spec ? operand_spec->repeat : DG_DENSE);
  const dg_dtype rounded = may_be_rounded_to(spec, operand_spec, shape.dtype);
  if (!rounded) return tensor;
  tensor = DG_CALL(space, "to.dtype", tensor, dg_dtype_value(rounded));
  return DG_CALL(space, "to.dtype", tensor, dg_dtype_value(shape.dtype));
}
