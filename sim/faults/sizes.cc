// Kernels that go wrong past a size, or when there is nothing to do.
#include "sim/faults/effects.h"
#include "sim/faults/kinds.h"

namespace sim {
namespace {

// One part of each tensor is out of the kernel's reach. In an input it reads as the same amount
// from the start, as when an index wraps round. In an output it is never written.
void run_short(Call &call, const Fault &fault, Change beyond) {
  for (size_t i = 0; i < call.arguments.size(); i++) {
    if (call.op.writes(i) || !fault.aims_at(call.op, i)) continue;
    map_tensors(call.arguments[i], [&](const Tensor &t) {
      if (t.numel() == 0 || !beyond(t).defined()) return t;
      Tensor copy = t.clone();
      const Tensor part = beyond(copy);
      part.copy_(t.as_strided(part.sizes(), t.strides()));
      return copy;
    });
  }
  if (!fault.operand.empty()) return call.run();
  run_leaving(call, beyond);
}

void large_dim(Call &call, const Fault &fault) {
  run_short(call, fault, [&](const Tensor &t) {
    for (int64_t d = 0; d < t.dim(); d++) {
      if (t.size(d) > fault.number) return t.slice(d, fault.number);
    }
    return Tensor();
  });
}

// The largest box at the far end whose elements all lie past the limit.
void large_total(Call &call, const Fault &fault) {
  run_short(call, fault, [&](const Tensor &t) {
    if (t.numel() <= fault.number) return Tensor();
    Tensor part = t;
    int64_t limit = fault.number;
    for (int64_t d = 0;; d++) {
      const int64_t inner = part.numel() / part.size(d);
      const int64_t first = (limit + inner - 1) / inner;
      if (first < part.size(d)) return part.slice(d, first);
      limit -= (part.size(d) - 1) * inner;
      part = part.slice(d, -1);
    }
  });
}

// Rows longer than one block are handled four elements at a time, and the rest is forgotten.
void vector_tail(Call &call, const Fault &fault) {
  run_short(call, fault, [&](const Tensor &t) {
    const int64_t length = t.dim() > 0 ? t.size(-1) : 0;
    return length > fault.number && length % 4 != 0 ? t.slice(-1, length - length % 4) : Tensor();
  });
}

template <typename Test>
void skip_if(Call &call, const Fault &fault, Test test) {
  const Tensors inputs = operands(call, fault, Role::kInputs);
  if (std::none_of(inputs.begin(), inputs.end(), test)) return call.run();
  run_leaving(call, whole);
}

// The kernel returns early, though an empty sum or product still has a value.
void empty_skipped(Call &call, const Fault &fault) {
  skip_if(call, fault, [](const Tensor &t) { return t.numel() == 0; });
}

// The launch grid is the product of no sizes, taken to be zero.
void zero_dim_skipped(Call &call, const Fault &fault) {
  skip_if(call, fault,
          [&](const Tensor &t) { return t.dim() == 0 && call.aliases.original(t).defined(); });
}

}  // namespace

Kinds size_kinds() {
  static constexpr Kind kKinds[] = {
      {"large_dim", large_dim, "65536"},
      {"large_total", large_total, "4194304"},
      {"index_overflow", large_total, "2147483648"},
      {"vector_tail", vector_tail, "1024"},
      {"empty_skipped", empty_skipped},
      {"zero_dim_skipped", zero_dim_skipped},
  };
  return kKinds;
}

}  // namespace sim
