// Fills the dispatcher's tables for the device.
#ifndef DG_SIM_REGISTRATION_H
#define DG_SIM_REGISTRATION_H

#include <functional>

#include "sim/op.h"

namespace sim {

// Every ATen op that the CPU can run, and the three jobs of copy_: "upload", "download", "copy".
std::vector<Op> &all_ops();
// The one with no overload name.
const Op &op_named(std::string_view name);

// Call these once the faults are planted, since faults decide which ops get a kernel.
void register_ops();
void register_sparse_ops();
void register_rnn_cells();
void register_autocast();

// unboxed.cc, for register_ops. The first is false for an op that it leaves to launch().
bool register_unboxed(const Op &op);
void register_copies();

// Registers `kernel` for an op that has no CPU kernel to borrow. It gets the op's arguments and
// returns its results.
void implement(const char *name, std::function<Stack(Stack &)> kernel);

}  // namespace sim

#endif
