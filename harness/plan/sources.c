/* The one list of sources. */
#include "harness/source.h"

const dg_source *const *dg_sources(void) {
  static const dg_source *const sources[DG_MOST_SOURCES + 1] = {
      &dg_c_test_source, &dg_op_source, &dg_trace_source, &dg_python_source};
  return sources;
}
