/* Keeps a worker from outliving its supervisor, and from dying without a word. */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include "harness/worker/worker.h"

#if __has_include(<execinfo.h>)
#include <execinfo.h>

enum { STACK_FRAMES = 20, HANDLER_FRAMES = 2, STUCK_SECONDS = 2 };

static void print_stack(int number) {
  /* The unwinder may wait for a lock that the crashed code holds. */
  signal(SIGALRM, print_stack);
  static volatile sig_atomic_t fatal;
  if (!fatal) {
    fatal = number;
    alarm(STUCK_SECONDS);
    void *frames[STACK_FRAMES];
    int count = backtrace(frames, STACK_FRAMES);  // NOLINT(bugprone-signal-handler,cert-sig30-c)
    // NOLINTNEXTLINE(bugprone-signal-handler,cert-sig30-c)
    backtrace_symbols_fd(frames + HANDLER_FRAMES, count - HANDLER_FRAMES, STDERR_FILENO);
  }
  signal(fatal, SIG_DFL);
  raise(fatal);
}

static void catch_crashes(void) {
  static const int signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};
  void *frame = NULL;
  backtrace(&frame, 1); /* loads the unwinder, which a handler could not do safely */
  struct sigaction action = {.sa_handler = print_stack, .sa_flags = SA_NODEFER};
  for (size_t i = 0; i < DG_COUNT(signals); i++) {
    struct sigaction earlier;
    sigaction(signals[i], NULL, &earlier);
    if (earlier.sa_handler == SIG_DFL) sigaction(signals[i], &action, NULL);
  }
}
#else
static void catch_crashes(void) {}
#endif

static void *watch_lifeline(void *lifeline) {
  char byte = 0;
  ssize_t length = 0;
  do {
    length = read(*(const int *)lifeline, &byte, 1);
  } while (length > 0 || (length < 0 && errno == EINTR));
  kill(0, SIGKILL);
  return NULL;
}

void dg_worker_guard(int lifeline) {
  static int kept;
  kept = lifeline;
  catch_crashes();
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  pthread_t thread;
  if (pthread_create(&thread, NULL, watch_lifeline, &kept) == 0) pthread_detach(thread);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
}
