/* Status returns and the caller-owned error that explains them. */
#ifndef DG_BASE_ERROR_H
#define DG_BASE_ERROR_H

#include "devgauge/export.h"

/* The first five are the command's exit codes. */
typedef enum dg_status {
  DG_OK = 0,
  DG_UNEXPECTED = 1,  /* an unexpected result, or a gate that is not met */
  DG_BAD_INPUT = 2,   /* bad usage or a bad input file */
  DG_UNAVAILABLE = 3, /* the device or torch is not available */
  DG_EMPTY = 4,       /* nothing was selected or attempted */
  DG_SYSTEM = 5,      /* a system call failed; the command exits 2 */
} dg_status;

typedef struct dg_error {
  char message[4096];
} dg_error;

/* A place in a user's file. Lines and columns count from 1; 0 is unknown. */
typedef struct dg_location {
  const char *file;
  int line, column;
} dg_location;

void dg_error_set(dg_error *error, const char *format, ...) DG_PRINTF(2, 3);
/* Starts the message with "file:line:column: ". */
void dg_error_at(dg_error *error, dg_location at, const char *format, ...) DG_PRINTF(3, 4);

/* For `return DG_FAIL(...)`. Macros, so that static analysis sees the status. */
#define DG_FAIL(error, status, ...) (dg_error_set((error), __VA_ARGS__), (status))
#define DG_FAIL_AT(error, at, ...) (dg_error_at((error), (at), __VA_ARGS__), DG_BAD_INPUT)

#define DG_TRY(call)                      \
  do {                                    \
    dg_status dg_try_ = (call);           \
    if (dg_try_ != DG_OK) return dg_try_; \
  } while (0)

#endif
