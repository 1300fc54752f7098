#include "bridge/views.h"

#include <optional>

#include "bridge/reach.h"

namespace dg {
namespace {

using Values = c10::ArrayRef<dg_value>;
using Integers = std::optional<c10::DimVector>;

bool is_reached(const dg_value &value) {
  return value.kind == DG_VALUE_TENSOR && value.tensor != nullptr && !device_hooks().in_python &&
         !is_host(value.tensor->value);
}

Integers integers_of(Values values) {
  c10::DimVector integers;
  for (const dg_value &value : values) {
    if (value.kind != DG_VALUE_INT) return std::nullopt;
    integers.push_back(value.integer);
  }
  return integers;
}

// Of a call with a tensor and one list.
Integers list_of(Values given) {
  if (given.size() != 2 || !is_reached(given[0]) || given[1].kind != DG_VALUE_LIST)
    return std::nullopt;
  return integers_of(Values(given[1].items, given[1].count));
}

at::Tensor slice(Values given) {
  constexpr size_t kArguments = 5;
  if (given.size() != kArguments || !is_reached(given[0])) return {};
  const Integers n = integers_of(given.slice(1));
  return n ? given[0].tensor->value.slice((*n)[0], (*n)[1], (*n)[2], (*n)[3]) : at::Tensor();
}

at::Tensor view(Values given) {
  const Integers sizes = list_of(given);
  return sizes ? given[0].tensor->value.view(*sizes) : at::Tensor();
}

at::Tensor permute(Values given) {
  const Integers order = list_of(given);
  return order ? given[0].tensor->value.permute(*order) : at::Tensor();
}

at::Tensor expand(Values given) {
  const Integers sizes = list_of(given);
  return sizes ? given[0].tensor->value.expand(*sizes) : at::Tensor();
}

}  // namespace

View view_named(std::string_view op) {
  if (op == "slice.Tensor") return slice;
  if (op == "view") return view;
  if (op == "permute") return permute;
  return op == "expand" ? expand : nullptr;
}

}  // namespace dg
