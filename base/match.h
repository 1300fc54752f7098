/* How alike two spellings are. */
#ifndef DG_BASE_MATCH_H
#define DG_BASE_MATCH_H

#include <stdbool.h>

/* Whether `word` is within one edit of a short `name`, or two of a longer one. */
bool dg_is_misspelling(const char *word, const char *name);

#endif
