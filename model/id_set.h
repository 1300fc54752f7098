/* Sets of case ids, held as 64-bit hashes so that millions take little memory. */
#ifndef DG_MODEL_ID_SET_H
#define DG_MODEL_ID_SET_H

#include "model/id.h"

/* Zero-initialise to use. Each id carries a value from 0 to 255. */
typedef struct dg_ids {
  uint64_t *hashes; /* 0 marks a free slot */
  uint8_t *values;
  size_t count, capacity;
} dg_ids;

/* Returns the value that `value` replaces, or -1. */
int dg_ids_put(dg_ids *ids, uint64_t hash, int value);
/* -1 when absent. */
int dg_ids_get(const dg_ids *ids, uint64_t hash);
void dg_ids_free(dg_ids *ids);

#endif
