/* The heap, for bookkeeping: aborts when the machine has no memory left. */
#ifndef DG_BASE_MEMORY_H
#define DG_BASE_MEMORY_H

#include <stdlib.h>

/* For the result of malloc, calloc or realloc. */
static inline __attribute__((returns_nonnull)) void *dg_allocated(void *memory) {
  if (!memory) abort();
  return memory;
}

#endif
