// Kernels that mishandle particular values.
#include <ATen/ExpandUtils.h>

#include <cfloat>

#include "sim/faults/effects.h"
#include "sim/faults/kinds.h"

namespace sim {
namespace {

// Undefined where nothing would change, so that the kernel then sees the tensor itself.
Tensor filled(const Tensor &t, const Tensor &places, double value) {
  return places.any().item<bool>() ? t.masked_fill(places, value) : Tensor();
}

// As with fmax, or a comparison that is false for NaN.
void nan_dropped(Call &call, const Fault &fault) {
  run_misreading(call, fault, Role::kData,
                 [](const Tensor &t) { return is_float(t) ? filled(t, t.isnan(), 0) : Tensor(); });
}

// Fast-math code, which assumes that every number is finite.
void inf_clamped(Call &call, const Fault &fault) {
  run_through(call, fault, [](const Tensor &t) {
    return is_float(t) && t.isinf().any().item<bool>() ? t.nan_to_num(NAN) : Tensor();
  });
}

void denormal_flushed(Call &call, const Fault &fault) {
  run_through(call, fault, [](const Tensor &t) {
    if (!is_float(t)) return Tensor();
    const at::ScalarType dtype = t.scalar_type();
    const double least = dtype == at::kDouble ? DBL_MIN : dtype == at::kHalf ? 0x1p-14 : FLT_MIN;
    return filled(t, t.abs().lt(least).logical_and(t.ne(0)), 0);
  });
}

void negative_zero_lost(Call &call, const Fault &fault) {
  run_through(call, fault, [](const Tensor &t) {
    return is_float(t) ? filled(t, t.eq(0).logical_and(t.signbit()), 0) : Tensor();
  });
}

// Outputs become NaN where `places` finds something in an input; all of them where the shapes give
// no correspondence. Outputs that are not finite anyway are left alone.
void run_contaminated(Call &call, const Fault &fault, Change places) {
  Tensors masks;
  for (const Tensor &input : operands(call, fault, Role::kData)) {
    if (!is_float(input)) continue;
    if (Tensor mask = places(input); mask.any().item<bool>()) masks.push_back(std::move(mask));
  }
  call.run();
  for (const Tensor &output : outputs(call)) {
    if (!is_float(output)) continue;
    for (const Tensor &mask : masks) {
      const bool aligned = at::is_expandable_to(mask.sizes(), output.sizes());
      output.masked_fill_(output.isfinite().logical_and(aligned ? mask : mask.any()), NAN);
    }
  }
}

// What should be ignored is multiplied by zero instead.
void nan_leaked(Call &call, const Fault &fault) {
  run_contaminated(call, fault, [](const Tensor &t) { return t.isfinite().logical_not(); });
}

// A naive formula, such as exp(x) / (1 + exp(x)) or sqrt(x * x + y * y), in at least float32.
template <bool kExponential>
void overflow(Call &call, const Fault &fault) {
  run_contaminated(call, fault, [](const Tensor &t) {
    const double most = t.scalar_type() == at::kDouble ? DBL_MAX : FLT_MAX;
    const Tensor wide = t.to(at::kDouble);
    return t.isfinite().logical_and(kExponential ? wide.gt(std::log(most))
                                                 : wide.abs().gt(std::sqrt(most)));
  });
}

Tensor as_tensor(const IValue &value, const Tensor &like) {
  return value.isTensor() ? value.toTensor().clone() : like.new_full({}, value.toScalar());
}

// Integer division rounds the other way, which shows only when the signs differ.
void division_sign(Call &call, const Fault & /*fault*/) {
  const IValue mode = call.has("rounding_mode") ? call["rounding_mode"] : IValue();
  const bool modulo = call.op.base_is({"remainder", "fmod"});
  const bool rounds = modulo || call.op.base == "floor_divide" || mode.isString();
  if (!rounds || !call.arguments[0].isTensor()) return call.run();
  const Tensor dividend = call.arguments[0].toTensor().clone();
  const Tensor divisor = as_tensor(call.arguments[1], dividend);
  call.run();
  const bool floors = mode.isString() ? mode.toStringRef() == "floor" : call.op.base != "fmod";
  for (const Tensor &output : outputs(call)) {
    if (!c10::isIntegralType(output.scalar_type(), false)) continue;
    output.copy_(!modulo  ? dividend.div(divisor, floors ? "trunc" : "floor")
                 : floors ? dividend.fmod(divisor)
                          : dividend.remainder(divisor));
  }
}

// `source` with zeros wherever a later element goes to the same place. `index` has its shape.
Tensor last_writes(const Tensor &source, const Tensor &index, int64_t dim) {
  std::vector<int64_t> sizes(index.dim(), 1);
  const size_t along = c10::maybe_wrap_dim(dim, index.dim());
  sizes[along] = index.size(dim);
  const Tensor order = index.new_ones(sizes).cumsum(dim).expand(index.sizes());
  sizes = index.sizes().vec();
  sizes[along] = index.max().item<int64_t>() + 1;
  const Tensor winners = order.new_zeros(sizes).scatter_reduce(dim, index, order, "amax");
  return source.masked_fill(winners.gather(dim, index).ne(order), 0);
}

void drop_repeated_sources(IValue &source, const Tensor &index, int64_t dim) {
  const Tensor values = source.toTensor();
  if (index.numel() < 2 || values.dim() == 0) return;
  if (index.dim() == values.dim()) {
    source = last_writes(values.as_strided(index.sizes(), values.strides()), index, dim);
    return;
  }
  const Tensor last = values.movedim(dim, -1);
  source = last_writes(last, index.expand(last.sizes()), -1).movedim(-1, dim);
}

// Stores the values over zeros, and then adds what was there.
void accumulate_last(Call &call) {
  const Tensor before = call["self"].toTensor().clone();
  Fault on_self;
  on_self.operand = "self";
  call["accumulate"] = false;
  run_misreading(call, on_self, Role::kData, [](const Tensor &t) { return t.clone().zero_(); });
  call.results[0].toTensor().add_(before);
}

// Updates are not atomic: of those that meet in one place, the last wins.
void duplicate_indices(Call &call, const Fault & /*fault*/) {
  if (call.has("accumulate") && call["accumulate"].toBool()) return accumulate_last(call);
  if (call.op.base_is({"index_add", "index_reduce", "scatter_add", "scatter_reduce"})) {
    drop_repeated_sources(call.arguments[3], call["index"].toTensor().to(at::kLong),
                          call["dim"].toInt());
  } else if (call.op.base_is({"embedding_backward", "embedding_dense_backward"})) {
    const Tensor gradient = call.arguments[0].toTensor();
    IValue rows = gradient.unsqueeze(0).flatten(0, -2);
    drop_repeated_sources(rows, call["indices"].toTensor().flatten().to(at::kLong), 0);
    call.arguments[0] = rows.toTensor().reshape(gradient.sizes());
  }
  call.run();
}

// Past that length the sort switches to an algorithm that reverses ties.
void unstable_sort(Call &call, const Fault &fault) {
  if (call.op.base != "sort" || !call.has("stable")) return call.run();
  const Tensor self = call["self"].toTensor();
  const int64_t dim = call["dim"].toInt();
  if (self.dim() == 0 || self.size(dim) <= fault.number) return call.run();
  call["self"] = self.flip(dim);
  call.run();
  call.results[1].toTensor().neg_().add_(self.size(dim) - 1);
}

}  // namespace

Kinds value_kinds() {
  static constexpr Kind kKinds[] = {
      {"nan_dropped", nan_dropped},
      {"nan_leaked", nan_leaked},
      {"inf_clamped", inf_clamped},
      {"denormal_flushed", denormal_flushed},
      {"negative_zero_lost", negative_zero_lost},
      {"exp_overflow", overflow<true>},
      {"square_overflow", overflow<false>},
      {"division_sign", division_sign},
      {"duplicate_indices", duplicate_indices},
      {"unstable_sort", unstable_sort, "32"},
  };
  return kKinds;
}

}  // namespace sim
