/* The word `calls`: the same call many times, each judged, while memory is watched. */
#include <inttypes.h>

#include "base/process.h"
#include "harness/ops/over_time.h"

/* Of the last call's results, less what the op leaves unspecified. */
static uint64_t digest(dg_judge *judge, const dg_scenario *scenario) {
  const dg_value results =
      dg_comparable(&judge->space, &scenario->spec, &judge->reference.inputs, judge->last.results);
  uint64_t hash = 0;
  for (int i = 0; i < results.count; i++) {
    const dg_array array = dg_workspace_info(&judge->space, results.items[i]).array;
    if (!array.data || dg_scenario_saves(scenario, i)) continue;
    hash = dg_hash(hash, array.data,
                   (size_t)dg_array_count(&array) * dg_dtype_table[array.dtype].size);
  }
  return hash;
}

/* Whether operands that only go to the device and back leak too. */
static bool transfers_leak(const dg_judge *judge, dg_dtype dtype, double deadline) {
  dg_growth growth = dg_growth_of_repeats(judge->device, 0);
  dg_growth_state state = DG_GROWTH_OPEN;
  dg_workspace space = {0};
  while (state == DG_GROWTH_OPEN && space.status == DG_CALL_OK && dg_now() < deadline) {
    dg_workspace_reset(&space, judge->device->torch);
    dg_value host = dg_poisoned_tensor(&space, dtype, &(dg_array){.rank = 1, .sizes = {35}});
    dg_workspace_download(&space, dg_workspace_upload(&space, host));
    dg_workspace_synchronize(&space);
    state = dg_growth_step(&growth);
  }
  dg_workspace_free(&space);
  return state == DG_GROWTH_LEAKS;
}

static void report_leak(const dg_judge *judge, const dg_scenario *scenario, const dg_growth *growth,
                        double deadline, dg_observation *seen) {
  const bool in_transfers = transfers_leak(judge, scenario->spec.dtype, deadline);
  dg_observe_leak(growth, "call", seen);
  if (!in_transfers) return;
  dg_observe_blame(seen, DG_BLAME_TRANSFER, dg_dtype_table[scenario->spec.dtype].name);
  dg_observe(seen, 0, "a copy to the device and back leaks, so the op cannot be judged: %s",
             dg_text_string(&seen->reason));
}

void dg_judge_repeats(dg_judge *judge, const dg_scenario *scenario, double deadline,
                      dg_observation *seen) {
  const bool is_exact = scenario->deterministic && scenario->spec.row->oracle < DG_ORACLE_RANDOM;
  const uint64_t first = is_exact ? digest(judge, scenario) : 0;
  dg_growth growth = dg_growth_of_repeats(judge->device, scenario->calls);
  for (dg_growth_state state = DG_GROWTH_OPEN; state != DG_GROWTH_ENDS;) {
    if (!dg_passes_again(judge, scenario, ", when the same call is repeated", seen)) {
      dg_observe_detail(seen, "the %" PRId64 " calls before it were right", growth.steps + 1);
      return;
    }
    if (is_exact && digest(judge, scenario) != first) {
      seen->facts.symptom = DG_WRONG_VALUES;
      dg_observe(seen, DG_SAW_MISMATCH, "the same call gives other bits, in deterministic mode");
      return;
    }
    state = dg_growth_step(&growth);
    if (state == DG_GROWTH_LEAKS) {
      report_leak(judge, scenario, &growth, deadline, seen);
      return;
    }
    if (state == DG_GROWTH_OPEN && dg_now() > deadline) {
      dg_observe_undecided(&growth, "calls", seen);
      return;
    }
  }
}
