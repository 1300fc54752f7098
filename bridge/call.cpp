// Finds ops by name and calls them through the boxed dispatcher.
#include <ATen/core/dispatch/Dispatcher.h>
#include <torch/csrc/jit/frontend/function_schema_parser.h>

#include <algorithm>
#include <mutex>
#include <optional>
#include <string_view>
#include <unordered_map>

#include "bridge/fallback_observer.h"
#include "bridge/reach.h"
#include "bridge/views.h"

namespace dg {
namespace {

// An overload of the dispatcher's, or a builtin.
struct Operator {
  c10::FunctionSchema schema;
  std::optional<c10::OperatorHandle> handle;
  const Builtin *builtin;
};
using Overloads = std::vector<Operator>;

struct Arguments {
  const dg_value *values;
  const char *const *names;
  size_t count;
};

void add_overload(const c10::OperatorName &name, Overloads &found) {
  if (auto handle = c10::Dispatcher::singleton().findSchema(name))
    found.push_back({handle->schema(), handle, nullptr});
}

// ATen's are listed once: it has thousands, and gains none.
std::vector<std::string> overloads_of(const std::string &function) {
  static const auto *const first = new auto(c10::Dispatcher::singleton().getAllOpNames());
  const bool is_aten = function.rfind("aten::", 0) == 0;
  std::vector<c10::OperatorName> now;
  if (!is_aten) now = c10::Dispatcher::singleton().getAllOpNames();
  std::vector<std::string> overloads;
  for (const c10::OperatorName &name : is_aten ? *first : now)
    if (name.name == function) overloads.push_back(name.overload_name);
  std::sort(overloads.begin(), overloads.end());
  return overloads;
}

Overloads search(std::string_view op, bool any) {
  const size_t dot = op.find('.');
  const std::string function = std::string(op.find("::") == std::string_view::npos ? "aten::" : "")
                                   .append(op.substr(0, dot));
  if (function.rfind("devgauge::", 0) == 0) import_python_module("devgauge._runtime_ops");
  Overloads found;
  for (const Builtin &builtin : builtins())
    if (std::string_view(builtin.schema).rfind(function + "(", 0) == 0)
      return {{torch::jit::parseSchema(builtin.schema), std::nullopt, &builtin}};
  if (dot != std::string_view::npos || !any) {
    const std::string overload(dot == std::string_view::npos ? "" : op.substr(dot + 1));
    add_overload({function, overload == "default" ? "" : overload}, found);
    return found;
  }
  for (const std::string &overload : overloads_of(function))
    add_overload({function, overload}, found);
  return found;
}

// Looks a name up once. Never destroyed, since the dispatcher may go first.
class Directory {
 public:
  explicit Directory(bool any) : any_(any) {}

  const Overloads &find(std::string_view op) {
    std::unique_lock<std::mutex> lock(mutex_);
    const auto known = found_.find(op);
    if (known != found_.end()) return known->second;
    lock.unlock();  // a search may wait for the GIL
    Overloads overloads = search(op, any_);
    if (overloads.empty()) throw BadArgument(c10::str("this torch has no op ", op));
    lock.lock();
    return found_.emplace(names_.emplace_back(op), std::move(overloads)).first->second;
  }

 private:
  bool any_;
  std::mutex mutex_;
  std::deque<std::string> names_;
  std::unordered_map<std::string_view, Overloads> found_;
};

// The value given for the parameter at `place`, or NULL.
const dg_value *given_for(const Arguments &given, const c10::Argument &parameter, size_t place) {
  if (given.names == nullptr) return place < given.count ? &given.values[place] : nullptr;
  size_t position = 0;
  for (size_t i = 0; i < given.count; i++) {
    const char *name = given.names[i];
    if (name != nullptr ? parameter.name() == name : position++ == place) return &given.values[i];
  }
  return nullptr;
}

// Fills the stack. It returns nothing when the arguments fit, and otherwise what did not.
std::optional<std::string> bind(const c10::FunctionSchema &schema, const Arguments &given, Fit fit,
                                Stack &stack) {
  static const dg_value absent{};
  const std::vector<c10::Argument> &parameters = schema.arguments();
  stack.resize(parameters.size());
  size_t used = 0;
  for (size_t i = 0; i < parameters.size(); i++) {
    const dg_value *value = given_for(given, parameters[i], i);
    used += value != nullptr ? 1 : 0;
    if (!to_torch(value != nullptr ? *value : absent, parameters[i], fit, stack[i]))
      return (value != nullptr ? "a wrong type for " : "no value for ") + parameters[i].name();
  }
  if (used != given.count) return "an argument too many";
  return std::nullopt;
}

const Operator &choose(const Overloads &overloads, const Arguments &given, Stack &stack) {
  if (overloads.size() > 1)
    for (const Operator &candidate : overloads)
      if (!bind(candidate.schema, given, Fit::exact, stack)) return candidate;
  std::vector<std::string> misfits;
  for (const Operator &candidate : overloads) {
    std::optional<std::string> misfit = bind(candidate.schema, given, Fit::loose, stack);
    if (!misfit) return candidate;
    misfits.push_back(std::move(*misfit));
  }
  std::string message;
  for (size_t i = 0; i < misfits.size(); i++)
    message += c10::str(i > 0 ? "\n" : "", misfits[i], " in ", overloads[i].schema);
  throw BadArgument(message);
}

dg_value invoke(dg_scope &scope, const Overloads &overloads, const Arguments &given) {
  Stack stack;
  const Operator &op = choose(overloads, given, stack);
  if (op.handle) {
    call_op(*op.handle, stack);
  } else {
    stack = {op.builtin->run(stack)};
    stack.resize(op.schema.returns().size());
  }
  const std::vector<c10::Argument> &declared = op.schema.returns();
  TORCH_CHECK(stack.size() == declared.size(), "the kernel left ", stack.size(),
              " results where the schema has ", declared.size());
  const dg_value results = scope.new_list(stack.size());
  for (size_t i = 0; i < stack.size(); i++)
    results.items[i] = from_torch(scope, std::move(stack[i]), declared[i].real_type()->kind());
  return results;
}

}  // namespace

dg_call call(dg_scope *scope, const char *op, const dg_value *arguments, int count,
             dg_value *results, dg_error *error) {
  return guarded(error, [&] {
    static auto *const exact = new Directory(false);
    const Overloads &overloads = exact->find(op);
    if (overloads[0].handle) observe_namespace_of(overloads[0].schema.name());
    *results = invoke(*scope, overloads, {arguments, nullptr, static_cast<size_t>(count)});
  });
}

dg_call call_any(dg_scope *scope, const char *op, const dg_value *arguments,
                 const char *const *names, int count, dg_value *results, dg_error *error) {
  return guarded(error, [&] {
    static auto *const any = new Directory(true);
    const View view = names == nullptr ? view_named(op) : nullptr;
    at::Tensor viewed =
        view != nullptr ? view({arguments, static_cast<size_t>(count)}) : at::Tensor();
    if (viewed.defined()) {
      *results = scope->new_list(1);
      results->items[0] = from_torch(*scope, std::move(viewed), c10::TypeKind::TensorType);
      return;
    }
    *results = invoke(*scope, any->find(op), {arguments, names, static_cast<size_t>(count)});
  });
}

}  // namespace dg
