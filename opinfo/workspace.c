#include "opinfo/workspace.h"

#include <stdarg.h>

#include "base/locale/c_locale.h"

void dg_workspace_reset(dg_workspace *space, const dg_bridge *torch) {
  if (space->scope) torch->scope_clear(space->scope);
  if (!space->scope && torch) space->scope = torch->scope_new();
  space->torch = torch;
  space->status = DG_CALL_OK;
  dg_arena_reset(&space->arena);
}

void dg_workspace_free(dg_workspace *space) {
  if (space->scope) space->torch->scope_free(space->scope);
  space->scope = NULL;
  dg_arena_free(&space->arena);
}

dg_value dg_workspace_fail(dg_workspace *space, const char *format, ...) {
  if (space->status != DG_CALL_OK) return dg_none();
  va_list arguments;
  va_start(arguments, format);
  dg_c_vsnprintf(space->error.message, sizeof space->error.message, format, arguments);
  va_end(arguments);
  space->status = DG_CALL_BAD_ARGUMENT;
  return dg_none();
}

static bool is_ready(dg_workspace *space) {
  if (!space->torch) dg_workspace_fail(space, "needs torch");
  return space->torch && space->status == DG_CALL_OK;
}

static dg_value tensor_or_none(const dg_workspace *space, dg_tensor *tensor) {
  return space->status == DG_CALL_OK ? (dg_value){.kind = DG_VALUE_TENSOR, .tensor = tensor}
                                     : dg_none();
}

dg_value dg_workspace_empty(dg_workspace *space, dg_dtype dtype, const dg_array *shape) {
  dg_tensor *tensor = NULL;
  if (!is_ready(space)) return dg_none();
  space->status =
      space->torch->empty(space->scope, dtype, shape->rank, shape->sizes, &tensor, &space->error);
  return tensor_or_none(space, tensor);
}

dg_value dg_workspace_call(dg_workspace *space, const char *op, const dg_value *arguments,
                           const char *const *names, int count) {
  dg_value results = dg_none();
  if (!is_ready(space)) return results;
  space->attempted = op;
  space->status =
      space->torch->call_any(space->scope, op, arguments, names, count, &results, &space->error);
  if (space->status != DG_CALL_OK) return dg_none();
  return results.count == 1 ? results.items[0] : results;
}

dg_value dg_workspace_upload(dg_workspace *space, dg_value host) {
  dg_tensor *tensor = NULL;
  if (!is_ready(space)) return dg_none();
  space->attempted = "the upload";
  space->status = space->torch->upload(space->scope, host.tensor, &tensor, &space->error);
  return tensor_or_none(space, tensor);
}

dg_value dg_workspace_download(dg_workspace *space, dg_value tensor) {
  dg_tensor *host = NULL;
  if (!is_ready(space)) return dg_none();
  if (tensor.kind != DG_VALUE_TENSOR) return dg_workspace_fail(space, "expected a tensor");
  space->attempted = "the download";
  space->status = space->torch->download(space->scope, tensor.tensor, &host, &space->error);
  return tensor_or_none(space, host);
}

bool dg_is_plain(const dg_tensor_info *info) {
  return info->on_host && info->array.data && dg_array_is_dense(&info->array) &&
         !info->conjugated && !info->negated && !info->requires_grad;
}

dg_value dg_workspace_dense(dg_workspace *space, dg_value value) {
  if (value.kind == DG_VALUE_LIST) {
    dg_value list = dg_workspace_list(space, value.count);
    for (int i = 0; i < value.count; i++) list.items[i] = dg_workspace_dense(space, value.items[i]);
    return list;
  }
  if (value.kind != DG_VALUE_TENSOR) return value;
  dg_tensor_info info = dg_workspace_info(space, value);
  return dg_is_plain(&info) ? value : dg_workspace_download(space, value);
}

void dg_workspace_synchronize(dg_workspace *space) {
  if (!is_ready(space)) return;
  space->attempted = "the wait for its transfers and views";
  space->status = space->torch->synchronize(&space->error);
}

dg_tensor_info dg_workspace_info(const dg_workspace *space, dg_value tensor) {
  if (tensor.kind != DG_VALUE_TENSOR) return (dg_tensor_info){0};
  dg_tensor_info info;
  space->torch->describe(tensor.tensor, &info);
  return info;
}

dg_value dg_workspace_list(dg_workspace *space, int count) {
  return (dg_value){.kind = DG_VALUE_LIST,
                    .count = count,
                    .items = DG_NEW(&space->arena, dg_value, (size_t)count)};
}

dg_value dg_workspace_integers(dg_workspace *space, const int64_t *integers, int count) {
  dg_value list = dg_workspace_list(space, count);
  for (int i = 0; i < count; i++) list.items[i] = dg_integer(integers[i]);
  return list;
}
