// The runtime outside the dispatcher: devices, streams, events, generators and storages.
#include <ATen/CPUGeneratorImpl.h>
#include <ATen/Context.h>
#include <c10/core/Event.h>
#include <c10/core/impl/VirtualGuardImpl.h>

#include <mutex>

#include "bridge/reach.h"

namespace dg {
namespace {

using c10::IValue;

struct Event : torch::CustomClassHolder {
  explicit Event(c10::EventFlag flag) : event(tested_device().type(), flag) {}
  c10::Event event;
};

c10::impl::VirtualGuardImpl guard() { return {tested_device().type()}; }

c10::Event &event_of(const IValue &value) {
  return static_cast<Event *>(value.toCapsule().get())->event;
}

at::Generator seeded(at::Generator generator, uint64_t seed) {
  const std::lock_guard<std::mutex> lock(generator.mutex());
  generator.set_current_seed(seed);
  return generator;
}

// Nothing for a device that draws from the CPU's generator, or keeps its own out of torch's sight.
std::optional<at::Generator> default_generator() {
  try {
    return at::globalContext().defaultGenerator(tested_device());
  } catch (const c10::Error &) {
    return std::nullopt;
  }
}

IValue new_generator(const Stack &given) {
  const c10::Device device = given[0].toDevice();
  if (device.is_cpu()) return seeded(at::detail::createCPUGenerator(), given[1].toInt());
  at::globalContext().lazyInitDevice(device.type());
  const auto &hooks = at::globalContext().getAcceleratorHooksInterface(device.type());
  return seeded(hooks.getNewGenerator(device.index()), given[1].toInt());
}

IValue new_event(const Stack &given) {
  return IValue::make_capsule(c10::make_intrusive<Event>(
      given[0].toBool() ? c10::EventFlag::BACKEND_DEFAULT : c10::EventFlag::PYTORCH_DEFAULT));
}

// What a test found when it first changed the current device or stream.
thread_local std::optional<c10::Stream> first_stream;
thread_local bool moved_device = false;

IValue use_stream(const Stack &given) {
  const c10::Stream before = guard().exchangeStream(given[0].toStream());
  if (!first_stream) first_stream = before;
  return {};
}

IValue use_device(const Stack &given) {
  moved_device = true;
  guard().setDevice(given[0].toDevice());
  return {};
}

IValue restore(const Stack & /*given*/) {
  if (std::exchange(moved_device, false)) guard().setDevice(tested_device());
  if (const auto stream = std::exchange(first_stream, std::nullopt))
    guard().exchangeStream(*stream);
  return {};
}

IValue exchange_deterministic(const Stack &given) {
  at::Context &context = at::globalContext();
  const bool before = context.deterministicAlgorithms();
  context.setDeterministicAlgorithms(given[0].toBool(), /*warn_only=*/false);
  return before;
}

#define DG_RETURNS(...) []([[maybe_unused]] const Stack &given) -> IValue { return __VA_ARGS__; }
#define DG_DOES(...) DG_RETURNS((__VA_ARGS__, IValue()))

}  // namespace

c10::ArrayRef<Builtin> builtins() {
  static const std::vector<Builtin> table = {
      {"runtime::restore() -> ()", restore},
      {"runtime::name(Device device) -> str", DG_RETURNS(given[0].toDevice().str())},
      {"runtime::device_count() -> int", DG_RETURNS(int64_t{guard().deviceCount()})},
      {"runtime::use_device(Device device) -> ()", use_device},
      {"runtime::is_current(Device device) -> bool",
       DG_RETURNS(guard().getDevice() == given[0].toDevice())},
      {"runtime::is_on(Tensor self, Device device) -> bool",
       DG_RETURNS(device_of(given[0].toTensor()) == given[1].toDevice())},

      {"runtime::new_stream(Device device) -> Stream",
       DG_RETURNS(guard().getNewStream(given[0].toDevice()))},
      {"runtime::current_stream(Device device) -> Stream",
       DG_RETURNS(guard().getStream(given[0].toDevice()))},
      {"runtime::use_stream(Stream stream) -> ()", use_stream},
      {"runtime::same_stream(Stream a, Stream b) -> bool",
       DG_RETURNS(given[0].toStream() == given[1].toStream())},
      {"runtime::stream_is_done(Stream stream) -> bool", DG_RETURNS(given[0].toStream().query())},
      {"runtime::finish_stream(Stream stream) -> ()", DG_DOES(given[0].toStream().synchronize())},

      {"runtime::new_event(bool timed=False) -> Capsule", new_event},
      {"runtime::record(Capsule event, Stream stream) -> ()",
       DG_DOES(event_of(given[0]).record(given[1].toStream()))},
      {"runtime::wait(Stream stream, Capsule event) -> ()",
       DG_DOES(event_of(given[1]).block(given[0].toStream()))},
      {"runtime::event_is_done(Capsule event) -> bool", DG_RETURNS(event_of(given[0]).query())},
      {"runtime::finish_event(Capsule event) -> ()", DG_DOES(event_of(given[0]).synchronize())},
      {"runtime::milliseconds(Capsule start, Capsule end) -> float",
       DG_RETURNS(event_of(given[0]).elapsedTime(event_of(given[1])))},

      {"runtime::new_generator(Device device, int seed) -> Generator", new_generator},
      {"runtime::default_generator() -> Generator",
       DG_RETURNS(at::globalContext().defaultGenerator(tested_device()))},
      {"runtime::seed_of(Generator generator) -> int",
       DG_RETURNS(static_cast<int64_t>(given[0].toGenerator().current_seed()))},
      {"runtime::state_of(Generator generator) -> Tensor",
       DG_RETURNS(given[0].toGenerator().get_state())},
      {"runtime::set_state(Generator generator, Tensor state) -> ()",
       DG_DOES(given[0].toGenerator().set_state(given[1].toTensor()))},

      {"runtime::exchange_deterministic(bool mode) -> bool", exchange_deterministic},
      {"runtime::second_gradients(Tensor[] outputs, Tensor[] incoming, Tensor[] inputs) -> "
       "Tensor[]",
       DG_RETURNS(second_gradients(given[0].toTensorVector(), given[1].toTensorVector(),
                                   given[2].toTensorVector()))},

      {"runtime::has_memory(Tensor self) -> bool", DG_RETURNS(has_memory(given[0].toTensor()))},
      {"runtime::storage_of(Tensor self) -> Storage", DG_RETURNS(given[0].toTensor().storage())},
      {"runtime::storage_bytes(Tensor self) -> int",
       DG_RETURNS(static_cast<int64_t>(given[0].toTensor().storage().nbytes()))},
  };
  return table;
}

void seed_generators(uint64_t seed, bool device_too) {
  seeded(at::detail::getDefaultCPUGenerator(), seed);
  if (!device_too || tested_device().is_cpu()) return;
  if (const std::optional<at::Generator> generator = default_generator()) seeded(*generator, seed);
}

}  // namespace dg
