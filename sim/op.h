// An ATen operator as sim sees it, and ways to reach the tensors in boxed arguments.
#ifndef DG_SIM_OP_H
#define DG_SIM_OP_H

#include <ATen/core/Tensor.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <c10/util/FunctionRef.h>

#include <string>
#include <string_view>
#include <vector>

namespace sim {

using at::Tensor;
using c10::IValue;
using Stack = std::vector<IValue>;
using Values = c10::ArrayRef<IValue>;

struct Fault;

struct Op {
  // `label` stands in for the name where one operator has several jobs, as copy_ has.
  explicit Op(c10::OperatorHandle handle, std::string_view label = {});

  const std::vector<c10::Argument> &arguments() const { return handle.schema().arguments(); }
  // The position of the argument with this name, or -1.
  int position(std::string_view argument) const;
  bool writes(size_t position) const;
  // Whether the argument holds indices or a mask, and so has a dtype of its own.
  bool selects(size_t position) const;
  bool has_kernel(c10::DispatchKey key) const { return handle.hasKernelForDispatchKey(key); }
  bool base_is(std::initializer_list<std::string_view> names) const;

  c10::OperatorHandle handle;
  std::string name;     // "gelu_", "gelu_backward"
  std::string base;     // "gelu", "gelu_backward"
  std::string forward;  // "gelu", "gelu"
  bool seeded;          // it may draw random numbers
  bool view;            // its result aliases an argument that it does not write
  bool allocates;       // it leaves new memory unwritten, as empty and resize_ do
  bool reads;           // it returns numbers to the host, as item() does
  std::vector<const Fault *> faults;
};

// Throws if torch has no such overload. `name` has no namespace.
c10::OperatorHandle aten_op(const std::string &name, const char *overload = "");

// Visits the defined tensors of a tensor or of a list of tensors.
void for_tensors(const IValue &value, c10::function_ref<void(const Tensor &)> visit);
// Replaces them. A list is copied first, since the caller shares it.
void map_tensors(IValue &value, c10::function_ref<Tensor(const Tensor &)> change);

}  // namespace sim

#endif
