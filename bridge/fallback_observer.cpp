// Watches the dispatcher for ops that compute on the CPU. docs/fallbacks.md states the rules.
#include "bridge/fallback_observer.h"

#include <atomic>
#include <memory>
#include <mutex>

#include "bridge/op_values.h"

namespace dg {
namespace {

constexpr std::string_view kAten = "aten::";

struct Findings {
  std::atomic<int64_t> device_ops{0};
  // Copies and scalar reads done through torch's fallback, which a vendor's counter includes.
  std::atomic<int64_t> excused{0};
  std::atomic<const std::string *> custom_op{nullptr};
  std::mutex mutex;
  std::string fallback_op;
  int64_t count_before = 0;
};
Findings findings;

// Outermost ops that ended while another thread was in an op, for which they may have worked.
struct ConcurrentSteps {
  std::atomic<int> open{0};  // outermost ops in progress with an operand on the device
  // Steps are numbered without end. Those kept are from `first` to before `next`.
  std::atomic<size_t> first{0}, next{0};
  std::mutex mutex;
  std::vector<Step> kept;
};
ConcurrentSteps concurrent;

// A mover is a copy that kernels do not use to fall back.
enum class Role : uint8_t { other, copy, scalar_read, mover, to_cpu };

// An op in progress on this thread.
struct Frame : at::ObserverContext {
  Frame *parent = nullptr;
  std::string_view name;  // without "aten::"
  Role role = Role::other;
  bool exempt = false;  // this is a copy or a scalar read, or a part of one
  bool has_device_operand = false, has_host_operand = false;
  bool uploads = false, used_to_cpu = false;
  bool followed = false;  // its sources and results matter to an op in progress
  Operand largest;
  std::optional<Read>
      whole_to;  // what this `to` reads, if it serves as the copy and goes to the host
  size_t next_concurrent = 0;
  Step step;
  std::unique_ptr<HostTraffic> traffic;  // null until data moves, as it stays in most ops
};
thread_local Frame *innermost = nullptr;

Role role_of(std::string_view op) {
  if (op == "_to_cpu") return Role::to_cpu;
  if (op == "copy_" || op == "_to_copy" || op == "_copy_from" || op == "_copy_from_and_resize")
    return Role::copy;
  if (op == "item" || op == "_local_scalar_dense" || op == "is_nonzero") return Role::scalar_read;
  const bool moves = op == "copy" || op == "_foreach_copy_" || op == "_foreach_copy";
  return moves ? Role::mover : Role::other;
}

bool touches_device(Values values) {
  bool found = false;
  for_tensors(values, [&](const at::Tensor &tensor) { found = found || is_on_device(tensor); });
  return found;
}

void note_operands(Frame &frame, Values inputs) {
  for_tensors(inputs, [&](const at::Tensor &tensor) {
    if (is_on_device(tensor)) {
      frame.has_device_operand = true;
      const int64_t count = tensor.numel();
      if (count > frame.largest.count) frame.largest = {id_of(tensor), count};
    } else if (is_on_host(tensor)) {
      frame.has_host_operand = true;
    }
  });
}

// Notes which way a copy or a scalar read goes.
void note_transfer(Frame &frame, Values inputs) {
  const bool in_place = frame.name == "copy_";
  const at::Tensor &source = inputs[in_place ? 1 : 0].toTensor();
  bool to_host = true;
  if (frame.name == "_to_copy") {
    to_host = inputs[3].isDevice() && inputs[3].toDevice().is_cpu();
  } else if (frame.role == Role::copy) {
    to_host = is_on_host(inputs[in_place ? 0 : 1].toTensor());
  }
  frame.uploads = frame.role == Role::copy && is_on_host(source);
  if (to_host) frame.step.read = read_of(source);
}

bool moves_data(const Step &step) { return step.read.count > 0 || !step.uploads.empty(); }

HostTraffic &traffic_of(Frame &frame) {
  if (!frame.traffic) frame.traffic = std::make_unique<HostTraffic>(frame.largest);
  return *frame.traffic;
}

void add_concurrent_steps(Frame &frame) {
  if (frame.next_concurrent == concurrent.next || frame.exempt) return;
  const std::lock_guard<std::mutex> lock(concurrent.mutex);
  const size_t first = concurrent.first;
  for (size_t i = std::max(frame.next_concurrent, first); i < concurrent.next; i++)
    traffic_of(frame).add_concurrent(concurrent.kept[i - first]);
  frame.next_concurrent = concurrent.next;
}

bool keeps_concurrent_steps() { return concurrent.first != concurrent.next; }

void end_outermost(Frame &frame) {
  if (frame.has_device_operand) concurrent.open--;
  const bool matters =
      concurrent.open > 0 ? frame.followed || moves_data(frame.step) : keeps_concurrent_steps();
  if (!matters) return;
  const std::lock_guard<std::mutex> lock(concurrent.mutex);
  if (concurrent.open > 0) {
    concurrent.kept.push_back(std::move(frame.step));
    concurrent.next++;
  } else {
    concurrent.kept.clear();
    concurrent.first = concurrent.next.load();
  }
}

// Random ops and factories need no operand, so they can compute on the host without a download.
// To upload a constant is only a way to allocate or fill.
bool generates(const Frame &frame, const at::RecordFunction &op) {
  if (frame.has_host_operand) return false;
  for (const std::string_view constant : {"empty", "zeros", "ones", "full"})
    if (contains(frame.name, constant)) return false;
  if (!frame.has_device_operand || takes_only_a_shape(frame.name)) return true;
  const std::optional<c10::FunctionSchema> schema = op.operator_schema();
  if (!schema) return false;
  const auto is_tensor_input = [](const c10::Argument &argument) {
    return !argument.is_out() && contains(argument.type()->str(), "Tensor");
  };
  return schema->argumentIndexWithName("generator").has_value() ||
         std::none_of(schema->arguments().begin(), schema->arguments().end(), is_tensor_input);
}

bool computed_on_host(const Frame &frame, const at::RecordFunction &op) {
  if (!frame.traffic) return false;
  const HostTraffic &traffic = *frame.traffic;
  if (op.num_outputs() == 0) return traffic.anything_came_back();
  const Values outputs = outputs_of(op);
  if (outputs.size() == 1 && outputs[0].isScalar()) return traffic.host_has_operand();
  std::vector<Data> results;
  add_device_data(outputs, results);
  const auto came_back = [&](const Data &result) { return traffic.came_back(result); };
  if (std::any_of(results.begin(), results.end(), came_back)) return true;
  return !results.empty() && results[0].count > 1 && traffic.was_uploaded(results[0]) &&
         generates(frame, op);
}

void report(const at::RecordFunction &op) {
  const std::lock_guard<std::mutex> lock(findings.mutex);
  if (findings.fallback_op.empty()) findings.fallback_op = op.name();
}

// The length of its namespace and "::", or 0 for an op that is not watched.
size_t watched_prefix(std::string_view name) {
  if (name.substr(0, kAten.size()) == kAten) return kAten.size();
  const std::string *custom = findings.custom_op;
  const size_t length = custom != nullptr ? custom->find("::") + 2 : 0;
  return length != 0 && name.substr(0, length) == std::string_view(*custom).substr(0, length)
             ? length
             : 0;
}

std::unique_ptr<at::ObserverContext> on_start(const at::RecordFunction &op) {
  const std::string_view name = op.name();
  const size_t prefix = watched_prefix(name);
  if (prefix == 0 || op.isAsync()) {
    if (touches_device(op.inputs())) findings.device_ops++;
    return nullptr;
  }
  auto frame = std::make_unique<Frame>();
  Frame *parent = frame->parent = innermost;
  frame->name = name.substr(name.substr(0, prefix) == kAten ? prefix : 0);
  frame->role = role_of(frame->name);
  note_operands(*frame, op.inputs());
  if (frame->has_device_operand) findings.device_ops++;
  // A copy or scalar read is the unit: what it does inside is its own business.
  const bool inside_exempt = parent != nullptr && parent->exempt;
  frame->exempt = frame->role != Role::other || inside_exempt;
  // A backend may record scopes of its own under an op's name, with other inputs.
  if ((frame->role == Role::copy || frame->role == Role::scalar_read) && !inside_exempt &&
      op.inputs().size() == op.num_inputs() && op.operator_name())
    note_transfer(*frame, op.inputs());
  // Inside a mode or a subclass, `to` reaches the device whole, and not as a copy.
  if (frame->name == "to" && device_hooks().in_python && !inside_exempt && op.operator_name())
    frame->whole_to = read_of(op.inputs()[0].toTensor());
  frame->next_concurrent = concurrent.next;
  if (parent != nullptr) {
    add_concurrent_steps(*parent);
    frame->followed = parent->traffic != nullptr;
  } else {
    frame->followed = keeps_concurrent_steps();
    if (frame->has_device_operand) concurrent.open++;
  }
  if (frame->followed && frame->has_device_operand)
    frame->step.sources = sources_of(frame->name, op);
  innermost = frame.get();
  return frame;
}

// A caller's own `to` or `copy_` is part of no op, unless another thread is in one.
bool is_lone_transfer(const Frame &copy) {
  const Frame &outer = copy.parent != nullptr ? *copy.parent : copy;
  return outer.parent == nullptr && outer.has_host_operand && !outer.traffic &&
         concurrent.open == (outer.has_device_operand ? 1 : 0);
}

void finish_step(Frame &frame, const at::RecordFunction &op) {
  Step &step = frame.step;
  if (frame.traffic) frame.traffic->summarize(step, frame.has_host_operand);
  if (frame.whole_to && !moves_data(step) && !op.outputs().empty()) {
    if (is_on_host(op.outputs()[0].toTensor())) step.read = *frame.whole_to;
    frame.uploads = frame.has_host_operand && frame.whole_to->count == 0;
  }
  if (frame.uploads) {
    if (is_lone_transfer(frame)) return;
    std::vector<Data> written;
    add_device_data(outputs_of(op), written);
    for (Data &data : written) step.uploads.push_back({std::move(data), false});
  } else if (frame.followed) {
    add_device_data(outputs_of(op), step.results);
    step.fills =
        is_one_of(frame.name, {"fill_", "fill", "full", "full_like", "new_full", "scalar_tensor"});
  }
}

void on_end(const at::RecordFunction &op, at::ObserverContext *context) {
  if (context == nullptr) return;
  Frame &frame = *static_cast<Frame *>(context);
  innermost = frame.parent;
  const bool on_device = frame.has_device_operand || touches_device(outputs_of(op));
  if (on_device && !frame.has_device_operand) findings.device_ops++;
  add_concurrent_steps(frame);
  if (frame.exempt) {
    if (frame.used_to_cpu) findings.excused++;
  } else if (on_device && (frame.used_to_cpu || computed_on_host(frame, op))) {
    report(op);
  }
  finish_step(frame, op);
  if (frame.parent == nullptr) return end_outermost(frame);
  if (frame.role == Role::to_cpu) frame.parent->used_to_cpu = true;
  if (!frame.parent->exempt && (frame.followed || moves_data(frame.step)))
    traffic_of(*frame.parent).add(frame.step);
}

at::CallbackHandle observer() {
  static const at::CallbackHandle handle =
      at::addGlobalCallback(at::RecordFunctionCallback(on_start, on_end)
                                .needsInputs(true)
                                .needsOutputs(true)
                                .scopes({at::RecordScope::FUNCTION}));
  return handle;
}

int64_t vendor_count() {
  dg_error ignored;
  return device_hooks().fallback_count != nullptr ? device_hooks().fallback_count(&ignored) : 0;
}

}  // namespace

void observe_namespace_of(const std::string &op) {
  if (op.rfind("devgauge", 0) != 0) findings.custom_op = &op;
}

void observe_begin() {
  findings.custom_op = nullptr;
  findings.count_before = vendor_count();
  findings.device_ops = 0;
  findings.excused = 0;
  {
    const std::lock_guard<std::mutex> lock(findings.mutex);
    findings.fallback_op.clear();
  }
  at::reenableCallback(observer());
}

void observe_end(dg_fallback_report *fallback) {
  at::disableCallback(observer());
  *fallback = dg_fallback_report{};
  fallback->device_ops = findings.device_ops;
  if (tested_device().is_cpu()) return;
  const int64_t count = vendor_count();
  const std::lock_guard<std::mutex> lock(findings.mutex);
  fallback->counter_failed = count < 0 || findings.count_before < 0;
  fallback->fell_back =
      !findings.fallback_op.empty() ||
      (!fallback->counter_failed && count - findings.count_before > findings.excused);
  findings.fallback_op.copy(fallback->fallback_op, sizeof fallback->fallback_op - 1);
}

}  // namespace dg
