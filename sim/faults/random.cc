// Kernels that misuse their generator.
#include "sim/faults/effects.h"
#include "sim/faults/kinds.h"

namespace sim {
namespace {

// The offset never advances, so each call after a seed gives the same numbers.
void random_repeated(Call &call, const Fault & /*fault*/) {
  call.draw.offset = 0;
  call.run();
}

void random_unseeded(Call &call, const Fault & /*fault*/) {
  call.draw.seed = c10::detail::getNonDeterministicRandom();
  call.run();
}

// One element in that many is the larger of two draws: the range is right, the moments are not.
void random_biased(Call &call, const Fault &fault) {
  if (!call.op.seeded) return call.run();
  Call other = call;
  other.draw.offset++;
  for (size_t i = 0; i < other.arguments.size(); i++) {
    if (!call.op.writes(i)) continue;
    map_tensors(other.arguments[i], [](const Tensor &t) { return t.clone(); });
  }
  other.run();
  call.run();
  const Tensors written = outputs(call);
  if (written.empty() || written[0].is_complex()) return;
  const Tensor values = written[0].flatten().clone();
  const Tensor some = values.slice(0, 0, std::nullopt, fault.number);
  some.copy_(some.maximum(outputs(other)[0].flatten().slice(0, 0, std::nullopt, fault.number)));
  written[0].copy_(values.view(written[0].sizes()));
}

// An upper bound that should be excluded is included, or a scale is a sixteenth too large.
void random_range(Call &call, const Fault & /*fault*/) {
  for (const char *bound : {"to", "high"}) {
    if (!call.has(bound) || !call[bound].isInt()) continue;
    call[bound] = call[bound].toInt() + 1;
    return call.run();
  }
  call.run();
  const Tensors written = outputs(call);
  if (call.op.seeded && !written.empty() && is_float(written[0])) written[0].mul_(1.0625);
}

}  // namespace

Kinds random_kinds() {
  static constexpr Kind kKinds[] = {
      {"random_repeated", random_repeated},
      {"random_unseeded", random_unseeded},
      {"random_biased", random_biased, "4"},
      {"random_range", random_range},
  };
  return kKinds;
}

}  // namespace sim
