#include "harness/growth.h"

#include <inttypes.h>

#include "base/system.h"

enum {
  FIRST_READING = 8,
  LONGEST_WINDOW = 2048,
  CONFIRMING_WINDOW = 256,
  WINDOWS_OF_A_LEAK = 3,
  /* A device that leaks in every op would spend hours on proving it. */
  LEAKS_PROVED_IN_FULL = 8,
  STEPS_OF_A_SHORT_PROOF = 128,
};

static int leaks_reported;

static dg_memory_use read_memory(const dg_device *device, bool tidy) {
  dg_scope *scope = device->torch->scope_new();
  dg_value results;
  dg_error ignored;
  const dg_value argument = {.kind = DG_VALUE_BOOL, .integer = tidy};
  dg_call call =
      device->torch->call(scope, "devgauge::bytes_in_use", &argument, 1, &results, &ignored);
  int64_t counted = call == DG_CALL_OK ? results.items[0].integer : -1;
  device->torch->scope_free(scope);
  return (dg_memory_use){{counted, dg_process_bytes_in_use()}};
}

dg_growth dg_growth_of_repeats(const dg_device *device, int64_t least_steps) {
  return (dg_growth){
      .device = device,
      .read = read_memory,
      .least_steps = least_steps,
      .most_steps = leaks_reported < LEAKS_PROVED_IN_FULL ? 4096 : STEPS_OF_A_SHORT_PROOF,
      .most_bytes = 64 << 20,
      .least_rise = {1, 16} /* half of malloc's smallest block */};
}

/* The largest cache of plans that we know, cuDNN's in torch, holds 10,000. */
dg_growth dg_growth_of_shapes(const dg_device *device, int64_t least_steps) {
  return (dg_growth){.device = device,
                     .read = read_memory,
                     .least_steps = least_steps,
                     .most_steps = 12288,
                     .most_bytes = 512 << 20,
                     .least_rise = {1, 256} /* malloc keeps a few blocks of each new size */};
}

static int64_t lesser(int64_t a, int64_t b) { return a < b ? a : b; }

static void take_reading(dg_growth *growth) {
  const dg_memory_use use = growth->read(growth->device, growth->confirming);
  const int64_t steps = growth->steps - growth->read_at;
  for (int gauge = 0; gauge < DG_GAUGE_COUNT; gauge++) {
    struct dg_rise *rise = &growth->rises[gauge];
    const int64_t bytes = use.bytes[gauge];
    if (growth->read_at && steps && rise->to >= 0 &&
        bytes - rise->to >= growth->least_rise[gauge] * steps) {
      rise->to = bytes;
      rise->windows++;
    } else {
      *rise = (struct dg_rise){.from = bytes, .to = bytes, .since = growth->steps};
    }
  }
  growth->read_at = growth->steps;
}

static int64_t rate_of(const dg_growth *growth, dg_gauge gauge) {
  const struct dg_rise *rise = &growth->rises[gauge];
  return rise->windows ? (rise->to - rise->from) / (growth->read_at - rise->since) : 0;
}

static bool is_past_any_cache(const dg_growth *growth, dg_gauge gauge) {
  const struct dg_rise *rise = &growth->rises[gauge];
  return rise->windows >= WINDOWS_OF_A_LEAK &&
         (growth->steps >= growth->most_steps || rise->to - rise->from > growth->most_bytes);
}

/* Windows double, but one that would hold much memory is cut short. */
static int64_t next_window(const dg_growth *growth) {
  int64_t window = lesser(growth->steps, growth->confirming ? CONFIRMING_WINDOW : LONGEST_WINDOW);
  for (int gauge = 0; gauge < DG_GAUGE_COUNT; gauge++) {
    int64_t rate = growth->confirming ? growth->per_step : rate_of(growth, gauge);
    if (rate) window = lesser(window, growth->most_bytes / 4 / rate + 1);
  }
  return window;
}

bool dg_growth_is_suspect(const dg_growth *growth) {
  return growth->confirming || growth->rises[DG_DEVICE_GAUGE].windows ||
         growth->rises[DG_PROCESS_GAUGE].windows;
}

dg_growth_state dg_growth_step(dg_growth *growth) {
  if (++growth->steps < (growth->due ? growth->due : FIRST_READING)) return DG_GROWTH_OPEN;
  const bool compares = growth->read_at;
  take_reading(growth);
  if (growth->confirming && growth->rises[growth->gauge].windows) return DG_GROWTH_LEAKS;
  const bool was_garbage = growth->confirming;
  for (int gauge = 0; gauge < DG_GAUGE_COUNT && !growth->confirming; gauge++) {
    if (!is_past_any_cache(growth, gauge)) continue;
    growth->gauge = gauge;
    growth->per_step = rate_of(growth, gauge);
    growth->confirming = true;
    take_reading(growth);
  }
  const bool is_settled = !dg_growth_is_suspect(growth) || growth->steps >= growth->most_steps;
  if (was_garbage ||
      (compares && is_settled && !growth->confirming && growth->steps >= growth->least_steps))
    return DG_GROWTH_ENDS;
  growth->due = growth->steps + next_window(growth);
  return DG_GROWTH_OPEN;
}

void dg_observe_leak(const dg_growth *growth, const char *step, dg_observation *seen) {
  leaks_reported++;
  seen->facts.symptom = DG_LEAK;
  dg_observe(seen, DG_SAW_MISMATCH, "%s memory grows with each %s",
             growth->gauge == DG_DEVICE_GAUGE ? "the device's" : "the process's", step);
  dg_observe_detail(seen,
                    "by about %" PRId64 " bytes, and still after %" PRId64
                    " of them, a garbage collection and empty_cache",
                    growth->per_step, growth->steps);
}
