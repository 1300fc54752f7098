/* Few rows that hold every combination of the alternatives of any `ways` factors. */
#ifndef DG_OPINFO_COVERING_ARRAY_H
#define DG_OPINFO_COVERING_ARRAY_H

#include <stdint.h>

#include "base/arena.h"

enum { DG_MAX_FACTORS = 10, DG_MAX_ALTERNATIVES = 24, DG_MAX_WAYS = 4 };

typedef struct dg_array_row {
  int chosen[DG_MAX_FACTORS];
} dg_array_row;
typedef DG_LIST_OF(dg_array_row) dg_array_rows;

/* `sizes` counts the alternatives of each factor; where one has none, there are no rows. `key`
 * chooses among equally good arrays. Released ids depend on the result, so it must never change. */
dg_array_rows dg_covering_array(const int *sizes, int count, int ways, uint64_t key,
                                dg_arena *arena);

#endif
