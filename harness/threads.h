/* Work on the device from several host threads at once. */
#ifndef DG_HARNESS_THREADS_H
#define DG_HARNESS_THREADS_H

#include "harness/source.h"

enum { DG_THREADS = 3 };

/* `device` is the thread's own. Its bridge observes no fallbacks. */
typedef void (*dg_thread_work)(void *user, int index, const dg_device *device);

/* Runs `work` in DG_THREADS new threads, which start together with the device under test current,
 * and waits for them. False, with nothing run, when the system gives too few. */
bool dg_run_in_threads(const dg_device *device, dg_thread_work work, void *user);

#endif
