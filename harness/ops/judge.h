/* Runs one scenario on the device, and reports what it saw. */
#ifndef DG_HARNESS_OPS_JUDGE_H
#define DG_HARNESS_OPS_JUDGE_H

#include "harness/compare/compare.h"
#include "harness/ops/plain_call.h"
#include "harness/ops/saved.h"

/* Zero-initialise, then set `device` and `tolerance`. It keeps the last reference for reuse. */
typedef struct dg_judge {
  const dg_device *device;
  bool unwritten; /* the last result that differed is a destination that was left as it was */
  dg_rule_tolerance tolerance;
  dg_reference reference;
  dg_workspace space;
  dg_plain_calls plain;
  dg_saved saved;    /* for the call being judged */
  dg_execution last; /* the device's, until the next call is judged */
} dg_judge;

/* `seen` arrives empty. Call it in DG_PHASE_HOST or DG_PHASE_DIAGNOSIS. */
void dg_judge_scenario(dg_judge *judge, const dg_scenario *scenario, dg_observation *seen);
/* Judges a further call of a case that has passed so far. `when` ends the reason of a failure. A
 * call that has no sound reference leaves the others standing. */
bool dg_passes_again(dg_judge *judge, const dg_scenario *scenario, const char *when,
                     dg_observation *seen);
/* After either: whether the CPU gets the call right, so that a wrong result is the device's fault.
 */
bool dg_cpu_is_sound(dg_judge *judge, const dg_scenario *scenario);
void dg_judge_free(dg_judge *judge);

/* The calls of a `history` scenario, each of which a cache keyed too coarsely would take for the
 * one before. False for a step that the row excludes. `*change` is NULL for the first. */
enum { DG_HISTORY_STEPS = 8 };
bool dg_history_step(const dg_scenario *first, size_t index, dg_scenario *step,
                     const char **change);

/* inspect.c: compares a finished call with the prepared reference. Unless they agree, says how in
 * the observation's texts, with the symptom and its extent, and adds no dg_fact. */
dg_agreement dg_inspect(dg_judge *judge, const dg_scenario *scenario, const dg_execution *done,
                        dg_observation *seen);
/* The dtype that the `index`th compared value must have, where the reference's is `computed`. */
dg_dtype dg_expected_dtype(const dg_judge *judge, const dg_scenario *scenario, int index,
                           dg_dtype computed);
/* The most that dg_inspect allows that value. Its arrays belong to the judge's workspace. */
dg_expectation dg_widest_expectation(dg_judge *judge, const dg_scenario *scenario, int index,
                                     dg_dtype dtype);

/* random.c: as dg_inspect, for the values of a random op. It repeats the call on `target`. */
dg_agreement dg_inspect_random(dg_judge *judge, const dg_scenario *scenario, dg_target target,
                               dg_observation *seen);

/* foundations.c: when a call did not pass because of a transfer, a view, a cast or seeding, says
 * so in the reason. That never makes it a pass. */
void dg_blame_foundations(dg_judge *judge, const dg_scenario *scenario, const dg_execution *done,
                          dg_observation *seen);

/* ignored.c: after a failure, sets the evidence DG_IGNORED if there is any. */
void dg_find_ignored(dg_judge *judge, const dg_scenario *failed, dg_observation *seen);

/* over_time.c: once the call has passed, what the words `calls`, `shapes` and `threads` add. It
 * takes at most about `seconds`. False when that ends the case, which is then not narrowed down. */
bool dg_judge_over_time(dg_judge *judge, const dg_scenario *scenario, double seconds,
                        dg_observation *seen);

/* own_ops.c: likewise for a failure that is another op's, as dg_blame_dispatched. */
void dg_blame_inner_ops(dg_judge *judge, const dg_scenario *failed, dg_observation *seen);
/* Whether the op is itself the device's copy or cast. */
bool dg_row_copies(const dg_row *row);

#endif
