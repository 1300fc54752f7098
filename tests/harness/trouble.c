/* Cases that misbehave in every way that a kernel can, for the supervisor's tests. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "devgauge/test.h"

#define TEN DG_SCENARIOS("0", "1", "2", "3", "4", "5", "6", "7", "8", "9")

static void pass(dg_test *t) { dg_count_checks(t, 1); }

static void hang(void) {
  for (;;) pause();
}

/* True the first time that any process asks. Marks are files in the current folder. */
static bool first_time(const char *mark) {
  int file = open(mark, O_WRONLY | O_CREAT | O_EXCL, 0600);
  return file >= 0 && close(file) == 0;
}

static void log_run(const char *name, dg_test *t) {
  const char *visible = getenv("TROUBLE_VISIBLE");
  FILE *log = fopen("ran.log", "a");
  if (!log) abort();
  fprintf(log, "%s/%s %d %s\n", name, dg_test_scenario(t), (int)getpid(), visible ? visible : "-");
  fclose(log);
}

DG_TEST(trouble, a_sound, TEN) {
  log_run("a_sound", t);
  pass(t);
}

DG_TEST(trouble, aborts) {
  fputs("last words of the kernel\n", stderr);
  abort();
}

DG_TEST(trouble, exits) { _exit(0); }
DG_TEST(trouble, fails) { dg_fail(t, "wrong on purpose"); }
DG_TEST(trouble, hangs) { hang(); }
DG_TEST(trouble, segfaults) { raise(SIGSEGV); }

DG_TEST(trouble, floods) {
  static char line[1 << 16];
  memset(line, '\xff', sizeof line);
  for (int i = 0; i < 1024; i++) fwrite(line, 1, sizeof line, i % 2 ? stdout : stderr);
  abort();
}

DG_TEST(trouble, garbles_descriptors) {
  static const char garbage[] = "\xff{\"id\": \"trouble/forged\", \"status\": \"pass\"}\n";
  for (int file = 1; file < 64; file++) {
    if (write(file, garbage, sizeof garbage) < 0) continue;
  }
  pass(t);
}

/* As a stray pointer would, over all that the worker shares with the supervisor. */
DG_TEST(trouble, garbles_memory) {
  FILE *maps = fopen("/proc/self/maps", "r");
  char line[4096];
  while (maps && fgets(line, sizeof line, maps)) {
    if (!strstr(line, "/channel-")) continue;
    char *rest = NULL;
    size_t start = strtoull(line, &rest, 16);
    memset((void *)start, 0xff, strtoull(rest + 1, NULL, 16) - start);  // NOLINT(performance-*)
  }
  abort();
}

DG_TEST(trouble, z_sound, TEN) {
  log_run("z_sound", t);
  pass(t);
}

static bool spoiled;

DG_TEST(history, a_innocent, TEN) { pass(t); }
DG_TEST(history, b_spoils) {
  spoiled = true;
  pass(t);
}
DG_TEST(history, c_innocent, TEN) { pass(t); }
DG_TEST(history, d_victim) { DG_EXPECT(t, !spoiled); }
DG_TEST(history, e_fails_once) { DG_EXPECT(t, !first_time("failed")); }
DG_TEST(history, f_crashes_once) {
  if (first_time("crashed")) abort();
  pass(t);
}

/* The test gives these three ops kernels that corrupt the heap, die of that, and always die. */
DG_TEST(heap, a_corrupts) {
  DG_OP(t, "cosh", dg_to_device(t, dg_random(t, DG_SHAPE(3))));
  pass(t);
}
DG_TEST(heap, b_innocent, TEN) { pass(t); }
DG_TEST(heap, c_victim) {
  DG_OP(t, "sinh", dg_random(t, DG_SHAPE(3)));
  pass(t);
}
DG_TEST(heap, d_bad_reference) { DG_OP(t, "tanh", dg_random(t, DG_SHAPE(3))); }

DG_TEST(stall, a_sound, TEN) {
  log_run("a_sound", t);
  pass(t);
}

/* Hangs, with a child as a compiler would be, while the file `stall` exists. */
DG_TEST(stall, b_stalls) {
  if (access("stall", F_OK) == 0) {
    if (fork() != 0) hang();
    log_run("b_stalls", t);
    hang();
  }
  pass(t);
}

DG_TEST(stall, c_sound, TEN) { pass(t); }

DG_TEST(spare, a_crashes) { abort(); }

/* The test's card makes this file when its third process has started. */
DG_TEST(spare, b_crashes_beside_a_spare) {
  while (access("process-3", F_OK) != 0) usleep(10000);
  abort();
}

DG_TEST(spare, c_sound) {
  log_run("c_sound", t);
  pass(t);
}

DG_TEST(spread, slow, TEN) {
  log_run("slow", t);
  while (access("go", F_OK) != 0) usleep(10000);
  pass(t);
}

DG_TEST(spread, wide, DG_REQUIRES("multi_device")) {
  log_run("wide", t);
  pass(t);
}

DG_TEST(device, a_sound, TEN) {
  dg_tensor *x = dg_random(t, DG_SHAPE(3, 5));
  DG_EXPECT_CLOSE(t, DG_OP(t, "neg", dg_to_device(t, x)), DG_OP(t, "neg", x));
}

DG_TEST(device, op, DG_SCENARIOS("abs", "cos", "exp", "relu", "sin", "tanh")) {
  dg_tensor *x = dg_random(t, DG_SHAPE(3, 5));
  const char *op = dg_test_scenario(t);
  DG_EXPECT_CLOSE(t, DG_OP(t, op, dg_to_device(t, x)), DG_OP(t, op, x));
}

DG_TEST(device, z_sound, TEN) {
  dg_tensor *x = dg_random(t, DG_SHAPE(3, 5));
  DG_EXPECT_EQUAL(t, dg_to_device(t, x), x);
}

/* With sigmoid made to poison the device, this is a device-side assertion that a case expects. */
DG_TEST(asserts, a_expects_an_error) {
  DG_EXPECT_RAISES(t, "sigmoid", dg_to_device(t, dg_random(t, DG_SHAPE(3))));
}

DG_TEST(asserts, b_sound) {
  dg_tensor *x = dg_random(t, DG_SHAPE(3));
  DG_EXPECT_EQUAL(t, dg_to_device(t, x), x);
}

/* The suite `many`: enough results to fill several channels. */
__attribute__((constructor)) static void register_many(void) {
  enum { COUNT = 100 };
  static char names[COUNT][16];
  static const char *scenarios[COUNT + 1];
  static dg_test_spec specs[COUNT];
  for (int i = 0; i < COUNT; i++) {
    snprintf(names[i], sizeof *names, "number_%02d", i);
    scenarios[i] = names[i];
    specs[i] =
        (dg_test_spec){.suite = "many", .name = names[i], .body = pass, .scenarios = scenarios};
    dg_test_register(&specs[i]);
  }
}
