// Turns exceptions, C++ or Python, into a kind and a message.
#include <c10/util/Logging.h>

#include <cstdio>
#include <cstdlib>
#include <string>

#include "bridge/classify.h"
#include "bridge/internal.h"

// From Python's stable ABI. Declared here so that building needs no Python headers.
#define DG_FROM_PYTHON extern "C" __attribute__((weak, visibility("default")))
DG_FROM_PYTHON int PyGILState_Ensure();
DG_FROM_PYTHON void PyGILState_Release(int state);
DG_FROM_PYTHON void PyErr_Fetch(void **type, void **value, void **traceback);
DG_FROM_PYTHON void PyErr_Clear();
DG_FROM_PYTHON void *PyObject_Str(void *object);
DG_FROM_PYTHON const char *PyUnicode_AsUTF8AndSize(void *text, ssize_t *size);
DG_FROM_PYTHON void Py_DecRef(void *object);

namespace dg {
namespace {

struct Silence : c10::WarningHandler {
  void process(const c10::Warning & /*warning*/) override {}
};

// torch's python_error leaves its exception pending on the thread, where it would be raised by
// whichever Python code ran next.
std::string take_python_error() {
  if (PyGILState_Ensure == nullptr) return "";
  const int gil = PyGILState_Ensure();
  void *type = nullptr;
  void *value = nullptr;
  void *traceback = nullptr;
  PyErr_Fetch(&type, &value, &traceback);
  void *text = value != nullptr ? PyObject_Str(value) : nullptr;
  const char *bytes = text != nullptr ? PyUnicode_AsUTF8AndSize(text, nullptr) : nullptr;
  std::string message = bytes != nullptr ? bytes : "";
  for (void *object : {type, value, traceback, text}) Py_DecRef(object);
  PyErr_Clear();
  PyGILState_Release(gil);
  return message;
}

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
