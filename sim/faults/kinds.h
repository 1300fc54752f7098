// The kinds of fault, by family. To add one, write its function and list it in its family's table.
#ifndef DG_SIM_FAULTS_KINDS_H
#define DG_SIM_FAULTS_KINDS_H

#include "sim/faults/fault.h"

namespace sim {

using Kinds = c10::ArrayRef<Kind>;

Kinds failure_kinds();
Kinds layout_kinds();
Kinds size_kinds();
Kinds value_kinds();
Kinds precision_kinds();
Kinds argument_kinds();
Kinds aliasing_kinds();
Kinds history_kinds();
Kinds random_kinds();
Kinds ordering_kinds();

c10::ArrayRef<Condition> all_conditions();

// The modes. SIM_FAULTS cannot name them.
extern const Kind kDeferredMode, kCompileMode, kNarrowMode, kDifferentMode;

}  // namespace sim

#endif
