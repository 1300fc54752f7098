// Watches the dispatcher for ops that compute on the CPU. docs/fallbacks.md states the rules.
#include <ATen/core/Tensor.h>
#include <ATen/record_function.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <mutex>
#include <string_view>

#include "bridge/internal.h"

namespace dg {
namespace {

using Values = c10::ArrayRef<const c10::IValue>;

struct Findings {
  std::atomic<int64_t> device_ops{0};
  // Copies and scalar reads done through torch's fallback, which a vendor's counter includes.
  std::atomic<int64_t> excused{0};
  std::mutex mutex;
  std::string fallback_op;
  int64_t count_before = 0;
};
Findings findings;

// A mover is a scalar read, or a copy that kernels do not use to fall back.
enum class Role { other, copy, mover, to_cpu };

// What reached the device after an operand had left it.
struct Upload {
  // Frees the data with its last tensor, but keeps a later storage from taking the same address.
  c10::weak_intrusive_ptr<c10::StorageImpl> storage;
  int64_t count;
  bool inexact;
};

// An ATen op in progress on this thread.
struct Frame : at::ObserverContext {
  Frame *parent = nullptr;
  const char *name = "";
  Role role = Role::other;
  bool exempt = false;  // this is a copy or a scalar read, or a part of one
  bool on_device = false, from_host = false, used_to_cpu = false, downloaded = false;
  bool after_download = false;  // an enclosing op had downloaded before this one began
  std::vector<Upload> uploads;
};
thread_local Frame *innermost = nullptr;

Role role_of(std::string_view op) {
  if (op == "_to_cpu") return Role::to_cpu;
  if (op == "copy_" || op == "_to_copy" || op == "_copy_from" || op == "_copy_from_and_resize")
    return Role::copy;
  const bool moves = op == "item" || op == "_local_scalar_dense" || op == "is_nonzero" ||
                     op == "copy" || op == "_foreach_copy_" || op == "_foreach_copy";
  return moves ? Role::mover : Role::other;
}

// Tensor subclasses, a tracer's among them, only stand for data. The ops inside them are seen.
bool is_real(const at::Tensor &tensor) {
  return tensor.defined() && !tensor.key_set().has(c10::DispatchKey::Python) &&
         !tensor.unsafeGetTensorImpl()->has_symbolic_sizes_strides();
}

bool is_on_device(const at::Tensor &tensor) {
  return is_real(tensor) && tensor.device().type() == tested_device().type();
}

template <typename Test>
bool any_device_tensor(Values values, Test test) {
  const auto passes = [&](const c10::IValue &value) {
    return value.isTensor() && is_on_device(value.toTensor()) && test(value.toTensor());
  };
  return std::any_of(values.begin(), values.end(), [&](const c10::IValue &value) {
    if (!value.isList()) return passes(value);
    return std::any_of(value.toListRef().begin(), value.toListRef().end(), passes);
  });
}

bool touches_device(Values values) {
  return any_device_tensor(values, [](const at::Tensor &) { return true; });
}

Values outputs_of(const at::RecordFunction &op) {
  // Braces would make a list of these two values.
  return Values(op.outputs().data(), op.outputs().size());
}

Upload upload_to(const at::Tensor &tensor) {
  return {tensor.unsafeGetTensorImpl()->unsafe_storage().getWeakStorageImpl(), tensor.numel(),
          tensor.is_floating_point() || tensor.is_complex()};
}

// Tells the enclosing op which way a copy goes. A copy of one element out is a scalar read.
void note_copy(Frame &copy, Values inputs) {
  const std::string_view name = copy.name;
  const at::Tensor &source = inputs[name == "aten::copy_" ? 1 : 0].toTensor();
  if (!is_real(source)) return;
  copy.from_host = source.is_cpu();
  if (!is_on_device(source) || source.numel() <= 1) return;
  if (name == "aten::_to_copy") {
    copy.downloaded = inputs[3].isDevice() && inputs[3].toDevice().is_cpu();
  } else {
    const at::Tensor &destination = inputs[name == "aten::copy_" ? 0 : 1].toTensor();
    copy.downloaded = is_real(destination) && destination.is_cpu();
  }
}

// A result came from the host if an upload went into it, or had its size and kind: kernels often
// cast or rearrange what they have uploaded.
bool result_was_uploaded(const Frame &frame, const at::RecordFunction &op) {
  if (!frame.downloaded || frame.uploads.empty()) return false;
  if (op.num_outputs() == 0) return true;
  return any_device_tensor(outputs_of(op), [&](const at::Tensor &tensor) {
    const Upload result = upload_to(tensor);
    return std::any_of(frame.uploads.begin(), frame.uploads.end(), [&](const Upload &upload) {
      return (!upload.storage.expired() && upload.storage == result.storage) ||
             (upload.count == result.count && upload.inexact == result.inexact);
    });
  });
}

void report(const Frame &frame) {
  const std::lock_guard<std::mutex> lock(findings.mutex);
  if (findings.fallback_op.empty()) findings.fallback_op = frame.name;
}

std::unique_ptr<at::ObserverContext> on_start(const at::RecordFunction &op) {
  const bool on_device = touches_device(op.inputs());
  if (on_device) findings.device_ops++;
  const std::string_view name = op.name();
  constexpr std::string_view kAten = "aten::";
  if (name.substr(0, kAten.size()) != kAten || op.isAsync()) return nullptr;
  auto frame = std::make_unique<Frame>();
  frame->parent = innermost;
  frame->name = op.name();
  frame->role = role_of(name.substr(kAten.size()));
  frame->on_device = on_device;
  frame->after_download =
      innermost != nullptr && (innermost->downloaded || innermost->after_download);
  frame->exempt = frame->role != Role::other || (innermost != nullptr && innermost->exempt);
  // A backend may record scopes of its own under an op's name, with other inputs.
  if (frame->role == Role::copy && op.inputs().size() == op.num_inputs() && op.operator_name())
    note_copy(*frame, op.inputs());
  innermost = frame.get();
  return frame;
}

// A copy or scalar read is the unit: what it does inside is its own business.
void pass_up(Frame &frame, const at::RecordFunction &op) {
  Frame &parent = *frame.parent;
  if (frame.role == Role::to_cpu) parent.used_to_cpu = true;
  if (parent.exempt) return;
  if (frame.role == Role::copy && frame.from_host && frame.after_download) {
    any_device_tensor(outputs_of(op), [&](const at::Tensor &tensor) {
      parent.uploads.push_back(upload_to(tensor));
      return true;
    });
  }
  parent.uploads.insert(parent.uploads.end(), frame.uploads.begin(), frame.uploads.end());
  parent.downloaded = parent.downloaded || frame.downloaded;
}

void on_end(const at::RecordFunction &op, at::ObserverContext *context) {
  if (context == nullptr) return;
  Frame &frame = *static_cast<Frame *>(context);
  innermost = frame.parent;
  if (!frame.on_device && touches_device(outputs_of(op))) {
    frame.on_device = true;
    findings.device_ops++;
  }
  if (frame.exempt) {
    if (frame.used_to_cpu) findings.excused++;
  } else if (frame.on_device && (frame.used_to_cpu || result_was_uploaded(frame, op))) {
    report(frame);
  }
  if (frame.parent != nullptr) pass_up(frame, op);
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

void observe_begin() {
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
  std::snprintf(fallback->fallback_op, sizeof fallback->fallback_op, "%s",
                findings.fallback_op.c_str());
}

}  // namespace dg
