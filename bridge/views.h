// The views that make operands, called unboxed: a case makes several for each op that it tests.
#ifndef DG_BRIDGE_VIEWS_H
#define DG_BRIDGE_VIEWS_H

#include <string_view>

#include "bridge/values.h"

namespace dg {

// Makes the call that the dispatcher would be given boxed. The result is undefined, and nothing was
// called, unless the arguments are a tensor that C++ reaches and all the op's integers.
using View = at::Tensor (*)(c10::ArrayRef<dg_value> arguments);

// NULL for any other op.
View view_named(std::string_view op);

}  // namespace dg

#endif
