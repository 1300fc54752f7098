/* A worker's C side, which python/devgauge/_worker.py calls in this order. A function that gives
 * a string gives NULL for success, or the reason for its failure. */
#ifndef DG_HARNESS_WORKER_WORKER_H
#define DG_HARNESS_WORKER_WORKER_H

#include "bridge/bridge.h"
#include "harness/worker/channel.h"

/* Kills this process's group once the supervisor's end of the pipe closes, prints the stack on
 * a crash, and makes this the process to lose when memory runs out. Call it again after a fork. */
DG_API void dg_worker_guard(int lifeline);

/* Reads the run that the supervisor describes in words of the form "key=value". */
DG_API const char *dg_worker_open(const char *const *words, int count);
/* As dg_profile_json gives it. */
DG_API const char *dg_worker_profile(void);
/* The users' op tables, as JSON. */
DG_API const char *dg_worker_tables(void);
/* After the profile's modules are imported: loads the bridge and opens the sources. */
DG_API const char *dg_worker_prepare(void);

/* From here on in the process that runs the cases. */
DG_API const char *dg_worker_attach(int channel_file);
/* Answers DG_STACK_SIGNAL. The handler that Python has set for it prints the second stack.
 * Stacks go to `output` from now on, since pytest captures stderr. */
DG_API void dg_worker_catch_hangs(int output);
DG_API int dg_worker_threads(void);
DG_API bool dg_worker_is_exclusive(void);
DG_API const char *dg_worker_start(const char *device, const dg_device_hooks *hooks);
DG_API void dg_worker_set_error(dg_error *error, const char *message);
/* Returns at once, unless this is a spare: that waits until it is called, and then fails if the
 * device has stopped working meanwhile. */
DG_API const char *dg_worker_stand_by(int wakeup);
/* Tells the supervisor how the start went. */
DG_API void dg_worker_greet(int wakeup, const char *json);
/* Runs batches until the supervisor closes the wake-up socket, or the worker should be replaced. */
DG_API void dg_worker_serve(int wakeup);
/* From a case that may have spoilt the process in a way that the health check cannot see: a new
 * worker takes the next case. */
DG_API void dg_worker_retire(void);

/* In place of dg_worker_open and dg_worker_prepare, for a worker whose cases are all from one
 * source that is open already, and that loads the bridge itself. */
void dg_worker_adopt(const dg_profile *profile, const dg_source *source, void *state);
DG_API const char *dg_worker_load_bridge(const char *cache);
const dg_bridge *dg_worker_bridge(void);

#endif
