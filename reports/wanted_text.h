/* What to write next, as text. */
#ifndef DG_REPORTS_WANTED_TEXT_H
#define DG_REPORTS_WANTED_TEXT_H

#include "reports/causes/causes.h"

/* Appends what the kernel would unblock: "missing in 9 cases; needed for bringup; ...". */
void dg_wanted_kernel_describe(const dg_wanted_kernel *kernel, dg_text *text);
/* Appends a heading and a line for each of the first `most` kernels; nothing if none is wanted. */
void dg_wanted_describe(const dg_causes *causes, size_t most, dg_text *text);

#endif
