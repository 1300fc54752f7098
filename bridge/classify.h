/* Reads the kind of a failure from its message. The bridge and the harness share it, because an
 * exception that has passed through Python or autograd keeps nothing else. */
#ifndef DG_BRIDGE_CLASSIFY_H
#define DG_BRIDGE_CLASSIFY_H

#include "bridge/bridge.h"

#ifdef __cplusplus
#include <cstring>
#else
#include <string.h>
#endif

/* A message shows a sign when it has the phrase, with `then` after it on the same line. */
typedef struct dg_sign {
  const char *phrase, *then;
  dg_call call;
} dg_sign;

/* The first that a message shows decides. An empty phrase ends them. */
static inline const dg_sign *dg_signs(void) {
  static const dg_sign signs[] = {
      {"Could not run '", "' with arguments from the '", DG_CALL_NO_KERNEL},
      {"DispatchStub: ", "missing", DG_CALL_NO_STUB},
      {"DispatchStub: ", "unsupported device type", DG_CALL_NO_STUB},
      {"\" not implemented for '", "", DG_CALL_NO_DTYPE},
      {" not implemented for DT_", "", DG_CALL_NO_DTYPE},
      {"framework doesn't support float64", "", DG_CALL_NO_DTYPE},
      {"aspect fp64 is not supported", "", DG_CALL_NO_DTYPE},
      /* Backends' catch-alls, and the placeholders that torch leaves for a backend to replace. */
      {"is not currently implemented for the ", " device", DG_CALL_NO_KERNEL},
      {"is not currently supported on the ", " backend", DG_CALL_NO_KERNEL},
      {"appears to be a view operator", "has no implementation for", DG_CALL_NO_KERNEL},
      {"_overrideable", "not implemented", DG_CALL_NO_KERNEL},
      {"_overrideable", "You are likely triggering this", DG_CALL_NO_KERNEL},
      {"'aten::", "' is not implemented", DG_CALL_NO_KERNEL},
      {"out of memory", "", DG_CALL_NO_MEMORY},
      {"can't allocate memory", "", DG_CALL_NO_MEMORY},
      {"std::bad_alloc", "", DG_CALL_NO_MEMORY},
      {"", "", DG_CALL_RAISED},
  };
  return signs;
}

static inline dg_call dg_classify(const char *message) {
  for (const dg_sign *sign = dg_signs(); *sign->phrase; sign++) {
    const char *phrase = strstr(message, sign->phrase);
    const char *then = phrase ? strstr(phrase, sign->then) : phrase;
    if (then && (size_t)(then - phrase) <= strcspn(phrase, "\n")) return sign->call;
  }
  return DG_CALL_RAISED;
}

#endif
