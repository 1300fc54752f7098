// Random number generators. As on a GPU, the state is a seed and an offset that each op advances.
#ifndef DG_SIM_GENERATOR_H
#define DG_SIM_GENERATOR_H

#include <ATen/core/Generator.h>

namespace sim {

// The stretch of a generator's stream that one op uses.
struct Draw {
  uint64_t seed = 0;
  uint64_t offset = 0;

  // Seeds the CPU generator that supplies the op's numbers.
  uint64_t host_seed() const;
};

at::Generator new_generator(c10::DeviceIndex index);
const at::Generator &default_generator(c10::DeviceIndex index);

// Throws if the generator belongs to another type of device.
Draw next_draw(at::Generator generator);

// Mixes the bits of a number well (the finaliser of SplitMix64).
uint64_t scramble(uint64_t bits);

}  // namespace sim

#endif
