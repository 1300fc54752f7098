/* The word `shapes`: a call with new sizes each time, while memory is watched. */
#include <math.h>

#include "base/process.h"
#include "harness/ops/over_time.h"
#include "harness/worker/worker.h"

enum { MOST_ELEMENTS = 1 << 16, SHAPES_OF_A_WORKER = 512 };

static int64_t sizes_for(const dg_input_spec *spec, size_t dim, int64_t radix) {
  const int64_t spare = dg_row_dim(spec->row, dim)->most - dg_input_spec_size(spec, dim);
  return spare < radix ? spare + 1 : radix;
}

/* The fewest sizes for each dimension that make `count` shapes; `count` if none do. */
static int64_t radix_for(const dg_input_spec *spec, int64_t count) {
  int64_t radix = 2;
  for (; radix < count; radix++) {
    double shapes = 1;
    for (size_t dim = 0; dim < dg_row_dim_count(spec->row); dim++)
      shapes *= (double)sizes_for(spec, dim, radix);
    if (shapes >= (double)count) break;
  }
  return radix;
}

/* Adds the digits of `number` to the sizes. False when it has too many. */
static bool resize(dg_input_spec *spec, int64_t number, int64_t radix) {
  const size_t batch = spec->row->batch.count;
  for (size_t dim = dg_row_dim_count(spec->row); dim-- > 0;) {
    const int64_t sizes = sizes_for(spec, dim, radix);
    *(dim < batch ? &spec->batch[dim] : &spec->dims[dim - batch]) += number % sizes;
    number /= sizes;
  }
  return number == 0;
}

/* The next small shape after `*number`. False when the row has no more. */
static bool find_next(const dg_input_spec *first, int64_t radix, int64_t *number,
                      dg_input_spec *next) {
  do {
    *next = *first;
    if (!resize(next, ++*number, radix)) return false;
  } while (dg_input_spec_elements(next) > MOST_ELEMENTS);
  return true;
}

/* With no reference, since the CPU's own caches would grow. False when the device raises. */
static bool call_device(const dg_device *device, const dg_scenario *scenario) {
  dg_workspace space = {0};
  dg_workspace_reset(&space, device->torch);
  dg_sampler sampler = {.space = &space, .spec = &scenario->spec};
  dg_inputs inputs = {0};
  dg_sample_arguments(&sampler, inputs.arguments);
  bool works = space.status != DG_CALL_OK ||
               dg_execute(&space, device, scenario, &inputs, DG_ON_DEVICE).status == DG_CALL_OK;
  dg_workspace_free(&space);
  return works;
}

void dg_judge_new_shapes(dg_judge *judge, const dg_scenario *first, double deadline,
                         dg_observation *seen) {
  dg_growth growth = dg_growth_of_shapes(judge->device, first->shapes);
  const int64_t radix = radix_for(&first->spec, growth.most_steps + growth.most_steps / 16);
  double quickest = INFINITY;
  int64_t number = 0;
  for (dg_growth_state state = DG_GROWTH_OPEN; state != DG_GROWTH_ENDS;) {
    dg_scenario next = *first;
    const double start = dg_now();
    const bool suspect = dg_growth_is_suspect(&growth);
    /* A device that compiles each shape is not given thousands only to run out of time. */
    const double needed = suspect && growth.steps >= 2 * first->shapes
                              ? quickest * (double)(growth.most_steps - growth.steps)
                              : 0;
    const bool is_new = find_next(&first->spec, radix, &number, &next.spec);
    if (!is_new && !suspect) break;
    if (!is_new || start + needed > deadline) {
      dg_observe_undecided(&growth, "shapes", seen);
      return;
    }
    if (!call_device(judge->device, &next) &&
        !dg_passes_again(judge, &next, ", after calls with other shapes", seen))
      return;
    quickest = fmin(quickest, dg_now() - start);
    /* A cache that has filled leaves the heap in pieces, which slows each later reading. */
    if (growth.steps == SHAPES_OF_A_WORKER) dg_worker_retire();
    state = dg_growth_step(&growth);
    if (state == DG_GROWTH_LEAKS) {
      dg_observe_leak(&growth, "new shape", seen);
      return;
    }
  }
  dg_passes_again(judge, first, ", when the first shape comes again", seen);
}
