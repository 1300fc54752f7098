// Work that is still outstanding when its op returns. A sound, eager sim never has any.
#ifndef DG_SIM_QUEUE_H
#define DG_SIM_QUEUE_H

#include <c10/core/Stream.h>

#include <cstdint>
#include <functional>

namespace sim {

// What a task may be waiting for, as bits.
enum Moment : uint8_t {
  kLaunch = 1,       // the next kernel or copy on the task's own stream
  kRead = 2,         // the host reads from the device
  kSynchronize = 4,  // the host waits for a device, a stream or an event
};

void postpone(c10::Stream stream, unsigned moments, std::function<void()> task);

// Runs the tasks that wait for one of `moments`. Throws what they throw, and when poisoned.
void reach(c10::Stream stream, unsigned moments);
void synchronize();
// How often the host has read from the device or waited for it.
int64_t wait_count();

// From now on, everything that this process asks of the device fails.
[[noreturn]] void poison();

}  // namespace sim

#endif
