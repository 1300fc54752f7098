#include "harness/supervise/device_set.h"

#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

enum { LONGEST_ACCOUNT = 500 };
static const double EXIT_SECONDS = 5;

static const char *value_of(const dg_profile *profile, const char *name) {
  const char *list = name ? getenv(name) : NULL;
  for (size_t i = 0; !list && i < profile->env.count; i++) {
    if (dg_equal(profile->env.items[i].name, name)) list = profile->env.items[i].value;
  }
  return list;
}

static const char *inherited_list(const dg_profile *profile) {
  const char *one = value_of(profile, profile->device_env);
  return one && *one ? one : value_of(profile, profile->visible_devices_env);
}

dg_status dg_device_set_open(dg_device_set *device_set, const dg_profile *profile,
                             dg_worker_program program, dg_error *error) {
  device_set->profile = profile;
  device_set->program = program;
  for (const char *at = inherited_list(profile); at && *(at += strspn(at, ", "));) {
    const char *name = dg_arena_strndup(&device_set->arena, at, strcspn(at, ", "));
    at += strlen(name);
    if (!dg_strings_contain(&device_set->devices, name))
      DG_PUSH(&device_set->arena, &device_set->devices, name);
  }
  return dg_pipe_open(device_set->lifeline, error);
}

void dg_device_set_learn(dg_device_set *device_set, int count) {
  const dg_profile *profile = device_set->profile;
  if (count < 2 || device_set->devices.count || inherited_list(profile)) return;
  if (!profile->visible_devices_env && !profile->device_env) return;
  for (int i = 0; i < count && i < DG_MOST_WORKERS; i++) {
    DG_PUSH(&device_set->arena, &device_set->devices, dg_arena_printf(&device_set->arena, "%d", i));
  }
  device_set->first_sees_all = true;
}

int dg_device_set_device_count(const dg_device_set *device_set) {
  size_t count = device_set->devices.count;
  return count < 1 ? 1 : count > DG_MOST_WORKERS ? DG_MOST_WORKERS : (int)count;
}

/* Shares the unnarrowed fork server wherever that comes to the same thing. */
static int view_of(const dg_device_set *device_set, int device) {
  bool same = device_set->devices.count < 2 || (device == 0 && device_set->first_sees_all);
  return same ? DG_EVERY_DEVICE : device;
}

static const char *visible_for(const dg_device_set *device_set, int device) {
  return device == DG_EVERY_DEVICE || !device_set->devices.count
             ? NULL
             : device_set->devices.items[device];
}

bool dg_device_set_is_warm(const dg_device_set *device_set, int device) {
  return device_set->profile->fork && device_set->servers[view_of(device_set, device)].pid;
}

dg_status dg_device_set_server(dg_device_set *device_set, int device, int slot,
                               dg_fork_server **server, dg_error *error) {
  int view = view_of(device_set, device);
  for (size_t i = 0; i < DG_COUNT(device_set->servers); i++) {
    dg_fork_server_listen(&device_set->servers[i]);
    device_set->cannot_fork |= device_set->servers[i].is_worker;
  }
  *server = &device_set->servers[device_set->cannot_fork ? slot : view];
  if ((*server)->pid) return DG_OK;
  (*server)->is_worker = device_set->cannot_fork;
  return dg_fork_server_start(*server, device_set->profile, visible_for(device_set, view),
                              &device_set->program, device_set->lifeline[0], error);
}

void dg_device_set_recover(dg_device_set *device_set, int device,
                           const volatile sig_atomic_t *interrupted, dg_text *account) {
  const dg_profile *profile = device_set->profile;
  if (!profile->recover_command) {
    dg_text_add(account, "the profile has no recover_command");
    return;
  }
  dg_launch launch = {
      .command = (const char *[]){"/bin/sh", "-c", profile->recover_command, NULL},
      .settings = dg_profile_settings(profile, visible_for(device_set, device), &device_set->arena),
      .detached = true,
      .starts_daemons = true,
      .interrupted = interrupted};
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

void dg_device_set_close(dg_device_set *device_set) {
  for (size_t i = 0; i < DG_COUNT(device_set->servers); i++) {
    if (device_set->servers[i].control) shutdown(device_set->servers[i].control, SHUT_WR);
  }
  for (size_t i = 0; i < DG_COUNT(device_set->servers); i++)
    dg_fork_server_stop(&device_set->servers[i], EXIT_SECONDS);
  dg_close(&device_set->lifeline[0]);
  dg_close(&device_set->lifeline[1]);
  dg_arena_free(&device_set->arena);
}
