// An aligned block costs malloc more than a small kernel takes, so small ones are used again.
#include "bridge/host_tensor.h"

#include <ATen/EmptyTensor.h>
#include <c10/core/CPUAllocator.h>
#include <c10/core/impl/alloc_cpu.h>

#include <cstring>
#include <mutex>
#include <vector>

namespace dg {
namespace {

#ifdef __SANITIZE_ADDRESS__
constexpr size_t kBlockBytes = 0;  // so that the sanitizer knows where each tensor ends
#else
constexpr size_t kBlockBytes = 4096;
#endif
// As malloc's blocks are filled during a call: a download that is lost must not find the answer.
constexpr int kFill = 91;

class Blocks final : public c10::Allocator {
 public:
  // Never destroyed, since a tensor may outlive it.
  static Blocks &get() {
    static auto *const instance = new Blocks;
    return *instance;
  }

  c10::DataPtr allocate(size_t bytes) override {
    if (bytes == 0 || bytes > kBlockBytes) return c10::GetCPUAllocator()->allocate(bytes);
    void *block = std::memset(take(), kFill, bytes);
    return {block, block, give_back, c10::kCPU};
  }

  void copy_data(void *to, const void *from, size_t bytes) const override {
    default_copy_data(to, from, bytes);
  }

 private:
  void *take() {
    const std::lock_guard<std::mutex> lock(mutex_);
    if (spare_.empty()) return c10::alloc_cpu(kBlockBytes);
    void *block = spare_.back();
    spare_.pop_back();
    return block;
  }

  static void give_back(void *block) {
    const std::lock_guard<std::mutex> lock(get().mutex_);
    get().spare_.push_back(block);
  }

  std::mutex mutex_;
  std::vector<void *> spare_;
};

}  // namespace

at::Tensor host_tensor(c10::IntArrayRef sizes, c10::ScalarType dtype) {
  return at::detail::empty_generic(sizes, &Blocks::get(),
                                   c10::DispatchKeySet(c10::DispatchKey::CPU), dtype, std::nullopt);
}

}  // namespace dg
