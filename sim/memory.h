// Device memory and pinned memory. Both are host memory that sim keeps an account of.
#ifndef DG_SIM_MEMORY_H
#define DG_SIM_MEMORY_H

#include <c10/core/Allocator.h>
#include <c10/core/Storage.h>

#include <optional>

namespace sim {

c10::Allocator *device_allocator();
c10::Allocator *pinned_allocator();

// Makes a host storage's bytes the device's, without copying them.
c10::DataPtr adopt_memory(const c10::Storage &host, c10::Device device);

// Where `address` was allocated: on a device, or on the CPU if it is pinned.
std::optional<c10::Device> owner_of(const void *address);

// Fills memory that nothing has written with a large value in every dtype, so that reading it
// shows. Only the first 16 MiB are filled: a huge buffer stays uncommitted until it is used.
void fill_with_junk(void *data, size_t size);

void resize_storage(const c10::Storage &storage, size_t size);

}  // namespace sim

#endif
