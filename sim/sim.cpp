// The sound device. Its parts are compiled as one unit, because reading torch's headers takes
// longer than compiling any of them.
// NOLINTBEGIN(bugprone-suspicious-include)
#include "sim/autocast.cc"
#include "sim/cpu_alias.cc"
#include "sim/device.cc"
#include "sim/generator.cc"
#include "sim/kernel.cc"
#include "sim/memory.cc"
#include "sim/op.cc"
#include "sim/queue.cc"
#include "sim/registration.cc"
#include "sim/rnn.cc"
#include "sim/sparse.cc"
#include "sim/start.cc"
#include "sim/unboxed.cc"
// NOLINTEND(bugprone-suspicious-include)
