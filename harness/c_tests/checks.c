/* DG_EXPECT and its kin. */
#include <inttypes.h>
#include <math.h>

#include "harness/c_tests/running.h"
#include "harness/compare/compare.h"

bool dg_expect(dg_test *t, const char *source, const char *text, bool holds) {
  dg_count_checks(t, 1);
  if (!holds) dg_test_end(t, DG_SAW_MISMATCH, source, "%s does not hold", text);
  return dg_running(t);
}

static const char *spell(dg_test *t, const dg_array *array) {
  const char *dtype = dg_dtype_table[array->dtype].name, *sizes = "";
  for (int i = 0; i < array->rank; i++)
    sizes = dg_arena_printf(&t->arena, "%s%s%" PRId64, sizes, i ? ", " : "", array->sizes[i]);
  return dg_arena_printf(&t->arena, "%s[%s]", dtype ? dtype : "an unknown dtype", sizes);
}

static bool comparable(const dg_array *got, const dg_array *expected, bool exact) {
  dg_dtype widest = dg_dtype_table[got->dtype].kind == DG_KIND_COMPLEX ? DG_COMPLEX128 : DG_FLOAT64;
  bool widened = !exact && dg_dtype_is_inexact(got->dtype) && expected->dtype == widest;
  bool readable = dg_array_count(got) == 0 || (got->data && expected->data);
  return readable && got->dtype != DG_NO_DTYPE && (got->dtype == expected->dtype || widened) &&
         dg_array_same_shape(got, expected);
}

/* Nothing is known of how the values were computed, so allow for a few steps and a short sum. */
static dg_expectation expectation_for(const dg_test *t, dg_dtype dtype, bool exact) {
  if (exact) return (dg_expectation){.exact = true, .signed_zero = true};
  dg_rule_tolerance rule = t->job->tolerance;
  return (dg_expectation){
      .mixes = true,
      .steps = 2,
      .epsilon = dg_dtype_table[t->device->profile->computed_as[dtype]].epsilon,
      .tolerance = {fmax(rule.rtol, t->spec->rtol), fmax(rule.atol, t->spec->atol)},
  };
}

static void compare(dg_test *t, const char *source, const char *text, const dg_array *got,
                    const dg_expectation *expectation) {
  dg_mismatch mismatch;
  if (dg_compare(got, expectation, &mismatch) == DG_AGREES) {
    dg_unaided unaided = {
        expectation->exact, dg_dtype_table[got->dtype].epsilon, {t->spec->rtol, t->spec->atol}};
    t->seen->facts.needed |= dg_compare_needs(got, expectation, unaided);
    return;
  }
  dg_text worst = {0};
  dg_mismatch_describe(&mismatch, got, expectation, &worst);
  dg_test_end(t, DG_SAW_MISMATCH, source,
              "%s is wrong: %" PRId64 " of %" PRId64 " values differ\n%s", text, mismatch.wrong,
              mismatch.total, dg_text_string(&worst));
  if (!expectation->exact) t->seen->facts.measured = mismatch.measured;
  dg_text_free(&worst);
}

bool dg_expect_values(dg_test *t, const char *source, const char *text, dg_tensor *got,
                      dg_tensor *expected, bool exact) {
  if (!dg_test_has(t, source, got) || !dg_test_has(t, source, expected)) return false;
  dg_array actual = dg_info(t, dg_to_host(t, got)).array;
  dg_array wanted = dg_info(t, dg_to_host(t, expected)).array;
  if (!dg_running(t)) return false;
  dg_count_checks(t, 1);
  if (!comparable(&actual, &wanted, exact)) {
    dg_test_end(t, DG_SAW_MISMATCH, source, "%s is %s, not %s", text, spell(t, &actual),
                spell(t, &wanted));
  } else {
    dg_expectation expectation = expectation_for(t, actual.dtype, exact);
    expectation.wide = &wanted;
    compare(t, source, text, &actual, &expectation);
  }
  return dg_running(t);
}
