// Sparse tensors. torch's own code holds their parts on any device; kernels compute on host copies.
#include "sim/device.h"
#include "sim/kernel.h"
#include "sim/registration.h"

namespace sim {
namespace {

// Whether the CPU's kernel only arranges or copies a tensor's parts, wherever they are.
bool serves_any_device(const Op &op) {
  return op.view ||
         op.base_is({"_sparse_coo_tensor_with_dims", "_sparse_coo_tensor_with_dims_and_tensors",
                     "empty", "empty_like", "resize", "resize_as_sparse", "sparse_resize",
                     "sparse_resize_and_clear", "sparse_dim", "dense_dim", "_dimI", "_dimV", "_nnz",
                     "is_coalesced", "_coalesced", "copy", "copy_sparse_to_sparse", "clone"});
}

void write_back(const Tensor &to, const Tensor &from) {
  if (to.layout() == c10::kStrided) {
    to.resize_(from.sizes());
  } else if (!to.is_sparse()) {
    to.resize_as_sparse_(from);
  }
  to.copy_(from);
}

void compute_on_copies(const Op &op, Stack &stack) {
  const Hidden hidden;
  c10::Device device = current_device();
  std::vector<std::pair<Tensor, Tensor>> written;  // each with its copy
  Stack call = torch::jit::pop(stack, op.arguments().size());
  for (size_t i = 0; i < call.size(); i++) {
    if (call[i].isDevice()) device = std::exchange(call[i], c10::Device(c10::kCPU)).toDevice();
    map_tensors(call[i], [&](const Tensor &tensor) {
      if (tensor.is_cpu()) return tensor;
      device = tensor.device();
      for (const auto &[original, copy] : written) {
        if (original.is_same(tensor)) return copy;
      }
      Tensor copy = tensor.cpu();
      if (op.writes(i)) written.emplace_back(tensor, copy);
      return copy;
    });
  }
  op.handle.callBoxed(call);
  for (const auto &[original, copy] : written) write_back(original, copy);
  for (IValue &result : call) {
    map_tensors(result, [&](const Tensor &tensor) {
      for (const auto &[original, copy] : written) {
        if (copy.is_same(tensor)) return original;
      }
      return tensor.to(tensor.options().device(device));
    });
    stack.push_back(std::move(result));
  }
}

}  // namespace

void register_sparse_ops() {
  using Key = c10::DispatchKey;
  auto &dispatcher = c10::Dispatcher::singleton();
  for (const auto &[host, own] : {std::pair(Key::SparseCPU, Key::SparsePrivateUse1),
                                  std::pair(Key::SparseCsrCPU, Key::SparseCsrPrivateUse1)}) {
    for (const c10::OperatorName &name : dispatcher.getRegistrationsForDispatchKey(host)) {
      if (name.name.rfind("aten::", 0) != 0) continue;
      const Op op(*dispatcher.findSchema(name));
      register_kernel(op.handle, own,
                      [op, keys = c10::DispatchKeySet(host), as_it_is = serves_any_device(op)](
                          auto, Stack &stack) {
                        if (as_it_is) return op.handle.redispatchBoxed(keys, &stack);
                        compute_on_copies(op, stack);
                      });
    }
  }
}

}  // namespace sim
