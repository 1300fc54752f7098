#include "harness/ops/operand.h"

#include <string.h>

#include "base/system.h"
#include "harness/compare/compare.h"

/* Small, so that it survives on a device that narrows wide integers. */
static const double INTEGER_POISON = 91;

static void poison(const dg_array *array) {
  dg_dtype dtype = array->dtype;
  size_t bytes = (size_t)dg_array_count(array) * dg_dtype_table[dtype].size;
  unsigned char *data = array->data;
  if (!data || bytes == 0) return;
  if (dg_dtype_is_inexact(dtype)) {
    memset(data, 0xff, bytes); /* NaN in every floating-point type */
  } else if (dtype == DG_BOOL) {
    for (size_t i = 0; i < bytes; i++) data[i] = i % 3 != 1;
  } else {
    dg_numbers_write(dtype, data, 0, 1, &INTEGER_POISON);
    for (size_t done = dg_dtype_table[dtype].size; done < bytes; done *= 2) {
      memcpy(data + done, data, done < bytes - done ? done : bytes - done);
    }
  }
}

dg_value dg_poisoned_tensor(dg_workspace *space, dg_dtype dtype, const dg_array *shape) {
  dg_value tensor = dg_workspace_empty(space, dtype, shape);
  dg_tensor_info info = dg_workspace_info(space, tensor);
  poison(&info.array);
  return tensor;
}

bool dg_same_values(const dg_workspace *space, dg_value a, dg_value b,
                    const dg_dtype *computed_as) {
  dg_array got = dg_workspace_info(space, a).array, expected = dg_workspace_info(space, b).array;
  if (got.dtype != expected.dtype || !dg_array_same_shape(&got, &expected)) return false;
  dg_dtype held = computed_as[got.dtype];
  dg_expectation expectation = {.wide = &expected,
                                .exact = held == got.dtype,
                                .signed_zero = true,
                                .epsilon = dg_dtype_table[held].epsilon};
  dg_mismatch mismatch;
  return got.dtype == DG_NO_DTYPE || dg_compare(&got, &expectation, &mismatch) == DG_AGREES;
}

/* Where the elements of `values` lie within a CPU buffer. */
static dg_array view_in(const dg_array *buffer, const dg_geometry *geometry,
                        const dg_array *values) {
  dg_array view = *values;
  memcpy(view.strides, geometry->strides, sizeof view.strides);
  view.data = (char *)buffer->data + (size_t)geometry->offset * dg_dtype_table[view.dtype].size;
  return view;
}

static dg_value buffer_for(dg_workspace *space, const dg_operand *operand, const dg_array *values) {
  if (operand->geometry.extent == 0) return operand->values;
  dg_array line = {.rank = 1, .sizes = {operand->geometry.extent}};
  dg_value buffer = dg_workspace_empty(space, values->dtype, &line);
  if (buffer.kind != DG_VALUE_TENSOR) return buffer;
  line = dg_workspace_info(space, buffer).array;
  poison(&line);
  dg_array view = view_in(&line, &operand->geometry, values);
  dg_array_copy(&view, values);
  return buffer;
}

dg_value dg_as_strided(dg_workspace *space, dg_value tensor, const dg_array *shape,
                       const int64_t *strides, int64_t offset) {
  return DG_CALL(space, "as_strided", tensor,
                 dg_workspace_integers(space, shape->sizes, shape->rank),
                 dg_workspace_integers(space, strides, shape->rank), dg_integer(offset));
}

static dg_value view_of(dg_workspace *space, dg_value tensor, const dg_geometry *geometry,
                        const dg_array *shape) {
  dg_views views;
  /* Only a trace has such strides, which its program too must have asked for outright. */
  if (!dg_views_of(geometry, shape, &views))
    return dg_as_strided(space, tensor, shape, geometry->strides, geometry->offset);
  for (const dg_view *view = views.items; view < views.items + views.count; view++) {
    const char *op = dg_view_ops[view->kind];
    dg_value list = dg_workspace_integers(space, view->numbers, view->count);
    tensor = view->kind == DG_SLICE ? DG_CALL(space, op, tensor, list.items[0], list.items[1],
                                              list.items[2], list.items[3])
                                    : DG_CALL(space, op, tensor, list);
  }
  return tensor;
}

dg_value dg_after_lead(dg_workspace *space, dg_value value, int64_t lead) {
  dg_array shape = dg_workspace_info(space, value).array;
  if (!lead || !shape.rank || shape.sizes[0] < lead) return value;
  return DG_CALL(space, "slice.Tensor", value, dg_integer(0), dg_integer(lead),
                 dg_integer(shape.sizes[0]));
}

/* Moves the operand from its dense buffer into a huge one. Of a vast one, only its own elements are
 * ever touched, so the rest costs a host no memory. The CPU gets just small gaps, and no zeros. */
static void make_huge(dg_workspace *space, dg_operand *operand, dg_array shape) {
  const dg_value dense = operand->buffer;
  if (dg_array_count(&shape) < 2 || (operand->layout == DG_GIANT && !operand->on_device)) return;
  dg_heap_map_large(true);
  if (operand->layout == DG_GIANT) {
    shape.sizes[0] += operand->lead;
    operand->tensor =
        DG_CALL(space, "new_zeros", dense, dg_workspace_integers(space, shape.sizes, shape.rank));
    operand->buffer = dg_after_lead(space, operand->tensor, operand->lead);
  } else {
    dg_geometry geometry =
        dg_geometry_vast(operand->layout, &shape, operand->on_device ? operand->reach : 0);
    dg_value vector =
        DG_CALL(space, "new_empty", dense, dg_workspace_integers(space, &geometry.extent, 1));
    operand->tensor = operand->buffer = view_of(space, vector, &geometry, &shape);
  }
  dg_heap_map_large(false);
  DG_CALL(space, "copy_", operand->buffer, dense);
}

void dg_operand_place(dg_workspace *space, dg_operand *operand, bool on_device) {
  dg_array values = dg_workspace_info(space, operand->values).array;
  const char *lazy_bit = NULL;
  if (operand->layout == DG_CONJUGATED && dg_dtype_table[values.dtype].kind == DG_KIND_COMPLEX)
    lazy_bit = "_conj";
  if (operand->layout == DG_NEGATED) lazy_bit = "_neg_view";
  operand->geometry =
      operand->exact_geometry ? *operand->exact_geometry : dg_geometry_of(operand->layout, &values);
  if (operand->shifted && !lazy_bit && !dg_layout_is_huge(operand->layout))
    dg_geometry_shift(&operand->geometry, &values);
  if (operand->aligned) dg_geometry_align(&operand->geometry, &values);

  operand->before = buffer_for(space, operand, &values);
  if (lazy_bit)
    operand->before = dg_workspace_download(space, DG_CALL(space, lazy_bit, operand->before));
  operand->buffer = on_device ? dg_workspace_upload(space, operand->before)
                              : dg_workspace_download(space, operand->before);
  operand->tensor = lazy_bit ? DG_CALL(space, lazy_bit, operand->buffer) : operand->buffer;
  operand->lazy_bit = lazy_bit;
  operand->on_device = on_device;
  if (operand->geometry.extent)
    operand->tensor = view_of(space, operand->tensor, &operand->geometry, &values);
  if (dg_layout_is_huge(operand->layout)) make_huge(space, operand, values);
}

const char *dg_operand_views(dg_workspace *space, const dg_operand *operand) {
  dg_array shape = dg_workspace_info(space, operand->values).array;
  dg_views views;
  if (operand->geometry.extent == 0) return operand->lazy_bit;
  if (!dg_views_of(&operand->geometry, &shape, &views)) return "as_strided";
  const char *names = dg_view_ops[views.items[0].kind];
  for (int i = 1; i < views.count; i++)
    names = dg_arena_printf(&space->arena, "%s, %s", names, dg_view_ops[views.items[i].kind]);
  return names;
}

static dg_value read_written(dg_workspace *space, const dg_operand *operand,
                             const dg_dtype *computed_as, bool *intact) {
  dg_array old = dg_workspace_info(space, operand->values).array;
  dg_tensor_info now = dg_workspace_info(space, operand->tensor);
  if (operand->geometry.extent == 0 || !dg_array_same_shape(&old, &now.array))
    return dg_workspace_download(space, dg_after_lead(space, operand->tensor, operand->lead));
  dg_value after = dg_workspace_download(space, operand->buffer);
  dg_value result = dg_workspace_empty(space, old.dtype, &old);
  if (space->status != DG_CALL_OK) return dg_none();
  dg_array buffer = dg_workspace_info(space, after).array;
  if (buffer.dtype == old.dtype && dg_array_count(&buffer) == operand->geometry.extent) {
    /* The buffer is what a caller's other views see, whatever became of this one. */
    dg_array view = view_in(&buffer, &operand->geometry, &old);
    dg_array dense = dg_workspace_info(space, result).array;
    dg_array_copy(&dense, &view);
    dg_array_copy(&view, &old);
  }
  *intact = dg_same_values(space, after, operand->before, computed_as);
  /* A kernel may leave a destination's conjugation to its lazy bit, which the buffer lacks. */
  return now.conjugated || now.negated ? dg_workspace_download(space, operand->tensor) : result;
}

dg_value dg_operand_read_back(dg_workspace *space, const dg_operand *operand,
                              const dg_dtype *computed_as, bool *intact) {
  *intact = true;
  if (operand->written) return read_written(space, operand, computed_as, intact);
  dg_value after = dg_workspace_download(space, operand->buffer);
  if (space->status == DG_CALL_OK)
    *intact = dg_same_values(space, after, operand->before, computed_as);
  return dg_none();
}

void dg_operand_scribble(dg_workspace *space, const dg_operand *operand) {
  DG_CALL(space, "copy_", operand->buffer, DG_CALL(space, "zeros_like", operand->before));
}
