/* What several messages have in common, as a pattern that occurs in each. */
#ifndef DG_TOOLS_CAUSES_COMMON_TEXT_H
#define DG_TOOLS_CAUSES_COMMON_TEXT_H

#include "base/text.h"

/* Zero-initialise to use. Words with digits are left out, since the next run may have others. */
typedef struct dg_common_text {
  dg_strings phrases; /* that each message has, in this order */
  bool started;
} dg_common_text;

void dg_common_text_add(dg_common_text *common, const char *message, dg_arena *arena);
/* "*" when they share nothing. */
const char *dg_common_text_pattern(const dg_common_text *common, dg_arena *arena);

#endif
