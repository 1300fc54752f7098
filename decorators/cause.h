/* Why a call raised: known by the exception's type, and then by its text. */
#ifndef DG_DECORATORS_CAUSE_H
#define DG_DECORATORS_CAUSE_H

#include "model/call.h"
#include "registry/registry.h"

typedef enum dg_cause {
  DG_CAUSE_NONE,
  DG_CAUSE_OTHER,
  DG_CAUSE_NO_KERNEL,     /* the dispatcher has no entry for the device, or the backend says so */
  DG_CAUSE_NO_STUB,       /* a DispatchStub has no kernel for the device */
  DG_CAUSE_NO_DTYPE,      /* the kernel says that it is not implemented for a dtype */
  DG_CAUSE_UNIMPLEMENTED, /* a NotImplementedError whose text tells no more */
  DG_CAUSE_NO_MEMORY,
  DG_CAUSE_BAD_CALL,
} dg_cause;

/* With no profile, as for the reference, no `missing_messages` apply. */
dg_cause dg_cause_of(dg_call exception, const char *message, const dg_profile *profile);
bool dg_cause_is_missing(dg_cause cause);
/* Whether the op has turned its arguments down. A lack of a kernel or of memory is no refusal,
 * unless the op is not meant for the dtype. */
bool dg_cause_is_refusal(dg_cause cause, bool invalid_dtype);

/* A message shows a sign when it has the phrase, with `then` after it on the same line. */
typedef struct dg_sign {
  const char *phrase, *then;
  dg_cause cause;
} dg_sign;

/* The first that a message shows decides. A NULL phrase ends them. */
extern const dg_sign dg_signs[];

#endif
