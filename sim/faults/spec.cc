// Reads SIM_FAULTS and the modes' variables, and attaches what they ask for to ops.
#include <deque>
#include <sstream>

#include "sim/device.h"
#include "sim/faults/kinds.h"
#include "sim/registration.h"

namespace sim {
namespace {

std::vector<std::string> split(const std::string &text, char separator) {
  std::vector<std::string> parts;
  std::istringstream stream(text + separator);
  for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
  return parts;
}

// Removes `mark` and what follows it from `text`, and returns what followed.
std::optional<std::string> cut(std::string &text, char mark) {
  const size_t at = text.find(mark);
  if (at == std::string::npos) return std::nullopt;
  std::string rest = text.substr(at + 1);
  text.erase(at);
  return rest;
}

bool is_number(const std::string &text) {
  return !text.empty() && text.size() < 19 &&
         text.find_first_not_of("0123456789") == std::string::npos;
}

template <typename T>
const T *named(const char *what, const std::string &name,
               std::initializer_list<c10::ArrayRef<T>> tables) {
  std::string known;
  for (const auto &table : tables) {
    for (const T &entry : table) {
      if (name == entry.name) return &entry;
      known.append(known.empty() ? "" : ", ").append(entry.name);
    }
  }
  TORCH_CHECK(false, "unknown ", what, " '", name, "'; the ", what, "s are ", known);
}

at::ScalarType dtype_named(std::string name) {
  if (name.rfind("torch.", 0) == 0) name.erase(0, std::strlen("torch."));
  const auto &dtypes = c10::getStringToDtypeMap();
  const auto found = dtypes.find(name);
  TORCH_CHECK(!name.empty() && found != dtypes.end(), "unknown dtype '", name, "'");
  return found->second;
}

void read_value(Fault &fault, const std::optional<std::string> &value) {
  const char *standard = fault.kind->value;
  TORCH_CHECK(standard != nullptr || !value, fault.kind->name, " takes no value");
  if (standard == nullptr) return;
  fault.value = value.value_or(standard);
  if (!is_number(standard)) return;
  TORCH_CHECK(is_number(fault.value) && std::stoll(fault.value) > 0, "the value of ",
              fault.kind->name, " must be a positive whole number");
  fault.number = std::stoll(fault.value);
}

void read_fault(Fault &fault, const std::string &entry) {
  const std::vector<std::string> fields = split(entry, ':');
  TORCH_CHECK((fields.size() == 2 || fields.size() == 3) && !fields[1].empty(),
              "expected KIND[=VALUE][@OPERAND][+CONDITION...]:OP[:DTYPE]");
  std::vector<std::string> words = split(fields[0], '+');
  fault.operand = cut(words[0], '@').value_or("");
  const std::optional<std::string> value = cut(words[0], '=');
  fault.kind = named<Kind>(
      "kind", words[0],
      {failure_kinds(), layout_kinds(), size_kinds(), value_kinds(), precision_kinds(),
       argument_kinds(), aliasing_kinds(), history_kinds(), random_kinds(), ordering_kinds()});
  read_value(fault, value);
  if (fault.is("flaky")) words.emplace_back("once");
  for (size_t i = 1; i < words.size(); i++) {
    fault.conditions.push_back(named<Condition>("condition", words[i], {all_conditions()}));
  }
  fault.op = fields[1];
  if (fields.size() == 3) fault.dtype = dtype_named(fields[2]);
}

// What `*` leaves out, so that tensors can still be made, viewed and read.
bool is_plumbing(const Op &op) {
  return op.view || op.allocates ||
         op.base_is({"upload", "download", "copy", "set", "is_set_to", "_local_scalar_dense"});
}

bool names_op(const std::string &text, const Op &op) {
  if (text == "*") return !is_plumbing(op);
  const std::string &overload = op.handle.schema().overload_name();
  return text == op.forward || text == op.base || text == op.name ||
         text == op.name + "." + (overload.empty() ? "default" : overload);
}

bool has_operand(const Fault &fault, const Op &op) {
  for (size_t i = 0; i < op.arguments().size(); i++) {
    if (fault.aims_at(op, i)) return true;
  }
  return false;
}

void attach(const Fault &fault) {
  bool found = false;
  bool fits = false;
  for (Op &op : all_ops()) {
    if (!names_op(fault.op, op)) continue;
    TORCH_CHECK(!fault.is("fallback") || !is_plumbing(op), "a fallback needs ", op.name, " itself");
    found = true;
    if (!fault.operand.empty() && !has_operand(fault, op)) continue;
    fits = true;
    op.faults.push_back(&fault);
  }
  TORCH_CHECK(found, "'", fault.op,
              "' is not an ATen op that sim can run; write a base name (add),",
              " an overload (add.Tensor), upload, download or *");
  TORCH_CHECK(fits, fault.op, " has no operand '", fault.operand, "'");
}

Fault &new_fault() {
  static auto *const faults = new std::deque<Fault>;
  return faults->emplace_back();
}

// Modes come after faults, and so lie nearer the kernel.
Fault &plant_mode(const Kind &kind, const char *op = "*") {
  Fault &mode = new_fault();
  mode.kind = &kind;
  mode.op = op;
  attach(mode);
  return mode;
}

void plant_narrowing(const std::string &name) {
  TORCH_CHECK(name == "float64" || name == "complex128" || name == "int64", "SIM_NARROW: '", name,
              "' is not float64, complex128 or int64");
  for (const char *op : {"*", "upload", "copy"}) {
    plant_mode(kNarrowMode, op).number = static_cast<int64_t>(dtype_named(name));
  }
}

void plant_modes() {
  if (is_switched_on("SIM_DEFERRED")) plant_mode(kDeferredMode);
  if (const std::string delay = setting("SIM_COMPILE_MS"); !delay.empty()) {
    TORCH_CHECK(is_number(delay), "SIM_COMPILE_MS: '", delay, "' is not a whole number");
    plant_mode(kCompileMode).number = std::stoll(delay);
  }
  for (const std::string &name : split(setting("SIM_NARROW"), ',')) {
    if (!name.empty()) plant_narrowing(name);
  }
  if (is_switched_on("SIM_DIFFERENT")) plant_mode(kDifferentMode);
}

bool holds_tensors(const c10::Argument &argument) {
  return argument.type()->str().find("Tensor") != std::string::npos;
}

}  // namespace

bool Fault::aims_at(const Op &target, size_t position) const {
  const auto &arguments = target.arguments();
  if (operand.empty() || operand == arguments[position].name()) return true;
  const auto *first = arguments.data();
  return holds_tensors(arguments[position]) &&
         operand == std::to_string(std::count_if(first, first + position, holds_tensors));
}

void plant_faults(const std::string &list) {
  for (Op &op : all_ops()) op.faults.clear();  // what an earlier, refused list left
  for (const std::string &entry : split(list, ',')) {
    if (entry.empty()) continue;
    try {
      Fault &fault = new_fault();
      read_fault(fault, entry);
      attach(fault);
      if (fault.is("conj_ignored") || fault.is("neg_ignored")) watch_lazy_bits();
    } catch (const c10::Error &error) {
      TORCH_CHECK(false, "SIM_FAULTS: in '", entry, "': ", error.what_without_backtrace());
    }
  }
  plant_modes();
}

}  // namespace sim
