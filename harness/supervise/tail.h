/* The end of what a process has printed, in bounded memory. */
#ifndef DG_HARNESS_SUPERVISE_TAIL_H
#define DG_HARNESS_SUPERVISE_TAIL_H

#include "base/error.h"
#include "base/text.h"

/* Zero-initialise to use. */
typedef struct dg_tail {
  int pipe;
  bool keeps_start; /* in place of the end, as for a stack, whose first frames matter most */
  const char *const *noise; /* a line with one of these is dropped; ends with NULL, or is NULL */
  size_t length;
  char bytes[6 << 10];
} dg_tail;

/* Forgets what it held. The caller gives `writer` to the process, and closes it. */
DG_MUST_CHECK dg_status dg_tail_open(dg_tail *tail, int *writer, dg_error *error);
/* Takes a bounded amount of what is waiting, so that a flood cannot hold the caller. `echo`, which
 * may be NULL, sees all of it. */
void dg_tail_read(dg_tail *tail, void (*echo)(const char *bytes, size_t length));
/* Adds the lines under a heading, if there are any. */
void dg_tail_describe(const dg_tail *tail, dg_text *text);

#endif
