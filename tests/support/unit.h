/* Check tests that register themselves. The tests in NAME_test.c make up the suite NAME. */
#ifndef DG_TESTS_SUPPORT_UNIT_H
#define DG_TESTS_SUPPORT_UNIT_H

#include <check.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "base/error.h"

void unit_register(const TTest *test, int rounds);

/* A test that runs `rounds` times, with `_i` counting from 0. */
#define TEST_EACH(name, rounds)                                         \
  static void name##_body(int _i);                                      \
  __attribute__((constructor)) static void name##_register(void) {      \
    static const TTest test = {#name, name##_body, __FILE__, __LINE__}; \
    unit_register(&test, (int)(rounds));                                \
  }                                                                     \
  static void name##_body(int _i __attribute__((unused)))
#define TEST(name) TEST_EACH(name, 1)

/* For a call that returns a status and explains it in `error`. */
#define ASSERT_OK(call, error) ck_assert_msg((call) == DG_OK, "%s: %s", #call, (error).message)
#define ASSERT_CONTAINS(text, part) \
  ck_assert_msg(strstr((text), (part)), "\"%s\" is not in \"%s\"", (part), (text))

/* A path in the running test's own empty folder. Both last until the test ends. */
const char *unit_path(const char *name);
/* Writes a file there, and returns its path. */
const char *unit_file(const char *name, const char *contents);
/* The next of a sequence that is the same each time the test runs. */
uint64_t unit_random(void);

#endif
