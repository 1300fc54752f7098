// Kernels that write where they should not, or return the wrong tensor.
#include "sim/faults/effects.h"
#include "sim/faults/kinds.h"

namespace sim {
namespace {

// Stores are four elements wide, so the last one can run past the end of a destination.
void overrun(Call &call, const Fault &fault) {
  call.run();
  for (const Tensor &t : operands(call, fault, Role::kDestinations)) {
    if (t.numel() % 4 == 0) continue;
    const Tensor next = whole_storage(t).slice(0, last_offset(t) + 1, last_offset(t) + 2);
    if (next.numel() > 0) spoil(next);
  }
}

// Bytes are stored as whole 32-bit words, which clobbers what precedes an unaligned destination.
void word_write(Call &call, const Fault &fault) {
  call.run();
  for (const Tensor &t : operands(call, fault, Role::kDestinations)) {
    if (t.itemsize() != 1 || t.numel() == 0 || t.storage_offset() % 4 == 0) continue;
    spoil(whole_storage(t).slice(0, 0, t.storage_offset()));
  }
}

// An input serves as scratch space.
void input_mutated(Call &call, const Fault &fault) {
  call.run();
  const Tensors written = outputs(call);
  for (const Tensor &input : operands(call, fault, Role::kData)) {
    const auto same = [&](const Tensor &output) { return output.is_alias_of(input); };
    if (input.numel() > 0 && std::none_of(written.begin(), written.end(), same))
      return spoil(input);
  }
}

// Changes only the results that are new tensors.
void run_replacing_results(Call &call, c10::function_ref<Tensor(const Tensor &)> replace) {
  call.run();
  if (call.op.handle.schema().is_mutable()) return;
  for (IValue &result : call.results) map_tensors(result, replace);
}

// A short cut: when there is nothing to change, the input itself comes back.
void output_aliased(Call &call, const Fault &fault) {
  run_replacing_results(call, [&](const Tensor &result) {
    for (const Tensor &input : operands(call, fault, Role::kData)) {
      const bool usable = call.aliases.original(input).defined() && input.dtype() == result.dtype();
      if (usable && input.equal(result)) return input.alias();
    }
    return result;
  });
}

void view_copied(Call &call, const Fault & /*fault*/) {
  run_replacing_results(call, [&](const Tensor &t) { return call.op.view ? t.clone() : t; });
}

// The result is allocated with its input's strides, and then written as if contiguous.
void result_strides(Call &call, const Fault & /*fault*/) {
  run_replacing_results(call, [](const Tensor &t) {
    if (t.is_contiguous() || !t.is_non_overlapping_and_dense()) return t;
    return t.contiguous().as_strided(t.sizes(), t.strides());
  });
}

// The values are right, but the layout that the inputs asked for is lost.
void result_contiguous(Call &call, const Fault & /*fault*/) {
  run_replacing_results(call, [](const Tensor &t) { return t.contiguous(); });
}

void out_not_resized(Call &call, const Fault &fault) {
  std::vector<std::pair<Tensor, std::vector<int64_t>>> shapes;
  for (const Tensor &t : operands(call, fault, Role::kDestinations)) {
    shapes.emplace_back(t, t.sizes().vec());
  }
  call.run();
  for (const auto &[destination, sizes] : shapes) destination.resize_(sizes);
}

}  // namespace

Kinds aliasing_kinds() {
  static constexpr Kind kKinds[] = {
      {"overrun", overrun},
      {"word_write", word_write},
      {"input_mutated", input_mutated},
      {"output_aliased", output_aliased},
      {"view_copied", view_copied},
      {"result_strides", result_strides},
      {"result_contiguous", result_contiguous},
      {"out_not_resized", out_not_resized},
  };
  return kKinds;
}

}  // namespace sim
