// What the fallback observer reads from an observed op's arguments and results.
#ifndef DG_BRIDGE_OP_VALUES_H
#define DG_BRIDGE_OP_VALUES_H

#include <ATen/core/Tensor.h>
#include <ATen/core/function_schema.h>
#include <ATen/record_function.h>

#include <algorithm>
#include <initializer_list>
#include <string_view>

#include "bridge/host_traffic.h"
#include "bridge/reach.h"

namespace dg {

using Values = c10::ArrayRef<const c10::IValue>;

inline bool is_one_of(std::string_view op, std::initializer_list<std::string_view> names) {
  return std::find(names.begin(), names.end(), op) != names.end();
}

inline bool contains(std::string_view op, std::string_view part) {
  return op.find(part) != std::string_view::npos;
}

// Subclasses other than the device's own, a tracer's among them, only stand for data. The ops
// inside them are seen.
inline bool is_real(const at::Tensor &tensor) {
  return tensor.defined() && !tensor.unsafeGetTensorImpl()->has_symbolic_sizes_strides() &&
         (!tensor.key_set().has(c10::DispatchKey::Python) || is_wrapper(tensor));
}

inline bool is_on_device(const at::Tensor &tensor) {
  return is_real(tensor) && device_of(tensor).type() == tested_device().type();
}

inline bool is_on_host(const at::Tensor &tensor) { return is_real(tensor) && is_host(tensor); }

template <typename Visit>
void for_tensors(Values values, Visit visit) {
  for (const c10::IValue &value : values) {
    if (value.isTensor()) visit(value.toTensor());
    if (!value.isList()) continue;
    for (const c10::IValue &item : value.toListRef())
      if (item.isTensor()) visit(item.toTensor());
  }
}

inline Values outputs_of(const at::RecordFunction &op) {
  // Braces would make a list of these two values.
  return Values(op.outputs().data(), op.outputs().size());
}

// As Data::id.
inline const void *id_of(const at::Tensor &tensor) {
  const c10::TensorImpl *impl = tensor.unsafeGetTensorImpl();
  const c10::intrusive_ptr_target *storage = impl->unsafe_storage().unsafeGetStorageImpl();
  return storage != nullptr ? storage : static_cast<const c10::intrusive_ptr_target *>(impl);
}

inline void add_device_data(Values values, std::vector<Data> &found) {
  for_tensors(values, [&](const at::Tensor &tensor) {
    if (!is_on_device(tensor)) return;
    const c10::Storage &storage = tensor.unsafeGetTensorImpl()->unsafe_storage();
    using Owner = decltype(Data::owner);
    using WeakTensor = c10::weak_intrusive_ptr<c10::TensorImpl, c10::UndefinedTensorImpl>;
    found.push_back({storage ? Owner(storage.getWeakStorageImpl())
                             : Owner(WeakTensor(tensor.getIntrusivePtr())),
                     tensor.numel(), tensor.is_floating_point() || tensor.is_complex()});
  });
}

// A lone scalar is a size, a bound or a flag. One picked from a larger tensor counts as an element.
inline Read read_of(const at::Tensor &tensor) {
  if (!is_on_device(tensor) || tensor.numel() == 0) return {};
  if (tensor.numel() > 1) return {tensor.numel(), true, id_of(tensor)};
  const c10::Storage &storage = tensor.unsafeGetTensorImpl()->unsafe_storage();
  const bool picked = storage && storage.sym_nbytes().maybe_as_int() > tensor.element_size();
  return picked ? Read{1, false, id_of(tensor)} : Read{};
}

inline bool takes_only_a_shape(std::string_view op) {
  return contains(op, "_like") || op.substr(0, 4) == "new_";
}

// The device data whose values the op uses: not its destination, or a model of shape or dtype.
inline std::vector<Data> sources_of(std::string_view name, const at::RecordFunction &op) {
  std::vector<Data> sources;
  const std::optional<c10::FunctionSchema> schema = op.operator_schema();
  const Values inputs = op.inputs();
  if (takes_only_a_shape(name) || !schema || schema->arguments().size() != inputs.size())
    return sources;
  const bool skips_first = is_one_of(name, {"copy_", "copy", "fill_", "fill"});
  const bool only_first = is_one_of(name, {"to", "type_as", "view_as", "reshape_as", "expand_as",
                                           "_copy_from", "_copy_from_and_resize"});
  for (size_t i = skips_first ? 1 : 0; i < (only_first ? 1 : inputs.size()); i++)
    if (!schema->arguments()[i].is_out()) add_device_data(inputs.slice(i, 1), sources);
  return sources;
}

}  // namespace dg

#endif
