/* Keeps a worker from outliving its supervisor, and from dying without a word. */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include "base/process.h"
#include "base/resources.h"
#include "harness/worker/worker.h"

static int stack_file = STDERR_FILENO;

#if __has_include(<execinfo.h>)
#include <dlfcn.h>
#include <execinfo.h>
#include <stdio.h>
#include <string.h>

enum { STACK_FRAMES = 24, SHOWN_FRAMES = 10, STUCK_SECONDS = 2 };

static const void *library_of(void *address, Dl_info *place) {
  return dladdr(address, place) ? place->dli_fbase : NULL;
}

/* Leaves out the handler and the C library above the fault, and devgauge below it. Offsets, unlike
 * addresses, are the same in each run, and are what addr2line takes. */
static void print_stack(void) {
  void *frames[STACK_FRAMES];
  int count = backtrace(frames, STACK_FRAMES);
  Dl_info place;
  const void *ours = library_of(frames[0], &place);
  int at = 0;
  while (at < count && library_of(frames[at], &place) == ours) at++;
  const void *libc = at < count ? library_of(frames[at], &place) : NULL;
  while (at < count && library_of(frames[at], &place) == libc) at++;
  for (int shown = 0; at < count && shown < SHOWN_FRAMES; at++, shown++) {
    const char *base = library_of(frames[at], &place);
    if (!base || (base == ours && shown)) return;
    const char *name = strrchr(place.dli_fname, '/');
    char line[256];
    int length = snprintf(line, sizeof line, "%sat %.60s+%#tx%s%.150s\n", shown ? "" : "\n",
                          name ? name + 1 : place.dli_fname, (const char *)frames[at] - base,
                          place.dli_sname ? " " : "", place.dli_sname ? place.dli_sname : "");
    if (write(stack_file, line, (size_t)length) < 0) return;
  }
}

/* Unwinding is not safe in a handler, and may wait for a lock that the crashed code holds. The
 * alarm, or a second fault, then ends the process by the first signal all the same. */
static void die_loudly(int number) {
  static volatile sig_atomic_t fatal;
  if (!fatal) {
    fatal = number;
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = die_loudly}, NULL);
    alarm(STUCK_SECONDS);
    print_stack();
  }
  signal(fatal, SIG_DFL);
  raise(fatal);
}

static void catch_crashes(void) {
  static const int signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};
  void *frame = NULL;
  backtrace(&frame, 1); /* loads the unwinder, which a handler could not do safely */
  struct sigaction action = {.sa_handler = die_loudly, .sa_flags = SA_NODEFER};
  for (size_t i = 0; i < DG_COUNT(signals); i++) {
    struct sigaction earlier;
    sigaction(signals[i], NULL, &earlier);
    if (earlier.sa_handler == SIG_DFL) sigaction(signals[i], &action, NULL);
  }
}
#else
static void print_stack(void) {}
static void catch_crashes(void) {}
#endif

static void (*print_python_stack)(int);

/* As in die_loudly, unwinding may wait for a lock. The supervisor kills the worker if it does. */
static void die_with_stacks(int number) {
  print_stack();
  if (print_python_stack != SIG_DFL && print_python_stack != SIG_IGN) print_python_stack(number);
  raise(SIGKILL);
}

void dg_worker_catch_hangs(int output) {
  stack_file = output;
  struct sigaction earlier;
  sigaction(DG_STACK_SIGNAL, &(struct sigaction){.sa_handler = die_with_stacks}, &earlier);
  print_python_stack = earlier.sa_handler;
}

static void *watch_lifeline(void *lifeline) {
  char byte = 0;
  ssize_t length = 0;
  do {
    length = read(*(const int *)lifeline, &byte, 1);
  } while (length > 0 || (length < 0 && errno == EINTR));
  dg_process_kill_group(getpgrp()); /* which the supervisor made for it */
  raise(SIGKILL);
  return NULL;
}

void dg_worker_guard(int lifeline) {
  static int kept;
  kept = lifeline;
  catch_crashes();
  dg_memory_yield_first();
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  pthread_t thread;
  if (pthread_create(&thread, NULL, watch_lifeline, &kept) == 0) pthread_detach(thread);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
}
