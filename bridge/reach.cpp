#include "bridge/reach.h"

#include <ATen/EmptyTensor.h>
#include <ATen/core/LegacyTypeDispatch.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/ops/empty_strided_ops.h>
#include <ATen/record_function.h>

#include <algorithm>

#include "bridge/host_tensor.h"

namespace dg {
namespace {

using c10::DispatchKey;

// Where _runtime_ops.py puts the kernel that calls an op from Python. No backend uses the key.
constexpr DispatchKey kFromPython = DispatchKey::PrivateUse3;

struct Looks {
  bool subclass;
  c10::BackendComponent backend;  // tells a tracer's fake tensors from the device's
  c10::DeviceType type;
};
std::optional<Looks> wrapper;
// `to` is torch's own for this device, and so is nothing but empty_strided and copy_.
bool has_plain_to = false;

bool is_subclass(const at::Tensor &tensor) { return tensor.key_set().has(DispatchKey::Python); }

// Runs one kernel, and no mode on the way to it. The fallback observer still sees the op.
void call_kernel(const c10::OperatorHandle &op, DispatchKey key, Stack &stack) {
  at::RecordFunction record(at::RecordScope::FUNCTION);
  if (record.isActive())
    record.before(std::cref(op.schema()),
                  c10::ArrayRef<const c10::IValue>(stack.data(), stack.size()));
  op.redispatchBoxed(c10::DispatchKeySet(key), &stack);
  if (record.isActive()) record.setOutputs(Stack(stack));
}

Stack call_ours(const char *name, Stack stack) {
  import_python_module("devgauge._runtime_ops");
  call_kernel(c10::Dispatcher::singleton().findSchemaOrThrow(name, ""), DispatchKey::CPU, stack);
  return stack;
}

bool overrides_to(c10::Device device) {
  const DispatchKey backend = c10::computeDispatchKey(c10::kFloat, c10::kStrided, device);
  const DispatchKey autograd = c10::getAutogradKeyFromBackend(c10::toBackendComponent(backend));
  for (const c10::OperatorName &name :
       {c10::OperatorName("aten::to", "dtype_layout"), c10::OperatorName("aten::_to_copy", "")}) {
    const c10::OperatorHandle op = c10::Dispatcher::singleton().findSchema(name).value();
    if (op.hasKernelForDispatchKey(backend) || op.hasKernelForDispatchKey(autograd)) return true;
  }
  return false;
}

bool is_in_a_mode() {
  return c10::impl::tls_local_dispatch_key_set().included_ != c10::default_included_set;
}

// The calls that `to` would make of the device, without the layers that lead to them.
at::Tensor copied(const at::Tensor &tensor, c10::Device device) {
  const at::AutoDispatchBelowADInplaceOrView untracked;
  at::Tensor copy = device.is_cpu() ? host_tensor(tensor.sizes(), tensor.scalar_type())
                                    : at::_ops::empty_strided::call(
                                          tensor.sym_sizes(), tensor.sym_strides(),
                                          tensor.scalar_type(), c10::kStrided, device, false);
  copy.copy_(tensor);
  return copy;
}

at::Tensor moved(const at::Tensor &tensor, c10::Device device) {
  if (device_hooks().in_python) return call_ours("devgauge::moved", {tensor, device})[0].toTensor();
  if (has_plain_to && has_memory(tensor) && tensor.is_contiguous() && !tensor.is_conj() &&
      !tensor.is_neg() && !is_in_a_mode())
    return copied(tensor, device);
  return tensor.to(tensor.options().device(device), /*non_blocking=*/false, /*copy=*/true);
}

at::Tensor host_copy(const at::Tensor &host) {
  const Shield shield;
  return host.clone();
}

template <typename Test>
bool any_tensor(const c10::IValue &value, Test test) {
  const auto passes = [&](const c10::IValue &item) {
    return item.isTensor() && item.toTensor().defined() && test(item.toTensor());
  };
  if (!value.isList()) return passes(value);
  return std::any_of(value.toListRef().begin(), value.toListRef().end(), passes);
}

bool needs_device(const c10::IValue &value) {
  if (value.isDevice()) return !value.toDevice().is_cpu();
  return any_tensor(value, [](const at::Tensor &tensor) { return !is_host(tensor); });
}

bool needs_autograd(const c10::IValue &value) {
  return any_tensor(value, [](const at::Tensor &tensor) { return tensor.requires_grad(); });
}

}  // namespace

Shield::Shield(bool wanted) {
  if (!wanted || tested_device().is_cpu()) return;
  autograd_.emplace(false);
  keys_.emplace(c10::default_included_set, c10::default_excluded_set | c10::python_ks);
}

void meet_device() {
  wrapper.reset();
  has_plain_to = device_hooks().has_memory && !tested_device().is_cpu() &&
                 tested_device().supports_as_strided() && !overrides_to(tested_device());
  if (!device_hooks().in_python || tested_device().is_cpu()) return;
  const at::Tensor sample = put(at::detail::empty_cpu({1}, c10::kFloat));
  TORCH_CHECK(is_subclass(sample) || !sample.is_cpu(),
              "to torch's dispatcher its tensors are plain CPU tensors, so nothing tells its work "
              "from the reference's; give their class a __torch_dispatch__");
  if (is_subclass(sample) || !is_tested(sample.device()))
    wrapper = {is_subclass(sample), sample.key_set().highestBackendKey(), sample.device().type()};
}

bool is_wrapper(const at::Tensor &tensor) {
  return wrapper && is_subclass(tensor) == wrapper->subclass &&
         tensor.key_set().highestBackendKey() == wrapper->backend &&
         tensor.device().type() == wrapper->type;
}

c10::Device device_of(const at::Tensor &tensor) {
  const bool disguised = is_wrapper(tensor) && wrapper->type != tested_device().type();
  return disguised ? tested_device() : tensor.device();
}

// Python's arrays may share memory with the tensors that they are made from, or give.
at::Tensor put(const at::Tensor &host) {
  return moved(device_hooks().in_python ? host_copy(host) : host, tested_device());
}

at::Tensor get(const at::Tensor &tensor) {
  const at::Tensor host = moved(tensor, c10::kCPU);
  TORCH_CHECK(is_host(host), "a copy to the CPU is on ", device_of(host));
  return device_hooks().in_python ? host_copy(host) : host;
}

void call_op(const c10::OperatorHandle &op, Stack &stack) {
  const c10::OperatorName &name = op.operator_name();
  if (name.name.rfind("devgauge::", 0) == 0) return call_kernel(op, DispatchKey::CPU, stack);
  const bool on_host = std::none_of(stack.begin(), stack.end(), needs_device);
  const Shield shield(on_host);
  // A function mode that serves torch.ops passes by autograd, which Tensor's methods do reach.
  if (on_host || !device_hooks().in_python ||
      std::any_of(stack.begin(), stack.end(), needs_autograd))
    return op.callBoxed(stack);
  if (!op.hasKernelForDispatchKey(kFromPython))
    call_ours("devgauge::call_from_python", {name.name, name.overload_name});
  call_kernel(op, kFromPython, stack);
}

}  // namespace dg
