#include "decorators/cause.h"

#include <string.h>

#include "base/text.h"

const dg_sign dg_signs[] = {
    {"Could not run '", "' with arguments from the '", DG_CAUSE_NO_KERNEL},
    {"DispatchStub: ", "missing", DG_CAUSE_NO_STUB},
    {"DispatchStub: ", "unsupported device type", DG_CAUSE_NO_STUB},
    {"\" not implemented for '", "", DG_CAUSE_NO_DTYPE},
    {" not implemented for DT_", "", DG_CAUSE_NO_DTYPE},
    {"framework doesn't support float64", "", DG_CAUSE_NO_DTYPE},
    {"aspect fp64 is not supported", "", DG_CAUSE_NO_DTYPE},
    /* Backends' catch-alls, and the placeholders that torch leaves for a backend to replace. */
    {"is not currently implemented for the ", " device", DG_CAUSE_NO_KERNEL},
    {"is not currently supported on the ", " backend", DG_CAUSE_NO_KERNEL},
    {"appears to be a view operator", "has no implementation for", DG_CAUSE_NO_KERNEL},
    {"_overrideable", "not implemented", DG_CAUSE_NO_KERNEL},
    {"_overrideable", "You are likely triggering this", DG_CAUSE_NO_KERNEL},
    {"'aten::", "' is not implemented", DG_CAUSE_NO_KERNEL},
    {"derivative for ", " is not implemented", DG_CAUSE_NO_KERNEL},
    {"out of memory", "", DG_CAUSE_NO_MEMORY},
    {"can't allocate memory", "", DG_CAUSE_NO_MEMORY},
    {"std::bad_alloc", "", DG_CAUSE_NO_MEMORY},
    {NULL, NULL, DG_CAUSE_OTHER},
};

static dg_cause cause_in(const char *message, const dg_profile *profile) {
  for (const dg_sign *sign = dg_signs; sign->phrase; sign++) {
    const char *phrase = strstr(message, sign->phrase);
    const char *then = phrase ? strstr(phrase, sign->then) : NULL;
    if (then && (size_t)(then - phrase) <= strcspn(phrase, "\n")) return sign->cause;
  }
  for (size_t i = 0; profile && i < profile->missing_messages.count; i++) {
    if (dg_glob_occurs(profile->missing_messages.items[i], message)) return DG_CAUSE_NO_KERNEL;
  }
  return DG_CAUSE_OTHER;
}

dg_cause dg_cause_of(dg_call exception, const char *message, const dg_profile *profile) {
  if (exception == DG_CALL_OK) return DG_CAUSE_NONE;
  if (exception == DG_CALL_BAD_ARGUMENT) return DG_CAUSE_BAD_CALL;
  if (exception == DG_CALL_NO_MEMORY) return DG_CAUSE_NO_MEMORY;
  dg_cause cause = cause_in(message, profile);
  bool by_type = exception == DG_CALL_NOT_IMPLEMENTED && !dg_cause_is_missing(cause);
  return by_type ? DG_CAUSE_UNIMPLEMENTED : cause;
}

bool dg_cause_is_missing(dg_cause cause) {
  return cause >= DG_CAUSE_NO_KERNEL && cause <= DG_CAUSE_UNIMPLEMENTED;
}

bool dg_cause_is_refusal(dg_cause cause, bool invalid_dtype) {
  return cause == DG_CAUSE_OTHER ||
         (invalid_dtype && (cause == DG_CAUSE_NO_DTYPE || cause == DG_CAUSE_UNIMPLEMENTED));
}
