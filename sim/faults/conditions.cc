// What narrows a fault beyond its own trigger: a dtype, and the conditions written after `+`.
#include <fcntl.h>
#include <unistd.h>

#include "sim/device.h"
#include "sim/faults/effects.h"
#include "sim/faults/kinds.h"

// Declared here because its header brings in most of autograd.
namespace torch::autograd {
TORCH_API int get_current_graph_task_id();
}

namespace sim {
namespace {

template <bool (*test)(const Tensor &)>
bool any_operand(const Launch &launch) {
  bool found = false;
  for (const IValue &argument : launch.arguments) {
    for_tensors(argument, [&](const Tensor &t) { found = found || (!is_wrapped(t) && test(t)); });
  }
  return found;
}

bool is_strided(const Tensor &t) { return !t.is_contiguous(); }
bool has_offset(const Tensor &t) { return t.storage_offset() != 0; }
bool has_odd_length(const Tensor &t) {
  return t.dim() > 0 && t.size(-1) > 1 && t.size(-1) % 2 == 1;
}
bool has_rows(const Tensor &t) { return t.dim() > 1 && t.numel() > t.size(-1); }
bool is_large(const Tensor &t) { return t.numel() > 1024; }
bool is_zero_dim(const Tensor &t) { return t.dim() == 0; }
bool is_empty(const Tensor &t) { return t.numel() == 0; }

bool in_backward(const Launch &launch) {
  return launch.op.forward != launch.op.base || torch::autograd::get_current_graph_task_id() >= 0;
}

bool has_out(const Launch &launch) {
  const auto &arguments = launch.op.arguments();
  return !arguments.empty() && arguments.back().is_out();
}

bool is_in_place(const Launch &launch) { return launch.op.name != launch.op.base; }

bool on_side_stream(const Launch &launch) { return launch.stream.id() != 0; }

// With SIM_ONCE_FILE, only the process that creates the file fires, so a rerun passes anywhere.
bool is_first_time(const Launch &launch) {
  if (launch.fault.spent.exchange(true)) return false;
  const std::string path = setting("SIM_ONCE_FILE");
  if (path.empty()) return true;
  const int file = open(path.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
  TORCH_CHECK(file >= 0 || errno == EEXIST, "SIM_ONCE_FILE: cannot create ", path);
  return file >= 0 && close(file) == 0;
}

}  // namespace

c10::ArrayRef<Condition> all_conditions() {
  static constexpr Condition kConditions[] = {
      {"backward", in_backward},
      {"out", has_out},
      {"inplace", is_in_place},
      {"strided", any_operand<is_strided>},
      {"offset", any_operand<has_offset>},
      {"channels_last", any_operand<is_channels_last>},
      {"expanded", any_operand<is_expanded>},
      {"odd", any_operand<has_odd_length>},
      {"rows", any_operand<has_rows>},
      {"large", any_operand<is_large>},
      {"zero_dim", any_operand<is_zero_dim>},
      {"empty", any_operand<is_empty>},
      {"side_stream", on_side_stream},
      {"once", is_first_time},
  };
  return kConditions;
}

std::vector<const Fault *> faults_that_fire(const Op &op, Values arguments, c10::Stream stream) {
  std::vector<const Fault *> firing;
  for (const Fault *fault : op.faults) {
    if (fault->dtype && *fault->dtype != dtype_of(op, arguments)) continue;
    const Launch launch{op, arguments, stream, *fault};
    if (std::all_of(fault->conditions.begin(), fault->conditions.end(),
                    [&](const Condition *condition) { return condition->holds(launch); })) {
      firing.push_back(fault);
    }
  }
  return firing;
}

}  // namespace sim
