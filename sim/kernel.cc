#include "sim/kernel.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/Context.h>
#include <ATen/native/CPUFallback.h>
#include <c10/util/ScopeExit.h>

#include "sim/device.h"
#include "sim/faults/fault.h"
#include "sim/queue.h"

namespace sim {
namespace {

constexpr c10::DispatchKeySet kCpuKeys(c10::DispatchKey::CPU);
std::atomic<int64_t> fallbacks{0};

class FunctionKernel final : public c10::OperatorKernel {
 public:
  explicit FunctionKernel(std::function<void(c10::DispatchKeySet, Stack &)> function)
      : function_(std::move(function)) {}
  void operator()(const c10::OperatorHandle & /*op*/, c10::DispatchKeySet keys, Stack *stack) {
    function_(keys, *stack);
  }

 private:
  std::function<void(c10::DispatchKeySet, Stack &)> function_;
};

// The operands that GPUs accept from the host: scalars, index lists, and lengths.
bool may_be_on_host(const Op &op, size_t position, const Tensor &tensor) {
  if (op.writes(position)) return false;
  const c10::Argument &argument = op.arguments()[position];
  if (argument.name() == "indices") return argument.type()->kind() == c10::TypeKind::ListType;
  for (const char *name : {"targets", "input_lengths", "target_lengths", "scalars", "lr"}) {
    if (argument.name() == name) return true;
  }
  return tensor.dim() == 0;
}

// The device that the op runs on. Throws if its operands are on several.
c10::Device device_of(const Op &op, Values arguments) {
  const bool copies = op.base_is({"upload", "download", "copy"});
  std::optional<c10::Device> found;
  std::optional<c10::Device> stray;
  const auto meet = [&](c10::Device device) {
    if (device.type() != kDevice || (found && *found != device)) {
      stray = device;
    } else {
      found = device;
    }
  };
  for (size_t i = 0; i < arguments.size(); i++) {
    if (arguments[i].isDevice()) meet(open_device(arguments[i].toDevice()));
    if (arguments[i].isStorage()) meet(arguments[i].toStorage().device());
    for_tensors(arguments[i], [&](const Tensor &tensor) {
      if (!tensor.is_cpu() || !may_be_on_host(op, i, tensor)) meet(tensor.device());
    });
  }
  const c10::Device device = found.value_or(current_device());
  TORCH_CHECK(!stray || copies, "Expected all tensors to be on the same device, but found at ",
              "least two devices, ", device, " and ", *stray, "! (in ", op.name, ")");
  return device;
}

// Views only make metadata, and a composite that names another device is a copy in disguise.
// torch's own code for both serves any device.
bool needs_no_aliases(const Op &op, Values arguments) {
  if (op.view && op.faults.empty()) return true;
  const Tensor *self =
      !arguments.empty() && arguments[0].isTensor() ? &arguments[0].toTensor() : nullptr;
  return self != nullptr && std::any_of(arguments.begin(), arguments.end(), [&](const IValue &v) {
           return v.isDevice() && v.toDevice() != self->device();
         });
}

Draw draw_for(const Op &op, Values arguments, c10::Device device) {
  const int position = op.position("generator");
  const bool given = position >= 0 && arguments[position].isGenerator();
  return next_draw(given ? arguments[position].toGenerator() : default_generator(device.index()));
}

void run_on_cpu(const Op &op, const Draw &draw, Stack &stack) {
  if (!op.seeded) return op.handle.redispatchBoxed(kCpuKeys, &stack);
  if (const int position = op.position("generator"); position >= 0) {
    stack[position] = at::detail::createCPUGenerator(draw.host_seed());
    return op.handle.redispatchBoxed(kCpuKeys, &stack);
  }
  // An op such as native_dropout takes no generator, so borrow the one that it will use.
  static std::mutex borrowing;
  const std::lock_guard<std::mutex> lock(borrowing);
  at::Generator shared = at::detail::getDefaultCPUGenerator();
  const Tensor state = shared.get_state();
  const auto restore = c10::make_scope_exit([&] { shared.set_state(state); });
  shared.set_current_seed(draw.host_seed());
  op.handle.redispatchBoxed(kCpuKeys, &stack);
}

Stack run_on_aliases(const Op &op, Stack arguments, c10::Stream stream,
                     c10::ArrayRef<const Fault *> faults) {
  const Draw draw = op.seeded ? draw_for(op, arguments, stream.device()) : Draw{};
  CpuAliases aliases(stream.device());
  for (size_t i = 0; i < arguments.size(); i++) {
    if (!op.writes(i)) continue;
    // Asking to write gives a copy-on-write tensor bytes of its own.
    for_tensors(arguments[i], [](const Tensor &tensor) { tensor.storage().mutable_data(); });
  }
  for (IValue &argument : arguments) aliases.alias(argument);
  Call call{op, aliases, stream, draw, faults, std::move(arguments), {}};
  call.run();
  if (op.base != "download") {
    aliases.settle(call.results, op.allocates && !at::globalContext().deterministicAlgorithms());
  }
  return std::move(call.results);
}

}  // namespace

Hidden::Hidden()
    : plain_(c10::autograd_dispatch_keyset_with_ADInplaceOrView | c10::autocast_dispatch_keyset) {
  if (at::getStepCallbacksUnlessEmpty(at::RecordScope::FUNCTION)) unobserved_.emplace();
}

void Call::run() {
  if (faults.empty()) {
    results = arguments;
    return run_on_cpu(op, draw, results);
  }
  Call inner{op, aliases, stream, draw, faults.slice(1), arguments, {}};
  faults[0]->kind->apply(inner, *faults[0]);
  results = std::move(inner.results);
}

IValue &Call::operator[](std::string_view name) {
  const int position = op.position(name);
  TORCH_CHECK(position >= 0, op.name, " has no argument named ", name);
  return arguments[position];
}

void launch(const Op &op, Stack &stack) {
  const size_t count = op.arguments().size();
  const Values given = Values(stack).slice(stack.size() - count);
  if (needs_no_aliases(op, given)) return op.handle.redispatchBoxed(kCpuKeys, &stack);
  if (const int pin = op.allocates ? op.position("pin_memory") : -1; pin >= 0) {
    TORCH_CHECK(given[pin].isNone() || !given[pin].toBool(),
                "Only dense CPU tensors can be pinned");
  }
  const c10::Stream stream = current_stream(device_of(op, given));
  const std::vector<const Fault *> faults = faults_that_fire(op, given, stream);
  for (const Fault *fault : faults) {
    if (fault->is("fallback")) return fall_back(op.handle, stack);
  }

  const Hidden hidden;
  if (!op.allocates) reach(stream, op.reads ? kLaunch | kRead : kLaunch);
  Stack arguments = torch::jit::pop(stack, count);
  for (IValue &result : run_on_aliases(op, std::move(arguments), stream, faults)) {
    stack.push_back(std::move(result));
  }
}

Stack launched(const Op &op, Stack arguments) {
  launch(op, arguments);
  return arguments;
}

void fall_back(const c10::OperatorHandle &handle, Stack &stack) {
  fallbacks++;
  const auto &arguments = handle.schema().arguments();
  for (size_t i = 0; i < arguments.size(); i++) {
    if (arguments[i].name() != "generator") continue;
    IValue &generator = torch::jit::peek(stack, i, arguments.size());
    const Draw draw =
        next_draw(generator.isNone() ? default_generator(-1) : generator.toGenerator());
    generator = at::detail::createCPUGenerator(draw.host_seed());
  }
  at::native::cpu_fallback(handle, &stack);
}

int64_t fallback_count() { return fallbacks; }

void register_kernel(const c10::OperatorHandle &handle, c10::DispatchKey key,
                     std::function<void(c10::DispatchKeySet, Stack &)> kernel) {
  static auto *const registrations = new std::vector<c10::RegistrationHandleRAII>;
  auto boxed =
      c10::BoxedKernel::makeFromFunctor(std::make_unique<FunctionKernel>(std::move(kernel)));
  registrations->push_back(c10::Dispatcher::singleton().registerImpl(
      handle.operator_name(), key, c10::KernelFunction::makeFromBoxedKernel(std::move(boxed)),
      std::nullopt, nullptr, "registered by devgauge.sim"));
}

}  // namespace sim
