/* Child processes. */
#ifndef DG_BASE_PROCESS_H
#define DG_BASE_PROCESS_H

#include <signal.h>
#include <sys/types.h>

#include "base/error.h"
#include "base/text.h"

/* `python -m MODULE WORD...`, ending with NULL. The interpreter is DEVGAUGE_PYTHON, or python3.
 * `words` may be NULL. */
const char **dg_python_command(dg_arena *arena, const char *module, const dg_strings *words);

typedef struct dg_launch {
  const char *const *command; /* ends with NULL; found through PATH */
  dg_strings settings;        /* "NAME=value", over this process's environment */
  int output, errors;         /* its stdout and stderr; 0 keeps this process's */
  const int *kept;            /* descriptors that it inherits under the same numbers */
  size_t kept_count;
  bool detached; /* leads its own process group, out of reach of the terminal's Ctrl-C */
  /* For dg_process_run. */
  bool starts_daemons; /* what a detached command leaves running, when it ends in time, may stay */
  const volatile sig_atomic_t *interrupted; /* once set, the time is up; may be NULL */
} dg_launch;

/* Its stdin is empty. DG_UNAVAILABLE when the program cannot be started. */
DG_MUST_CHECK dg_status dg_process_start(const dg_launch *launch, pid_t *pid, dg_error *error);

#define DG_TIMED_OUT (-1)

/* Runs the command to its end and appends its stdout to `output`, with its stderr too when
 * `merge` is set. `ending` is a status as waitpid gives it, or DG_TIMED_OUT. A `timeout` of 0 is
 * none. A detached command leaves no descendant behind. */
DG_MUST_CHECK dg_status dg_process_run(dg_launch launch, bool merge, double timeout,
                                       dg_text *output, int *ending, dg_error *error);
/* These three do nothing for 0, with which kill() would reach the caller's own group, or for any
 * other number that is no child's. */
void dg_process_signal(pid_t pid, int number);
/* Sends SIGKILL to a process and to the group that it leads. */
void dg_process_kill(pid_t pid);
/* Only what is left of the group, for a leader that has been waited for. */
void dg_process_kill_group(pid_t leader);
/* Adds "was killed by SIGSEGV" or "exited with code 3". */
void dg_ending_describe(int ending, dg_text *text);

/* Descriptors here are closed on exec, are never a standard stream, and are 0 when not open. This
 * makes one of what open() gave. */
int dg_descriptor_keep(int descriptor);
DG_MUST_CHECK dg_status dg_pipe_open(int ends[2], dg_error *error);
DG_MUST_CHECK dg_status dg_socket_open(int ends[2], dg_error *error);
/* Closes the descriptor if it is open, and sets it to 0. */
void dg_close(int *descriptor);
/* Seconds on a clock that only moves forward. */
double dg_now(void);

#endif
