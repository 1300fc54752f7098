/* An ordinary Check program, which knows nothing of devgauge. */
#include <check.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static int opened;

static void open_card(void) { opened = 1; }
static void close_card(void) { opened = 0; }
static void fail_to_open(void) { ck_abort_msg("no firmware"); }

START_TEST(sees_its_device) {
  ck_assert_int_eq(opened, 1);
  ck_assert_pstr_eq(getenv("DEVGAUGE_DEVICE"), "sim:0");
  ck_assert_pstr_eq(getenv("ACME_MODE"), "eager");
}

START_TEST(counts) { ck_assert_int_lt(_i, 2); }
START_TEST(is_wrong) { ck_assert_int_eq(opened, 2); }
START_TEST(crashes) { raise(SIGSEGV); }
START_TEST(aborts) { abort(); }
START_TEST(exits) { exit(7); }
START_TEST(checks_nothing) {}
START_TEST(never_returns) { pause(); }

int main(void) {
  Suite *suite = suite_create("Card");
  TCase *open = tcase_create("when open"), *dead = tcase_create("dead");
  suite_add_tcase(suite, dead);
  tcase_add_unchecked_fixture(dead, fail_to_open, NULL);
  tcase_add_test(dead, sees_its_device);

  tcase_add_checked_fixture(open, open_card, close_card);
  tcase_add_test(open, sees_its_device);
  tcase_add_loop_test(open, counts, 1, 3);
  tcase_add_test(open, is_wrong);
  tcase_add_test(open, crashes);
  tcase_add_test_raise_signal(open, aborts, SIGABRT);
  tcase_add_exit_test(open, exits, 7);
  tcase_add_test(open, checks_nothing);
  tcase_add_test(open, never_returns);
  suite_add_tcase(suite, open);

  SRunner *runner = srunner_create(suite);
  srunner_run_all(runner, CK_NORMAL);
  int failed = srunner_ntests_failed(runner);
  srunner_free(runner);
  printf("%d failed\n", failed);
  exit(failed ? EXIT_FAILURE : EXIT_SUCCESS);
}
