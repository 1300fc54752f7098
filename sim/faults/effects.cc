#include "sim/faults/effects.h"

#include <numeric>

#include "sim/memory.h"

namespace sim {
namespace {

bool plays(const Op &op, size_t position, Role role) {
  if (role == Role::kDestinations) return op.writes(position);
  return !op.arguments()[position].is_out() && (role == Role::kInputs || !op.selects(position));
}

bool is_writable(const Tensor &tensor) {
  return tensor.layout() == c10::kStrided && !tensor.is_nested() && !tensor.is_quantized() &&
         !tensor._is_zerotensor() && tensor.numel() > 0 && !is_expanded(tensor);
}

int64_t span(c10::IntArrayRef sizes, c10::IntArrayRef strides) {
  int64_t elements = 1;
  for (size_t d = 0; d < sizes.size(); d++) elements += (sizes[d] - 1) * strides[d];
  return elements;
}

// Pairs of tensors, found by the identity of the first.
class Pairs : public std::vector<std::pair<Tensor, Tensor>> {
 public:
  Tensor partner(const Tensor &tensor) const {
    for (const auto &[first, second] : *this) {
      if (first.is_same(tensor)) return second;
    }
    return {};
  }
};

}  // namespace

Tensors operands(const Call &call, const Fault &fault, Role role) {
  Tensors found;
  for (size_t i = 0; i < call.arguments.size(); i++) {
    if (!plays(call.op, i, role) || !fault.aims_at(call.op, i)) continue;
    for_tensors(call.arguments[i], [&](const Tensor &tensor) {
      if (!is_wrapped(tensor)) found.push_back(tensor);
    });
  }
  return found;
}

Tensors outputs(const Call &call) {
  Tensors found;
  const auto add = [&](const Tensor &tensor) {
    const auto same = [&](const Tensor &other) { return other.is_same(tensor); };
    if (is_writable(tensor) && std::none_of(found.begin(), found.end(), same)) {
      found.push_back(tensor);
    }
  };
  for (const IValue &result : call.results) for_tensors(result, add);
  for (const Tensor &tensor : operands(call, Fault{}, Role::kDestinations)) add(tensor);
  return found;
}

at::ScalarType dtype_of(const Op &op, Values arguments) {
  std::optional<at::ScalarType> found;
  for (size_t i = 0; i < arguments.size(); i++) {
    if (op.selects(i)) continue;
    if (!found && op.arguments()[i].name() == "dtype" && arguments[i].isInt()) {
      found = arguments[i].toScalarType();
    }
    for_tensors(arguments[i], [&](const Tensor &tensor) {
      if (!found && !is_wrapped(tensor)) found = tensor.scalar_type();
    });
  }
  return found.value_or(c10::get_default_dtype_as_scalartype());
}

void run_on(Call &call, const Fault &fault, Role role, Change substitute,
            c10::function_ref<void(const Tensor &, const Tensor &)> write_back) {
  const Stack given = call.arguments;
  Pairs written;
  for (size_t i = 0; i < given.size(); i++) {
    if (!plays(call.op, i, role) || !fault.aims_at(call.op, i)) continue;
    map_tensors(call.arguments[i], [&](const Tensor &tensor) {
      const Tensor other =
          is_wrapped(tensor) || tensor.numel() == 0 ? Tensor() : substitute(tensor);
      if (other.defined() && call.op.writes(i)) written.emplace_back(other, tensor);
      return other.defined() ? other : tensor;
    });
  }
  call.run();
  call.arguments = given;
  for (const auto &[other, original] : written) write_back(original, other);
  for (IValue &result : call.results) {
    map_tensors(result, [&](const Tensor &tensor) {
      const Tensor original = written.partner(tensor);
      return original.defined() ? original : tensor;
    });
  }
}

void run_misreading(Call &call, const Fault &fault, Role role, Change read) {
  run_on(call, fault, role, read, [](const Tensor &original, const Tensor &written) {
    original.resize_(written.sizes()).copy_(written);
  });
}

void run_through(Call &call, const Fault &fault, Change change) {
  run_misreading(call, fault, Role::kData, change);
  for (const Tensor &output : outputs(call)) {
    if (const Tensor changed = change(output); changed.defined()) output.copy_(changed);
  }
}

void run_leaving(Call &call, Change unwritten) {
  Pairs before;
  for (const Tensor &destination : operands(call, Fault{}, Role::kDestinations)) {
    const Tensor part = destination.numel() > 0 ? unwritten(destination) : Tensor();
    if (part.defined()) before.emplace_back(destination, part.clone());
  }
  call.run();
  for (const Tensor &output : outputs(call)) {
    const Tensor part = unwritten(output);
    if (!part.defined()) continue;
    const Tensor old = before.partner(output);
    part.copy_(old.defined() && old.sizes() == part.sizes() ? old : junk_like(part));
  }
}

bool run_with_safe_indices(Call &call) {
  bool indexed = false;
  for (size_t i = 0; i < call.arguments.size(); i++) {
    if (!call.op.selects(i) || call.op.writes(i)) continue;
    map_tensors(call.arguments[i], [&](const Tensor &index) {
      if (index.scalar_type() != at::kLong && index.scalar_type() != at::kInt) return index;
      indexed = true;
      return index.new_zeros(index.sizes());
    });
  }
  try {
    if (indexed) call.run();
    return indexed;
  } catch (const c10::Error &) {
    return false;
  }
}

Tensor whole_storage(const Tensor &tensor) {
  const auto elements = static_cast<int64_t>(tensor.storage().nbytes() / tensor.itemsize());
  return tensor.as_strided({elements}, {1}, 0);
}

Tensor read_at(const Tensor &tensor, c10::IntArrayRef strides, int64_t offset) {
  Tensor memory = whole_storage(tensor);
  if (const int64_t needed = offset + span(tensor.sizes(), strides); needed > memory.numel()) {
    const Tensor padded = tensor.new_zeros({needed});
    padded.narrow(0, 0, memory.numel()).copy_(memory);
    memory = padded;
  }
  return memory.as_strided(tensor.sizes(), strides, offset).clone(c10::MemoryFormat::Contiguous);
}

int64_t last_offset(const Tensor &tensor) {
  return tensor.storage_offset() + span(tensor.sizes(), tensor.strides()) - 1;
}

Tensor junk_like(const Tensor &tensor) {
  const Tensor junk = tensor.new_zeros({});
  if (tensor.scalar_type() != at::kBool) fill_with_junk(junk.mutable_data_ptr(), junk.nbytes());
  return junk.expand(tensor.sizes());
}

void spoil(const Tensor &tensor) {
  const Tensor last = whole_storage(tensor).select(0, last_offset(tensor));
  if (!tensor.is_floating_point() && !tensor.is_complex()) {
    *static_cast<uint8_t *>(last.mutable_data_ptr()) ^= 1U;
    return;
  }
  const Tensor value = last.to(at::kComplexDouble, false, true);
  const double size = value.abs().item<double>();
  const Tensor wrong = !std::isfinite(size) ? value.zero_()
                       : size > 2           ? value.div(2)
                                            : value.add(1);
  last.copy_(tensor.is_complex() ? wrong : wrong.reshape({1}).view(at::kDouble)[0]);
}

bool is_wrapped(const Tensor &tensor) { return tensor.unsafeGetTensorImpl()->is_wrapped_number(); }

bool is_channels_last(const Tensor &tensor) {
  return !tensor.is_contiguous() && (tensor.is_contiguous(c10::MemoryFormat::ChannelsLast) ||
                                     tensor.is_contiguous(c10::MemoryFormat::ChannelsLast3d));
}

bool is_expanded(const Tensor &tensor) {
  for (int64_t d = 0; d < tensor.dim(); d++) {
    if (tensor.size(d) > 1 && tensor.stride(d) == 0) return true;
  }
  return false;
}

bool is_float(const Tensor &tensor) { return tensor.is_floating_point() && tensor.itemsize() > 1; }

std::vector<int64_t> reduced_dims(Call &call) {
  const IValue named = call.has("dim") ? call["dim"] : IValue();
  if (named.isInt()) return {named.toInt()};
  if (named.isIntList() && !named.toListRef().empty()) return named.toIntVector();
  std::vector<int64_t> all(call.arguments[0].toTensor().dim());
  std::iota(all.begin(), all.end(), 0);
  return all;
}

std::optional<std::pair<int, int>> factors(const Op &op) {
  if (op.base_is({"mm", "bmm", "mv", "dot", "vdot"})) return std::pair{0, 1};
  if (op.base_is({"addmm", "baddbmm", "addbmm", "addmv"})) return std::pair{1, 2};
  return std::nullopt;
}

}  // namespace sim
