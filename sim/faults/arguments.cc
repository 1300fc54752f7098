// Kernels that ignore an argument, do not check one, or promote dtypes wrongly.
#include "sim/faults/effects.h"
#include "sim/faults/kinds.h"
#include "sim/registration.h"

namespace sim {
namespace {

// A backward kernel's schema has no defaults: they are its forward op's.
std::optional<IValue> default_of(const Op &op, const c10::Argument &argument) {
  if (argument.default_value()) return argument.default_value();
  if (argument.type()->kind() == c10::TypeKind::OptionalType) return IValue();
  if (op.forward == op.base) return std::nullopt;
  for (const Op &other : all_ops()) {
    const int position = other.base == op.forward ? other.position(argument.name()) : -1;
    if (position >= 0) return other.arguments()[position].default_value();
  }
  return std::nullopt;
}

void ignored_argument(Call &call, const Fault &fault) {
  for (size_t i = 0; i < call.arguments.size(); i++) {
    if (!fault.aims_at(call.op, i) || call.op.writes(i)) continue;
    if (auto standard = default_of(call.op, call.op.arguments()[i])) call.arguments[i] = *standard;
  }
  call.run();
}

std::string_view error_class(const std::string &message) {
  const auto says = [&](const char *words) { return message.find(words) != std::string::npos; };
  if (says("not implemented")) return "unsupported";
  if (says("Dimension out of range")) return "dim";
  if (says("out of bounds") || says("out of range")) return "index";
  return says("type") ? "dtype" : "shape";
}

// Makes up the results of a call that could not run. Returns false if it cannot.
bool invent_results(Call &call) {
  const Tensors inputs = operands(call, Fault{}, Role::kInputs);
  const Tensors destinations = operands(call, Fault{}, Role::kDestinations);
  call.results.clear();
  for (const c10::Argument &result : call.op.handle.schema().returns()) {
    if (inputs.empty() || result.type()->kind() != c10::TypeKind::TensorType) return false;
    const size_t i = call.results.size();
    const bool written = result.alias_info() != nullptr && i < destinations.size();
    call.results.emplace_back(written ? destinations[i] : junk_like(inputs[0]).clone());
  }
  return true;
}

template <const std::string_view &kClass>
void unchecked(Call &call, const Fault & /*fault*/) {
  try {
    call.run();
  } catch (const c10::Error &error) {
    if (error_class(error.msg()) != kClass) throw;
    if (!run_with_safe_indices(call) && !invent_results(call)) throw;
  }
}

constexpr std::string_view kIndex = "index";
constexpr std::string_view kDim = "dim";
constexpr std::string_view kShape = "shape";
constexpr std::string_view kDtype = "dtype";

void run_in_dtype(Call &call, const Fault &fault, at::ScalarType dtype) {
  run_misreading(call, fault, Role::kData, [&](const Tensor &t) {
    return t.scalar_type() != dtype ? t.to(dtype) : Tensor();
  });
}

// Every operand is cast to the first one's dtype.
void promotion_first(Call &call, const Fault &fault) {
  run_in_dtype(call, fault, dtype_of(call.op, call.arguments));
}

// A 0-dim tensor counts for as much as one with dimensions.
void promotion_zero_dim(Call &call, const Fault &fault) {
  const Tensors inputs = operands(call, fault, Role::kData);
  const auto scalar = [](const Tensor &t) { return t.dim() == 0; };
  if (std::none_of(inputs.begin(), inputs.end(), scalar)) return call.run();
  at::ScalarType widest = inputs[0].scalar_type();
  for (const Tensor &input : inputs) widest = c10::promoteTypes(widest, input.scalar_type());
  run_in_dtype(call, fault, widest);
}

// The sum is done in the right dtype, but its result is allocated like the first operand.
void result_dtype(Call &call, const Fault &fault) {
  const at::ScalarType first = dtype_of(call.op, call.arguments);
  const Tensors inputs = operands(call, fault, Role::kData);
  call.run();
  for (const Tensor &input : inputs) {
    const at::ScalarType other = input.scalar_type();
    if (other == first || call.op.handle.schema().is_mutable() || call.results.empty()) continue;
    map_tensors(call.results[0], [&](const Tensor &t) {
      return t.scalar_type() == c10::promoteTypes(first, other) ? t.to(first) : t;
    });
  }
}

}  // namespace

Kinds argument_kinds() {
  static constexpr Kind kKinds[] = {
      {"ignored_argument", ignored_argument},     {"unchecked_index", unchecked<kIndex>},
      {"unchecked_dim", unchecked<kDim>},         {"unchecked_shape", unchecked<kShape>},
      {"unchecked_dtype", unchecked<kDtype>},     {"promotion_first", promotion_first},
      {"promotion_zero_dim", promotion_zero_dim}, {"result_dtype", result_dtype},
  };
  return kKinds;
}

}  // namespace sim
