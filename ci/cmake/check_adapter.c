/* Makes each test of an unmodified Check program a devgauge case.
 *
 * devgauge_add_tests() compiles this with the program into a library, and has the linker send the
 * program's calls of a few Check functions here. Check cannot list a suite, so the program's main
 * is called once with nothing run, to see what it adds. Then it is called again for each case, and
 * only that test reaches Check. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <check.h>
#include <fcntl.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "devgauge/test.h"

#ifndef DG_CHECK_SUITE
#define DG_CHECK_SUITE "check"
#endif

/* Hidden, so that it can never be the main of the process that loads the library. */
__attribute__((visibility("hidden"))) int program_main(int argc, char **argv) __asm__("main");

/* --wrap=NAME sends calls of NAME to __wrap_NAME, which reaches the original as __real_NAME. */
#define WRAP(name) __typeof__(name) __real_##name, __wrap_##name
WRAP(suite_create);
WRAP(tcase_create);
WRAP(suite_add_tcase);
WRAP(_tcase_add_test);
WRAP(_mark_point);
WRAP(srunner_run_tagged);
WRAP(exit);

/* A Suite or a TCase. */
typedef struct group {
  const void *handle;
  const char *name;
  const struct group *suite;
  struct group *older;
} group;

/* One call of tcase_add_test or its kin. */
typedef struct entry {
  dg_test_spec spec;
  int ordinal;
  const group *tcase;
  const char *function;
  bool must_die; /* expects a signal or an exit status */
  struct entry *older;
} entry;

static group *groups;
static entry *entries;

/* One call of main. It only lists the tests when `t` is NULL. */
static struct pass {
  dg_test *t;
  const entry *chosen;
  int added;
  bool in_main, in_check, reported;
  pid_t process;
  jmp_buf main_exited;
} pass;

static void *allocated(void *memory) {
  if (!memory) abort();
  return memory;
}

static void *note_group(void *handle, const char *name) {
  if (pass.t) return handle;
  group *fresh = allocated(malloc(sizeof *fresh));
  *fresh = (group){handle, allocated(strdup(name ? name : "")), NULL, groups};
  groups = fresh;
  return handle;
}

/* The newest, since a program with several runners may be given a freed address again. */
static group *find_group(const void *handle) {
  group *found = groups;
  while (found && found->handle != handle) found = found->older;
  return found;
}

Suite *__wrap_suite_create(const char *name) { return note_group(__real_suite_create(name), name); }
TCase *__wrap_tcase_create(const char *name) { return note_group(__real_tcase_create(name), name); }

void __wrap_suite_add_tcase(Suite *suite, TCase *tcase) {
  group *member = pass.t ? NULL : find_group(tcase);
  if (member) member->suite = find_group(suite);
  __real_suite_add_tcase(suite, tcase);
}

#define ROUND_PREFIX "i="

static const char *const *name_rounds(int start, int end) {
  if (start == 0 && end == 1) return NULL;
  char **names = allocated(calloc((size_t)(end - start) + 1, sizeof *names));
  for (int i = start; i < end; i++)
    if (asprintf(&names[i - start], ROUND_PREFIX "%d", i) < 0) abort();
  return (const char *const *)names;
}

void __wrap__tcase_add_test(TCase *tcase, const TTest *test, int signal, int exit_status, int start,
                            int end) {
  int ordinal = pass.added++;
  if (pass.t && ordinal == pass.chosen->ordinal) {
    const char *scenario = dg_test_scenario(pass.t);
    int round = *scenario ? (int)strtol(scenario + strlen(ROUND_PREFIX), NULL, 10) : 0;
    __real__tcase_add_test(tcase, test, signal, exit_status, round, round + 1);
  }
  if (pass.t || !test || start >= end) return;
  entry *fresh = allocated(malloc(sizeof *fresh));
  *fresh = (entry){.spec = {.scenarios = name_rounds(start, end), .source = test->file},
                   .ordinal = ordinal,
                   .tcase = find_group(tcase),
                   .function = test->name,
                   .must_die = signal || exit_status,
                   .older = entries};
  entries = fresh;
}

/* Each assertion that holds calls this. */
void __wrap__mark_point(const char *file, int line) {
  if (pass.in_check) dg_count_checks(pass.t, 1);
  __real__mark_point(file, line);
}

static void report(SRunner *runner) {
  TestResult **results = srunner_results(runner);
  for (int i = 0; i < srunner_ntests_run(runner); i++) {
    pass.reported = true;
    if (tr_rtype(results[i]) != CK_PASS)
      dg_fail(pass.t, "%s\nat %s:%d", tr_msg(results[i]),
              tr_lfile(results[i]) ? tr_lfile(results[i]) : "?", tr_lno(results[i]));
    else if (pass.chosen->must_die)
      dg_count_checks(pass.t, 1);
  }
  free((void *)results);
}

void __wrap_srunner_run_tagged(SRunner *runner, const char *suite_name, const char *tcase_name,
                               const char *with_tags, const char *without_tags,
                               enum print_output print) {
  (void)print;
  if (!pass.t || pass.reported) return;
  const group *tcase = pass.chosen->tcase;
  if (suite_name && strcmp(suite_name, tcase->suite->name) != 0) return;
  if (tcase_name && strcmp(tcase_name, tcase->name) != 0) return;
  /* A started device does not survive a fork, and the worker is supervised already. */
  srunner_set_fork_status(runner, pass.chosen->must_die ? CK_FORK : CK_NOFORK);
  pass.in_check = true;
  __real_srunner_run_tagged(runner, tcase->suite->name, tcase->name, with_tags, without_tags,
                            CK_SILENT);
  pass.in_check = false;
  report(runner);
}

void __wrap_srunner_run(SRunner *runner, const char *suite_name, const char *tcase_name,
                        enum print_output print) {
  __wrap_srunner_run_tagged(runner, suite_name, tcase_name, NULL, NULL, print);
}

void __wrap_srunner_run_all(SRunner *runner, enum print_output print) {
  __wrap_srunner_run(runner, NULL, NULL, print);
}

void __wrap_exit(int status) {
  if (pass.in_main && getpid() != pass.process) _exit(status); /* without the worker's handlers */
  if (pass.in_main && !pass.in_check) longjmp(pass.main_exited, 1);
  __real_exit(status);
}

static void call_main(dg_test *t, const entry *chosen) {
  static char name[] = DG_CHECK_SUITE;
  pass = (struct pass){.t = t, .chosen = chosen, .in_main = true, .process = getpid()};
  if (!setjmp(pass.main_exited)) program_main(1, (char *[]){name, NULL});
  pass.in_main = false;
}

static void run_case(dg_test *t) {
  setenv("DEVGAUGE_DEVICE", dg_test_device(t), 1);
  call_main(t, dg_test_user(t));
  if (!pass.reported) dg_fail(t, "the program's main ended without running this test");
}

static char *name_case(const entry *test) {
  char *name = NULL;
  if (asprintf(&name, "%s.%s.%s", test->tcase->suite->name, test->tcase->name, test->function) < 0)
    abort();
  for (char *c = name; *c; c++)
    if ((unsigned char)*c <= ' ' || strchr("*?/,", *c)) *c = '_';
  return name;
}

/* What main prints must not end up among the ids that `devgauge list` prints. */
static void list_quietly(void) {
  fflush(stdout);
  int output = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  call_main(NULL, NULL);
  fflush(stdout);
  dup2(output, STDOUT_FILENO);
  close(output);
}

__attribute__((constructor)) static void register_tests(void) {
  list_quietly();
  for (entry *test = entries; test; test = test->older) {
    if (!test->tcase || !test->tcase->suite) continue;
    test->spec.suite = DG_CHECK_SUITE;
    test->spec.name = name_case(test);
    test->spec.body = run_case;
    test->spec.user = test;
    dg_test_register(&test->spec);
  }
}
