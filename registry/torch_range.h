/* Ranges of torch versions, such as ">=2.10, <2.13". */
#ifndef DG_REGISTRY_TORCH_RANGE_H
#define DG_REGISTRY_TORCH_RANGE_H

#include <stdbool.h>

bool dg_torch_range_is_valid(const char *range);
/* Compares only the parts that a bound spells, so 2.12.1+cu130 is "==2.12" and "<=2.12". */
bool dg_torch_range_holds(const char *range, const char *version);

#endif
