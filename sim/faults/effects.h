// The few things that a faulty kernel can do to a call, from which the kinds are built.
#ifndef DG_SIM_FAULTS_EFFECTS_H
#define DG_SIM_FAULTS_EFFECTS_H

#include "sim/faults/fault.h"

namespace sim {

using Tensors = std::vector<Tensor>;
// Gives what takes a tensor's place, or an undefined tensor to leave it alone.
using Change = c10::function_ref<Tensor(const Tensor &)>;

// Which arguments: kInputs is all but out=, kData leaves out indices and masks too, kDestinations
// is what the op writes. Python numbers are never among them.
enum class Role : uint8_t { kInputs, kData, kDestinations };

Tensors operands(const Call &call, const Fault &fault, Role role);
// What a call that has run wrote: its destinations and its new results.
Tensors outputs(const Call &call);
// The dtype of the first operand that holds data, or else the one that the op is asked for.
at::ScalarType dtype_of(const Op &op, Values arguments);

// Runs the call on stand-ins. `write_back` moves each written stand-in's values to its original.
void run_on(Call &call, const Fault &fault, Role role, Change substitute,
            c10::function_ref<void(const Tensor &original, const Tensor &written)> write_back);
// The same, where only reading goes wrong.
void run_misreading(Call &call, const Fault &fault, Role role, Change read);
// Runs the call with `change` applied to the values that go in and to those that come out.
void run_through(Call &call, const Fault &fault, Change change);
// Runs the call, but one view of each output keeps what it held before, or junk.
void run_leaving(Call &call, Change unwritten);
// Runs the call with every index made zero. Returns whether it had indices and then succeeded.
bool run_with_safe_indices(Call &call);

// A dense copy of what other strides or another offset would read. Past the storage are zeros.
Tensor read_at(const Tensor &tensor, c10::IntArrayRef strides, int64_t offset);
// A tensor's whole storage, in one dimension.
Tensor whole_storage(const Tensor &tensor);
// The offset of the last element of a tensor that has one.
int64_t last_offset(const Tensor &tensor);
Tensor junk_like(const Tensor &tensor);
// Gives the last element a clearly different value.
void spoil(const Tensor &tensor);

inline Tensor whole(const Tensor &tensor) { return tensor; }
bool is_wrapped(const Tensor &tensor);
bool is_channels_last(const Tensor &tensor);
bool is_expanded(const Tensor &tensor);
// float16, bfloat16, float32 or float64: the types that every CPU kernel used here supports.
bool is_float(const Tensor &tensor);

// The dimensions of `self` that a reduction's `dim` argument names; all if it names none.
std::vector<int64_t> reduced_dims(Call &call);
// The positions of a matrix product's two factors; the last dimension of the first is contracted.
std::optional<std::pair<int, int>> factors(const Op &op);

}  // namespace sim

#endif
