#include "harness/python/blame.h"

#include <string.h>

#include "harness/ops/foundation_trials.h"
#include "model/id.h"

static void blame_foundations(const dg_repeatable *failed, dg_workspace *space, const dg_id *id,
                              dg_observation *seen) {
  const dg_profile *profile = failed->device->profile;
  const char *reason = dg_text_string(&seen->reason);
  if (dg_trip_spoils(space, profile, id->dtype, DG_DENSE)) {
    dg_observe_blame(seen, DG_BLAME_TRANSFER, dg_dtype_table[id->dtype].name);
    dg_observe(seen, 0, "copies to or from the device change values, so %s cannot be judged: %s",
               failed->subject, reason);
    return;
  }
  /* A layout is the last of a scenario's words, as in "train,input=channels_last". */
  const char *word = dg_span_copy(id->scenario, &space->arena);
  while (strpbrk(word, ",=")) word = strpbrk(word, ",=") + 1;
  const int layout = dg_layout_parse(word);
  if (layout <= DG_DENSE || !dg_trip_spoils(space, profile, id->dtype, (dg_layout)layout)) return;
  dg_observe_blame(seen, DG_BLAME_VIEW, NULL);
  dg_observe(seen, 0,
             "a view that is %s has other values than it should, so %s cannot be judged: %s", word,
             failed->subject, reason);
}

void dg_python_blame(const dg_repeatable *failed, const dg_job *job, dg_observation *seen) {
  const dg_device *device = failed->device;
  if (!dg_blame_is_open(seen, device->profile)) return;
  const dg_id id = dg_id_parse(job->id);
  if (id.dtype && (seen->facts.saw & DG_SAW_MISMATCH)) {
    dg_workspace space = {0};
    device->publish(seen);
    *device->phase = DG_PHASE_DIAGNOSIS;
    dg_workspace_reset(&space, device->torch);
    blame_foundations(failed, &space, &id, seen);
    dg_workspace_free(&space);
  }
  if (job->diagnose) dg_blame_dispatched(failed, seen);
}
