/* What a failed call, or a watched one, means for a case. Every suite decides it here. */
#ifndef DG_HARNESS_DEVICE_VERDICT_H
#define DG_HARNESS_DEVICE_VERDICT_H

#include "bridge/bridge.h"
#include "model/case.h"
#include "registry/registry.h"

/* The kind of failure that an exception's text shows: DG_CALL_RAISED unless it shows more. */
DG_API dg_call dg_call_of_message(const char *message);

/* Whether the device lacks the kernel. That is `missing` even where an error was expected. */
bool dg_call_is_missing(dg_call call);

/* Sets the verdict and the reason after a call on the device failed with `message`: `missing` and
 * which kind, `error` for the caller's own fault, and otherwise `fail`. The message's further
 * lines go to the detail. */
void dg_outcome_of_call(dg_outcome *outcome, dg_call call, const char *message);

/* Turns a pass into `fallback` when the watch saw one. Any other verdict stays. */
void dg_outcome_apply_fallback(dg_outcome *outcome, const dg_fallback_report *fallback);

/* How fallbacks are looked for on this profile, as run.json says it. */
const char *dg_fallback_detection(const dg_profile *profile);

#endif
