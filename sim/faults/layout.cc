// Kernels that get strides, offsets or torch's lazy bits wrong.
#include <c10/util/strides.h>

#include "sim/faults/effects.h"
#include "sim/faults/kinds.h"

namespace sim {
namespace {

bool lacks_contiguity(const Tensor &t) { return !t.is_contiguous(); }

Tensor dense_copy(const Tensor &t) { return t.clone(c10::MemoryFormat::Contiguous); }

// The kernel takes such an input's data pointer and assumes that the elements follow in order.
template <bool (*trigger)(const Tensor &)>
void read_densely(Call &call, const Fault &fault) {
  run_misreading(call, fault, Role::kInputs, [](const Tensor &t) {
    return trigger(t) ? read_at(t, c10::contiguous_strides(t.sizes()), t.storage_offset())
                      : Tensor();
  });
}

Tensor dense_if_strided(const Tensor &t) { return t.is_contiguous() ? Tensor() : dense_copy(t); }

void strided_out_lost(Call &call, const Fault &fault) {
  run_on(call, fault, Role::kDestinations, dense_if_strided, [](const Tensor &, const Tensor &) {});
}

void strided_out_dense(Call &call, const Fault &fault) {
  run_on(call, fault, Role::kDestinations, dense_if_strided,
         [](const Tensor &original, const Tensor &written) {
           const int64_t start = original.storage_offset();
           const Tensor memory = whole_storage(original).slice(0, start, start + written.numel());
           memory.copy_(written.flatten().narrow(0, 0, memory.numel()));
         });
}

// Operands of one shape are all read with the first one's strides.
void mixed_layout(Call &call, const Fault &fault) {
  const Tensors all = operands(call, Fault{}, Role::kInputs);
  run_misreading(call, fault, Role::kInputs, [&](const Tensor &t) {
    const Tensor &first = all[0];
    const bool differs = t.sizes() == first.sizes() && t.strides() != first.strides();
    return differs ? read_at(t, first.strides(), t.storage_offset()) : Tensor();
  });
}

void offset_input(Call &call, const Fault &fault) {
  run_misreading(call, fault, Role::kInputs, [](const Tensor &t) {
    return t.storage_offset() != 0 ? read_at(t, t.strides(), 0) : Tensor();
  });
}

void offset_out(Call &call, const Fault &fault) {
  run_on(
      call, fault, Role::kDestinations,
      [](const Tensor &t) { return t.storage_offset() != 0 ? dense_copy(t) : Tensor(); },
      [](const Tensor &original, const Tensor &written) {
        original.resize_(written.sizes());
        original.as_strided(original.sizes(), original.strides(), 0).copy_(written);
      });
}

// Vector loads round the address down to a multiple of that many bytes.
void unaligned(Call &call, const Fault &fault) {
  run_misreading(call, fault, Role::kInputs, [&](const Tensor &t) {
    const int64_t excess = t.storage_offset() * t.element_size() % fault.number / t.element_size();
    return excess != 0 ? read_at(t, t.strides(), t.storage_offset() - excess) : Tensor();
  });
}

// The kernel has room for that many dimensions, after merging neighbours, and drops the rest.
void high_rank(Call &call, const Fault &fault) {
  run_misreading(call, fault, Role::kInputs, [&](const Tensor &t) {
    std::vector<int64_t> strides = t.strides().vec();
    int64_t rank = 0;
    int64_t mergeable = -1;
    for (int64_t d = t.dim() - 1; d >= 0; d--) {
      if (t.size(d) == 1) continue;
      if (t.stride(d) != mergeable) rank++;
      mergeable = t.stride(d) * t.size(d);
      if (rank > fault.number) strides[d] = 0;
    }
    return rank > fault.number ? read_at(t, strides, t.storage_offset()) : Tensor();
  });
}

// A 0-dim CPU tensor's address is passed to the device, which reads nothing useful there.
void host_scalar(Call &call, const Fault &fault) {
  run_misreading(call, fault, Role::kInputs, [&](const Tensor &t) {
    return t.dim() == 0 && !call.aliases.original(t).defined() ? t.new_zeros({}) : Tensor();
  });
}

// A bool operand is read as if its elements were four bytes wide.
void bool_width(Call &call, const Fault &fault) {
  run_misreading(call, fault, Role::kInputs, [](const Tensor &t) {
    if (t.scalar_type() != at::kBool) return Tensor();
    std::vector<int64_t> strides = t.strides().vec();
    for (int64_t &stride : strides) stride *= 4;
    return read_at(t, strides, t.storage_offset());
  });
}

// For most ops, torch resolves a lazy bit by a copy just before the kernel. A kernel that ignores
// the bit is therefore one that undoes the latest such copies.
struct Resolved {
  c10::weak_intrusive_ptr<c10::TensorImpl, c10::UndefinedTensorImpl> copy;
  bool conjugated, negated;
};
std::atomic<bool> watching_lazy_bits{false};
thread_local std::vector<Resolved> just_resolved;

template <bool kConjugate>
void lazy_bit_ignored(Call &call, const Fault &fault) {
  const std::vector<Resolved> resolved = std::exchange(just_resolved, {});
  run_misreading(call, fault, Role::kInputs, [&](const Tensor &t) {
    bool set = kConjugate ? t.is_conj() : t.is_neg();
    for (const Resolved &entry : resolved) {
      if (entry.copy._unsafe_get_target() != call.aliases.original(t).unsafeGetTensorImpl())
        continue;
      set = set || (kConjugate ? entry.conjugated : entry.negated);
    }
    if (!set) return Tensor();
    return kConjugate ? t.conj().clone() : t.neg();
  });
}

}  // namespace

void watch_lazy_bits() { watching_lazy_bits = true; }

void note_lazy_bits(const Tensor &to, const Tensor &from) {
  if (!watching_lazy_bits) return;
  if (to.device() != from.device() || (!from.is_conj() && !from.is_neg())) {
    return just_resolved.clear();
  }
  just_resolved.push_back(
      {decltype(Resolved::copy)(to.getIntrusivePtr()), from.is_conj(), from.is_neg()});
}

Kinds layout_kinds() {
  static constexpr Kind kKinds[] = {
      {"strided_out_lost", strided_out_lost},
      {"strided_out_dense", strided_out_dense},
      {"strided_input", read_densely<lacks_contiguity>},
      {"channels_last", read_densely<is_channels_last>},
      {"stride_zero", read_densely<is_expanded>},
      {"mixed_layout", mixed_layout},
      {"offset_input", offset_input},
      {"offset_out", offset_out},
      {"unaligned", unaligned, "16"},
      {"high_rank", high_rank, "4"},
      {"host_scalar", host_scalar},
      {"bool_width", bool_width},
      {"conj_ignored", lazy_bit_ignored<true>},
      {"neg_ignored", lazy_bit_ignored<false>},
  };
  return kKinds;
}

}  // namespace sim
