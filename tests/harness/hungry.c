/* Cases that take memory, up to a cap, for the tests of the supervisor's watch on it. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "devgauge/test.h"

#define TEN DG_SCENARIOS("0", "1", "2", "3", "4", "5", "6", "7", "8", "9")

enum { MIB = 1 << 20 };

static void leak(size_t bytes) {
  static void *volatile kept;
  kept = malloc(bytes);
  if (!kept) abort();
  memset(kept, 1, bytes);
}

static void write_number(const char *path, const char *mode, long number) {
  FILE *file = fopen(path, mode);
  if (!file) abort();
  fprintf(file, "%ld\n", number);
  fclose(file);
}

static void pass(dg_test *t) {
  write_number("workers.log", "a", getpid());
  dg_count_checks(t, 1);
}

DG_TEST(runaway, a_sound, TEN) { pass(t); }

/* In a child, as a compiler would. It keeps the made-up cgroup's count, as the kernel would. */
DG_TEST(runaway, b_eats) {
  if (fork() == 0) {
    for (long taken = 0; taken < 400L * MIB; taken += 4L * MIB) {
      leak(4L * MIB);
      write_number("machine/sys/fs/cgroup/job/memory.current", "w", taken);
      usleep(20000);
    }
    _exit(0);
  }
  wait(NULL);
  pass(t);
}

DG_TEST(runaway, c_sound, TEN) { pass(t); }

DG_TEST(leak, drips, TEN) {
  leak(40L * MIB);
  pass(t);
}

DG_TEST(idle, waits, TEN) {
  usleep(100000);
  pass(t);
}
