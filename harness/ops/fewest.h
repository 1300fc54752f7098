/* Finds the few items of a list that matter, with few trials. */
#ifndef DG_HARNESS_OPS_FEWEST_H
#define DG_HARNESS_OPS_FEWEST_H

#include <stdbool.h>

#include "base/arena.h"

/* `items` has "" in the place of each one that is left out. */
typedef bool (*dg_suffices)(void *user, const dg_strings *items);

/* Leaves "" in the place of each item that is not needed; all of them together must suffice. It
 * tries to do without all, then without each half, and so on. Of two that would each do, the later
 * stays. */
void dg_keep_fewest(dg_strings *items, dg_suffices suffices, void *user);

#endif
