#include "sim/memory.h"

#include <c10/core/CPUAllocator.h>
#include <c10/core/CachingDeviceAllocator.h>
#include <torch/csrc/api/include/torch/version.h>
#include <unistd.h>

#include <cstring>
#include <map>
#include <mutex>

#include "sim/device.h"

#define SIM_TORCH_SINCE(minor) (TORCH_VERSION_MAJOR > 2 || TORCH_VERSION_MINOR >= (minor))

namespace sim {
namespace {

struct Block {
  c10::Storage host;  // keeps the bytes alive
  size_t size;
  c10::Device device;
};

struct Usage {
  c10::CachingAllocator::Stat blocks, bytes;
};

// Blocks are found by address because copy-on-write needs a DataPtr whose context is its data.
struct Allocations {
  std::mutex mutex;
  std::multimap<const void *, Block> blocks;
  std::array<Usage, kMaxDevices> usage;
};

Allocations &allocations() {
  static auto *const instance = new Allocations;
  return *instance;
}

void release_block(void *address) {
  decltype(Allocations::blocks)::node_type node;  // freed after the lock: it may own another block
  const std::lock_guard<std::mutex> lock(allocations().mutex);
  node = allocations().blocks.extract(address);
  const Block &block = node.mapped();
  if (block.device.is_cpu()) return;
  Usage &usage = allocations().usage[block.device.index()];
  usage.blocks.decrease(1);
  usage.bytes.decrease(block.size);
}

c10::DataPtr allocate_block(size_t size, c10::Device device) {
  const c10::Storage host(c10::Storage::use_byte_size_t(), size, c10::GetCPUAllocator());
  fill_with_junk(host.mutable_data(), size);
  return adopt_memory(host, device);
}

// Being a DeviceAllocator is what makes torch.accelerator's memory statistics work.
#if SIM_TORCH_SINCE(9)
using Allocator = c10::DeviceAllocator;
#else
using Allocator = c10::Allocator;
#endif

class DeviceMemory final : public Allocator {
 public:
  c10::DataPtr allocate(size_t size) override {
    return allocate_block(size, open_device(current_device()));
  }
  c10::DeleterFnPtr raw_deleter() const override { return release_block; }
  void copy_data(void *to, const void *from, size_t size) const override {
    default_copy_data(to, from, size);
  }
#if SIM_TORCH_SINCE(9)
  bool initialized() override { return true; }
  void emptyCache(c10::MempoolId_t /*pool*/) override {}
  void recordStream(const c10::DataPtr & /*data*/, c10::Stream /*stream*/) override {}

  c10::CachingDeviceAllocator::DeviceStats getDeviceStats(c10::DeviceIndex index) override {
    const std::lock_guard<std::mutex> lock(allocations().mutex);
    const Usage &usage = allocations().usage.at(index);
    c10::CachingDeviceAllocator::DeviceStats stats;
    stats.allocation[0] = stats.segment[0] = stats.active[0] = usage.blocks;
    stats.allocated_bytes[0] = stats.reserved_bytes[0] = usage.bytes;
    stats.active_bytes[0] = stats.requested_bytes[0] = usage.bytes;
    return stats;
  }
  void resetAccumulatedStats(c10::DeviceIndex index) override {
    const std::lock_guard<std::mutex> lock(allocations().mutex);
    allocations().usage.at(index).blocks.reset_accumulated();
    allocations().usage.at(index).bytes.reset_accumulated();
  }
  void resetPeakStats(c10::DeviceIndex index) override {
    const std::lock_guard<std::mutex> lock(allocations().mutex);
    allocations().usage.at(index).blocks.reset_peak();
    allocations().usage.at(index).bytes.reset_peak();
  }
#endif
#if SIM_TORCH_SINCE(10)
  std::pair<size_t, size_t> getMemoryInfo(c10::DeviceIndex /*index*/) override {
    const long page = sysconf(_SC_PAGE_SIZE);
    return {sysconf(_SC_AVPHYS_PAGES) * page, sysconf(_SC_PHYS_PAGES) * page};
  }
#endif
};

class PinnedMemory final : public c10::Allocator {
 public:
  c10::DataPtr allocate(size_t size) override { return allocate_block(size, c10::kCPU); }
  c10::DeleterFnPtr raw_deleter() const override { return release_block; }
  void copy_data(void *to, const void *from, size_t size) const override {
    default_copy_data(to, from, size);
  }
};

}  // namespace

c10::Allocator *device_allocator() {
  static auto *const instance = new DeviceMemory;
  return instance;
}

c10::Allocator *pinned_allocator() {
  static auto *const instance = new PinnedMemory;
  return instance;
}

c10::DataPtr adopt_memory(const c10::Storage &host, c10::Device device) {
  void *address = host.mutable_data();
  if (address == nullptr) return {nullptr, nullptr, release_block, device};
  const std::lock_guard<std::mutex> lock(allocations().mutex);
  allocations().blocks.emplace(address, Block{host, host.nbytes(), device});
  if (!device.is_cpu()) {
    Usage &usage = allocations().usage[device.index()];
    usage.blocks.increase(1);
    usage.bytes.increase(host.nbytes());
  }
  return {address, address, release_block, device};
}

std::optional<c10::Device> owner_of(const void *address) {
  const std::lock_guard<std::mutex> lock(allocations().mutex);
  const auto after = allocations().blocks.upper_bound(address);
  if (after == allocations().blocks.begin()) return std::nullopt;
  const auto &[start, block] = *std::prev(after);
  if (address >= static_cast<const char *>(start) + block.size) return std::nullopt;
  return block.device;
}

void fill_with_junk(void *data, size_t size) {
  if (data != nullptr) std::memset(data, 0x7B, std::min(size, size_t{16} << 20));
}

void resize_storage(const c10::Storage &storage, size_t size) {
  TORCH_CHECK(storage.resizable(), "Trying to resize storage that is not resizable");
  c10::DataPtr data = allocate_block(size, storage.device());
  const size_t kept = std::min(size, storage.nbytes());
  if (kept > 0) std::memcpy(data.get(), storage.data(), kept);
  storage.set_data_ptr_noswap(std::move(data));
  storage.set_nbytes(size);
}

}  // namespace sim
