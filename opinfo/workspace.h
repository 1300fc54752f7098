/* Tensors and memory that are freed together, and bridge calls that remember their first failure.
 * After a failure every call does nothing, so a sequence of them is checked once, at its end. */
#ifndef DG_OPINFO_WORKSPACE_H
#define DG_OPINFO_WORKSPACE_H

#include "base/arena.h"
#include "bridge/bridge.h"

typedef struct dg_workspace {
  const dg_bridge *torch; /* NULL while planning, when every call fails */
  dg_scope *scope;
  dg_arena arena;
  dg_call status;
  dg_error error;
  const char *attempted; /* the last op or transfer begun: after a failure, the one that failed */
} dg_workspace;

/* Frees what a zeroed or used workspace holds, and makes it ready. */
void dg_workspace_reset(dg_workspace *space, const dg_bridge *torch);
void dg_workspace_free(dg_workspace *space);
/* Records a fault of devgauge's own or of the table. Returns None. */
dg_value dg_workspace_fail(dg_workspace *space, const char *format, ...) DG_PRINTF(2, 3);

/* These return None after a failure. */
dg_value dg_workspace_empty(dg_workspace *space, dg_dtype dtype, const dg_array *shape);
/* Calls an op by dg_bridge.call_any. One result is returned as itself, several as a list. */
dg_value dg_workspace_call(dg_workspace *space, const char *op, const dg_value *arguments,
                           const char *const *names, int count);
#define DG_CALL(space, op, ...)                                           \
  dg_workspace_call((space), (op), (const dg_value[]){__VA_ARGS__}, NULL, \
                    (int)DG_COUNT(((const dg_value[]){__VA_ARGS__})))
/* A new device tensor with the values of a dense CPU tensor. */
dg_value dg_workspace_upload(dg_workspace *space, dg_value host);
/* A new dense CPU tensor with the values of any tensor. */
dg_value dg_workspace_download(dg_workspace *space, dg_value tensor);
/* A dense CPU tensor whose memory holds just its values, and that autograd does not follow. */
bool dg_is_plain(const dg_tensor_info *info);
/* Any value with its tensors dense and on the CPU; those that already are, are not copied. */
dg_value dg_workspace_dense(dg_workspace *space, dg_value value);
void dg_workspace_synchronize(dg_workspace *space);
/* Zeroed for a value that is no tensor. */
dg_tensor_info dg_workspace_info(const dg_workspace *space, dg_value tensor);

dg_value dg_workspace_list(dg_workspace *space, int count);
dg_value dg_workspace_integers(dg_workspace *space, const int64_t *integers, int count);

static inline dg_value dg_none(void) { return (dg_value){.kind = DG_VALUE_NONE}; }
static inline dg_value dg_integer(int64_t integer) {
  return (dg_value){.kind = DG_VALUE_INT, .integer = integer};
}
static inline dg_value dg_boolean(bool truth) {
  return (dg_value){.kind = DG_VALUE_BOOL, .integer = truth};
}
static inline dg_value dg_number(double number) {
  return (dg_value){.kind = DG_VALUE_FLOAT, .number = {number, 0}};
}
static inline dg_value dg_dtype_value(dg_dtype dtype) {
  return (dg_value){.kind = DG_VALUE_DTYPE, .dtype = dtype};
}
static inline bool dg_is_number(dg_value value) {
  return value.kind >= DG_VALUE_BOOL && value.kind <= DG_VALUE_COMPLEX;
}
/* The real part of a number. */
static inline double dg_real(dg_value value) {
  return value.kind <= DG_VALUE_INT ? (double)value.integer : value.number[0];
}

#endif
