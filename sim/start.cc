// The library's C interface, which python/devgauge/sim calls, and the hooks that torch calls.
#include <ATen/detail/PrivateUse1HooksInterface.h>

#include "sim/device.h"
#include "sim/faults/fault.h"
#include "sim/generator.h"
#include "sim/kernel.h"
#include "sim/memory.h"
#include "sim/queue.h"
#include "sim/registration.h"

namespace sim {
namespace {

class Hooks final : public at::PrivateUse1HooksInterface {
 public:
  bool isBuilt() const override { return true; }
  bool isAvailable() const override { return device_count() > 0; }
  bool hasPrimaryContext(c10::DeviceIndex index) const override { return is_open(index); }

  c10::DeviceIndex deviceCount() const override { return guard().deviceCount(); }
  c10::DeviceIndex getCurrentDevice() const override { return current_device().index(); }
  void setCurrentDevice(c10::DeviceIndex index) const override { exchangeDevice(index); }
  c10::DeviceIndex exchangeDevice(c10::DeviceIndex index) const override {
    return guard().exchangeDevice({kDevice, index}).index();
  }
  c10::DeviceIndex maybeExchangeDevice(c10::DeviceIndex index) const override {
    return exchangeDevice(index);
  }

  const at::Generator &getDefaultGenerator(c10::DeviceIndex index) const override {
    return default_generator(index);
  }
  at::Generator getNewGenerator(c10::DeviceIndex index) const override {
    return new_generator(index);
  }

  c10::Allocator *getPinnedMemoryAllocator() const override { return pinned_allocator(); }
  bool isPinnedPtr(const void *data) const override {
    return owner_of(data) == c10::Device(c10::kCPU);
  }
  c10::Device getDeviceFromPtr(void *data) const override {
    return owner_of(data).value_or(current_device());
  }
  void resizePrivateUse1Bytes(const c10::Storage &storage, size_t size) const override {
    resize_storage(storage, size);
  }

 private:
  static const c10::impl::DeviceGuardImplInterface &guard() {
    return *c10::impl::getDeviceGuardImpl(kDevice);
  }
};

}  // namespace
}  // namespace sim

#define SIM_EXPORT extern "C" __attribute__((visibility("default")))

// Returns NULL, or what is wrong with `faults` or with a mode. Then nothing has been registered.
SIM_EXPORT const char *sim_plant(const char *faults) {
  static std::string message;
  try {
    sim::plant_faults(faults);
    return nullptr;
  } catch (const c10::Error &error) {
    message = error.what_without_backtrace();
    return message.c_str();
  }
}

// Registers the backend. It opens no device and starts no thread, so the process may still fork.
SIM_EXPORT void sim_register() {
  sim::register_device_guard();
  c10::SetAllocator(sim::kDevice, sim::device_allocator());
  at::RegisterPrivateUse1HooksInterface(new sim::Hooks);
  sim::register_ops();
  sim::register_sparse_ops();
  sim::register_rnn_cells();
  sim::register_autocast();
}

SIM_EXPORT int sim_device_count() { return sim::device_count(); }

SIM_EXPORT int64_t sim_fallback_count() { return sim::fallback_count(); }

SIM_EXPORT int64_t sim_wait_count() { return sim::wait_count(); }

// The state of a default generator is two numbers: its seed and its offset.
SIM_EXPORT void sim_get_random_state(c10::DeviceIndex index, uint64_t *state) {
  at::Generator generator = sim::default_generator(index);
  const std::lock_guard<std::mutex> lock(generator.mutex());
  state[0] = generator.current_seed();
  state[1] = generator.get_offset();
}

SIM_EXPORT void sim_set_random_state(c10::DeviceIndex index, const uint64_t *state) {
  at::Generator generator = sim::default_generator(index);
  const std::lock_guard<std::mutex> lock(generator.mutex());
  generator.set_current_seed(state[0]);
  generator.set_offset(state[1]);
}
