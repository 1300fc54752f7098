// How tensors and calls reach the device, and how host work is kept from it.
// docs/adding-a-device.md describes the hooks.
#ifndef DG_BRIDGE_REACH_H
#define DG_BRIDGE_REACH_H

#include <c10/core/InferenceMode.h>
#include <c10/core/impl/LocalDispatchKeySet.h>

#include <optional>

#include "bridge/values.h"

namespace c10 {
class OperatorHandle;
}

namespace dg {

// While one lives, this thread computes as plain torch does, whatever the vendor has switched on.
// It does nothing when the CPU is the device under test.
class Shield {
 public:
  explicit Shield(bool wanted = true);

 private:
  std::optional<c10::InferenceMode> autograd_;
  std::optional<c10::impl::ForceDispatchKeyGuard> keys_;
};

// A tensor of the device that is a Python subclass, or that tells C++ of another device.
bool is_wrapper(const at::Tensor &tensor);
c10::Device device_of(const at::Tensor &tensor);
inline bool is_host(const at::Tensor &tensor) { return tensor.is_cpu() && !is_wrapper(tensor); }

// `put` takes a dense host tensor, and always copies. What `get` gives may have any layout.
at::Tensor put(const at::Tensor &host);
at::Tensor get(const at::Tensor &tensor);

// Calls an op under a Shield if nothing in `stack` is the device's, and else as its users do.
void call_op(const c10::OperatorHandle &op, Stack &stack);

}  // namespace dg

#endif
