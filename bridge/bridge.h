/* libtorch behind a C interface. Compiled against the installed torch and loaded by each worker.
 *
 * No exception leaves it. Call it without the GIL. Threads need a scope each, and only one may
 * observe. Tensor arguments are borrowed; new tensors, lists and strings belong to the scope passed
 * in. */
#ifndef DG_BRIDGE_BRIDGE_H
#define DG_BRIDGE_BRIDGE_H

#ifdef __cplusplus
extern "C" {
#endif

#include "base/array.h"
#include "base/error.h"
#include "model/call.h"

#define DG_BRIDGE_VERSION 1

typedef struct dg_scope dg_scope;
typedef struct dg_tensor dg_tensor;

typedef enum dg_value_kind {
  DG_VALUE_DEFAULT, /* an argument left at its schema's default */
  DG_VALUE_NONE,    /* also an undefined tensor */
  DG_VALUE_BOOL,    /* in `integer` */
  DG_VALUE_INT,
  DG_VALUE_FLOAT,
  DG_VALUE_COMPLEX,
  DG_VALUE_STRING, /* also a MemoryFormat or Layout, by torch's name: "channels_last" */
  DG_VALUE_DTYPE,
  DG_VALUE_DEVICE, /* `integer` is 0 for the CPU, 1 for the device under test, 2 for the next */
  DG_VALUE_TENSOR,
  DG_VALUE_LIST,
  DG_VALUE_OBJECT, /* a stream, event, generator or storage, good only as an argument */
} dg_value_kind;

typedef struct dg_value {
  dg_value_kind kind;
  int count; /* of a list */
  union {
    int64_t integer;
    double number[2]; /* real and imaginary */
    const char *string;
    dg_dtype dtype;
    dg_tensor *tensor;
    struct dg_value *items;
    const void *object;
  };
} dg_value;

typedef struct dg_tensor_info {
  dg_array array;
  int64_t offset;           /* into its storage, in elements */
  const void *storage;      /* equal for tensors that share storage; NULL when it has none */
  bool on_host;             /* a CPU tensor */
  bool on_device;           /* of the device under test; both are true when that is the CPU */
  bool conjugated, negated; /* torch's lazy bits, which `array` does not apply */
  bool requires_grad;
  bool strided;         /* false for sparse, nested and quantised tensors, which give no strides */
  const void *identity; /* equal for handles of one tensor, as Python's `is` */
} dg_tensor_info;

/* The functions are the profile's Python callables, or NULL. They return -1 after writing an error.
 */
typedef struct dg_device_hooks {
  int (*synchronize)(dg_error *error);
  int64_t (*fallback_count)(dg_error *error);
  int (*seed)(uint64_t seed, dg_error *error);
  bool in_python;  /* it is a tensor subclass or a function mode, which only Python's calls reach */
  bool has_memory; /* its tensors are strided views of a storage, which as_strided can read */
} dg_device_hooks;

typedef struct dg_bridge {
  int version;
  /* Chooses the device under test, such as "acme:0". `hooks` is copied, and may be NULL. */
  dg_call (*start)(const char *device, const dg_device_hooks *hooks, dg_error *error);

  dg_scope *(*scope_new)(void);
  void (*scope_clear)(dg_scope *scope);
  void (*scope_free)(dg_scope *scope);

  /* A dense, uninitialised CPU tensor. */
  dg_call (*empty)(dg_scope *scope, dg_dtype dtype, int rank, const int64_t *sizes,
                   dg_tensor **tensor, dg_error *error);
  void (*describe)(const dg_tensor *tensor, dg_tensor_info *info);
  /* A new dense device tensor with the values of a dense CPU tensor. Always copies. */
  dg_call (*upload)(dg_scope *scope, const dg_tensor *host, dg_tensor **tensor, dg_error *error);
  /* A new dense CPU tensor with any tensor's values, lazy bits applied. Always copies. */
  dg_call (*download)(dg_scope *scope, const dg_tensor *tensor, dg_tensor **host, dg_error *error);

  /* Calls an overload by its exact name ("add.Tensor", "abs") with arguments in schema order;
   * those past `count` take their defaults. A number given for a Tensor is wrapped as Python's
   * are. `results` is always a list, with one item for each of the schema's results.
   * Ops outside ATen are named with their namespace; bridge/runtime.cpp lists "runtime::",
   * and python/devgauge/_runtime_ops.py "devgauge::". */
  dg_call (*call)(dg_scope *scope, const char *op, const dg_value *arguments, int count,
                  dg_value *results, dg_error *error);
  /* As `call`, but a name with no overload takes the first one that the arguments fit, and an
   * argument whose entry in `names` is not NULL is passed by keyword. `names` may be NULL. */
  dg_call (*call_any)(dg_scope *scope, const char *op, const dg_value *arguments,
                      const char *const *names, int count, dg_value *results, dg_error *error);

  /* A detached alias, with the same strides, that requires a gradient. */
  dg_call (*leaf)(dg_scope *scope, const dg_tensor *tensor, dg_tensor **leaf, dg_error *error);
  /* torch.autograd.grad over lists of tensors. An unused input's gradient is DG_VALUE_NONE. */
  dg_call (*gradients)(dg_scope *scope, dg_value outputs, dg_value incoming, dg_value inputs,
                       dg_value *gradients, dg_error *error);

  dg_call (*synchronize)(dg_error *error);
  /* Seeds the default generators of the CPU and of the device. */
  dg_call (*seed)(uint64_t seed, dg_error *error);
  void (*observe_begin)(void);
  void (*observe_end)(dg_fallback_report *fallback);
} dg_bridge;

/* The bridge library's one export. */
DG_API const dg_bridge *dg_bridge_get(void);

#ifdef __cplusplus
}
#endif

#endif
