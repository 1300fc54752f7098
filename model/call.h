/* How a call into torch ended. */
#ifndef DG_MODEL_CALL_H
#define DG_MODEL_CALL_H

#include <stdbool.h>
#include <stdint.h>

/* By the exception's type alone. decorators/cause.h reads its text too. */
typedef enum dg_call {
  DG_CALL_OK,
  DG_CALL_RAISED,
  DG_CALL_NOT_IMPLEMENTED, /* NotImplementedError */
  DG_CALL_NO_MEMORY,       /* OutOfMemoryError */
  DG_CALL_BAD_ARGUMENT,    /* the caller's fault: no such op, or arguments that do not fit */
} dg_call;

/* What the fallback observer saw, on any thread. */
typedef struct dg_fallback_report {
  int64_t device_ops;   /* ops seen with an operand or result on the device */
  bool fell_back;       /* operands went to the host and a result came back */
  char fallback_op[96]; /* the innermost op that did so, when known */
  bool counter_failed;  /* the fallback_count hook raised, so nothing is known */
} dg_fallback_report;

#endif
