/* How alike two spellings are. */
#ifndef DG_BASE_MATCH_H
#define DG_BASE_MATCH_H

#include <stddef.h>

/* Ignores case, counts a swap of neighbours as one edit, and reads only the start of long words. */
size_t dg_edit_distance(const char *a, const char *b);

#endif
