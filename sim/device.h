// Which devices exist, which is current, and their streams and events.
#ifndef DG_SIM_DEVICE_H
#define DG_SIM_DEVICE_H

#include <c10/core/Device.h>
#include <c10/core/Stream.h>

#include <string>

namespace sim {

constexpr c10::DeviceType kDevice = c10::DeviceType::PrivateUse1;
constexpr int kMaxDevices = 8;

// An environment variable's value; empty when it is unset.
std::string setting(const char *name);
// Whether it is 1. Throws unless it is that, 0 or empty.
bool is_switched_on(const char *name);

// Reads SIM_VISIBLE_DEVICES on each call, so that a forked worker can still choose its devices.
int device_count();
c10::Device current_device();
c10::Stream current_stream(c10::Device device);

// Gives a device its index and claims it for this process. Throws if it is absent or busy.
c10::Device open_device(c10::Device device);
bool is_open(c10::DeviceIndex index);

void register_device_guard();

}  // namespace sim

#endif
