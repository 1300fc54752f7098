/* DG_CALL and DG_EXPECT_RAISES: public arguments in, the bridge's values out, and back. */
#include <string.h>

#include "decorators/cause.h"
#include "harness/c_tests/running.h"

typedef struct call {
  dg_test *t;
  const char *source, *op;
  bool has_tensor, needs_device;
} call;

static dg_value to_value(call *self, const dg_arg *argument);

// NOLINTNEXTLINE(misc-no-recursion): as deep as the test nests its lists
static dg_value to_list(call *self, const dg_arg *list) {
  dg_value *items = DG_NEW(&self->t->arena, dg_value, (size_t)list->count);
  for (int i = 0; i < list->count; i++) {
    dg_arg item = dg_item(*list, i);
    items[i] = to_value(self, &item);
  }
  return (dg_value){.kind = DG_VALUE_LIST, .count = list->count, .items = items};
}

static dg_value to_dtype(call *self, const char *name) {
  dg_dtype dtype = name ? dg_dtype_parse(name) : DG_NO_DTYPE;
  if (!dtype)
    dg_test_end(self->t, DG_SAW_HARNESS_FAIL, self->source, "'%s' is no dtype", name ? name : "");
  return (dg_value){.kind = DG_VALUE_DTYPE, .dtype = dtype};
}

static dg_value to_tensor(call *self, dg_tensor *tensor) {
  if (dg_test_has(self->t, self->source, tensor)) {
    dg_tensor_info info = dg_info(self->t, tensor);
    self->has_tensor = true;
    self->needs_device |= info.on_device || !info.on_host;
  }
  return (dg_value){.kind = DG_VALUE_TENSOR, .tensor = tensor};
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the test nests its lists
static dg_value to_value(call *self, const dg_arg *argument) {
  switch (argument->kind) {
    case DG_ARG_BOOL: return (dg_value){.kind = DG_VALUE_BOOL, .integer = argument->integer};
    case DG_ARG_INT: return (dg_value){.kind = DG_VALUE_INT, .integer = argument->integer};
    case DG_ARG_FLOAT: return (dg_value){.kind = DG_VALUE_FLOAT, .number = {argument->number}};
    case DG_ARG_COMPLEX:
      return (dg_value){.kind = DG_VALUE_COMPLEX,
                        .number = {argument->number, argument->imaginary}};
    case DG_ARG_STRING:
      return (dg_value){.kind = argument->string ? DG_VALUE_STRING : DG_VALUE_NONE,
                        .string = argument->string};
    case DG_ARG_DTYPE: return to_dtype(self, argument->string);
    case DG_ARG_DEVICE:
      self->needs_device |= argument->integer != 0;
      return (dg_value){.kind = DG_VALUE_DEVICE, .integer = argument->integer};
    case DG_ARG_TENSOR: return to_tensor(self, argument->tensor);
    case DG_ARG_INTS:
    case DG_ARG_LIST: return to_list(self, argument);
    case DG_ARG_OBJECT:
      self->needs_device = true;
      return (dg_value){.kind = DG_VALUE_OBJECT, .object = argument->data};
    default: return (dg_value){.kind = DG_VALUE_NONE};
  }
}

static dg_arg from_value(dg_test *t, const dg_value *value);

// NOLINTNEXTLINE(misc-no-recursion): as deep as the schema's type
static dg_arg from_list(dg_test *t, const dg_value *list) {
  dg_arg *items = DG_NEW(&t->arena, dg_arg, (size_t)list->count + 1);
  for (int i = 0; i < list->count; i++) items[i] = from_value(t, &list->items[i]);
  return (dg_arg){
      .kind = DG_ARG_LIST, .count = list->count, .data = items, .tensor = items->tensor};
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the schema's type
static dg_arg from_value(dg_test *t, const dg_value *value) {
  switch (value->kind) {
    case DG_VALUE_BOOL: return DG_BOOLEAN(value->integer);
    case DG_VALUE_INT: return dg_arg_int_(value->integer);
    case DG_VALUE_FLOAT: return dg_arg_float_(value->number[0]);
    case DG_VALUE_COMPLEX: return DG_COMPLEX(value->number[0], value->number[1]);
    case DG_VALUE_STRING: return dg_arg_string_(value->string);
    case DG_VALUE_DTYPE: return DG_DTYPE(dg_dtype_table[value->dtype].name);
    case DG_VALUE_TENSOR: return dg_arg_tensor_(value->tensor);
    case DG_VALUE_LIST: return from_list(t, value);
    case DG_VALUE_OBJECT: return (dg_arg){.kind = DG_ARG_OBJECT, .data = value->object};
    default: return DG_NONE;
  }
}

/* A failure of the reference is not the device's. Pinning and other namespaces' ops reach the
 * backend even from host tensors. */
static bool is_reference(const call *self) {
  return self->has_tensor && !self->needs_device && !strstr(self->op, "::") &&
         !strstr(self->op, "pin_memory") && !strstr(self->op, "is_pinned");
}

static dg_call invoke(call *self, const dg_arg *arguments, dg_value *results, dg_error *error) {
  dg_test *t = self->t;
  dg_arg list = dg_arg_list_(arguments);
  dg_value values = to_list(self, &list);
  const char **names = DG_NEW(&t->arena, const char *, (size_t)list.count);
  for (int i = 0; i < list.count; i++) names[i] = arguments[i].name;
  if (!dg_running(t)) return DG_CALL_BAD_ARGUMENT;
  *t->device->phase = is_reference(self) ? DG_PHASE_HOST : DG_PHASE_CALLING;
  dg_call status =
      t->torch->call_any(t->scope, self->op, values.items, names, list.count, results, error);
  *t->device->phase = DG_PHASE_DEVICE;
  return status;
}

dg_arg dg_call_op(dg_test *t, const char *source, const char *op, const dg_arg *arguments) {
  if (!dg_running(t)) return DG_NONE;
  call self = {.t = t, .source = source, .op = op};
  dg_value results;
  dg_error error;
  error.message[0] = '\0';
  dg_call status = invoke(&self, arguments, &results, &error);
  if (status == DG_CALL_OK) return from_value(t, results.count == 1 ? results.items : &results);
  if (is_reference(&self) && status != DG_CALL_BAD_ARGUMENT)
    dg_test_end(t, DG_SAW_REFERENCE_FAIL, source, "%s raised on the host: %s", op, error.message);
  dg_test_accept(t, source, status, &error);
  return DG_NONE;
}

bool dg_expect_raises(dg_test *t, const char *source, const char *op, const dg_arg *arguments) {
  if (!dg_running(t)) return false;
  call self = {.t = t, .source = source, .op = op};
  dg_value results;
  dg_error error;
  dg_call status = invoke(&self, arguments, &results, &error);
  if (status == DG_CALL_OK) status = t->torch->synchronize(&error);
  dg_cause cause = dg_cause_of(status, error.message, t->device->profile);
  bool refused = dg_cause_is_refusal(cause, false) || cause == DG_CAUSE_NO_MEMORY;
  if (!refused && !dg_test_accept(t, source, status, &error)) return false;
  dg_count_checks(t, 1);
  if (status == DG_CALL_OK) dg_test_end(t, DG_SAW_MISMATCH, source, "%s did not raise", op);
  return dg_running(t);
}

dg_arg dg_item(dg_arg list, int index) {
  if (index < 0 || index >= list.count) return DG_NONE;
  if (list.kind == DG_ARG_INTS) return dg_arg_int_(((const int64_t *)list.data)[index]);
  return ((const dg_arg *)list.data)[index];
}
