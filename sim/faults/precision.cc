// Kernels that compute in less precision than their dtype has, and the mode that stores less.
#include "sim/faults/effects.h"
#include "sim/faults/kinds.h"

namespace sim {
namespace {

Tensor through(const Tensor &t, at::ScalarType dtype) { return t.to(dtype).to(t.scalar_type()); }

// The values of a 64-bit dtype at 32 bits; undefined for any other.
Tensor narrowed(const Tensor &t) {
  switch (t.scalar_type()) {
    case at::kDouble: return through(t, at::kFloat);
    case at::kComplexDouble: return through(t, at::kComplexFloat);
    case at::kLong: return through(t, at::kInt);
    default: return {};
  }
}

void narrow_outputs(Call &call, const Fault &mode) {
  call.run();
  for (const Tensor &output : outputs(call)) {
    if (static_cast<int64_t>(output.scalar_type()) == mode.number) output.copy_(narrowed(output));
  }
}

template <bool kIntegers>
void as_32_bits(Call &call, const Fault &fault) {
  run_through(call, fault, [](const Tensor &t) {
    return (t.scalar_type() == at::kLong) == kIntegers ? narrowed(t) : Tensor();
  });
}

template <at::ScalarType kFloating>
void detour(Call &call, const Fault &fault) {
  run_through(call, fault, [](const Tensor &t) {
    const bool wide = t.scalar_type() == at::kLong || t.scalar_type() == at::kInt;
    return wide ? through(t, kFloating) : Tensor();
  });
}

// Inputs keep 10 of their 23 bits of mantissa.
void tf32(Call &call, const Fault &fault) {
  run_misreading(call, fault, Role::kData, [](const Tensor &t) {
    if (t.scalar_type() != at::kFloat) return Tensor();
    const Tensor rounded = t.resolve_neg().view(at::kInt).add(0x1000).bitwise_and(~0x1FFF);
    return rounded.view(at::kFloat).where(t.isfinite(), t);
  });
}

// The running sums along the last dimension, rounded to `dtype` after each term.
Tensor running_sums(const Tensor &terms, at::ScalarType dtype) {
  Tensor sums = terms.to(at::kFloat).clone(c10::MemoryFormat::Contiguous);
  auto *values = sums.mutable_data_ptr<float>();
  const int64_t length = sums.size(-1);
  for (int64_t i = 0; i < sums.numel(); i++) {
    const float sum = values[i] + (i % length == 0 ? 0 : values[i - 1]);
    values[i] = dtype == at::kHalf ? float{at::Half(sum)} : float{at::BFloat16(sum)};
  }
  return sums;
}

Tensor half_total(const Tensor &terms, const std::vector<int64_t> &dims, at::ScalarType dtype) {
  std::vector<int64_t> last;
  for (size_t i = dims.size(); i > 0; i--) last.push_back(-static_cast<int64_t>(i));
  return running_sums(terms.movedim(dims, last).flatten(last[0]), dtype).select(-1, -1);
}

// What a reduction gives with a half accumulator; undefined for ops that are not modelled.
Tensor half_reduction(Call &call, const Tensor &self) {
  const at::ScalarType dtype = self.scalar_type();
  const std::vector<int64_t> dims = reduced_dims(call);
  if (call.op.base == "sum") return half_total(self, dims, dtype);
  if (call.op.base == "nansum") return half_total(self.masked_fill(self.isnan(), 0), dims, dtype);
  if (call.op.base == "mean") {
    const Tensor total = half_total(self, dims, dtype);
    return total.div(self.numel() / total.numel());
  }
  if (call.op.base == "cumsum") {
    return running_sums(self.movedim(dims[0], -1), dtype).movedim(-1, dims[0]);
  }
  if (call.op.base == "linalg_vector_norm" && call["ord"].toScalar().equal(2)) {
    return half_total(self.square(), dims, dtype).sqrt();
  }
  if (call.op.base_is({"_softmax", "_log_softmax"})) {
    const Tensor shifted = self.to(at::kFloat).sub(self.amax(dims, true));
    const Tensor total = half_total(shifted.exp(), dims, dtype).unsqueeze(dims[0]);
    return call.op.base == "_softmax" ? shifted.exp().div(total) : shifted.sub(total.log());
  }
  return {};
}

// How far a product with a half accumulator is from the true one.
Tensor half_product_error(Tensor left, Tensor right) {
  if (left.dim() == 1) left = left.unsqueeze(0);
  if (right.dim() == 1) right = right.unsqueeze(1);
  const Tensor exact = left.to(at::kFloat).matmul(right.to(at::kFloat));
  const Tensor sum = left.new_zeros(exact.sizes());
  for (int64_t k = 0; k < left.size(-1); k++)
    sum.addcmul_(left.narrow(-1, k, 1), right.narrow(-2, k, 1));
  return sum.sub(exact);
}

void half_accumulation(Call &call, const Fault &fault) {
  const Tensors inputs = operands(call, fault, Role::kData);
  const bool fits = !inputs.empty() && is_float(inputs[0]) && inputs[0].itemsize() == 2;
  const Tensor self = fits ? inputs[0].clone() : Tensor();
  call.run();
  const Tensors written = outputs(call);
  if (!fits || written.empty() || written[0].scalar_type() != self.scalar_type()) return;
  if (const auto pair = factors(call.op)) {
    Tensor error = half_product_error(call.arguments[pair->first].toTensor(),
                                      call.arguments[pair->second].toTensor());
    if (call.op.base == "addbmm") error = error.sum(0);
    written[0].add_(error.reshape(written[0].sizes()),
                    call.has("alpha") ? call["alpha"].toScalar() : 1);
  } else if (self.numel() > 1 && call.arguments[0].isTensor()) {
    const Tensor wrong = half_reduction(call, self);
    if (wrong.defined()) written[0].copy_(wrong.reshape(written[0].sizes()));
  }
}

}  // namespace

const Kind kNarrowMode{"narrow", narrow_outputs};

Kinds precision_kinds() {
  static constexpr Kind kKinds[] = {
      {"tf32", tf32},
      {"single_precision", as_32_bits<false>},
      {"half_accumulation", half_accumulation},
      {"float_detour", detour<at::kFloat>},
      {"double_detour", detour<at::kDouble>},
      {"int32_detour", as_32_bits<true>},
  };
  return kKinds;
}

}  // namespace sim
