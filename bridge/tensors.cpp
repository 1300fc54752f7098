// Makes, describes and moves tensors, and takes gradients.
#include <c10/core/GradMode.h>
#include <torch/csrc/autograd/autograd.h>

#include <algorithm>

#include "bridge/host_tensor.h"
#include "bridge/reach.h"

namespace dg {
namespace {

bool is_strided(const at::Tensor &tensor) {
  return tensor.layout() == c10::kStrided && !tensor.is_nested() && !tensor.is_quantized();
}

void describe_layout(const at::Tensor &tensor, dg_tensor_info &info) {
  if (tensor.is_nested() || tensor.dim() > DG_MAX_RANK) return;
  const c10::IntArrayRef sizes = tensor.sizes();
  info.array.rank = static_cast<int>(sizes.size());
  std::copy(sizes.begin(), sizes.end(), info.array.sizes);
  if (!is_strided(tensor)) return;
  const c10::IntArrayRef strides = tensor.strides();
  std::copy(strides.begin(), strides.end(), info.array.strides);
  info.strided = true;
  info.offset = tensor.storage_offset();
  info.storage = tensor.unsafeGetTensorImpl()->unsafe_storage().unsafeGetStorageImpl();
  if (info.on_host && has_memory(tensor)) info.array.data = tensor.mutable_data_ptr();
}

// One past the last element that the view reaches in its storage.
int64_t reach(const at::Tensor &tensor) {
  int64_t last = tensor.storage_offset();
  for (int64_t i = 0; i < tensor.dim(); i++) last += (tensor.size(i) - 1) * tensor.stride(i);
  return last + 1;
}

// Asks the device only to copy a block from the start of a storage, and finds the view in it on
// the host. A fault in strided copies then fails the tests of copies, and not every op.
at::Tensor fetch_block(const at::Tensor &tensor) {
  constexpr int64_t kSpareElements = 1 << 20;
  const bool plain = tensor.is_contiguous() && tensor.storage_offset() == 0;
  if (plain || tensor.numel() == 0 || reach(tensor) > 4 * tensor.numel() + kSpareElements)
    return get(tensor);
  at::Tensor block;
  try {
    block = tensor.as_strided({reach(tensor)}, {1}, 0);
  } catch (const c10::Error &) {
    return get(tensor);
  }
  const at::Tensor host = get(block);
  const Shield shield;
  return host.as_strided(tensor.sizes(), tensor.strides(), tensor.storage_offset());
}

// A CPU tensor of any layout, which may still have lazy bits.
at::Tensor fetch(const at::Tensor &tensor) {
  if (!device_hooks().has_memory || !has_memory(tensor)) return get(tensor);
  at::Tensor stored = tensor.is_conj() ? tensor._conj() : tensor;
  if (tensor.is_neg()) stored = stored._neg_view();
  at::Tensor host = fetch_block(stored);
  host._set_conj(tensor.is_conj());
  host._set_neg(tensor.is_neg());
  return host;
}

bool is_dense(const at::Tensor &host) {
  return has_memory(host) && host.is_contiguous() && !host.is_conj() && !host.is_neg();
}

at::Tensor dense_copy(const at::Tensor &tensor) {
  const c10::NoGradGuard untracked;
  at::Tensor host = is_host(tensor) ? tensor : fetch(tensor);
  if (!is_host(tensor) && is_dense(host)) return host;
  const Shield shield;
  const c10::NoGradGuard still_untracked;
  if (!is_strided(host)) host = host.is_quantized() ? host.dequantize() : host.to_dense();
  at::Tensor dense = host_tensor(host.sizes(), host.scalar_type());
  if (!is_dense(host) || host.numel() == 0) return dense.copy_(host);
  std::memcpy(dense.mutable_data_ptr(), host.const_data_ptr(), host.nbytes());
  return dense;
}

std::vector<at::Tensor> tensors_of(const dg_value &list) {
  if (list.kind != DG_VALUE_LIST) throw BadArgument("gradients takes lists of tensors");
  std::vector<at::Tensor> tensors(list.count);
  for (int i = 0; i < list.count; i++)
    if (list.items[i].kind == DG_VALUE_TENSOR) tensors[i] = list.items[i].tensor->value;
  return tensors;
}

}  // namespace

bool has_memory(const at::Tensor &tensor) {
  constexpr c10::DispatchKeySet kIndirect{c10::DispatchKey::Functionalize, c10::DispatchKey::Python,
                                          c10::DispatchKey::ZeroTensor};
  return is_strided(tensor) && !tensor.key_set().has_any(kIndirect) && tensor.has_storage() &&
         (tensor.numel() == 0 || tensor.storage().data() != nullptr);
}

std::vector<at::Tensor> second_gradients(const std::vector<at::Tensor> &outputs,
                                         std::vector<at::Tensor> incoming,
                                         std::vector<at::Tensor> inputs) {
  const Shield shield(std::all_of(inputs.begin(), inputs.end(), is_host));
  for (at::Tensor &each : incoming) each = each.detach().requires_grad_(true);
  std::vector<at::Tensor> first, weights;
  for (const at::Tensor &each :
       torch::autograd::grad(outputs, inputs, incoming, /*retain_graph=*/true,
                             /*create_graph=*/true, /*allow_unused=*/true)) {
    if (!each.defined() || !each.requires_grad()) continue;
    first.push_back(each);
    weights.push_back(each.detach());
  }
  inputs.insert(inputs.end(), incoming.begin(), incoming.end());
  std::vector<at::Tensor> second(inputs.size());
  if (!first.empty()) {
    second = torch::autograd::grad(first, inputs, weights, /*retain_graph=*/true,
                                   /*create_graph=*/false, /*allow_unused=*/true);
  }
  for (size_t i = 0; i < second.size(); i++)
    if (!second[i].defined()) second[i] = inputs[i].new_zeros(inputs[i].sizes());
  return second;
}

dg_scope *scope_new() { return new dg_scope; }

void scope_clear(dg_scope *scope) {
  scope->tensors.clear();
  scope->lists.clear();
  scope->objects.clear();
}

void scope_free(dg_scope *scope) { delete scope; }

dg_call empty(dg_scope *scope, dg_dtype dtype, int rank, const int64_t *sizes, dg_tensor **tensor,
              dg_error *error) {
  return guarded(error, [&] {
    *tensor = scope->keep(host_tensor(c10::IntArrayRef(sizes, rank), torch_dtype(dtype)));
  });
}

void describe(const dg_tensor *tensor, dg_tensor_info *info) {
  const at::Tensor &value = tensor->value;
  *info = dg_tensor_info{};
  info->identity = value.unsafeGetTensorImpl();
  try {
    info->array.dtype = our_dtype(value.scalar_type());
    info->on_host = is_host(value);
    info->on_device = is_tested(dg::device_of(value));
    info->conjugated = value.is_conj();
    info->negated = value.is_neg();
    info->requires_grad = value.requires_grad();
    describe_layout(value, *info);
  } catch (...) {
    // A backend's own TensorImpl may refuse a question. What was learnt before it stands.
    dg_error ignored;
    explain_exception(&ignored);
  }
}

dg_call upload(dg_scope *scope, const dg_tensor *host, dg_tensor **tensor, dg_error *error) {
  return guarded(error, [&] {
    const c10::NoGradGuard untracked;
    *tensor = scope->keep(put(host->value));
  });
}

dg_call download(dg_scope *scope, const dg_tensor *tensor, dg_tensor **host, dg_error *error) {
  return guarded(error, [&] { *host = scope->keep(dense_copy(tensor->value)); });
}

dg_call leaf(dg_scope *scope, const dg_tensor *tensor, dg_tensor **leaf, dg_error *error) {
  return guarded(error, [&] {
    const Shield shield(is_host(tensor->value));
    *leaf = scope->keep(tensor->value.detach().requires_grad_(true));
  });
}

dg_call gradients(dg_scope *scope, dg_value outputs, dg_value incoming, dg_value inputs,
                  dg_value *gradients, dg_error *error) {
  return guarded(error, [&] {
    const std::vector<at::Tensor> leaves = tensors_of(inputs);
    const Shield shield(std::all_of(leaves.begin(), leaves.end(), is_host));
    std::vector<at::Tensor> found = torch::autograd::grad(
        tensors_of(outputs), leaves, tensors_of(incoming), /*retain_graph=*/true,
        /*create_graph=*/false, /*allow_unused=*/true);
    *gradients = scope->new_list(found.size());
    for (size_t i = 0; i < found.size(); i++)
      gradients->items[i] = from_torch(*scope, std::move(found[i]), c10::TypeKind::TensorType);
  });
}

}  // namespace dg
