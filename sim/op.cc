#include "sim/op.h"

#include <algorithm>

namespace sim {
namespace {

bool is_among(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

bool is_tensor_list(const IValue &value) {
  return value.isList() && (value.isTensorList() || value.isOptionalTensorList());
}

// "add_" gives "add", and "__ilshift__" gives "__lshift__".
std::string functional_name(std::string name) {
  if (name.rfind("__i", 0) == 0) return name.erase(2, 1);
  if (name.rfind("__", 0) != 0 && name.back() == '_') name.pop_back();
  return name;
}

}  // namespace

Op::Op(c10::OperatorHandle handle, std::string_view label)
    : handle(std::move(handle)),
      name(label.empty() ? this->handle.schema().name().substr(std::strlen("aten::")) : label),
      base(functional_name(name)),
      forward(base.substr(0, base.find("_backward"))),
      seeded(this->handle.hasTag(at::Tag::nondeterministic_seeded) || position("generator") >= 0),
      allocates(base_is({"empty", "empty_strided", "resize"})) {
  const auto &results = this->handle.schema().returns();
  const c10::AliasInfo *alias = results.empty() ? nullptr : results[0].alias_info();
  view = alias != nullptr && !alias->isWrite();
  reads = base_is({"_local_scalar_dense", "equal", "download"});
}

int Op::position(std::string_view argument) const {
  return handle.schema().argumentIndexWithName(argument).value_or(-1);
}

bool Op::writes(size_t position) const {
  const c10::AliasInfo *alias = arguments()[position].alias_info();
  return alias != nullptr && alias->isWrite();
}

bool Op::selects(size_t position) const {
  const std::string &argument = arguments()[position].name();
  if (argument == "target") return forward.find("nll_loss") == 0 || forward.find("multi") == 0;
  return is_among(argument, {"index", "indices", "mask", "condition", "offsets", "targets",
                             "sorter", "pivots", "LU_pivots", "offset2bag", "repeats"});
}

bool Op::base_is(std::initializer_list<std::string_view> names) const {
  return is_among(base, names);
}

c10::OperatorHandle aten_op(const std::string &name, const char *overload) {
  return c10::Dispatcher::singleton().findSchemaOrThrow(("aten::" + name).c_str(), overload);
}

void for_tensors(const IValue &value, c10::function_ref<void(const Tensor &)> visit) {
  const auto visit_one = [&](const IValue &item) {
    if (item.isTensor() && item.toTensor().defined()) visit(item.toTensor());
  };
  if (!is_tensor_list(value)) return visit_one(value);
  for (const IValue &item : value.toListRef()) visit_one(item);
}

void map_tensors(IValue &value, c10::function_ref<Tensor(const Tensor &)> change) {
  const auto changed = [&](const IValue &item) {
    return item.isTensor() && item.toTensor().defined() ? IValue(change(item.toTensor())) : item;
  };
  if (value.isTensor()) {
    value = changed(value);
  } else if (is_tensor_list(value)) {
    c10::impl::GenericList list(value.toList().elementType());
    for (const IValue &item : value.toListRef()) list.push_back(changed(item));
    value = list;
  }
}

}  // namespace sim
