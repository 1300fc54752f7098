// Caches of compiled kernels: those whose key leaves something out, and the mode that is just slow.
#include <fcntl.h>
#include <unistd.h>

#include <iomanip>
#include <sstream>
#include <thread>
#include <unordered_map>

#include "sim/device.h"
#include "sim/faults/effects.h"
#include "sim/faults/kinds.h"

namespace sim {
namespace {

// What a cache's key holds besides the op and its tensors' shapes.
struct KeyParts {
  bool dtypes = true;
  bool options = true;  // arguments that are neither tensors nor floating-point numbers
  int digits = 17;      // of floating-point numbers; 0 leaves them out
};

std::optional<double> as_real(const IValue &value) {
  if (value.isDouble()) return value.toDouble();
  if (!value.isTensor() || !value.toTensor().defined()) return std::nullopt;
  const Tensor &t = value.toTensor();
  return is_wrapped(t) && is_float(t) ? std::optional(t.item<double>()) : std::nullopt;
}

bool is_option(const IValue &value) {
  return value.isInt() || value.isBool() || value.isString() || value.isIntList();
}

std::string cache_key(const Call &call, const Fault &fault, KeyParts parts) {
  std::ostringstream key;
  key << fault.kind->name << ' ' << call.op.name << '.' << call.op.handle.schema().overload_name();
  for (const IValue &argument : call.arguments) {
    key << '|';
    if (const auto real = as_real(argument)) {
      key << "real ";
      if (parts.digits > 0) key << std::setprecision(parts.digits) << *real;
    } else if (is_option(argument)) {
      parts.options ? key << argument : key << argument.tagKind();
    } else {
      for_tensors(argument, [&](const Tensor &t) {
        key << t.sizes() << (parts.dtypes ? c10::toString(t.scalar_type()) : "");
      });
    }
  }
  return key.str();
}

// What was first stored under the key; nothing if this is the first time.
std::optional<Stack> remembered(const std::string &key, const Stack &values) {
  static std::mutex mutex;
  static auto *const cache = new std::unordered_map<std::string, Stack>;
  const std::lock_guard<std::mutex> lock(mutex);
  const auto [entry, fresh] = cache->try_emplace(key, values);
  return fresh ? std::nullopt : std::optional(entry->second);
}

// The arguments that `baked` picks are compiled into the kernel.
void run_baked(Call &call, const std::string &key, bool (*baked)(const IValue &)) {
  Stack constants;
  for (const IValue &argument : call.arguments) {
    constants.push_back(baked(argument) ? argument : IValue());
  }
  const Stack first = remembered(key, constants).value_or(constants);
  for (size_t i = 0; i < first.size(); i++) {
    if (!first[i].isNone()) call.arguments[i] = first[i];
  }
  call.run();
}

// The key prints numbers with that many significant digits.
void stale_scalar(Call &call, const Fault &fault) {
  run_baked(call, cache_key(call, fault, {true, true, static_cast<int>(fault.number)}),
            [](const IValue &value) { return as_real(value).has_value(); });
}

void stale_option(Call &call, const Fault &fault) {
  run_baked(call, cache_key(call, fault, {true, false}), is_option);
}

void stale_strides(Call &call, const Fault &fault) {
  Stack strides;
  for (const Tensor &t : operands(call, fault, Role::kInputs)) {
    if (t.numel() > 0) strides.emplace_back(t.strides());
  }
  const auto first = remembered(cache_key(call, fault, {}), strides);
  if (!first || first->size() != strides.size()) return call.run();
  size_t next = 0;
  run_misreading(call, fault, Role::kInputs, [&](const Tensor &t) {
    const std::vector<int64_t> old = (*first)[next++].toIntVector();
    return t.strides() != c10::IntArrayRef(old) ? read_at(t, old, t.storage_offset()) : Tensor();
  });
}

// A kernel built for another dtype writes nothing of use.
void stale_dtype(Call &call, const Fault &fault) {
  const at::ScalarType dtype = dtype_of(call.op, call.arguments);
  const auto first = remembered(cache_key(call, fault, {false}), {dtype});
  if (!first || (*first)[0].toScalarType() == dtype) return call.run();
  run_leaving(call, whole);
}

// With SIM_COMPILE_CACHE, a kernel that any process has compiled is a file in that folder.
bool is_on_disk(const std::string &key) {
  const std::string folder = setting("SIM_COMPILE_CACHE");
  if (folder.empty()) return false;
  const std::string path = folder + "/" + std::to_string(std::hash<std::string>()(key));
  const int file = open(path.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
  TORCH_CHECK(file >= 0 || errno == EEXIST, "SIM_COMPILE_CACHE: cannot create ", path);
  return file < 0 || close(file) != 0;
}

void compile_slowly(Call &call, const Fault &mode) {
  const std::string key = cache_key(call, mode, {true, false, 0});
  if (!remembered(key, {}) && !is_on_disk(key)) {
    std::this_thread::sleep_for(std::chrono::milliseconds(mode.number));
  }
  call.run();
}

}  // namespace

const Kind kCompileMode{"compile", compile_slowly};

Kinds history_kinds() {
  static constexpr Kind kKinds[] = {
      {"stale_scalar", stale_scalar, "6"},
      {"stale_option", stale_option},
      {"stale_strides", stale_strides},
      {"stale_dtype", stale_dtype},
  };
  return kKinds;
}

}  // namespace sim
