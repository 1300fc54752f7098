// Blunt faults, which fire on every call, and the mode that makes failures surface late.
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "sim/device.h"
#include "sim/faults/effects.h"
#include "sim/faults/kinds.h"
#include "sim/queue.h"

namespace sim {
namespace {

void wrong_value(Call &call, const Fault & /*fault*/) {
  call.run();
  if (const Tensors written = outputs(call); !written.empty()) return spoil(written[0]);
  if (!call.results.empty() && call.results[0].isBool())
    call.results[0] = !call.results[0].toBool();
}

void unwritten(Call &call, const Fault & /*fault*/) { run_leaving(call, whole); }

void fail(Call &call, const std::function<void()> &failure) {
  if (!is_switched_on("SIM_DEFERRED")) return failure();
  call.run();
  postpone(call.stream, kRead | kSynchronize, failure);
}

template <int kSignal>
void die(Call &call, const Fault & /*fault*/) {
  fail(call, [] {
    const rlimit no_core{0, 0};  // a planted crash is not worth a core file
    setrlimit(RLIMIT_CORE, &no_core);
    for (;;) std::raise(kSignal);
  });
}

void hang(Call &call, const Fault & /*fault*/) {
  fail(call, [] {
    for (;;) pause();
  });
}

void raise_error(Call &call, const Fault & /*fault*/) {
  fail(call,
       [&op = call.op] { TORCH_CHECK(false, "device error: ", op.name, " failed to launch"); });
}

void poison_device(Call &call, const Fault & /*fault*/) { fail(call, poison); }

// Writes that many KiB to each stream, with bytes that break a careless report.
void flood(Call &call, const Fault &fault) {
  std::string line = "\x1b[31m[driver] <queue> & \xff\x01 retrying ";
  line.resize(1023, '.');
  for (int64_t i = 0; i < fault.number; i++) {
    for (FILE *stream : {stdout, stderr}) std::fprintf(stream, "%s\n", line.c_str());
  }
  std::fflush(stdout);
  call.run();
}

// These three use torch's own words. Where it can, `missing` leaves the op unregistered instead.
void missing(Call &call, const Fault & /*fault*/) {
  TORCH_CHECK_NOT_IMPLEMENTED(false, "Could not run '", call.op.handle.operator_name(),
                              "' with arguments from the '", kDevice, "' backend.");
}

void missing_stub(Call & /*call*/, const Fault & /*fault*/) {
  TORCH_INTERNAL_ASSERT(false, "DispatchStub: missing kernel for ", kDevice);
}

void missing_dtype(Call &call, const Fault & /*fault*/) {
  TORCH_CHECK_NOT_IMPLEMENTED(false, '"', call.op.base, "\" not implemented for '",
                              dtype_of(call.op, call.arguments), "'");
}

// The host cannot see an index's value, so a bad one is found only when the kernel runs.
void defer_index_errors(Call &call, const Fault & /*fault*/) {
  try {
    call.run();
  } catch (const c10::Error &) {
    const std::exception_ptr error = std::current_exception();
    if (!run_with_safe_indices(call)) throw;
    postpone(call.stream, kRead | kSynchronize, [error] { std::rethrow_exception(error); });
  }
}

}  // namespace

const Kind kDeferredMode{"deferred", defer_index_errors};

Kinds failure_kinds() {
  static constexpr Kind kKinds[] = {
      {"wrong_value", wrong_value},   {"flaky", wrong_value},  // with the condition `once`
      {"unwritten", unwritten},       {"segfault", die<SIGSEGV>},
      {"abort", die<SIGABRT>},        {"hang", hang},
      {"raise", raise_error},         {"poison", poison_device},
      {"flood", flood, "1024"},       {"missing", missing},
      {"missing_stub", missing_stub}, {"missing_dtype", missing_dtype},
      {"fallback", nullptr},  // launch() takes it before there are aliases
  };
  return kKinds;
}

}  // namespace sim
