/* Gathers the C tests: the shipped ones and those in users' libraries. */
#ifndef DG_HARNESS_C_TESTS_COLLECT_H
#define DG_HARNESS_C_TESTS_COLLECT_H

#include "devgauge/test.h"
#include "harness/source.h"

/* A test whose decorators have been checked. */
typedef struct dg_c_test {
  dg_test_spec spec;
  const char *id; /* "suite/name" */
  dg_dtypes dtypes;
  dg_depth depth;
} dg_c_test;
typedef DG_LIST_OF(dg_c_test) dg_c_tests;

/* Sorted by id. The libraries stay loaded. */
DG_MUST_CHECK dg_status dg_c_test_collect(const dg_environment *environment, dg_arena *arena,
                                          dg_c_tests *tests, dg_error *error);
/* Borrows a list that ends with NULL, or is NULL. */
dg_strings dg_c_test_strings(const char *const *list);

#endif
