#include "sim/cpu_alias.h"

#include <c10/core/CPUAllocator.h>

#include "sim/device.h"
#include "sim/memory.h"

namespace sim {
namespace {

void copy_geometry(const Tensor &from, const Tensor &to) {
  to.unsafeGetTensorImpl()->set_sizes_and_strides(from.sizes(), from.strides(),
                                                  from.storage_offset());
}

// A tensor just like `model`, over `storage` and on that storage's device.
Tensor tensor_over(c10::Storage storage, const Tensor &model) {
  using Key = c10::DispatchKey;
  c10::DispatchKeySet keys(storage.device_type() == kDevice ? Key::PrivateUse1 : Key::CPU);
  if (model._is_zerotensor()) keys = keys.add(Key::ZeroTensor);
  Tensor tensor = at::detail::make_tensor<c10::TensorImpl>(std::move(storage), keys, model.dtype());
  copy_geometry(model, tensor);
  c10::TensorImpl &impl = *tensor.unsafeGetTensorImpl();
  if (model.is_conj()) impl._set_conj(true);
  if (model.is_neg()) impl._set_neg(true);
  if (model.unsafeGetTensorImpl()->is_wrapped_number()) impl.set_wrapped_number(true);
  return tensor;
}

void release_lender(void *storage) { delete static_cast<c10::Storage *>(storage); }

}  // namespace

void CpuAliases::alias(IValue &argument) {
  if (argument.isDevice()) {
    argument = c10::Device(c10::kCPU);
  } else if (argument.isStorage()) {
    argument = twin_of(argument.toStorage());
  } else {
    map_tensors(argument, [&](const Tensor &t) { return t.is_cpu() ? t : twin_of(t); });
  }
}

Tensor CpuAliases::twin_of(const Tensor &tensor) {
  for (const auto &pair : tensors_) {
    if (pair.device.is_same(tensor)) return pair.host;
  }
  tensors_.push_back({tensor, tensor_over(twin_of(tensor.storage()), tensor)});
  return tensors_.back().host;
}

c10::Storage CpuAliases::twin_of(const c10::Storage &storage) {
  for (const auto &pair : storages_) {
    if (pair.device.is_alias_of(storage)) return pair.host;
  }
  // A twin keeps its original alive, for work that is postponed past the call.
  c10::DataPtr data(storage.data_ptr().get(), new c10::Storage(storage), release_lender, c10::kCPU);
  storages_.push_back(
      {storage, c10::Storage(c10::Storage::use_byte_size_t(), storage.nbytes(), std::move(data),
                             c10::GetCPUAllocator(), storage.resizable())});
  return storages_.back().host;
}

Tensor CpuAliases::original(const Tensor &twin) const {
  for (const auto &pair : tensors_) {
    if (pair.host.is_same(twin)) return pair.device;
  }
  return {};
}

void CpuAliases::settle(Stack &results, bool junk) {
  for (const auto &[device, host] : storages_) {
    if (host.data_ptr().get_deleter() == release_lender) continue;
    // The kernel outgrew the storage and moved it.
    if (junk && device.data() == nullptr) {
      fill_with_junk(host.mutable_data(), host.nbytes());
    } else if (junk && host.nbytes() > device.nbytes()) {
      fill_with_junk(static_cast<char *>(host.mutable_data()) + device.nbytes(),
                     host.nbytes() - device.nbytes());
    }
    device.set_data_ptr_noswap(adopt_memory(host, device.device()));
    device.set_nbytes(host.nbytes());
  }
  for (const auto &[device, host] : tensors_) {
    c10::Storage storage = adopt(host.storage(), junk);
    if (!storage.is_alias_of(device.storage())) {
      device.unsafeGetTensorImpl()->set_storage_keep_dtype(std::move(storage));
    }
    if (host.sizes() != device.sizes() || host.strides() != device.strides() ||
        host.storage_offset() != device.storage_offset()) {
      copy_geometry(host, device);
    }
    // Some solvers leave a destination's conjugation to its lazy bit.
    if (host.is_conj() != device.is_conj()) device._set_conj(host.is_conj());
  }
  for (IValue &result : results) {
    map_tensors(result, [&](const Tensor &t) { return adopt(t, junk); });
  }
}

Tensor CpuAliases::adopt(const Tensor &result, bool junk) {
  if (Tensor lent = original(result); lent.defined()) return lent;
  if (result.is_sparse() || result.key_set().has(c10::DispatchKey::SparseCsr))
    return result.to(result.options().device(device_));
  TORCH_CHECK_NOT_IMPLEMENTED(
      result.layout() == c10::kStrided && !result.is_quantized() && !result.is_nested(), "the '",
      kDevice, "' backend has no quantized, nested or oneDNN tensors");
  return tensor_over(adopt(result.storage(), junk), result);
}

c10::Storage CpuAliases::adopt(const c10::Storage &storage, bool junk) {
  for (const auto &pair : storages_) {
    if (pair.host.is_alias_of(storage)) return pair.device;
  }
  if (junk) fill_with_junk(storage.mutable_data(), storage.nbytes());
  storages_.push_back({c10::Storage(c10::Storage::use_byte_size_t(), storage.nbytes(),
                                    adopt_memory(storage, device_), device_allocator(), true),
                       storage});
  return storages_.back().device;
}

}  // namespace sim
