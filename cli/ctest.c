/* `devgauge _ctest`: what ci/cmake/Discover.cmake needs to know. Not a public command.
 *
 * Prints a line for each profile: its name, its device type, whether it has a `gate`, and the
 * suites to run on it. */
#include <stdio.h>

#include "cli/options.h"
#include "harness/c_tests/collect.h"

/* Without a backend, these two suites have no case, and an empty run is a failure. */
static bool has_cases(const dg_profile *profile, const char *suite) {
  if (dg_equal(suite, "dynamo")) return profile->dynamo_backends.count > 0;
  if (dg_equal(suite, "distributed")) return profile->distributed_backends.count > 0;
  return true;
}

/* Every suite that the libraries add a test to, shipped or not, so that none is left unrun. */
static dg_status add_library_suites(const dg_arguments *arguments, const dg_registry *registry,
                                    dg_strings *suites, dg_error *error) {
  dg_environment environment = {.registry = registry};
  dg_c_tests shipped = {0}, all = {0};
  DG_TRY(dg_c_test_collect(&environment, arguments->arena, &shipped, error));
  environment.test_libraries = dg_argument_all(arguments, "--tests");
  DG_TRY(dg_c_test_collect(&environment, arguments->arena, &all, error));
  for (size_t i = 0, next_shipped = 0; i < all.count; i++) {
    if (next_shipped < shipped.count && dg_equal(shipped.items[next_shipped].id, all.items[i].id))
      next_shipped++;
    else if (!dg_strings_contain(suites, all.items[i].spec.suite))
      DG_PUSH(arguments->arena, suites, all.items[i].spec.suite);
  }
  return DG_OK;
}

static dg_status print_profiles(const dg_arguments *arguments, dg_context *context,
                                dg_error *error) {
  DG_TRY(dg_options_registry(arguments, &context->registry, error));
  dg_strings suites = dg_argument_all(arguments, "--suite");
  DG_TRY(add_library_suites(arguments, context->registry, &suites, error));

  dg_strings names = dg_argument_all(arguments, "--device");
  if (!names.count) names = *dg_registry_names(context->registry);
  for (size_t i = 0; i < names.count; i++) {
    const dg_profile *profile = NULL;
    DG_TRY(dg_registry_profile(context->registry, names.items[i], &profile, error));
    printf("%s %s %d", profile->name, profile->device_type, profile->gate.count > 0);
    for (size_t j = 0; j < suites.count; j++)
      if (has_cases(profile, suites.items[j])) printf(" %s", suites.items[j]);
    putchar('\n');
  }
  return DG_OK;
}

static dg_status run(const dg_arguments *arguments, dg_error *error) {
  dg_context context = {0};
  dg_status status = print_profiles(arguments, &context, error);
  dg_context_close(&context);
  return status;
}

static const dg_option options[] = {
    {"--device", "NAME", "a profile; all of them by default", true},
    {"--suite", "NAME", "a suite besides those of the library", true},
    {"--tests", "LIBRARY", "a shared library of tests", true},
    {0},
};

DG_COMMAND(.name = "_ctest", .summary = "Lists the tests that CTest runs", .options = options,
           .run = run)
