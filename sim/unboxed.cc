// Allocation, views and transfers. As on any device, they need no kernel unless one has a fault.
#include <ATen/EmptyTensor.h>
#include <ATen/ops/as_strided_cpu_dispatch.h>
#include <ATen/ops/view_cpu_dispatch.h>
#include <c10/core/DeviceGuard.h>
#include <torch/library.h>

#include <cstring>

#include "sim/device.h"
#include "sim/faults/fault.h"
#include "sim/kernel.h"
#include "sim/memory.h"
#include "sim/queue.h"
#include "sim/registration.h"

namespace sim {
namespace {

torch::Library &unboxed_library() {
  static auto *const library = new torch::Library(
      torch::Library::IMPL, "aten", c10::DispatchKey::PrivateUse1, __FILE__, __LINE__);
  return *library;
}

// launch() fills memory for the deterministic mode, and refuses to pin it.
Tensor empty_strided(c10::SymIntArrayRef sizes, c10::SymIntArrayRef strides,
                     std::optional<c10::ScalarType> dtype, std::optional<c10::Layout> layout,
                     std::optional<c10::Device> device, std::optional<bool> pinned) {
  static const Op &op = op_named("empty_strided");
  if (pinned.value_or(false) || at::globalContext().deterministicAlgorithms())
    return launched(op, {sizes, strides, dtype, layout, device, pinned})[0].toTensor();
  const c10::DeviceGuard there(open_device(device.value_or(current_device())));
  return at::detail::empty_strided_generic(
      C10_AS_INTARRAYREF_SLOW(sizes), C10_AS_INTARRAYREF_SLOW(strides), device_allocator(),
      c10::DispatchKeySet(c10::DispatchKey::PrivateUse1), c10::dtype_or_default(dtype));
}

// The CPU's copy turns any byte of a bool into 0 or 1, so bools are not plain.
bool is_plain_bytes(const Tensor &tensor) {
  return tensor.layout() == c10::kStrided && !tensor.is_nested() && !tensor.is_quantized() &&
         !tensor._is_zerotensor() && !tensor.is_conj() && !tensor.is_neg() &&
         tensor.scalar_type() != c10::kBool && tensor.numel() > 0 && tensor.is_contiguous();
}

bool are_alike(const Tensor &to, const Tensor &from) {
  return is_plain_bytes(to) && is_plain_bytes(from) && to.dtype() == from.dtype() &&
         to.sizes() == from.sizes();
}

Tensor &copy_into(Tensor &to, const Tensor &from, bool non_blocking) {
  static const Op &upload = op_named("upload"), &download = op_named("download"),
                  &within = op_named("copy_");
  const Op &op = to.is_cpu() ? download : from.is_cpu() ? upload : within;
  const c10::Device device = to.is_cpu() ? from.device() : to.device();
  note_lazy_bits(to, from);
  if (&op == &within || device.type() != kDevice || !op.faults.empty() || !are_alike(to, from)) {
    launched(op, {to, from, non_blocking});
    return to;
  }
  const Hidden hidden;
  reach(current_stream(device), op.reads ? kLaunch | kRead : kLaunch);
  std::memmove(to.mutable_data_ptr(), from.const_data_ptr(), to.nbytes());
  return to;
}

}  // namespace

bool register_unboxed(const Op &op) {
  if (!op.faults.empty() || !op.handle.schema().overload_name().empty()) return false;
  if (op.name == "empty_strided") {
    unboxed_library().impl("empty_strided", TORCH_FN(empty_strided));
  } else if (op.name == "as_strided") {
    unboxed_library().impl("as_strided", TORCH_FN(at::cpu::as_strided_symint));
  } else if (op.name == "view") {
    unboxed_library().impl("view", TORCH_FN(at::cpu::view_symint));
  } else {
    return false;
  }
  return true;
}

void register_copies() {
  unboxed_library().impl("copy_", TORCH_FN(copy_into));
  implement("_copy_from", [](Stack &in) -> Stack {
    return {copy_into(in[1].toTensor(), in[0].toTensor(), in[2].toBool())};
  });
  implement("_copy_from_and_resize", [](Stack &in) -> Stack {
    in[1].toTensor().resize_(in[0].toTensor().sizes());
    return {copy_into(in[1].toTensor(), in[0].toTensor(), false)};
  });
}

}  // namespace sim
