/* Random ops: a seed reproduces, calls and seeds differ, and the values are distributed as the
 * CPU's are. docs/oracle.md derives the false-alarm rate. */
#include <math.h>
#include <stdlib.h>

#include "harness/ops/judge.h"

/* LEAST_CHANGES: when two of the CPU's draws differ in this many places, so must the device's. */
enum { CUTS = 63, MOST_VALUES = 1 << 17, CUT_SAMPLE = 1024, LEAST_CHANGES = 128 };
static const double FALSE_ALARM_RATE = 1e-9;

typedef struct draw {
  double *numbers;
  int64_t count;
} draw;

/* The last values, so that those past a size threshold are among them. */
static draw numbers_of(dg_workspace *space, dg_value tensor) {
  dg_array array = dg_workspace_info(space, tensor).array;
  dg_dtype real = dg_dtype_table[array.dtype].real;
  int64_t total =
      tensor.kind == DG_VALUE_TENSOR ? dg_array_count(&array) * (real == array.dtype ? 1 : 2) : 0;
  draw d = {.count = total < MOST_VALUES ? total : MOST_VALUES};
  d.numbers = DG_NEW(&space->arena, double, (size_t)d.count);
  if (d.count) dg_numbers_read(real, array.data, total - d.count, d.count, d.numbers);
  for (int64_t i = 0; i < d.count; i++) {
    if (isnan(d.numbers[i])) d.numbers[i] = -INFINITY;
  }
  return d;
}

/* The first compared value of a fresh call; no numbers when it raises. */
static draw draw_on(dg_judge *judge, const dg_scenario *scenario, dg_target target,
                    const uint64_t *seed) {
  dg_workspace *space = &judge->space;
  dg_inputs *inputs = &judge->reference.inputs;
  if (seed && space->torch->seed(*seed, &space->error) != DG_CALL_OK) return (draw){0};
  dg_execution done = dg_execute(space, judge->device, scenario, inputs, target);
  if (done.status != DG_CALL_OK) return (draw){0};
  dg_value compared = dg_comparable(space, &scenario->spec, inputs, done.results);
  space->status = DG_CALL_OK;
  return compared.count ? numbers_of(space, compared.items[0]) : (draw){0};
}

static int64_t changes(draw a, draw b) {
  int64_t count = 0;
  for (int64_t i = 0; i < a.count && i < b.count; i++) count += a.numbers[i] != b.numbers[i];
  return count;
}

static int ascending(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void count_into(int64_t *bins, const double *cuts, draw d, int64_t first, int64_t sign) {
  for (int64_t i = first; i < d.count; i++) {
    int bin = 0;
    for (int step = (CUTS + 1) / 2; step; step /= 2)
      bin += (d.numbers[i] > cuts[bin + step - 1]) * step;
    bins[bin] += sign;
  }
}

static void choose_cuts(draw d, double cuts[CUTS]) {
  double sample[CUT_SAMPLE];
  for (int64_t i = 0; i < CUT_SAMPLE; i++) sample[i] = d.numbers[i * d.count / CUT_SAMPLE];
  qsort(sample, CUT_SAMPLE, sizeof *sample, ascending);
  for (int i = 0; i < CUTS; i++) cuts[i] = sample[(i + 1) * CUT_SAMPLE / (CUTS + 1)];
}

/* Whether the distribution functions of the last `count` values are further apart, at any cut,
 * than chance allows. */
static bool distributions_differ(draw got, draw expected, const double *cuts, int64_t count,
                                 double slack) {
  int64_t bins[CUTS + 1] = {0}, lead = 0, largest = 0;
  count_into(bins, cuts, got, got.count - count, 1);
  count_into(bins, cuts, expected, got.count - count, -1);
  for (int i = 0; i < CUTS; i++) {
    lead += bins[i];
    if (llabs(lead) > largest) largest = llabs(lead);
  }
  /* Hoeffding's bound, for both signs, every cut and both spans that are tested. */
  double chance = sqrt(log(4 * CUTS / FALSE_ALARM_RATE) / (double)count);
  return (double)largest / (double)count > chance + slack;
}

typedef struct fault {
  dg_symptom symptom;
  const char *reason;
} fault;

static fault find_fault(dg_judge *judge, const dg_scenario *scenario, dg_target target) {
  const dg_reference *reference = &judge->reference;
  uint64_t seed = (reference->inputs.key >> 33U) + 1, other_seed = seed + 1, cpu_seed = seed + 2;
  draw third = numbers_of(&judge->space, reference->narrow.items[0]);
  if (third.count == 0) return (fault){0};
  draw expected = draw_on(judge, scenario, DG_ON_REFERENCE, &cpu_seed);
  draw first = draw_on(judge, scenario, target, &seed),
       second = draw_on(judge, scenario, target, NULL);
  draw again = draw_on(judge, scenario, target, &seed),
       other = draw_on(judge, scenario, target, &other_seed);
  const draw *draws[] = {&expected, &first, &second, &again, &other};
  for (size_t i = 0; i < DG_COUNT(draws); i++) {
    if (draws[i]->count != third.count) return (fault){DG_EXCEPTION, "a repeated call failed"};
  }
  /* A reduced dtype has few values, and backends round to them differently. */
  double slack = 2 * dg_dtype_table[scenario->spec.dtype].epsilon, cuts[CUTS];
  int64_t far_end = third.count < DG_FAR_END ? third.count : DG_FAR_END;
  choose_cuts(third, cuts);
  if (distributions_differ(first, expected, cuts, third.count, slack))
    return (fault){DG_WRONG_DISTRIBUTION, "the values are not distributed as on the CPU"};
  if (distributions_differ(first, expected, cuts, far_end, slack))
    return (fault){DG_WRONG_DISTRIBUTION, "the last values are not distributed as on the CPU"};
  /* These come last, since they also show in cases that are too small for a distribution. */
  if (changes(first, again))
    return (fault){DG_NOT_REPRODUCIBLE, "the same seed gives different values"};
  if (changes(expected, third) >= LEAST_CHANGES) {
    if (!changes(first, second)) return (fault){DG_NOT_RANDOM, "two calls give the same values"};
    if (!changes(first, other)) return (fault){DG_NOT_RANDOM, "two seeds give the same values"};
  }
  return (fault){0};
}

dg_agreement dg_inspect_random(dg_judge *judge, const dg_scenario *scenario, dg_target target,
                               dg_observation *seen) {
  fault found = judge->reference.narrow.count ? find_fault(judge, scenario, target) : (fault){0};
  if (!found.reason) return DG_AGREES;
  dg_text_add(&seen->reason, found.reason);
  seen->facts.symptom = found.symptom;
  return DG_DIFFERS;
}
