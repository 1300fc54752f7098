/* Device-generic tests in C. docs/writing-a-test.md is the guide.
 *
 *   DG_TEST(acme, relu_matches_the_host, DG_DTYPES("floating")) {
 *     dg_tensor *x = dg_random(t, DG_SHAPE(5, 7));
 *     DG_EXPECT_CLOSE(t, DG_OP(t, "relu", dg_to_device(t, x)), DG_OP(t, "relu", x));
 *   }
 *
 * The first failure decides the case. After it every function here does nothing and returns NULL,
 * false or DG_NONE, so a body needs no error handling. Tensors and strings live until the case
 * ends. A case that checks nothing is an `error`. */
#ifndef DG_TEST_H
#define DG_TEST_H

#include <stdbool.h>
#include <stddef.h>

#include "devgauge/argument.h"
#include "devgauge/export.h"

/* The running case, which a body knows as `t`. */
typedef struct dg_test dg_test;

/* DG_TEST(suite, name, decorators...) { body } gives the cases SUITE/NAME[/DTYPE][/SCENARIO]. */
#define DG_TEST(suite, ...) DG_TEST_(suite, __VA_ARGS__, .next = NULL)

/* One case for each dtype. Takes the registry's spellings: DG_DTYPES("all", "-complex"). */
#define DG_DTYPES(...) .dtypes = DG_STRINGS_(__VA_ARGS__)
/* One case for each name. A name with a part such as "to=float16" needs that dtype as well. */
#define DG_SCENARIOS(...) .scenarios = DG_STRINGS_(__VA_ARGS__)
/* One case for each backend that the profile lists for the suite, dynamo or distributed. */
#define DG_BACKENDS .backends = true
/* Capabilities that the profile must claim; otherwise the case is `unsupported`. */
#define DG_REQUIRES(...) .needs = DG_STRINGS_(__VA_ARGS__)
/* A device is the name of a profile or of an ancestor, or a device type. */
#define DG_ONLY_ON(...) .only_on = DG_STRINGS_(__VA_ARGS__)
#define DG_SKIP_IF_DEVICE(why, ...) .skip_reason = (why), .skip_on = DG_STRINGS_(__VA_ARGS__)
#define DG_XFAIL_IF_DEVICE(why, ...) .xfail_reason = (why), .xfail_on = DG_STRINGS_(__VA_ARGS__)
/* DG_EXPECT_CLOSE also passes where |got - expected| <= absolute + relative * |expected|. */
#define DG_TOLERANCE(relative, absolute) .rtol = (relative), .atol = (absolute)
/* The least depth that runs the test: "standard" or "deep". */
#define DG_DEPTH(name) .depth = (name)

/* A new dense host tensor of seeded values, in the case's dtype (float32 if it has none). Floats
 * lie in [-4, 4] and integers in [-100, 100]. */
DG_API dg_tensor *dg_random(dg_test *t, dg_arg shape);
/* New dense copies. Make views after the move, not before it. */
DG_API dg_tensor *dg_to_device(dg_test *t, dg_tensor *tensor);
DG_API dg_tensor *dg_to_host(dg_test *t, dg_tensor *tensor);
/* A view with the first and last dimensions swapped. */
DG_API dg_tensor *dg_transposed(dg_test *t, dg_tensor *tensor);

/* DG_CALL(t, "add", x, y, DG_NAMED("alpha", 2)) calls an ATen op, or "namespace::op", with up to
 * twelve arguments. A name with no overload takes the first one that they fit. Several results
 * come as a list. DG_OP gives the result's first tensor. */
#define DG_CALL(t, ...) dg_call_op((t), DG_HERE_, DG_OP_AND_ARGS_(__VA_ARGS__))
#define DG_OP(t, ...) (DG_CALL(t, __VA_ARGS__).tensor)
/* An item of a list that DG_CALL gave; DG_NONE past its end. */
DG_API dg_arg dg_item(dg_arg list, int index);

/* Each is one check, and gives whether it held. The tensors may be on either side, and must have
 * one shape and dtype; for CLOSE, `expected` may be in double precision. EQUAL tells -0 from 0, and
 * takes NaN to equal NaN. */
#define DG_EXPECT_CLOSE(t, got, expected) \
  dg_expect_values((t), DG_HERE_, #got, got, expected, false)
#define DG_EXPECT_EQUAL(t, got, expected) dg_expect_values((t), DG_HERE_, #got, got, expected, true)
#define DG_EXPECT(t, condition) dg_expect((t), DG_HERE_, #condition, (condition))
/* Takes what DG_CALL does. A missing kernel does not satisfy it. */
#define DG_EXPECT_RAISES(t, ...) dg_expect_raises((t), DG_HERE_, DG_OP_AND_ARGS_(__VA_ARGS__))

/* For bodies that do their own checking. A message's first line is the case's reason. */
DG_API void dg_count_checks(dg_test *t, unsigned count);
DG_API void dg_fail(dg_test *t, const char *format, ...) DG_PRINTF(2, 3);
/* Ends the case as `skip`, for a need that only the running machine can tell. */
DG_API void dg_skip(dg_test *t, const char *format, ...) DG_PRINTF(2, 3);
/* False once the case has failed or been skipped. */
DG_API bool dg_running(const dg_test *t);

/* What this case is about, even after a failure. Each is "" where the case has none. */
DG_API const char *dg_test_device(const dg_test *t); /* as torch spells it: "acme:0" */
DG_API const char *dg_test_dtype(const dg_test *t);
DG_API const char *dg_test_scenario(const dg_test *t);
DG_API const char *dg_test_backend(const dg_test *t);

/* What DG_TEST declares. Lists end with NULL. Fields are only ever added at the end. */
typedef struct dg_test_spec {
  size_t size; /* sizeof(dg_test_spec) */
  struct dg_test_spec *next;
  const char *suite, *name;
  void (*body)(dg_test *t);
  const void *user;
  const char *source; /* "file:line" */
  const char *const *dtypes, *const *scenarios, *const *needs;
  const char *const *only_on, *const *skip_on, *const *xfail_on;
  const char *skip_reason, *xfail_reason, *depth;
  double rtol, atol;
  bool backends;
} dg_test_spec;

/* The spec's `user`. */
DG_API const void *dg_test_user(const dg_test *t);

/* Each library carries its own list of tests, and devgauge finds it through this one export. */
__attribute__((weak, visibility("hidden"))) dg_test_spec *dg_tests_here_;
DG_API const dg_test_spec *dg_library_tests(void);
__attribute__((weak)) const dg_test_spec *dg_library_tests(void) { return dg_tests_here_; }

/* Adds a test made at run time. Call it from a constructor; `spec` must never be freed. */
static inline void dg_test_register(dg_test_spec *spec) {
  spec->size = sizeof *spec;
  spec->next = dg_tests_here_;
  dg_tests_here_ = spec;
}

/* What the macros above expand to. */
DG_API dg_arg dg_call_op(dg_test *t, const char *source, const char *op, const dg_arg *arguments);
DG_API bool dg_expect_raises(dg_test *t, const char *source, const char *op,
                             const dg_arg *arguments);
DG_API bool dg_expect_values(dg_test *t, const char *source, const char *text, dg_tensor *got,
                             dg_tensor *expected, bool exact);
DG_API bool dg_expect(dg_test *t, const char *source, const char *text, bool holds);

#define DG_STRINGS_(...) ((const char *const[]){__VA_ARGS__, NULL})
#define DG_QUOTE_(word) #word
#define DG_PLACE_(line) __FILE__ ":" DG_QUOTE_(line)
#define DG_HERE_ DG_PLACE_(__LINE__)
#define DG_TEST_(group, title, ...)                                                   \
  static void dg_body_##group##_##title(dg_test *t);                                  \
  static dg_test_spec dg_spec_##group##_##title = {.suite = #group,                   \
                                                   .name = #title,                    \
                                                   .body = dg_body_##group##_##title, \
                                                   .source = DG_HERE_,                \
                                                   __VA_ARGS__};                      \
  __attribute__((constructor)) static void dg_register_##group##_##title(void) {      \
    dg_test_register(&dg_spec_##group##_##title);                                     \
  }                                                                                   \
  static void dg_body_##group##_##title(dg_test *t __attribute__((unused)))

#endif
