/* The devices that a run may use, and the processes from which their workers come. */
#ifndef DG_HARNESS_SUPERVISE_DEVICE_SET_H
#define DG_HARNESS_SUPERVISE_DEVICE_SET_H

#include "harness/supervise/fork_server.h"

enum { DG_EVERY_DEVICE = DG_MOST_WORKERS };

/* Zero-initialise to use. */
typedef struct dg_device_set {
  const dg_profile *profile;
  dg_worker_program program;
  /* Each device as `visible_devices_env` names it. Empty while that is unset and no worker has
   * found several devices. */
  dg_strings devices;
  bool first_sees_all; /* the first device's workers started before the others were known */
  bool cannot_fork;    /* as the first fork server found */
  int lifeline[2];
  dg_fork_server servers[DG_MOST_WORKERS + 1]; /* by device when they fork, and otherwise by slot */
  dg_arena arena;
} dg_device_set;

DG_MUST_CHECK dg_status dg_device_set_open(dg_device_set *device_set, const dg_profile *profile,
                                           dg_worker_program program, dg_error *error);
/* Takes the number of devices that the first worker saw. */
void dg_device_set_learn(dg_device_set *device_set, int count);
int dg_device_set_device_count(const dg_device_set *device_set);
/* Whether a worker on `device` (an index, or DG_EVERY_DEVICE) needs only a fork. */
bool dg_device_set_is_warm(const dg_device_set *device_set, int device);
/* A running fork server that can take a request for the slot. */
DG_MUST_CHECK dg_status dg_device_set_server(dg_device_set *device_set, int device, int slot,
                                             dg_fork_server **server, dg_error *error);
/* Runs the profile's recover_command, if it has one. Adds to `account` how that went. */
void dg_device_set_recover(dg_device_set *device_set, int device,
                           const volatile sig_atomic_t *interrupted, dg_text *account);
void dg_device_set_close(dg_device_set *device_set);

#endif
