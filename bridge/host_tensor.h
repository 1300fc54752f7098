// The CPU tensors that the bridge makes itself, a handful in every case.
#ifndef DG_BRIDGE_HOST_TENSOR_H
#define DG_BRIDGE_HOST_TENSOR_H

#include <ATen/core/Tensor.h>

namespace dg {

// Dense, with values that mean nothing.
at::Tensor host_tensor(c10::IntArrayRef sizes, c10::ScalarType dtype);

}  // namespace dg

#endif
