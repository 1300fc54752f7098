#include "harness/threads.h"

#include <pthread.h>

typedef struct team {
  pthread_rwlock_t gate; /* held for writing until all have been made */
  bool complete;
  const dg_device *device;
  dg_thread_work work;
  void *user;
} team;

typedef struct member {
  pthread_t thread;
  team *team;
  int index;
} member;

static void observe_nothing(void) {}
static void report_nothing(dg_fallback_report *report) { *report = (dg_fallback_report){0}; }

/* A device with no guard has no current device to set. */
static void make_current(const dg_bridge *torch) {
  dg_scope *scope = torch->scope_new();
  const dg_value tested = {.kind = DG_VALUE_DEVICE, .integer = 1};
  dg_value nothing;
  dg_error ignored;
  torch->call(scope, "runtime::use_device", &tested, 1, &nothing, &ignored);
  torch->scope_free(scope);
}

static void *run_member(void *argument) {
  const member *self = argument;
  team *all = self->team;
  dg_bridge torch = *all->device->torch;
  torch.observe_begin = observe_nothing;
  torch.observe_end = report_nothing;
  dg_phase phase = DG_PHASE_DEVICE;
  const dg_device own = {.torch = &torch, .profile = all->device->profile, .phase = &phase};
  make_current(&torch);
  pthread_rwlock_rdlock(&all->gate);
  pthread_rwlock_unlock(&all->gate);
  if (all->complete) all->work(all->user, self->index, &own);
  return NULL;
}

bool dg_run_in_threads(const dg_device *device, dg_thread_work work, void *user) {
  team all = {.gate = PTHREAD_RWLOCK_INITIALIZER, .device = device, .work = work, .user = user};
  member members[DG_THREADS];
  const dg_phase outer = *device->phase;
  *device->phase = DG_PHASE_DEVICE;
  pthread_rwlock_wrlock(&all.gate);
  int made = 0;
  for (; made < DG_THREADS; made++) {
    members[made] = (member){.team = &all, .index = made};
    if (pthread_create(&members[made].thread, NULL, run_member, &members[made]) != 0) break;
  }
  all.complete = made == DG_THREADS;
  pthread_rwlock_unlock(&all.gate);
  for (int i = 0; i < made; i++) pthread_join(members[i].thread, NULL);
  *device->phase = outer;
  return all.complete;
}
