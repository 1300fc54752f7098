// sim's one kernel: it runs any op's CPU kernel on the device's memory.
#ifndef DG_SIM_KERNEL_H
#define DG_SIM_KERNEL_H

#include <ATen/record_function.h>

#include <functional>
#include <optional>

#include "sim/cpu_alias.h"
#include "sim/generator.h"
#include "sim/op.h"

namespace sim {

// One call on its way to the CPU kernel, in host tensors. Each planted fault gets it in turn, and
// may change the arguments before run() and the results after it.
struct Call {
  // Passes the call to the remaining faults and then the kernel. It may be run again.
  void run();

  // Throws if the op has no such argument.
  IValue &operator[](std::string_view name);
  bool has(std::string_view name) const { return op.position(name) >= 0; }

  const Op &op;
  const CpuAliases &aliases;
  c10::Stream stream;
  Draw draw;
  c10::ArrayRef<const Fault *> faults;
  Stack arguments;
  Stack results;
};

// What a kernel calls is its own business. While one lives, that is hidden from observers, autograd
// and autocast, as a real device's kernel is hidden.
class Hidden {
 public:
  Hidden();

 private:
  std::optional<at::DisableRecordFunctionGuard> unobserved_;  // costly, so only while observed
  c10::impl::ExcludeDispatchKeyGuard plain_;
};

// Replaces the op's arguments, on top of the stack, with its results.
void launch(const Op &op, Stack &stack);
Stack launched(const Op &op, Stack arguments);

// Calls torch's CPU fallback, which copies the operands to the host and the results back.
void fall_back(const c10::OperatorHandle &handle, Stack &stack);
int64_t fallback_count();

// Registers a boxed kernel for the life of the process.
void register_kernel(const c10::OperatorHandle &handle, c10::DispatchKey key,
                     std::function<void(c10::DispatchKeySet, Stack &)> kernel);

}  // namespace sim

#endif
