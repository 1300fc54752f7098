#include "harness/plan/review.h"

#include "harness/c_tests/collect.h"
#include "harness/plan/names.h"
#include "model/suite.h"
#include "registry/tolerance.h"

dg_review dg_review_of_shipped_suites(dg_arena *arena) {
  dg_review review = {.arena = arena, .suites = dg_shipped_suites};
  DG_PUSH(arena, &review.suites, DG_UPSTREAM_SUITE);
  DG_PUSH(arena, &review.suites, DG_LIVE_SUITE);
  return review;
}

dg_status dg_review_environment(dg_review *review, const dg_environment *environment,
                                dg_error *error) {
  dg_arena *arena = review->arena;
  review->ops = environment->schemas->bases;
  if (environment->test_libraries.count == 0) return DG_OK;
  dg_c_tests tests = {0};
  DG_TRY(dg_c_test_collect(environment, arena, &tests, error));
  for (size_t i = 0; i < tests.count; i++) {
    const dg_test_spec *spec = &tests.items[i].spec;
    if (!dg_strings_contain(&review->suites, spec->suite))
      DG_PUSH(arena, &review->suites, spec->suite);
    const char *wide = dg_tolerance_warning(spec->rtol, spec->atol, arena);
    if (wide) DG_PUSH(arena, &review->warnings, (dg_warning){{.file = spec->source}, wide});
  }
  return DG_OK;
}
