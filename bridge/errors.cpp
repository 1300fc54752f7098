// Turns exceptions, C++ or Python, into a kind and a message.
#include <c10/util/Logging.h>

#include <cstdio>
#include <cstdlib>
#include <string>

#include "bridge/classify.h"
#include "bridge/internal.h"

namespace dg {
namespace {

struct Silence : c10::WarningHandler {
  void process(const c10::Warning & /*warning*/) override {}
};

dg_call explain(std::string message, dg_error *error) {
  for (const char *trace : {"\nException raised from ", "\nC++ CapturedTraceback"})
    message.resize(std::min(message.size(), message.find(trace)));
  std::snprintf(error->message, sizeof error->message, "%s", message.c_str());
  return dg_classify(error->message);
}

}  // namespace

c10::WarningHandler *silence() {
  static Silence handler;
  return &handler;
}

void drop_backtraces() {
  if (std::getenv("TORCH_SHOW_CPP_STACKTRACES") != nullptr) return;
  c10::SetStackTraceFetcher(std::function<std::string()>([] { return std::string(); }));
}

dg_call explain_exception(dg_error *error) noexcept {
  try {
    throw;
  } catch (const BadArgument &cause) {
    explain(cause.what(), error);
    return DG_CALL_BAD_ARGUMENT;
  } catch (const c10::OutOfMemoryError &cause) {
    explain(cause.what_without_backtrace(), error);
    return DG_CALL_NO_MEMORY;
  } catch (const c10::Error &cause) {
    return explain(cause.msg(), error);
  } catch (const std::exception &cause) {
    const std::string pending = take_python_error();
    return explain(pending.empty() ? cause.what() : pending, error);
  } catch (...) {
    return explain("an exception that is not a std::exception", error);
  }
}

}  // namespace dg
