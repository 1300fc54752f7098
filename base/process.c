#include "base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

extern char **environ;  // NOLINT(readability-redundant-declaration): only glibc declares it

enum { OUTPUT_LIMIT = 256 << 20, POLL_MILLISECONDS = 50, DEATH_SECONDS = 5 };

const char **dg_python_command(dg_arena *arena, const char *module, const dg_strings *words) {
  const char *python = getenv("DEVGAUGE_PYTHON");
  size_t count = words ? words->count : 0;
  const char **command = DG_NEW(arena, const char *, count + 4);
  command[0] = python && *python ? python : "python3";
  command[1] = "-m";
  command[2] = module;
  for (size_t i = 0; i < count; i++) command[3 + i] = words->items[i];
  return command;
}

static bool is_replaced(const char *setting, const dg_strings *settings) {
  size_t length = strcspn(setting, "=") + 1;
  for (size_t i = 0; i < settings->count; i++) {
    if (strncmp(settings->items[i], setting, length) == 0) return true;
  }
  return false;
}

static char **environment_with(const dg_strings *settings, dg_arena *arena) {
  dg_strings all = {0};
  for (size_t i = settings->count; i-- > 0;) {
    if (!is_replaced(settings->items[i], &all)) DG_PUSH(arena, &all, settings->items[i]);
  }
  for (char **setting = environ; *setting; setting++) {
    if (!is_replaced(*setting, settings)) DG_PUSH(arena, &all, *setting);
  }
  DG_PUSH(arena, &all, NULL);
  return (char **)all.items;
}

/* In the child. Tells the parent through `failures` why it could not become the program. */
static void become(const dg_launch *launch, char **environment, int failures) {
  if (launch->detached) setpgid(0, 0);
  dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  if (launch->output) dup2(launch->output, STDOUT_FILENO);
  if (launch->errors) dup2(launch->errors, STDERR_FILENO);
  for (size_t i = 0; i < launch->kept_count; i++) fcntl(launch->kept[i], F_SETFD, 0);
  (void)signal(SIGPIPE, SIG_DFL);
  environ = environment;
  execvp(launch->command[0], (char *const *)launch->command);
  int cause = errno;
  _exit(write(failures, &cause, sizeof cause) > 0 ? 127 : 126);
}

dg_status dg_process_start(const dg_launch *launch, pid_t *pid, dg_error *error) {
  int failures[2];
  DG_TRY(dg_pipe_open(failures, error));
  dg_arena arena = {0};
  char **environment = environment_with(&launch->settings, &arena);
  *pid = fork();
  if (*pid == 0) become(launch, environment, failures[1]);
  int cause = *pid < 0 ? errno : 0;
  dg_arena_free(&arena);
  close(failures[1]);
  while (read(failures[0], &cause, sizeof cause) < 0 && errno == EINTR) continue;
  close(failures[0]);
  if (cause == 0) return DG_OK;
  if (*pid > 0) waitpid(*pid, NULL, 0);
  *pid = 0;
  return DG_FAIL(error, DG_UNAVAILABLE, "cannot start %s: %s", launch->command[0], strerror(cause));
}

/* Whether anything was read. Closes the descriptor at its end. */
static bool read_some(int *from, int milliseconds, dg_text *output) {
  struct pollfd watch = {.fd = *from ? *from : -1, .events = POLLIN};
  if (poll(&watch, 1, *from ? milliseconds : 1) <= 0) return false;
  char bytes[65536];
  ssize_t length = read(*from, bytes, sizeof bytes);
  if (length == 0) dg_close(from);
  if (length <= 0 || output->length > OUTPUT_LIMIT) return false;
  dg_text_add_bytes(output, bytes, (size_t)length);
  return true;
}

void dg_process_signal(pid_t pid, int number) {
  if (pid > 1) kill(pid, number);
}

void dg_process_kill_group(pid_t leader) {
  if (leader > 1) kill(-leader, SIGKILL);
}

void dg_process_kill(pid_t pid) {
  dg_process_kill_group(pid);
  dg_process_signal(pid, SIGKILL); /* a new child has no group of its own yet */
}

/* A process that is stuck in a driver outlives SIGKILL, and must not hold its parent too. */
static void kill_and_wait(pid_t pid) {
  dg_process_kill(pid);
  double deadline = dg_now() + DEATH_SECONDS;
  while (waitpid(pid, NULL, WNOHANG) == 0 && dg_now() < deadline) poll(NULL, 0, 1);
}

dg_status dg_process_run(dg_launch launch, bool merge, double timeout, dg_text *output, int *ending,
                         dg_error *error) {
  int ends[2];
  DG_TRY(dg_pipe_open(ends, error));
  launch.output = ends[1];
  if (merge) launch.errors = ends[1];
  pid_t pid = 0;
  dg_status status = dg_process_start(&launch, &pid, error);
  dg_close(&ends[1]);
  double deadline = dg_now() + timeout;
  while (status == DG_OK && waitpid(pid, ending, WNOHANG) == 0) {
    read_some(&ends[0], POLL_MILLISECONDS, output);
    if ((timeout > 0 && dg_now() > deadline) || (launch.interrupted && *launch.interrupted)) {
      kill_and_wait(pid);
      *ending = DG_TIMED_OUT;
      break;
    }
  }
  if (launch.detached && !launch.starts_daemons) dg_process_kill_group(pid);
  while (ends[0] && read_some(&ends[0], 0, output)) continue;
  dg_close(&ends[0]);
  return status;
}

void dg_ending_describe(int ending, dg_text *text) {
  static const char *const names[] = {
      [SIGABRT] = "SIGABRT", [SIGBUS] = "SIGBUS",   [SIGFPE] = "SIGFPE",   [SIGHUP] = "SIGHUP",
      [SIGILL] = "SIGILL",   [SIGINT] = "SIGINT",   [SIGKILL] = "SIGKILL", [SIGPIPE] = "SIGPIPE",
      [SIGSEGV] = "SIGSEGV", [SIGTERM] = "SIGTERM", [SIGTRAP] = "SIGTRAP"};
  if (ending == DG_TIMED_OUT) {
    dg_text_add(text, "did not finish in time");
  } else if (!WIFSIGNALED(ending)) {
    dg_text_printf(text, "exited with code %d", WEXITSTATUS(ending));
  } else if ((size_t)WTERMSIG(ending) < DG_COUNT(names) && names[WTERMSIG(ending)]) {
    dg_text_printf(text, "was killed by %s", names[WTERMSIG(ending)]);
  } else {
    dg_text_printf(text, "was killed by signal %d", WTERMSIG(ending));
  }
}

int dg_descriptor_keep(int descriptor) {
  if (descriptor < 0) return 0;
  int kept = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  close(descriptor);
  return kept < 0 ? 0 : kept;
}

static dg_status keep_both(bool opened, int ends[2], dg_error *error) {
  for (int i = 0; i < 2; i++) ends[i] = opened ? dg_descriptor_keep(ends[i]) : 0;
  if (ends[0] && ends[1]) return DG_OK;
  dg_error_set(error, "cannot open a pipe: %s", strerror(errno));
  dg_close(&ends[0]);
  dg_close(&ends[1]);
  return DG_SYSTEM;
}

dg_status dg_pipe_open(int ends[2], dg_error *error) {
  return keep_both(pipe(ends) == 0, ends, error);
}

dg_status dg_socket_open(int ends[2], dg_error *error) {
  return keep_both(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0, ends, error);
}

void dg_close(int *descriptor) {
  if (*descriptor > 0) close(*descriptor);
  *descriptor = 0;
}

double dg_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
