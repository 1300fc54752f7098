#include "harness/ops/footprint.h"

#include <math.h>

#include "base/resources.h"
#include "opinfo/sample.h"

/* Of each tensor at once: for the references, the device and the CPU's mirror of the device. */
enum { OWN_COPIES = 5, WIDE_COPIES = 3 };
/* A smaller case fits in the memory that each worker is started with. */
enum { LEAST_CLAIM = 64 << 20 };

double dg_footprint(double elements, dg_dtype dtype, bool gigantic) {
  dg_dtype wide = dg_dtype_table[dtype].kind == DG_KIND_COMPLEX ? DG_COMPLEX128 : DG_FLOAT64;
  return elements * (OWN_COPIES * (double)dg_dtype_table[dtype].size +
                     (gigantic ? 0 : WIDE_COPIES * (double)dg_dtype_table[wide].size));
}

double dg_footprint_expected(const dg_input_spec *spec) {
  double sum = 0, most = 0;
  for (int i = 0; i < (int)spec->row->schema->parameters.count; i++) {
    dg_array shape;
    if (!dg_input_spec_shape(spec, i, &shape) || shape.rank == 0) continue;
    sum += (double)dg_array_count(&shape);
    most = fmax(most, (double)dg_array_count(&shape));
  }
  if (sum == 0) most = (double)dg_input_spec_elements(spec);
  return dg_footprint(sum + most, spec->dtype, spec->gigantic);
}

static double footprint_of(const dg_workspace *space, dg_value value, bool gigantic) {
  double bytes = 0;
  for (int i = 0; value.kind == DG_VALUE_LIST && i < value.count; i++)
    bytes += footprint_of(space, value.items[i], gigantic);
  if (value.kind != DG_VALUE_TENSOR) return bytes;
  dg_array array = dg_workspace_info(space, value).array;
  return dg_footprint((double)dg_array_count(&array), array.dtype, gigantic);
}

double dg_footprint_measured(dg_workspace *space, const dg_input_spec *spec,
                             const dg_inputs *inputs) {
  double bytes = footprint_of(space, inputs->results, spec->gigantic) +
                 footprint_of(space, inputs->incoming, spec->gigantic);
  for (size_t i = 0; i < spec->row->schema->parameters.count; i++)
    bytes += footprint_of(space, inputs->arguments[i], spec->gigantic);
  return bytes;
}

static bool is_free(double bytes) {
  dg_memory memory = dg_memory_read();
  return bytes <= (double)(memory.free - memory.reserve);
}

bool dg_footprint_claim(dg_workspace *space, const dg_device *device, double bytes) {
  if (bytes < LEAST_CLAIM || (device->claim_memory ? device->claim_memory(bytes) : is_free(bytes)))
    return true;
  dg_workspace_fail(space, "the case needs about %.1f GiB", ldexp(bytes, -30));
  space->status = DG_CALL_NO_MEMORY;
  return false;
}
