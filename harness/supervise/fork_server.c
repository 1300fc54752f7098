#include "harness/supervise/fork_server.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>

enum { RUNNING = -2 };
static const double DEATH_SECONDS = 5;

typedef struct news {
  int slot, pid, ending;
} news;

dg_strings dg_profile_settings(const dg_profile *profile, const char *visible, dg_arena *arena) {
  const char *list = profile->visible_devices_env;
  dg_strings settings = {0};
  /* Here as well as in Python, since the loader reads LD_LIBRARY_PATH only at the start. */
  for (size_t i = 0; i < profile->env.count; i++) {
    dg_setting setting = profile->env.items[i];
    if (dg_equal(setting.name, list) && getenv(setting.name)) continue;
    DG_PUSH(arena, &settings, dg_arena_printf(arena, "%s=%s", setting.name, setting.value));
  }
  const char *selector = profile->device_env ? profile->device_env : list;
  if (visible) DG_PUSH(arena, &settings, dg_arena_printf(arena, "%s=%s", selector, visible));
  return settings;
}

static dg_status launch(dg_fork_server *server, const dg_profile *profile, const char *visible,
                        const int kept[2], int output, dg_error *error) {
  const dg_worker_program *program = server->program;
  const dg_strings *words = &program->words;
  dg_arena arena = {0};
  dg_strings arguments = {0};
  for (int i = 0; i < 2; i++) DG_PUSH(&arena, &arguments, dg_arena_printf(&arena, "%d", kept[i]));
  DG_PUSH(&arena, &arguments, profile->fork ? "fork" : "spawn");
  for (size_t i = 0; i < words->count; i++) DG_PUSH(&arena, &arguments, words->items[i]);
  const char **command = dg_python_command(&arena, program->module, &arguments);
  if (program->python) command[0] = program->python;
  dg_launch how = {.command = command,
                   .settings = dg_profile_settings(profile, visible, &arena),
                   .output = output,
                   .errors = output,
                   .kept = kept,
                   .kept_count = 2,
                   .detached = true};
  DG_PUSH(&arena, &how.settings, "PYTHONUNBUFFERED=1");
  /* NumPy, which torch imports, would start a thread for each core. */
  if (!getenv("OPENBLAS_NUM_THREADS")) DG_PUSH(&arena, &how.settings, "OPENBLAS_NUM_THREADS=1");
  dg_status status = dg_process_start(&how, &server->pid, error);
  dg_arena_free(&arena);
  return status;
}

dg_status dg_fork_server_start(dg_fork_server *server, const dg_profile *profile,
                               const char *visible, const dg_worker_program *program, int lifeline,
                               dg_error *error) {
  int ends[2];
  int output = 0;
  dg_close(&server->control);
  DG_TRY(dg_socket_open(ends, error));
  server->control = ends[0];
  server->has_forked = false;
  server->program = program;
  dg_status status = dg_tail_open(&server->output, &output, error);
  if (status == DG_OK) {
    status = launch(server, profile, visible, (int[]){ends[1], lifeline}, output, error);
  }
  dg_close(&output);
  dg_close(&ends[1]);
  return status;
}

void dg_fork_server_request(dg_fork_server *server, int slot, const int descriptors[3],
                            dg_child *child) {
  union {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(3 * sizeof(int))];
  } rights;
  memset(&rights, 0, sizeof rights);
  rights.header.cmsg_len = CMSG_LEN(3 * sizeof(int));
  rights.header.cmsg_level = SOL_SOCKET;
  rights.header.cmsg_type = SCM_RIGHTS;
  memcpy(CMSG_DATA(&rights.header), descriptors, 3 * sizeof(int));
  struct msghdr message = {.msg_iov = &(struct iovec){&slot, sizeof slot},
                           .msg_iovlen = 1,
                           .msg_control = &rights,
                           .msg_controllen = sizeof rights};
  *child = (dg_child){.pid = server->is_worker ? server->pid : 0};
  server->children[slot] = child;
  if (sendmsg(server->control, &message, MSG_NOSIGNAL | MSG_DONTWAIT) < 0)
    dg_process_kill(server->pid);
}

static void end_child(dg_fork_server *server, int slot, int ending) {
  server->children[slot]->ended = true;
  server->children[slot]->ending = ending;
  server->children[slot] = NULL;
}

static void read_news(dg_fork_server *server) {
  while (server->control) {
    news item;
    ssize_t length = recv(server->control, &item, sizeof item, MSG_DONTWAIT);
    if (length < 0) return;
    if (length == 0) dg_close(&server->control);
    if (length < (ssize_t)sizeof item || item.slot < 0 || item.slot >= DG_MOST_WORKERS) continue;
    dg_child *child = server->children[item.slot];
    if (!child || server->is_worker || item.pid <= 1) continue;
    child->pid = item.pid;
    server->has_forked = true;
    server->is_worker = item.pid == server->pid;
    if (item.ending != RUNNING) end_child(server, item.slot, item.ending);
  }
}

static void forget(dg_fork_server *server, int ending) {
  dg_process_kill_group(server->pid);
  for (int slot = 0; slot < DG_MOST_WORKERS; slot++) {
    const dg_child *child = server->children[slot];
    if (!child) continue;
    if (!server->is_worker) dg_process_kill(child->pid);
    end_child(server, slot, ending);
  }
  server->pid = 0;
  dg_close(&server->control);
}

void dg_fork_server_listen(dg_fork_server *server) {
  if (!server->pid) return;
  int ending = 0;
  bool ended = waitpid(server->pid, &ending, WNOHANG) == server->pid;
  read_news(server);
  if (ended) forget(server, ending);
}

void dg_fork_server_kill_child(dg_fork_server *server, const dg_child *child) {
  if (!child->ended) dg_process_kill(child->pid ? child->pid : server->pid);
}

static void await_end(dg_fork_server *server, double seconds) {
  double deadline = dg_now() + seconds;
  for (dg_fork_server_listen(server); server->pid && dg_now() < deadline;
       dg_fork_server_listen(server)) {
    dg_tail_read(&server->output, NULL);
    poll(NULL, 0, 2);
  }
}

void dg_fork_server_stop(dg_fork_server *server, double grace) {
  if (server->control) shutdown(server->control, SHUT_WR);
  await_end(server, grace);
  dg_process_kill(server->pid);
  await_end(server, DEATH_SECONDS);
  if (server->pid) forget(server, DG_TIMED_OUT); /* stuck in a driver */
  dg_close(&server->control);
  dg_close(&server->output.pipe);
}
