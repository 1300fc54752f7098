/* Whether memory grows without end while some step is repeated. docs/over-time.md has the rule. */
#ifndef DG_HARNESS_GROWTH_H
#define DG_HARNESS_GROWTH_H

#include "harness/source.h"

typedef enum dg_gauge { DG_DEVICE_GAUGE, DG_PROCESS_GAUGE, DG_GAUGE_COUNT } dg_gauge;
typedef struct dg_memory_use {
  int64_t bytes[DG_GAUGE_COUNT]; /* -1 where it is not known */
} dg_memory_use;

/* With `tidy`, garbage is first collected and the device's cache emptied. */
typedef dg_memory_use (*dg_memory_reader)(const dg_device *device, bool tidy);

typedef enum dg_growth_state { DG_GROWTH_OPEN, DG_GROWTH_ENDS, DG_GROWTH_LEAKS } dg_growth_state;

/* Start from one of the two functions below. */
typedef struct dg_growth {
  const dg_device *device;
  dg_memory_reader read;
  int64_t least_steps;
  int64_t most_steps, most_bytes;     /* by either of which a bounded cache is full */
  int64_t least_rise[DG_GAUGE_COUNT]; /* that counts, in bytes for each step */

  int64_t steps, read_at, due;
  bool confirming;
  struct dg_rise {
    int64_t from, to; /* bytes */
    int64_t since;    /* a step */
    int windows;      /* in a row, in each of which it rose */
  } rises[DG_GAUGE_COUNT];
  dg_gauge gauge;   /* the one that leaks */
  int64_t per_step; /* by so many bytes */
} dg_growth;

/* For a step that is the same each time. */
dg_growth dg_growth_of_repeats(const dg_device *device, int64_t least_steps);
/* For one that has a new shape each time. */
dg_growth dg_growth_of_shapes(const dg_device *device, int64_t least_steps);
/* Call it after each step, with the same things held, until it gives another state than open. */
dg_growth_state dg_growth_step(dg_growth *growth);
/* Whether memory rose between the last two readings. */
bool dg_growth_is_suspect(const dg_growth *growth);
/* Reports a leak. `step` names one, as in "call". */
void dg_observe_leak(const dg_growth *growth, const char *step, dg_observation *seen);

#endif
