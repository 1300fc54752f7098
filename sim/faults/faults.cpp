// The faults and modes, compiled as one unit for the reason given in sim.cpp.
// NOLINTBEGIN(bugprone-suspicious-include)
#include "sim/faults/aliasing.cc"
#include "sim/faults/arguments.cc"
#include "sim/faults/conditions.cc"
#include "sim/faults/different.cc"
#include "sim/faults/effects.cc"
#include "sim/faults/failures.cc"
#include "sim/faults/history.cc"
#include "sim/faults/layout.cc"
#include "sim/faults/ordering.cc"
#include "sim/faults/precision.cc"
#include "sim/faults/random.cc"
#include "sim/faults/sizes.cc"
#include "sim/faults/spec.cc"
#include "sim/faults/values.cc"
// NOLINTEND(bugprone-suspicious-include)
