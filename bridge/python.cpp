// The little that the bridge asks of the Python interpreter that it runs in.
#include "bridge/internal.h"

// From Python's stable ABI. Declared here so that building needs no Python headers.
#define DG_FROM_PYTHON extern "C" __attribute__((weak, visibility("default")))
DG_FROM_PYTHON int PyGILState_Ensure();
DG_FROM_PYTHON void PyGILState_Release(int state);
DG_FROM_PYTHON void PyErr_Fetch(void **type, void **value, void **traceback);
DG_FROM_PYTHON void PyErr_Clear();
DG_FROM_PYTHON void PyErr_NormalizeException(void **type, void **value, void **traceback);
DG_FROM_PYTHON int PyErr_GivenExceptionMatches(void *given, void *type);
DG_FROM_PYTHON void *PyExc_NotImplementedError;
DG_FROM_PYTHON void *PyObject_Str(void *object);
DG_FROM_PYTHON const char *PyUnicode_AsUTF8AndSize(void *text, ssize_t *size);
DG_FROM_PYTHON void Py_DecRef(void *object);
DG_FROM_PYTHON void *PyObject_CallMethod(void *object, const char *name, const char *format, ...);
DG_FROM_PYTHON int PyObject_IsTrue(void *object);
DG_FROM_PYTHON void *PyImport_ImportModule(const char *name);

namespace dg {
namespace {

struct Gil {
  Gil() = default;
  Gil(const Gil &) = delete;
  Gil &operator=(const Gil &) = delete;
  ~Gil() { PyGILState_Release(state); }
  int state = PyGILState_Ensure();
};

}  // namespace

PythonError take_python_error() {
  if (PyGILState_Ensure == nullptr) return {};
  const Gil held;
  void *type = nullptr;
  void *value = nullptr;
  void *traceback = nullptr;
  PyErr_Fetch(&type, &value, &traceback);
  if (type == nullptr) return {};
  PyErr_NormalizeException(&type, &value, &traceback);
  const bool unimplemented = PyErr_GivenExceptionMatches(type, PyExc_NotImplementedError) != 0;
  void *text = value != nullptr ? PyObject_Str(value) : nullptr;
  const char *bytes = text != nullptr ? PyUnicode_AsUTF8AndSize(text, nullptr) : nullptr;
  std::string message = bytes != nullptr ? bytes : "";
  for (void *object : {type, value, traceback, text}) Py_DecRef(object);
  PyErr_Clear();
  return {unimplemented ? DG_CALL_NOT_IMPLEMENTED : DG_CALL_RAISED, message};
}

dg_call type_named_in(const std::string &message) {
  const std::string name = message.substr(0, message.find(':'));
  if (name == "OutOfMemoryError") return DG_CALL_NO_MEMORY;
  if (PyGILState_Ensure == nullptr) return DG_CALL_RAISED;
  const Gil held;
  void *module = PyImport_ImportModule("devgauge._exceptions");
  void *answer = module != nullptr
                     ? PyObject_CallMethod(module, "is_not_implemented_error", "s", name.c_str())
                     : nullptr;
  const bool unimplemented = answer != nullptr && PyObject_IsTrue(answer) == 1;
  for (void *object : {module, answer}) Py_DecRef(object);
  PyErr_Clear();
  return unimplemented ? DG_CALL_NOT_IMPLEMENTED : DG_CALL_RAISED;
}

void import_python_module(const char *name) {
  if (PyGILState_Ensure == nullptr) throw BadArgument("there is no Python in this process");
  const Gil held;
  void *module = PyImport_ImportModule(name);
  if (module == nullptr) throw BadArgument(take_python_error().message);
  Py_DecRef(module);
}

}  // namespace dg
