/* Runs every unit test, or the suites named on the command line. */
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/map.h"
#include "tests/support/unit.h"

static dg_arena arena;
static dg_map cases_by_suite;
static dg_strings suites;
static const char *scratch;

static const char *suite_of(const char *file) {
  const char *slash = strrchr(file, '/');
  const char *name = slash ? slash + 1 : file;
  return dg_arena_strndup(&arena, name, strlen(name) - strlen("_test.c"));
}

void unit_register(const TTest *test, int rounds) {
  const char *suite = suite_of(test->file);
  TCase *cases = dg_map_get(&cases_by_suite, suite);
  if (!cases) {
    cases = tcase_create(suite);
    tcase_set_timeout(cases, 120); /* for hangs only: a loaded machine must not fail a test */
    dg_map_put(&cases_by_suite, suite, cases);
    DG_PUSH(&arena, &suites, suite);
  }
  tcase_add_loop_test(cases, test, 0, rounds);
}

/* Check forks for each test, so each starts with these two functions' state fresh. */
const char *unit_path(const char *name) {
  static const char *folder;
  if (!folder) folder = mkdtemp(dg_arena_printf(&arena, "%s/XXXXXX", scratch));
  ck_assert_ptr_nonnull(folder);
  return dg_arena_printf(&arena, "%s/%s", folder, name);
}

uint64_t unit_random(void) {
  static uint64_t drawn;
  return dg_hash(drawn++, "", 0);
}

const char *unit_file(const char *name, const char *contents) {
  const char *path = unit_path(name);
  dg_error error;
  ASSERT_OK(dg_file_write(path, contents, strlen(contents), &error), error);
  return path;
}

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *walk) {
  (void)about, (void)kind, (void)walk;
  return remove(path);
}

int main(int argc, char **argv) {
  dg_strings chosen = {0};
  for (int i = 1; i < argc; i++) DG_PUSH(&arena, &chosen, argv[i]);
  if (!chosen.count) chosen = suites;

  Suite *all = suite_create("devgauge");
  for (size_t i = 0; i < chosen.count; i++) {
    TCase *cases = dg_map_get(&cases_by_suite, chosen.items[i]);
    if (!cases) {
      (void)fprintf(stderr, "there is no %s_test.c under tests/\n", chosen.items[i]);
      return 2;
    }
    suite_add_tcase(all, cases);
  }

  const char *temporary = getenv("TMPDIR");
  scratch = mkdtemp(dg_arena_printf(&arena, "%s/devgauge-XXXXXX", temporary ? temporary : "/tmp"));
  if (!scratch) {
    perror("cannot make a temporary folder");
    return 2;
  }
  SRunner *runner = srunner_create(all);
  srunner_run_all(runner, CK_ENV);
  bool passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
  srunner_free(runner);
  nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
  return passed ? 0 : 1;
}
