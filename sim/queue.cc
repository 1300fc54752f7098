#include "sim/queue.h"

#include <atomic>
#include <list>
#include <mutex>

#include "sim/device.h"

namespace sim {
namespace {

struct Task {
  c10::Stream stream;
  unsigned moments;
  std::function<void()> run;
};

struct Queue {
  std::mutex mutex;
  std::list<Task> tasks;
  std::atomic<bool> used{false};
  std::atomic<bool> poisoned{false};
  std::atomic<int64_t> waits{0};
};

// Never destroyed, like all of sim's state: tensors outlive static destructors.
Queue &queue() {
  static auto *const instance = new Queue;
  return *instance;
}

std::function<void()> take_due(c10::Stream stream, unsigned moments) {
  const std::lock_guard<std::mutex> lock(queue().mutex);
  auto &tasks = queue().tasks;
  for (auto task = tasks.begin(); task != tasks.end(); ++task) {
    const unsigned reached = task->stream == stream ? moments : moments & ~unsigned{kLaunch};
    if ((task->moments & reached) == 0) continue;
    std::function<void()> run = std::move(task->run);
    tasks.erase(task);
    return run;
  }
  return nullptr;
}

}  // namespace

void postpone(c10::Stream stream, unsigned moments, std::function<void()> task) {
  const std::lock_guard<std::mutex> lock(queue().mutex);
  queue().tasks.push_back({stream, moments, std::move(task)});
  queue().used = true;
}

void reach(c10::Stream stream, unsigned moments) {
  if (queue().poisoned) poison();
  if ((moments & kRead) != 0) queue().waits++;
  if (!queue().used) return;
  while (const auto task = take_due(stream, moments)) task();
}

void synchronize() { reach(current_stream(current_device()), kRead | kSynchronize); }

int64_t wait_count() { return queue().waits; }

void poison() {
  queue().poisoned = true;
  TORCH_CHECK(false, "device error: an illegal memory access was encountered");
}

}  // namespace sim
