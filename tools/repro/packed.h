/* A large tensor's exact bytes: one period of its values, and the runs that depart from that. */
#ifndef DG_TOOLS_REPRO_PACKED_H
#define DG_TOOLS_REPRO_PACKED_H

#include "base/array.h"
#include "base/text.h"

/* `array` is dense. False when too much of it departs from the period. */
bool dg_can_pack(const dg_array *array);
/* Adds the last two arguments of a script's packed(). */
void dg_pack(dg_text *text, const dg_array *array);

#endif
