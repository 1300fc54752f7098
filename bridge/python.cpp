// The little that the bridge asks of the Python interpreter that it runs in.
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

std::string take_python_error() {
  if (PyGILState_Ensure == nullptr) return "";
  const Gil held;
  void *type = nullptr;
  void *value = nullptr;
  void *traceback = nullptr;
  PyErr_Fetch(&type, &value, &traceback);
  void *text = value != nullptr ? PyObject_Str(value) : nullptr;
  const char *bytes = text != nullptr ? PyUnicode_AsUTF8AndSize(text, nullptr) : nullptr;
  std::string message = bytes != nullptr ? bytes : "";
  for (void *object : {type, value, traceback, text}) Py_DecRef(object);
  PyErr_Clear();
  return message;
}

void import_python_module(const char *name) {
  if (PyGILState_Ensure == nullptr) throw BadArgument("there is no Python in this process");
  const Gil held;
  void *module = PyImport_ImportModule(name);
  if (module == nullptr) throw BadArgument(take_python_error());
  Py_DecRef(module);
}

}  // namespace dg
