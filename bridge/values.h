// Scopes, and the conversions between dg_values and torch's own values.
#ifndef DG_BRIDGE_VALUES_H
#define DG_BRIDGE_VALUES_H

#include <ATen/core/Tensor.h>
#include <ATen/core/function_schema.h>
#include <ATen/core/ivalue.h>

#include <deque>
#include <vector>

#include "bridge/internal.h"

struct dg_tensor {
  at::Tensor value;
};

// Deques, because callers hold pointers to the items.
struct dg_scope {
  std::deque<dg_tensor> tensors;
  std::deque<std::vector<dg_value>> lists;
  std::deque<c10::IValue> objects;

  dg_tensor *keep(at::Tensor tensor) { return &tensors.emplace_back(dg_tensor{std::move(tensor)}); }
  dg_value new_list(size_t count) {
    dg_value list{DG_VALUE_LIST, static_cast<int>(count), {}};
    list.items = lists.emplace_back(count).data();
    return list;
  }
};

namespace dg {

using Stack = std::vector<c10::IValue>;

// Exact keeps numbers from fitting Tensor and bool, so that the closest overload is found first.
enum class Fit { exact, loose };

c10::ScalarType torch_dtype(dg_dtype dtype);
dg_dtype our_dtype(c10::ScalarType type);

// False for subclasses, and for devices that build a graph, whose views are nodes and not places in
// memory.
bool has_memory(const at::Tensor &tensor);

// The gradients of half the squared norm of the first gradients, as a gradient penalty takes them:
// those of `inputs`, and then those of `incoming`. They are zeros where nothing depends on one.
std::vector<at::Tensor> second_gradients(const std::vector<at::Tensor> &outputs,
                                         std::vector<at::Tensor> incoming,
                                         std::vector<at::Tensor> inputs);

// False when `value` does not fit the parameter.
bool to_torch(const dg_value &value, const c10::Argument &parameter, Fit fit, c10::IValue &out);
dg_value from_torch(dg_scope &scope, c10::IValue value, c10::TypeKind declared);

// A part of the runtime that is not an op, given a schema so that it is called like one.
struct Builtin {
  const char *schema;
  c10::IValue (*run)(const Stack &arguments);
};
c10::ArrayRef<Builtin> builtins();

}  // namespace dg

#endif
