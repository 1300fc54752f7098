/* The devices that a run may use, and the processes from which their workers come. */
#ifndef DG_HARNESS_SUPERVISE_FLEET_H
#define DG_HARNESS_SUPERVISE_FLEET_H

#include "harness/supervise/host.h"

enum { DG_EVERY_DEVICE = DG_MOST_WORKERS };

/* Zero-initialise to use. */
typedef struct dg_fleet {
  const dg_profile *profile;
  dg_strings words; /* for dg_worker_open */
  /* Each device as `visible_devices_env` names it. Empty while that is unset and no worker has
   * found several devices. */
  dg_strings devices;
  bool first_sees_all; /* the first device's workers started before the others were known */
  int lifeline[2];
  dg_host hosts[DG_MOST_WORKERS + 1]; /* by device when they fork, and otherwise by slot */
  dg_arena arena;
} dg_fleet;

DG_MUST_CHECK dg_status dg_fleet_open(dg_fleet *fleet, const dg_profile *profile, dg_strings words,
                                      dg_error *error);
/* Takes the number of devices that the first worker saw. */
void dg_fleet_learn(dg_fleet *fleet, int count);
int dg_fleet_device_count(const dg_fleet *fleet);
/* Whether a worker on `device` (an index, or DG_EVERY_DEVICE) needs only a fork. */
bool dg_fleet_is_warm(const dg_fleet *fleet, int device);
/* A running host that can take a request for the slot. */
DG_MUST_CHECK dg_status dg_fleet_host(dg_fleet *fleet, int device, int slot, dg_host **host,
                                      dg_error *error);
/* Runs the profile's recover_command, if it has one. Adds to `account` how that went. */
void dg_fleet_recover(dg_fleet *fleet, int device, dg_text *account);
void dg_fleet_close(dg_fleet *fleet);

#endif
