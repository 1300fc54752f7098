#include "harness/supervise/fleet.h"

#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

enum { LONGEST_ACCOUNT = 500 };
static const double EXIT_SECONDS = 5;

static const char *inherited_list(const dg_profile *profile) {
  const char *name = profile->visible_devices_env;
  const char *list = name ? getenv(name) : NULL;
  for (size_t i = 0; !list && i < profile->env.count; i++) {
    if (dg_equal(profile->env.items[i].name, name)) list = profile->env.items[i].value;
  }
  return list;
}

dg_status dg_fleet_open(dg_fleet *fleet, const dg_profile *profile, dg_strings words,
                        dg_error *error) {
  fleet->profile = profile;
  fleet->words = words;
  for (const char *at = inherited_list(profile); at && *(at += strspn(at, ", "));) {
    const char *name = dg_arena_strndup(&fleet->arena, at, strcspn(at, ", "));
    at += strlen(name);
    if (!dg_strings_contain(&fleet->devices, name)) DG_PUSH(&fleet->arena, &fleet->devices, name);
  }
  return dg_pipe_open(fleet->lifeline, error);
}

void dg_fleet_learn(dg_fleet *fleet, int count) {
  const dg_profile *profile = fleet->profile;
  if (count < 2 || fleet->devices.count || !profile->visible_devices_env) return;
  if (inherited_list(profile)) return;
  for (int i = 0; i < count && i < DG_MOST_WORKERS; i++) {
    DG_PUSH(&fleet->arena, &fleet->devices, dg_arena_printf(&fleet->arena, "%d", i));
  }
  fleet->first_sees_all = true;
}

int dg_fleet_device_count(const dg_fleet *fleet) {
  size_t count = fleet->devices.count;
  return count < 1 ? 1 : count > DG_MOST_WORKERS ? DG_MOST_WORKERS : (int)count;
}

/* Shares the unnarrowed host wherever that comes to the same thing. */
static int view_of(const dg_fleet *fleet, int device) {
  bool same = fleet->devices.count < 2 || (device == 0 && fleet->first_sees_all);
  return same ? DG_EVERY_DEVICE : device;
}

static const char *visible_for(const dg_fleet *fleet, int device) {
  return device == DG_EVERY_DEVICE || !fleet->devices.count ? NULL : fleet->devices.items[device];
}

bool dg_fleet_is_warm(const dg_fleet *fleet, int device) {
  return fleet->profile->fork && fleet->hosts[view_of(fleet, device)].pid;
}

dg_status dg_fleet_host(dg_fleet *fleet, int device, int slot, dg_host **host, dg_error *error) {
  int view = view_of(fleet, device);
  *host = &fleet->hosts[fleet->profile->fork ? view : slot];
  if ((*host)->pid) return DG_OK;
  return dg_host_start(*host, fleet->profile, visible_for(fleet, view), &fleet->words,
                       fleet->lifeline[0], error);
}

void dg_fleet_recover(dg_fleet *fleet, int device, dg_text *account) {
  const dg_profile *profile = fleet->profile;
  if (!profile->recover_command) {
    dg_text_add(account, "the profile has no recover_command");
    return;
  }
  dg_launch launch = {
      .command = (const char *[]){"/bin/sh", "-c", profile->recover_command, NULL},
      .settings = dg_profile_settings(profile, visible_for(fleet, device), &fleet->arena)};
  dg_text output = {0};
  dg_error error;
  int ending = 0;
  dg_text_add(account, "its recover_command ");
  if (dg_process_run(launch, true, profile->startup_timeout, &output, &ending, &error) != DG_OK) {
    dg_text_printf(account, "failed: %s", error.message);
  } else {
    dg_ending_describe(ending, account);
  }
  size_t skipped = output.length > LONGEST_ACCOUNT ? output.length - LONGEST_ACCOUNT : 0;
  if (output.length) dg_text_printf(account, " and printed: %s", output.data + skipped);
  dg_text_free(&output);
}

void dg_fleet_close(dg_fleet *fleet) {
  for (size_t i = 0; i < DG_COUNT(fleet->hosts); i++) {
    if (fleet->hosts[i].control) shutdown(fleet->hosts[i].control, SHUT_WR);
  }
  for (size_t i = 0; i < DG_COUNT(fleet->hosts); i++) dg_host_stop(&fleet->hosts[i], EXIT_SECONDS);
  dg_close(&fleet->lifeline[0]);
  dg_close(&fleet->lifeline[1]);
  dg_arena_free(&fleet->arena);
}
