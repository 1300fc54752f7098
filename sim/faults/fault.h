// Planted faults. The modes that change how kernels behave are planted in the same way.
#ifndef DG_SIM_FAULTS_FAULT_H
#define DG_SIM_FAULTS_FAULT_H

#include <optional>

#include "sim/kernel.h"

namespace sim {

struct Kind {
  const char *name;
  // Stands in for the kernel. It looks for its own trigger, and otherwise just runs the call.
  void (*apply)(Call &call, const Fault &fault);
  // The default of `KIND=VALUE`, as digits if it must be a number. NULL if it takes no value.
  const char *value = nullptr;
};

// What a condition sees: the call as the device received it.
struct Launch {
  const Op &op;
  Values arguments;
  c10::Stream stream;
  const Fault &fault;
};

struct Condition {
  const char *name;
  bool (*holds)(const Launch &launch);
};

// KIND[=VALUE][@OPERAND][+CONDITION...]:OP[:DTYPE]
struct Fault {
  bool is(std::string_view name) const { return name == kind->name; }
  bool always_fires() const { return conditions.empty() && !dtype; }
  // Whether the fault may touch the argument at this position.
  bool aims_at(const Op &op, size_t position) const;

  const Kind *kind = nullptr;
  std::string value;
  int64_t number = 0;
  std::string operand;
  std::vector<const Condition *> conditions;
  std::string op;
  std::optional<at::ScalarType> dtype;
  mutable std::atomic<bool> spent{false};  // see the condition `once`
};

// Attaches the faults of a comma-separated list, then the modes that the environment asks for, to
// the ops of all_ops(). Throws on a bad one.
void plant_faults(const std::string &list);

// Those of the op's faults whose dtype and conditions this call meets.
std::vector<const Fault *> faults_that_fire(const Op &op, Values arguments, c10::Stream stream);

// Tells the faults that ignore lazy bits about each copy, which is where torch resolves them.
void note_lazy_bits(const Tensor &to, const Tensor &from);
void watch_lazy_bits();

}  // namespace sim

#endif
