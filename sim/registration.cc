#include "sim/registration.h"

#include <torch/library.h>

#include "sim/faults/fault.h"
#include "sim/kernel.h"

namespace sim {
namespace {

using Key = c10::DispatchKey;

bool is_copy(const Op &op) { return op.base_is({"upload", "download", "copy"}); }

const Fault *constant_fault(const Op &op, std::string_view kind) {
  for (const Fault *fault : op.faults) {
    if (fault->is(kind) && fault->always_fires()) return fault;
  }
  return nullptr;
}

// Like any backend, sim implements the ops that have a CPU kernel and lets torch decompose the
// rest. It takes over a composite only to give a fault somewhere to live.
bool needs_kernel(const Op &op) {
  if (is_copy(op)) return false;
  // These are listed as composites, but call libraries or stubs that take only CPU tensors.
  const bool native =
      op.has_kernel(Key::CPU) ||
      op.base_is({"mkldnn_convolution", "_nnpack_spatial_convolution"}) ||
      (op.base_is({"mode", "conj_physical"}) && op.has_kernel(Key::CompositeExplicitAutograd));
  const Fault *missing = constant_fault(op, "missing");
  if (missing != nullptr && missing->op.find('.') == std::string::npos && native) {
    return op.has_kernel(Key::CompositeExplicitAutograd) ||
           op.has_kernel(Key::CompositeImplicitAutograd);
  }
  const Fault *fallback = constant_fault(op, "fallback");
  if (fallback != nullptr && fallback->op == "*") return false;
  return native || std::any_of(op.faults.begin(), op.faults.end(),
                               [](const Fault *fault) { return fault->op != "*"; });
}

// Such a composite has no derivative of its own, so it must still decompose to be differentiated.
void keep_differentiable(const Op &op) {
  register_kernel(op.handle, Key::AutogradPrivateUse1, [&op](auto keys, Stack &stack) {
    bool needed = false;
    for (const IValue &argument : torch::jit::last(stack, op.arguments().size())) {
      for_tensors(argument, [&](const Tensor &t) { needed = needed || t.requires_grad(); });
    }
    if (!needed) return op.handle.redispatchBoxed(keys & c10::after_autograd_keyset, &stack);
    op.handle.callBoxedForDispatchKey(Key::CompositeImplicitAutograd, stack);
  });
}

// Tracing takes an unknown device's convolutions to be contiguous, and compiled code relies on it.
Stack contiguous(Stack results) {
  for (IValue &result : results) {
    if (result.toTensor().defined()) result = result.toTensor().contiguous();
  }
  return results;
}

// torch's convolution calls these two for any device that it does not know.
void register_convolution() {
  implement("convolution_overrideable",
            [&op = op_named("convolution")](Stack &in) { return contiguous(launched(op, in)); });
  implement("convolution_backward_overrideable",
            [&op = op_named("convolution_backward")](Stack &in) {
              const std::vector<int64_t> bias_sizes{in[0].toTensor().size(1)};
              in.insert(in.begin() + op.position("bias_sizes"), bias_sizes);
              return contiguous(launched(op, in));
            });
}

// Lets `tensor.data = other` cross between host and device, so Module.to keeps its parameters.
Stack can_share_type(Stack &in) {
  const auto plain = [](const Tensor &t) {
    return (t.is_cpu() || t.is_privateuseone()) && t.layout() == c10::kStrided && !t.is_nested() &&
           !t.is_quantized();
  };
  return {plain(in[0].toTensor()) && plain(in[1].toTensor())};
}

void fall_back_boxed(const c10::OperatorHandle &handle, Stack *stack) { fall_back(handle, *stack); }

void register_catch_all_fallback() {
  static auto *const library =
      new torch::Library(torch::Library::IMPL, "_", Key::PrivateUse1, __FILE__, __LINE__);
  library->fallback(torch::CppFunction::makeFromBoxedFunction<&fall_back_boxed>());
}

}  // namespace

std::vector<Op> &all_ops() {
  static auto *const ops = [] {
    auto *found = new std::vector<Op>;
    auto &dispatcher = c10::Dispatcher::singleton();
    for (const c10::OperatorName &name : dispatcher.getAllOpNames()) {
      if (name.name.rfind("aten::", 0) != 0 || name.name == "aten::copy") continue;
      if (name.name.find("_overrideable") != std::string::npos) continue;
      if (name.name.rfind("aten::_copy_from", 0) == 0) continue;
      const auto handle = dispatcher.findSchema(name);
      if (handle && handle->hasComputedKernelForDispatchKey(Key::CPU)) found->emplace_back(*handle);
    }
    for (const char *label : {"upload", "download"}) found->emplace_back(aten_op("copy_"), label);
    return found;
  }();
  return *ops;
}

const Op &op_named(std::string_view name) {
  const auto &ops = all_ops();
  return *std::find_if(ops.begin(), ops.end(), [&](const Op &op) {
    return op.name == name && op.handle.schema().overload_name().empty();
  });
}

void implement(const char *name, std::function<Stack(Stack &)> kernel) {
  const c10::OperatorHandle handle = aten_op(name);
  const size_t count = handle.schema().arguments().size();
  register_kernel(handle, Key::PrivateUse1,
                  [count, kernel = std::move(kernel)](auto, Stack &stack) {
                    Stack arguments = torch::jit::pop(stack, count);
                    for (IValue &result : kernel(arguments)) stack.push_back(std::move(result));
                  });
}

void register_ops() {
  for (const Op &op : all_ops()) {
    if (!needs_kernel(op) || register_unboxed(op)) continue;
    register_kernel(op.handle, Key::PrivateUse1, [&op](auto, Stack &stack) { launch(op, stack); });
    if (op.has_kernel(Key::CompositeImplicitAutograd) && !op.has_kernel(Key::CPU)) {
      keep_differentiable(op);
    }
  }
  const Fault *fallback = constant_fault(op_named("relu"), "fallback");
  if (fallback != nullptr && fallback->op == "*") register_catch_all_fallback();
  register_copies();
  register_convolution();
  implement("_has_compatible_shallow_copy_type", can_share_type);
  implement("record_stream", [](Stack & /*in*/) { return Stack{}; });
}

}  // namespace sim
