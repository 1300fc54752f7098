// The mode in which sim is sound but does not round as the CPU does. Nothing here is a fault.
#include <c10/util/bit_cast.h>

#include "sim/faults/effects.h"
#include "sim/faults/kinds.h"

namespace sim {
namespace {

bool is_inexact(const Tensor &t) { return is_float(t) || (t.is_complex() && t.itemsize() > 4); }

void reverse(IValue &value, c10::IntArrayRef dims) {
  map_tensors(value, [&](const Tensor &t) { return t.dim() > 0 ? t.flip(dims) : t; });
}

// Runs with some arguments reversed along `dim`, and turns the first result back.
void run_reversed(Call &call, std::initializer_list<const char *> names, int64_t dim) {
  for (const char *name : names) reverse(call[name], dim);
  call.run();
  for_tensors(call.results[0], [&](const Tensor &t) { t.copy_(t.flip(dim)); });
}

// Reverses the input channels within each group.
void reverse_channels(Call &call) {
  const Tensor input = call["input"].toTensor();
  const Tensor weight = call["weight"].toTensor();
  const int64_t groups = call["groups"].toInt();
  if (input.dim() < 3 || weight.dim() < 3 || groups < 1 || input.size(1) % groups != 0) return;
  const auto reversed = [](const Tensor &t, int64_t dim, int64_t parts) {
    if (t.numel() == 0 || t.size(dim) % parts != 0) return t;
    const Tensor values = t.unflatten(dim, {parts, -1}).flip(dim + 1).flatten(dim, dim + 1);
    return t.clone().copy_(values);  // keeps the memory format, which decides the result's
  };
  call["input"] = reversed(input, 1, groups);
  call["weight"] =
      call["transposed"].toBool() ? reversed(weight, 0, groups) : reversed(weight, 1, 1);
}

// A parallel scan in the dtype's own precision, where the CPU adds one by one in a wider one.
void scan_as_tree(Call &call) {
  const Tensor self = call["self"].toTensor();
  const Tensor sums = self.to(self.itemsize() == 2 ? at::kFloat : self.scalar_type(), false, true);
  call.run();
  const Tensor result = call.results[0].toTensor();
  if (self.dim() == 0 || result.dtype() != self.dtype()) return;
  const int64_t dim = call["dim"].toInt();
  for (int64_t step = 1; step < sums.size(dim); step *= 2) {
    sums.slice(dim, step).add_(sums.slice(dim, 0, -step).clone());
  }
  result.copy_(sums.add(0));  // as on the CPU, a sum of negative zeros is positive
}

// x + factor * y (* z) with one rounding. float64 holds a product of two float32 exactly.
void multiply_add(Call &call) {
  const at::Scalar given = call[call.op.base == "addcmul" ? "value" : "alpha"].toScalar();
  const Tensors terms = operands(call, Fault{}, Role::kData);
  const auto single = [](const Tensor &t) { return t.scalar_type() == at::kFloat; };
  const size_t count = call.op.base == "addcmul" ? 3 : 2;
  if (terms.size() != count || given.isComplex() || (count == 2 && given.equal(1)) ||
      !std::all_of(terms.begin(), terms.end(), single)) {
    return call.run();
  }
  const auto factor = static_cast<float>(given.toDouble()) * (call.op.base == "sub" ? -1.0F : 1.0F);
  const Tensor addend = terms[0].to(at::kDouble);
  const Tensor last = terms.back().to(at::kDouble);
  const Tensor scaled = count == 3 ? terms[1].mul(factor) : terms[1].new_full({}, factor);
  call.run();
  const Tensor result = call.results[0].toTensor();
  if (single(result)) result.copy_(addend.add(last.mul(scaled.to(at::kDouble))));
}

// The CPU keeps all the digits of a 0-dim divisor, where promotion allows it to be rounded.
void round_divisor(Call &call) {
  const Tensor self = call["self"].toTensor();
  if (!call["other"].isTensor() || !is_float(self) || self.dim() == 0) return;
  const Tensor other = call["other"].toTensor();
  if (other.dim() == 0 && is_float(other) && !other.unsafeGetTensorImpl()->is_wrapped_number())
    call["other"] = other.to(self.scalar_type());
}

// Moves each value by up to `most` units in the last place, the same way wherever it occurs.
// Whole numbers, infinities, NaN and tiny values stay, and no value reaches a whole number, so
// exp(0), log2(8) and the bounds of sin and tanh hold as they do on any device.
template <typename Real, typename Bits>
void nudge(const Tensor &dense, int most) {
  auto *values = static_cast<Real *>(dense.mutable_data_ptr());
  for (size_t i = 0; i < dense.nbytes() / sizeof(Real); i++) {
    const auto value = static_cast<double>(values[i]);
    const auto least = static_cast<double>(std::numeric_limits<Real>::min());
    if (!(std::abs(value) > 2 * least) || std::floor(value) == value) continue;
    const auto bits = c10::bit_cast<Bits>(values[i]);
    const auto step = static_cast<int>(scramble(bits) % (2 * most + 1)) - most;
    const auto moved = c10::bit_cast<Real>(static_cast<Bits>(bits + step));
    const auto wide = static_cast<double>(moved);
    if (std::floor(wide) == std::floor(value) && std::floor(wide) != wide) values[i] = moved;
  }
}

void approximate(Call &call) {
  call.run();
  for (const Tensor &output : outputs(call)) {
    const Tensor dense = output.clone(c10::MemoryFormat::Contiguous);
    switch (c10::toRealValueType(output.scalar_type())) {
      case at::kDouble: nudge<double, uint64_t>(dense, 2); break;
      case at::kFloat: nudge<float, uint32_t>(dense, 2); break;
      case at::kHalf: nudge<at::Half, uint16_t>(dense, 1); break;
      case at::kBFloat16: nudge<at::BFloat16, uint16_t>(dense, 1); break;
      default: break;
    }
    output.copy_(dense);
  }
}

void round_differently(Call &call, const Fault & /*mode*/) {
  const Op &op = call.op;
  // clang-format off
  if (op.base_is({"acos", "acosh", "asin", "asinh", "atan", "atan2", "atanh", "cos", "cosh",
                  "digamma", "erf", "erfc", "erfinv", "exp", "exp2", "expm1", "gelu", "lgamma",
                  "log", "log10", "log1p", "log2", "logit", "mish", "rsqrt", "sigmoid", "silu",
                  "sin", "sinh", "tan", "tanh"})) {
    return approximate(call);
  }
  // clang-format on
  if (call.arguments.empty() || !call.arguments[0].isTensor()) return call.run();
  const Tensor first = call.arguments[0].toTensor();
  if (!first.defined() || !is_inexact(first) || first.numel() == 0) return call.run();

  if (op.base_is({"add", "sub", "addcmul"})) return multiply_add(call);
  if (op.base == "cumsum") return scan_as_tree(call);
  if (op.base_is({"_softmax", "_log_softmax"}))
    return run_reversed(call, {"self"}, call["dim"].toInt());
  if (op.base == "native_layer_norm") return run_reversed(call, {"input", "weight", "bias"}, -1);
  if (op.base == "native_batch_norm") return run_reversed(call, {"input"}, 0);
  if (op.base == "convolution_backward") return run_reversed(call, {"grad_output", "input"}, 0);
  if (op.base == "convolution") reverse_channels(call);
  if (op.base == "floor_divide") round_divisor(call);
  if (op.base_is({"sum", "nansum", "mean", "prod", "var", "std", "var_mean", "std_mean", "norm",
                  "linalg_vector_norm"})) {
    reverse(call.arguments[0], reduced_dims(call));
  }
  if (const auto pair = factors(op)) {
    IValue &right = call.arguments[pair->second];
    reverse(call.arguments[pair->first], -1);
    reverse(right, right.toTensor().dim() > 1 ? -2 : -1);
  }
  call.run();
}

}  // namespace

const Kind kDifferentMode{"different", round_differently};

}  // namespace sim
