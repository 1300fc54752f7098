/* The one list of sources. */
#include "harness/source.h"

#pragma weak dg_written_source
#pragma weak dg_op_source
#pragma weak dg_trace_source
#pragma weak dg_python_source

const dg_source *const *dg_sources(void) {
  const dg_source *all[] = {&dg_written_source, &dg_op_source, &dg_trace_source, &dg_python_source};
  static const dg_source *linked[DG_MOST_SOURCES + 1];
  size_t count = 0;
  for (size_t i = 0; i < DG_COUNT(all); i++) {
    if (all[i]) linked[count++] = all[i];
  }
  return linked;
}
