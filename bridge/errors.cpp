// Turns exceptions, C++ or Python, into a kind and a message.
#include <c10/util/Logging.h>

#include <cstdio>
#include <cstdlib>
#include <string>

#include "bridge/internal.h"

namespace dg {
namespace {

struct Silence : c10::WarningHandler {
  void process(const c10::Warning & /*warning*/) override {}
};

dg_call explain(dg_call type, std::string message, dg_error *error) {
  for (const char *trace : {"\nException raised from ", "\nC++ CapturedTraceback"})
    message.resize(std::min(message.size(), message.find(trace)));
  std::snprintf(error->message, sizeof error->message, "%s", message.c_str());
  return type;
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
    return explain(DG_CALL_BAD_ARGUMENT, cause.what(), error);
  } catch (const c10::OutOfMemoryError &cause) {
    return explain(DG_CALL_NO_MEMORY, cause.what_without_backtrace(), error);
  } catch (const c10::NotImplementedError &cause) {
    return explain(DG_CALL_NOT_IMPLEMENTED, cause.msg(), error);
  } catch (const c10::Error &cause) {
    return explain(DG_CALL_RAISED, cause.msg(), error);
  } catch (const std::exception &cause) {
    const PythonError pending = take_python_error();
    if (pending.type != DG_CALL_OK) return explain(pending.type, pending.message, error);
    return explain(type_named_in(cause.what()), cause.what(), error);
  } catch (...) {
    return explain(DG_CALL_RAISED, "an exception that is not a std::exception", error);
  }
}

}  // namespace dg
