// Shows device tensors to a CPU kernel as CPU aliases for one call, and takes over what the kernel
// made.
//
// Nothing is copied. Each device tensor gets a twin: a CPU tensor over the same bytes. Twins share
// storage exactly where their originals do, so the kernel's own checks for overlap still hold.
#ifndef DG_SIM_CPU_ALIAS_H
#define DG_SIM_CPU_ALIAS_H

#include <c10/util/SmallVector.h>

#include "sim/op.h"

namespace sim {

class CpuAliases {
 public:
  // New results will belong to `device`.
  explicit CpuAliases(c10::Device device) : device_(device) {}

  // Replaces device tensors, storages and devices with the host's. Host tensors stay as they are.
  void alias(IValue &argument);

  // Carries over what the kernel did to the twins (resize_, set_), then makes `results` the
  // device's. With `junk`, memory that is new is filled with junk.
  void settle(Stack &results, bool junk);

  // The device tensor behind a twin; undefined for any other tensor.
  Tensor original(const Tensor &twin) const;

 private:
  template <typename T>
  struct Pair {
    T device, host;
  };

  Tensor twin_of(const Tensor &tensor);
  c10::Storage twin_of(const c10::Storage &storage);
  Tensor adopt(const Tensor &result, bool junk);
  c10::Storage adopt(const c10::Storage &storage, bool junk);

  c10::Device device_;
  c10::SmallVector<Pair<Tensor>, 6> tensors_;
  c10::SmallVector<Pair<c10::Storage>, 6> storages_;
};

}  // namespace sim

#endif
