// What the bridge's files share. It includes few torch headers, since each costs every file.
#ifndef DG_BRIDGE_INTERNAL_H
#define DG_BRIDGE_INTERNAL_H

#include <c10/core/Device.h>
#include <c10/util/Exception.h>

#include <stdexcept>
#include <string>

#include "bridge/bridge.h"

namespace dg {

// The caller's fault, and never the device's.
struct BadArgument : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// errors.cpp
c10::WarningHandler *silence();
void drop_backtraces();
// Call it inside a catch block.
dg_call explain_exception(dg_error *error) noexcept;
// For a Python exception of which only "Type: text" is left.
dg_call type_named_in(const std::string &message);

// Runs the body of an entry point: no warning is printed and no exception leaves.
template <typename Body>
dg_call guarded(dg_error *error, Body body) noexcept {
  const c10::WarningUtils::WarningHandlerGuard quiet(silence());
  try {
    body();
    return DG_CALL_OK;
  } catch (...) {
    return explain_exception(error);
  }
}

// python.cpp
struct PythonError {
  dg_call type = DG_CALL_OK;
  std::string message;
};
// torch's python_error leaves its exception pending on the thread, where it would be raised by
// whichever Python code ran next. This clears it and gives its message, or "".
PythonError take_python_error();
void import_python_module(const char *name);

// device.cpp
c10::Device tested_device();
bool is_tested(c10::Device device);
// The device that a DG_VALUE_DEVICE names.
c10::Device numbered_device(int64_t number);
const dg_device_hooks &device_hooks();

// reach.cpp: learns what the device's tensors look like from C++.
void meet_device();

// runtime.cpp
void seed_generators(uint64_t seed, bool device_too);

// tensors.cpp
dg_scope *scope_new();
void scope_clear(dg_scope *scope);
void scope_free(dg_scope *scope);
dg_call empty(dg_scope *scope, dg_dtype dtype, int rank, const int64_t *sizes, dg_tensor **tensor,
              dg_error *error);
void describe(const dg_tensor *tensor, dg_tensor_info *info);
dg_call upload(dg_scope *scope, const dg_tensor *host, dg_tensor **tensor, dg_error *error);
dg_call download(dg_scope *scope, const dg_tensor *tensor, dg_tensor **host, dg_error *error);
dg_call leaf(dg_scope *scope, const dg_tensor *tensor, dg_tensor **leaf, dg_error *error);
dg_call gradients(dg_scope *scope, dg_value outputs, dg_value incoming, dg_value inputs,
                  dg_value *gradients, dg_error *error);

// call.cpp
dg_call call(dg_scope *scope, const char *op, const dg_value *arguments, int count,
             dg_value *results, dg_error *error);
dg_call call_any(dg_scope *scope, const char *op, const dg_value *arguments,
                 const char *const *names, int count, dg_value *results, dg_error *error);

// fallback_observer.cpp
void observe_begin();
void observe_end(dg_fallback_report *fallback);

}  // namespace dg

#endif
