/* Puts one tensor where a call needs it, in a given layout, and sees what the call did to it.
 * Only dense buffers cross between host and device; views are made where they are used. A
 * huge layout is made on the device alone, and its `buffer` is just the view of its own values. */
#ifndef DG_HARNESS_OPS_OPERAND_H
#define DG_HARNESS_OPS_OPERAND_H

#include "opinfo/layout.h"
#include "opinfo/workspace.h"

/* The caller sets the first eight. */
typedef struct dg_operand {
  const char *name;
  dg_value values; /* dense, on the CPU */
  dg_layout layout;
  bool shifted; /* the layout gets an odd offset too */
  bool aligned; /* but an aligned one takes the place of that, and of its own */
  const dg_geometry *exact_geometry; /* replaces the layout's, or NULL */
  bool written;
  int64_t reach; /* of a vast layout, in bytes */
  int64_t lead;  /* of a giant one: the rows of zeros */

  dg_geometry geometry;
  const char *lazy_bit; /* the op that sets it, or NULL */
  bool on_device;
  dg_value before; /* the buffer's contents, on the CPU */
  dg_value buffer; /* its copy on the target */
  dg_value tensor; /* what the op is given: the buffer, or a view of it */
} dg_operand;

void dg_operand_place(dg_workspace *space, dg_operand *operand, bool on_device);
/* Of a giant tensor, the rows that follow the zeros. Any other value is returned as it is. */
dg_value dg_after_lead(dg_workspace *space, dg_value value, int64_t lead);
/* The names of the views that make a placed operand of its buffer, or NULL when it is no view. */
const char *dg_operand_views(dg_workspace *space, const dg_operand *operand);
/* Returns a written operand's new values. `*intact` tells whether all else in the buffer is as it
 * was: the guard bands, or the whole of an operand that is only read. */
dg_value dg_operand_read_back(dg_workspace *space, const dg_operand *operand,
                              const dg_dtype *computed_as, bool *intact);
/* Overwrites the buffer with zeros. */
void dg_operand_scribble(dg_workspace *space, const dg_operand *operand);

dg_value dg_as_strided(dg_workspace *space, dg_value tensor, const dg_array *shape,
                       const int64_t *strides, int64_t offset);
/* A CPU tensor of values that no op is likely to produce. */
dg_value dg_poisoned_tensor(dg_workspace *space, dg_dtype dtype, const dg_array *shape);
/* Whether two dense CPU tensors are equal, after a round trip through the device's precision. */
bool dg_same_values(const dg_workspace *space, dg_value a, dg_value b, const dg_dtype *computed_as);

#endif
