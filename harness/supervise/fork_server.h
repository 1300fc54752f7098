/* A Python process that imports torch and forks workers. With `start: fork` it imports the
 * profile's modules too. Otherwise each worker does, and if torch has brought them with it, the
 * server becomes one worker itself.
 * The other end of its socket is python/devgauge/_forks.py. */
#ifndef DG_HARNESS_SUPERVISE_FORK_SERVER_H
#define DG_HARNESS_SUPERVISE_FORK_SERVER_H

#include "base/process.h"
#include "harness/supervise/tail.h"
#include "registry/registry.h"

enum { DG_MOST_WORKERS = 128 };

/* A worker's process. It leads a process group, which is killed when it ends. */
typedef struct dg_child {
  pid_t pid; /* 0 until its fork server has made it */
  bool ended;
  int ending;
} dg_child;

/* `python -m module CONTROL LIFELINE fork|spawn WORD...` */
typedef struct dg_worker_program {
  const char *python; /* NULL for that of dg_python_command */
  const char *module;
  dg_strings words;
  const char *const *noise; /* in what its workers print, as in dg_tail */
} dg_worker_program;

/* Zero-initialise to use. */
typedef struct dg_fork_server {
  pid_t pid;      /* 0 when it is not running */
  bool is_worker; /* it does not fork, which it may be the first to say */
  bool has_forked;
  const dg_worker_program *program;
  int control;
  dg_tail output;
  dg_child *children[DG_MOST_WORKERS]; /* by slot, until they end */
} dg_fork_server;

/* The profile's `env`, for a process that will start its device. `visible` narrows that process to
 * one device, or is NULL. */
dg_strings dg_profile_settings(const dg_profile *profile, const char *visible, dg_arena *arena);

/* `program` must outlive the server. `lifeline` is for dg_worker_guard. */
DG_MUST_CHECK dg_status dg_fork_server_start(dg_fork_server *server, const dg_profile *profile,
                                             const char *visible, const dg_worker_program *program,
                                             int lifeline, dg_error *error);
/* Asks for a worker, which gets copies of the channel's, the wake-up socket's and the output's
 * descriptors. */
void dg_fork_server_request(dg_fork_server *server, int slot, const int descriptors[3],
                            dg_child *child);
/* Brings its children's state up to date, without waiting. */
void dg_fork_server_listen(dg_fork_server *server);
void dg_fork_server_kill_child(dg_fork_server *server, const dg_child *child);
/* Lets it exit for up to `grace` seconds, then kills it and its children. */
void dg_fork_server_stop(dg_fork_server *server, double grace);

#endif
