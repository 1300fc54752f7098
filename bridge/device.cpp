// The device under test, and the table that the harness calls.
#include <c10/core/impl/DeviceGuardImplInterface.h>

#include <cstring>

#include "bridge/internal.h"

namespace dg {
namespace {

using Guard = c10::impl::DeviceGuardImplInterface;

// The best way to wait that the device's guard interface implements.
enum class Wait { device, stream, never };

struct Started {
  c10::Device device{c10::kCPU};
  dg_device_hooks hooks{};
  const Guard *guard = nullptr;
  Wait wait = Wait::never;
};
Started started;

void wait_by(Wait way) {
  if (way == Wait::device) started.guard->synchronizeDevice(started.device.index());
  if (way == Wait::stream)
    started.guard->synchronizeStream(started.guard->getStream(started.device));
}

Wait find_wait() {
  for (const Wait way : {Wait::device, Wait::stream}) {
    try {
      wait_by(way);
      return way;
    } catch (const c10::Error &cause) {
      if (std::strstr(cause.what_without_backtrace(), "doesn't support") == nullptr) throw;
    }
  }
  return Wait::never;
}

void open_device() {
  if (started.device.is_cpu() || !c10::impl::hasDeviceGuardImpl(started.device.type())) return;
  started.guard = c10::impl::getDeviceGuardImpl(started.device.type());
  const c10::Device current = started.guard->getDevice();
  if (!started.device.has_index()) {
    started.device = c10::Device(started.device.type(), current.index());
  } else if (current.has_index() && current != started.device) {
    started.guard->setDevice(started.device);
  }
  if (started.hooks.synchronize == nullptr) started.wait = find_wait();
}

dg_call start(const char *device, const dg_device_hooks *hooks, dg_error *error) {
  const dg_call status = guarded(error, [&] {
    drop_backtraces();
    started = Started{c10::Device(device), hooks != nullptr ? *hooks : dg_device_hooks{}};
    if (started.device.is_cpu()) started.device = c10::kCPU;
    open_device();
    meet_device();
  });
  if (status != DG_CALL_OK || started.hooks.fallback_count == nullptr) return status;
  return started.hooks.fallback_count(error) < 0 ? DG_CALL_RAISED : DG_CALL_OK;
}

dg_call synchronize(dg_error *error) {
  if (started.hooks.synchronize == nullptr) return guarded(error, [] { wait_by(started.wait); });
  return started.hooks.synchronize(error) < 0 ? type_named_in(error->message) : DG_CALL_OK;
}

dg_call seed(uint64_t seed, dg_error *error) {
  const auto hook = started.hooks.seed;
  const dg_call status = guarded(error, [&] { seed_generators(seed, hook == nullptr); });
  if (status != DG_CALL_OK || hook == nullptr) return status;
  return hook(seed, error) < 0 ? type_named_in(error->message) : DG_CALL_OK;
}

}  // namespace

c10::Device tested_device() { return started.device; }

bool is_tested(c10::Device device) {
  return device.type() == started.device.type() &&
         (device == started.device || !device.has_index() || !started.device.has_index());
}

c10::Device numbered_device(int64_t number) {
  if (number == 0) return c10::kCPU;
  if (number == 1) return started.device;
  const int64_t count = started.guard != nullptr ? started.guard->deviceCount() : 1;
  if (number < 0 || number > count) throw BadArgument(c10::str("there is no device ", number));
  const int64_t index = (started.device.index() + number - 1) % count;
  return {started.device.type(), static_cast<c10::DeviceIndex>(index)};
}

const dg_device_hooks &device_hooks() { return started.hooks; }

}  // namespace dg

const dg_bridge *dg_bridge_get(void) {
  static const dg_bridge bridge = {
      DG_BRIDGE_VERSION, dg::start,      dg::scope_new, dg::scope_clear, dg::scope_free,
      dg::empty,         dg::describe,   dg::upload,    dg::download,    dg::call,
      dg::call_any,      dg::leaf,       dg::gradients, dg::synchronize, dg::seed,
      dg::observe_begin, dg::observe_end};
  return &bridge;
}
