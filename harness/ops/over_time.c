/* What only many calls show: leaks, races, and the faults of concurrent host threads. */
#include "harness/ops/over_time.h"

#include <inttypes.h>

#include "base/process.h"
#include "decorators/decide.h"
#include "harness/threads.h"

enum { CALLS_OF_A_THREAD = 8 };

void dg_observe_undecided(const dg_growth *growth, const char *steps, dg_observation *seen) {
  if (dg_growth_is_suspect(growth)) {
    dg_observe(seen, DG_SAW_TEST_DECLINE,
               "memory grows, but too few %s can be tried to tell a leak from a cache", steps);
  } else {
    dg_observe(seen, DG_SAW_TEST_DECLINE, "the device is too slow for so many %s", steps);
  }
  dg_observe_detail(seen, "%" PRId64 " were tried; a longer timeout may allow more", growth->steps);
}

static bool has_passed(const dg_judge *judge, const dg_observation *seen) {
  return dg_verdict_of(seen, judge->device->profile) == DG_PASS;
}

/* Each thread has values of its own, so that scratch memory which they share shows. */
typedef struct caller {
  dg_judge judge;
  dg_scenario scenario;
  dg_execution done[CALLS_OF_A_THREAD];
} caller;

static void call_from_thread(void *callers, int index, const dg_device *device) {
  caller *self = (caller *)callers + index;
  dg_workspace *space = &self->judge.space;
  space->torch = device->torch;
  for (int i = 0; i < CALLS_OF_A_THREAD; i++) {
    self->done[i] =
        dg_execute(space, device, &self->scenario, &self->judge.reference.inputs, DG_ON_DEVICE);
  }
  space->torch = self->judge.device->torch;
}

static bool was_right(caller *self, const dg_execution *done, dg_observation *seen) {
  seen->facts.checks++;
  if (done->status != DG_CALL_OK) {
    seen->facts.step = done->step;
    dg_observe_exception(seen, done->status, done->message);
  } else if (dg_inspect(&self->judge, &self->scenario, done, seen) == DG_DIFFERS) {
    seen->facts.saw |= DG_SAW_MISMATCH;
  } else {
    return true;
  }
  dg_text_add(&seen->reason, ", when other threads make the call too");
  return false;
}

static void judge_threads(const dg_judge *judge, const dg_scenario *scenario,
                          dg_observation *seen) {
  caller callers[DG_THREADS];
  bool right = true;
  for (int i = 0; i < DG_THREADS; i++) {
    caller *one = &callers[i];
    *one = (caller){.judge = {.device = judge->device, .tolerance = judge->tolerance},
                    .scenario = *scenario};
    one->scenario.spec.seed += (uint64_t)i << 32U;
    dg_observation alone = {0};
    dg_judge_scenario(&one->judge, &one->scenario, &alone);
    /* Values that are wrong in one thread are for other cases to find. */
    if (!has_passed(judge, &alone)) {
      one->scenario = *scenario;
      dg_reference_prepare(&one->judge.reference, judge->device, scenario);
    }
    dg_observation_free(&alone);
  }
  if (!dg_run_in_threads(judge->device, call_from_thread, callers)) {
    dg_observe(seen, DG_SAW_TEST_DECLINE, "the system gives no more threads");
    right = false;
  }
  for (caller *one = callers; one < callers + DG_THREADS; one++) {
    for (int i = 0; i < CALLS_OF_A_THREAD && right; i++)
      right = was_right(one, &one->done[i], seen);
    dg_judge_free(&one->judge);
  }
}

bool dg_judge_over_time(dg_judge *judge, const dg_scenario *scenario, double seconds,
                        dg_observation *seen) {
  if (!scenario->calls && !scenario->shapes && !scenario->threads) return true;
  if (!has_passed(judge, seen) || seen->facts.exception != DG_CALL_OK) return true;
  const double deadline = dg_now() + seconds;
  const char *word = scenario->threads ? "threads" : scenario->shapes ? "shapes" : "calls";
  if (scenario->threads) {
    judge_threads(judge, scenario, seen);
  } else if (scenario->shapes) {
    dg_judge_new_shapes(judge, scenario, deadline, seen);
  } else {
    dg_judge_repeats(judge, scenario, deadline, seen);
  }
  if (dg_verdict_of(seen, judge->device->profile) == DG_FAILED)
    dg_observe_evidence(seen, DG_TRIGGER, word);
  return has_passed(judge, seen);
}
