/* Tells whether the device still works after a case. */
#ifndef DG_HARNESS_WORKER_HEALTH_CHECK_H
#define DG_HARNESS_WORKER_HEALTH_CHECK_H

#include "bridge/bridge.h"

/* Takes the first measure of a started device, and gives the bridge that cases must use, which
 * notes their errors. Fails when the device cannot take a tensor and give it back. */
DG_MUST_CHECK dg_status dg_health_start(const dg_bridge *torch, const dg_bridge **observed,
                                        dg_error *error);
/* Whether a call through the observed bridge has failed since this was last asked. An error that a
 * case expects, such as a device-side assertion, can still leave the device dead. */
bool dg_health_saw_error(void);
/* Whether a copy to the device and back still does what it did at the start. */
bool dg_health_check(dg_error *error);

#endif
