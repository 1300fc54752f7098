#include "sim/device.h"

#include <c10/core/impl/DeviceGuardImplInterface.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <chrono>
#include <mutex>
#include <sstream>
#include <utility>
#include <vector>

#include "sim/queue.h"

namespace sim {
namespace {

thread_local c10::DeviceIndex current_index = 0;
thread_local std::array<c10::StreamId, kMaxDevices> current_streams{};
std::array<std::atomic<bool>, kMaxDevices> opened{};

// As with CUDA, the list ends at the first entry that names no new device.
std::vector<int> visible_devices() {
  const char *text = std::getenv("SIM_VISIBLE_DEVICES");
  if (text == nullptr) return {0, 1};
  std::istringstream list(text);
  std::vector<int> ids;
  int id = 0;
  char comma = 0;
  while (list >> id && id >= 0 && id < kMaxDevices &&
         std::find(ids.begin(), ids.end(), id) == ids.end()) {
    ids.push_back(id);
    list >> comma;
  }
  return ids;
}

c10::DeviceIndex checked_index(c10::Device device) {
  const c10::DeviceIndex index = device.has_index() ? device.index() : current_index;
  TORCH_CHECK(is_open(index) || index < device_count(), "invalid device ordinal ", int{index},
              ": SIM_VISIBLE_DEVICES shows ", device_count(), " device(s)");
  return index;
}

// The lock lasts as long as the process does, however that ends.
void claim(int id, const std::string &folder) {
  const std::string path = folder + "/sim" + std::to_string(id) + ".lock";
  const int file = open(path.c_str(), O_CREAT | O_RDWR | O_CLOEXEC, 0666);
  TORCH_CHECK(file >= 0, "SIM_EXCLUSIVE must name a writable folder: cannot open ", path);
  if (flock(file, LOCK_EX | LOCK_NB) != 0) {
    close(file);
    TORCH_CHECK(false, "device ", id, " is busy: another process has it open");
  }
}

// What torch asks of a backend to switch devices and streams, and to order work with events.
// Kernels finish before they return, so there is nothing to wait for but the queue.
class Guard final : public c10::impl::DeviceGuardImplInterface {
  using Clock = std::chrono::steady_clock;

 public:
  c10::DeviceType type() const override { return kDevice; }
  c10::DeviceIndex deviceCount() const noexcept override {
    return static_cast<c10::DeviceIndex>(device_count());
  }
  c10::Device getDevice() const override { return current_device(); }
  void setDevice(c10::Device device) const override { current_index = checked_index(device); }
  void uncheckedSetDevice(c10::Device device) const noexcept override {
    if (device.has_index()) current_index = device.index();
  }
  c10::Device exchangeDevice(c10::Device device) const override {
    return {kDevice, std::exchange(current_index, checked_index(device))};
  }
#if __has_include(<c10/core/DeviceCapability.h>)
  c10::DeviceCapability getDeviceCapability(c10::Device /*device*/) const override { return {}; }
#endif

  c10::Stream getStream(c10::Device device) const override { return current_stream(device); }
  c10::Stream getDefaultStream(c10::Device device) const override {
    return c10::Stream(c10::Stream::DEFAULT, {kDevice, checked_index(device)});
  }
  c10::Stream getNewStream(c10::Device device, int /*priority*/) const override {
    static std::atomic<c10::StreamId> last{0};
    return c10::Stream(c10::Stream::UNSAFE, {kDevice, checked_index(device)}, ++last);
  }
  c10::Stream getStreamFromGlobalPool(c10::Device device, bool /*urgent*/) const override {
    return getNewStream(device, 0);
  }
  c10::Stream exchangeStream(c10::Stream stream) const override {
    const c10::Stream previous = current_stream(stream.device());
    current_streams[previous.device_index()] = stream.id();
    return previous;
  }
  bool queryStream(const c10::Stream & /*stream*/) const override { return true; }
  void synchronizeStream(const c10::Stream & /*stream*/) const override { synchronize(); }
  void synchronizeDevice(c10::DeviceIndex index) const override {
    open_device({kDevice, index});
    synchronize();
  }

  void record(void **event, const c10::Stream & /*stream*/, c10::DeviceIndex /*index*/,
              c10::EventFlag /*flag*/) const override {
    if (*event == nullptr) *event = new Clock::time_point;
    *static_cast<Clock::time_point *>(*event) = Clock::now();
  }
  void destroyEvent(void *event, c10::DeviceIndex /*index*/) const noexcept override {
    delete static_cast<Clock::time_point *>(event);
  }
  void block(void * /*event*/, const c10::Stream & /*stream*/) const override {}
  bool queryEvent(void * /*event*/) const override { return true; }
  void synchronizeEvent(void * /*event*/) const override { synchronize(); }
  double elapsedTime(void *start, void *end, c10::DeviceIndex /*index*/) const override {
    TORCH_CHECK(start != nullptr && end != nullptr, "Both events must be recorded first");
    const auto elapsed =
        *static_cast<Clock::time_point *>(end) - *static_cast<Clock::time_point *>(start);
    return std::chrono::duration<double, std::milli>(elapsed).count();
  }
};

}  // namespace

std::string setting(const char *name) {
  const char *value = std::getenv(name);
  return value != nullptr ? value : "";
}

bool is_switched_on(const char *name) {
  const std::string value = setting(name);
  TORCH_CHECK(value.empty() || value == "0" || value == "1", name, ": '", value, "' is not 0 or 1");
  return value == "1";
}

int device_count() { return static_cast<int>(visible_devices().size()); }

c10::Device current_device() { return {kDevice, current_index}; }

c10::Stream current_stream(c10::Device device) {
  const c10::DeviceIndex index = checked_index(device);
  return c10::Stream(c10::Stream::UNSAFE, {kDevice, index}, current_streams[index]);
}

bool is_open(c10::DeviceIndex index) { return index >= 0 && index < kMaxDevices && opened[index]; }

c10::Device open_device(c10::Device device) {
  const c10::DeviceIndex index = checked_index(device);
  if (!opened[index]) {
    static std::mutex opening;
    const std::lock_guard<std::mutex> lock(opening);
    const std::string folder = setting("SIM_EXCLUSIVE");
    if (!opened[index] && !folder.empty()) claim(visible_devices()[index], folder);
    opened[index] = true;
  }
  return {kDevice, index};
}

void register_device_guard() {
  static const c10::impl::DeviceGuardImplRegistrar registrar(kDevice, new Guard);
}

}  // namespace sim
