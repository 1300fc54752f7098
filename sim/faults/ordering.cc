// Work that happens later than the program was promised.
#include "sim/faults/effects.h"
#include "sim/faults/kinds.h"
#include "sim/queue.h"

namespace sim {
namespace {

// A non-blocking upload reads pageable memory after returning, when the host may have reused it.
// A non-blocking download is not waited for by synchronize.
void late_copy(Call &call, const Fault & /*fault*/) {
  if (!call.op.base_is({"upload", "download"}) || !call["non_blocking"].toBool()) return call.run();
  const bool down = call.op.base == "download";
  const Tensor to = call["self"].toTensor();
  const Tensor from = down ? call["src"].toTensor().clone() : call["src"].toTensor();
  call.results = {to};
  postpone(call.stream, down ? kLaunch : kLaunch | kRead | kSynchronize,
           [to, from] { to.copy_(from); });
}

// Another stream's wait for this one has no effect, so only the host's wait makes a result visible.
void stream_race(Call &call, const Fault & /*fault*/) {
  call.run();
  if (call.stream.id() == 0) return;
  for (const Tensor &output : outputs(call)) {
    postpone(call.stream, kLaunch | kSynchronize,
             [output, values = output.clone()] { output.copy_(values); });
    output.copy_(junk_like(output));
  }
}

// The kernel runs late, and the allocator does not wait for it before reusing a freed input.
void freed_memory(Call &call, const Fault &fault) {
  call.run();
  for (const Tensor &input : operands(call, fault, Role::kInputs)) {
    const Tensor original = call.aliases.original(input);
    if (!original.defined()) continue;
    postpone(call.stream, kLaunch | kRead | kSynchronize,
             [memory = original.storage().getWeakStorageImpl(), written = outputs(call)] {
               if (!memory.expired()) return;
               for (const Tensor &output : written) output.copy_(junk_like(output));
             });
  }
}

}  // namespace

Kinds ordering_kinds() {
  static constexpr Kind kKinds[] = {
      {"late_copy", late_copy},
      {"stream_race", stream_race},
      {"freed_memory", freed_memory},
  };
  return kKinds;
}

}  // namespace sim
