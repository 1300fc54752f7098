#include "sim/generator.h"

#include <ATen/EmptyTensor.h>

#include <cstring>
#include <vector>

#include "sim/device.h"

namespace sim {
namespace {

class Generator final : public c10::GeneratorImpl {
 public:
  Generator(c10::Device device, Draw state)
      : GeneratorImpl(device, c10::DispatchKeySet(c10::DispatchKey::PrivateUse1)), state_(state) {}

  void set_current_seed(uint64_t seed) override { state_ = {seed, 0}; }
  uint64_t current_seed() const override { return state_.seed; }
  void set_offset(uint64_t offset) override { state_.offset = offset; }
  uint64_t get_offset() const override { return state_.offset; }
  uint64_t seed() override {
    set_current_seed(c10::detail::getNonDeterministicRandom(true));
    return state_.seed;
  }

  c10::intrusive_ptr<c10::TensorImpl> get_state() const override {
    const at::TensorBase bytes = at::detail::empty_cpu({sizeof state_}, at::kByte);
    std::memcpy(bytes.mutable_data_ptr(), &state_, sizeof state_);
    return bytes.getIntrusivePtr();
  }
  void set_state(const c10::TensorImpl &bytes) override {
    at::detail::check_rng_state(bytes);
    TORCH_CHECK(bytes.numel() == sizeof state_, "RNG state is wrong size");
    std::memcpy(&state_, bytes.data(), sizeof state_);
  }

 private:
  Generator *clone_impl() const override { return new Generator(device(), state_); }

  Draw state_;
};

}  // namespace

uint64_t scramble(uint64_t bits) {
  bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
  return bits ^ (bits >> 31);
}

uint64_t Draw::host_seed() const { return scramble(scramble(seed + 1) + offset); }

at::Generator new_generator(c10::DeviceIndex index) {
  const c10::Device device = index < 0 ? current_device() : c10::Device(kDevice, index);
  return at::make_generator<Generator>(device, Draw{c10::default_rng_seed_val, 0});
}

const at::Generator &default_generator(c10::DeviceIndex index) {
  static const auto *const generators = [] {
    auto *all = new std::vector<at::Generator>;
    for (c10::DeviceIndex i = 0; i < kMaxDevices; i++) all->push_back(new_generator(i));
    return all;
  }();
  return generators->at(index < 0 ? current_device().index() : index);
}

Draw next_draw(at::Generator generator) {
  TORCH_CHECK(generator.device().type() == kDevice, "Expected a '", kDevice,
              "' device type for generator but found '", generator.device().type(), "'");
  const std::lock_guard<std::mutex> lock(generator.mutex());
  const Draw draw{generator.current_seed(), generator.get_offset()};
  generator.set_offset(draw.offset + 4);  // callers that set offsets expect multiples of four
  return draw;
}

}  // namespace sim
